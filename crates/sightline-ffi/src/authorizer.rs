//! The callback layer of authorization.

use std::ffi::c_void;

use crate::boundary::{Context, Failure, Handle, guard, inside_callback};
use crate::server::Server;
use crate::status::Status;
use crate::values::{Entity, Viewer};

/// The question that an authorizer is asked: may this viewer see this entity?
#[repr(C)]
pub struct Sight {
    /// The struct's size in the library's version.
    pub size: u32,
    /// Whether the viewer has a player.
    pub has_player: bool,
    /// Who is looking.
    pub viewer: Viewer,
    /// The viewer's player.
    pub player: u64,
    /// The viewer's pawn, or zero.
    pub pawn: Entity,
    /// What it is looking at. Its audience has admitted the viewer already.
    pub entity: Entity,
    /// The entity's net id.
    pub net_id: u64,
}

/// Returns whether the viewer may see the entity.
pub type Allows = Option<extern "C" fn(context: *mut c_void, sight: *const Sight) -> bool>;

/// Returns whether the entity is one that the authorizer hides from nobody.
pub type IsPublic = Option<extern "C" fn(context: *mut c_void, net_id: u64) -> bool>;

/// Installs the game's own rule for who may see what, on top of audiences, and revalidates. A null `allows`
/// removes it. Only the entities that `is_public` names, or with null none, are in the crowd and count for
/// density scaling.
///
/// Both are called from several threads at once, during a tick or an explanation, and must return: no
/// exception or `longjmp` may leave them. `allows` may call the `sightline_world_` functions that only read.
/// Any other call on this server is refused as busy.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_server_set_authorizer(
    server: Handle<Server>,
    allows: Allows,
    is_public: IsPublic,
    context: Context,
) -> Status {
    guard(|| {
        if allows.is_none() && is_public.is_some() {
            return Err(Failure::null("allows"));
        }
        let id = server.id();
        let authorizer = allows.map(|allows| {
            let authorizer = sightline::Authorizer::new(move |sight| {
                Ok(inside_callback(id, Some(sight.world), || allows(context.get(), &Sight::from(sight))))
            });
            authorizer.with_public(move |net_id| {
                is_public.is_some_and(|is_public| {
                    inside_callback(id, None, || is_public(context.get(), net_id.get()))
                })
            })
        });
        server.engine(|server| {
            server.set_authorizer(authorizer);
            Ok(())
        })
    })
}

/// Re-tests everything that any viewer holds, before the next byte is produced. Call it when the authorizer's
/// answers have changed. A changed audience or clearance needs no call.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_server_revalidate(server: Handle<Server>) -> Status {
    guard(|| {
        server.engine(|server| {
            server.revalidate();
            Ok(())
        })
    })
}

/// Like `sightline_server_revalidate`, for one viewer.
#[unsafe(no_mangle)]
pub extern "C" fn sightline_viewer_revalidate(server: Handle<Server>, viewer: Viewer) -> Status {
    guard(|| server.viewer_mut(viewer, |viewer| viewer.revalidate()))
}

impl From<&sightline::Sight<'_>> for Sight {
    fn from(sight: &sightline::Sight<'_>) -> Self {
        Self {
            size: size_of::<Self>() as u32,
            has_player: sight.player.is_some(),
            viewer: sight.viewer.into(),
            player: sight.player.map_or(0, |player| player.0),
            pawn: sight.pawn.into(),
            entity: sight.entity.into(),
            net_id: sight.net_id.get(),
        }
    }
}
