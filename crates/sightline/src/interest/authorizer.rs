//! The callback layer of authorization.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::ids::{Entity, NetId, PlayerId, ViewerId};
use crate::world::World;

/// The question that an [`Authorizer`] is asked: may this viewer see this entity?
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Sight<'a> {
    /// The world as it stands in this tick.
    pub world: &'a World,
    /// Who is looking. For a follower or a recording, this and the next two are its subject's.
    pub viewer: ViewerId,
    /// The viewer's player.
    pub player: Option<PlayerId>,
    /// The viewer's pawn.
    pub pawn: Option<Entity>,
    /// What it is looking at, which is alive. Its audience has admitted the viewer already.
    pub entity: Entity,
    /// The entity's net id.
    pub net_id: NetId,
}

type Allows = dyn Fn(&Sight<'_>) -> Result<bool, Box<dyn std::error::Error>> + Send + Sync;

/// The game's own rule for who may see what, on top of audiences.
///
/// It is called from several threads at once, for each candidate of each pass, so it costs far more
/// than an [`Audience`](crate::Audience). When its answers change, call
/// [`Server::revalidate`](crate::Server::revalidate).
pub struct Authorizer {
    allows: Box<Allows>,
    is_public: Box<dyn Fn(NetId) -> bool + Send + Sync>,
}

impl Authorizer {
    /// An error or a panic in `allows` denies.
    pub fn new(
        allows: impl Fn(&Sight<'_>) -> Result<bool, Box<dyn std::error::Error>> + Send + Sync + 'static,
    ) -> Self {
        Self { allows: Box::new(allows), is_public: Box::new(|_| false) }
    }

    /// Names the entities that this rule hides from nobody. Only those can be in the crowd, whose bytes all viewers
    /// share. And density scaling counts only those, since a range that shrank around a hidden entity would give it
    /// away. When its answers change, call [`Server::revalidate`](crate::Server::revalidate).
    #[must_use]
    pub fn with_public(self, is_public: impl Fn(NetId) -> bool + Send + Sync + 'static) -> Self {
        Self { is_public: Box::new(is_public), ..self }
    }

    pub(crate) fn allows(&self, sight: &Sight<'_>) -> bool {
        matches!(catch_unwind(AssertUnwindSafe(|| (self.allows)(sight))), Ok(Ok(true)))
    }

    /// Says which entities a server's callback, if it has one, hides from nobody.
    pub(crate) fn publicity(authorizer: Option<&Self>) -> impl Fn(NetId) -> bool {
        move |net_id| {
            authorizer
                .is_none_or(|it| catch_unwind(AssertUnwindSafe(|| (it.is_public)(net_id))).unwrap_or(false))
        }
    }
}

impl fmt::Debug for Authorizer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Authorizer").finish_non_exhaustive()
    }
}
