//! `clear` and `retain` strip the plugin's private components along with the game's. What the game has set in
//! the engine must outlast that, so the entity is left dormant.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_ecs::query::QueryData;
use bevy_ecs::system::SystemChangeTick;
use bevy_transform::components::Transform;

use super::ancestry::Step;
use super::disabling::Unfiltered;
use super::dormancy::Dormant;
use super::lifecycle::Handle;
use super::profile::Stated;
use super::properties::WrittenAudiences;
use super::{PawnOf, Server};
use crate::Attributes;

pub(super) fn plugin(app: &mut App) {
    app.observe_all(keep);
}

#[derive(QueryData)]
#[query_data(mutable)]
struct Stripped {
    handle: Option<&'static Handle>,
    dormant: Option<&'static Dormant>,
    written: &'static mut WrittenAudiences,
    stated: Stated,
    is_child: Has<ChildOf>,
    transform: Option<Ref<'static, Transform>>,
    pawn_of: Option<&'static PawnOf>,
}

/// Whatever has replicated has `WrittenAudiences`, which nothing else removes.
fn keep(
    removal: On<Remove, WrittenAudiences>,
    mut entities: Query<Stripped>,
    (server, step, ticks): (Res<Server>, Res<Step>, SystemChangeTick),
    mut commands: Commands,
) {
    let (Some(_), Ok(mut it)) = (removal.trigger().new_archetype, entities.get_mut(removal.entity)) else {
        return;
    };
    let dormant = it.dormant.cloned().or_else(|| {
        let written =
            it.transform.filter(|it| !it.last_changed().is_newer_than(step.began, ticks.this_run()));
        let (transform, pawn_of) = (written.map(|it| *it), it.pawn_of.map(|it| it.0));
        let mut dormant = Dormant::of(&server, it.handle?.0, it.is_child, transform, pawn_of).ok()?;
        step.erasures.get(&removal.entity).into_iter().flatten().for_each(|erase| erase(&mut dormant));
        Some(dormant)
    });
    let Some(mut dormant) = dormant else { return };
    let (before, written) = (it.stated.all(), std::mem::take(&mut *it.written));
    dormant.profile = dormant.profile.with(it.stated.between(step.began, ticks.this_run()));
    commands.entity(removal.entity).queue_silenced(move |mut entity: EntityWorldMut| {
        let now = entity.get_components::<Stated>().map(|it| it.all()).unwrap_or_default();
        dormant.profile = dormant.profile.without(before, now);
        dormant.is_blank = !entity.contains::<Attributes>();
        entity.insert((dormant, written));
    });
}
