//! The server's end. On each fixed step, the [`stages`] write what has changed in Bevy's world into the engine's.

mod ancestry;
mod audiences;
mod builtins;
pub(crate) mod components;
mod deferred;
mod despawns;
pub(crate) mod events;
mod hierarchy;
pub(crate) mod inbox;
mod narrowing;
mod poses;
mod properties;
mod replicated;
mod resource;
pub(crate) mod resources;
mod rides;
mod scopes;
pub(crate) mod simulation;
mod spawns;
mod stages;
mod suspended;
pub(crate) mod timestep;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;

pub use self::events::{Emit, EmitAbility};
pub use self::inbox::{ClientMessage, Input};
pub use self::poses::Teleport;
pub use self::properties::{Barrier, ForAudience, Guild, InScope, Look, Owner, Party, PawnOf, Team};
pub use self::replicated::Replicated;
pub use self::resource::Server;
pub use self::spawns::PredictedBy;
pub use self::stages::ServerSystems;
use self::stages::{IncludeDisabled, Stage};

pub(crate) fn plugin(app: &mut App) {
    use ServerSystems::{Read, Receive, Send, Tick, Write};
    use Stage::*;

    let stages = (Prepare, Spawn, Deferred, Components, Poses, LastBoarding, Scopes, Audiences, Despawn);
    app.configure_sets(FixedFirst, (Receive, Read).chain())
        .configure_sets(FixedLast, (stages.chain().in_set(Write), (Write, Tick, Send).chain()))
        .init_resource::<ancestry::StepLog>()
        .init_resource::<deferred::CallQueue>()
        .init_resource::<despawns::Despawns>()
        .init_resource::<events::Registered>()
        .init_resource::<scopes::LostScopes>()
        .add_plugins((timestep::plugin, builtins::plugin));

    // These record what would be gone by the time of the write.
    app.observe_all(ancestry::keep_despawned_parent)
        .observe_all(ancestry::note_lost_scope)
        .observe_all(scopes::note_removal)
        .observe_all(despawns::suspend_stripped)
        .observe_all(despawns::note_lost_handle)
        .observe_all(poses::touch_new_root);
    app.add_observer(poses::teleport).add_observer(events::emit).add_observer(events::emit_ability);

    app.add_to_stage(Prepare, despawns::find_unmarked)
        .add_to_stage(Spawn, spawns::spawn)
        .add_to_stage(Deferred, deferred::run)
        .add_to_stage(Components, despawns::write)
        .add_to_stage(Poses, poses::write_roots.pipe(poses::write_children))
        .add_to_stage(LastBoarding, despawns::board_carriers)
        .add_to_stage(Scopes, scopes::write_own.pipe(scopes::write_inherited).pipe(scopes::update_suspended))
        .add_to_stage(Audiences, audiences::write)
        .add_to_stage(Despawn, despawns::despawn)
        .add_to_stage(Despawn, ancestry::begin_step);
}
