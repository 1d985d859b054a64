//! Writing a viewer's settings.

use super::inbox::{ClientMessage, Inbox, Input};
use super::viewer::Viewer;
use crate::config::{BYTES_PER_SECOND, DATAGRAM_SIZE};
use crate::interest::View;
use crate::pose::check_position;
use crate::typed::Encodes;
use crate::world::Address;
use crate::{Channel, Entity, Error, Event, Focus, MAX_FOCI, Origin, PlayerId, Result, Scope, World};

/// A viewer's settings, from [`Server::viewer_mut`](crate::Server::viewer_mut). They take effect on the next tick.
#[derive(Debug)]
pub struct ViewerMut<'a> {
    world: &'a mut World,
    viewer: &'a mut Viewer,
}

impl<'a> ViewerMut<'a> {
    pub(super) fn new(world: &'a mut World, viewer: &'a mut Viewer) -> Self {
        Self { world, viewer }
    }

    /// Sets the entity that it plays. Without one it is a spectator, in the scope where it was.
    pub fn set_pawn(&mut self, pawn: Option<Entity>) -> Result<()> {
        if let Some(pawn) = pawn {
            self.world.row(pawn)?;
            self.world.add_player(pawn);
        }
        if let Some(former) = std::mem::replace(&mut self.identity().pawn, pawn) {
            self.world.remove_player(former);
        }
        Ok(())
    }

    /// Sets whose viewer it is. It always holds what that player owns.
    pub fn set_player(&mut self, player: Option<PlayerId>) {
        self.identity().player = player;
    }

    /// Sets the scope that a spectator looks into. A viewer with a pawn is in its pawn's scope.
    pub fn set_scope(&mut self, scope: Scope) {
        self.identity().scope = scope;
    }

    /// Sets the mask that [`Audience::Cleared`](crate::Audience::Cleared) is tested against. It starts as 0.
    pub fn set_clearance(&mut self, clearance: u64) {
        self.identity().clearance = clearance;
    }

    /// Re-tests everything that this viewer holds, before the next byte is produced.
    pub fn revalidate(&mut self) {
        self.identity().wants_revalidation = true;
    }

    /// Replaces its foci, of which it can have [`MAX_FOCI`]. Include [`Focus::PAWN`] to keep that one.
    pub fn set_foci(&mut self, foci: &[Focus]) -> Result<()> {
        Error::check_limit("foci of one viewer", foci.len(), MAX_FOCI)?;
        foci.iter().try_for_each(Focus::check)?;
        let (view, margin) = (&mut self.viewer.interest.view, self.world.config.interest.exit_margin);
        let stepped = view.foci().len() == foci.len()
            && view.foci().iter().zip(foci).all(|(a, b)| a.is_near(b, margin));
        view.wants_pass |= !stepped;
        foci.clone_into(view.foci.get_or_insert_default());
        Ok(())
    }

    /// Adds a focus where the client says that its camera is, clamped to `interest.camera_reach` from
    /// the pawn, or from a spectator's first focus. [`Client::set_camera_hint`](crate::Client::set_camera_hint)
    /// arrives here.
    pub fn set_camera_hint(&mut self, position: Option<[f64; 3]>) -> Result<()> {
        position.map_or(Ok(()), check_position)?;
        self.viewer.interest.view.camera_hint = position;
        Ok(())
    }

    /// Sets its current target, which is pinned.
    pub fn set_target(&mut self, target: Option<Entity>) -> Result<()> {
        target.map(|target| self.world.row(target)).transpose()?;
        let view = &mut self.viewer.interest.view;
        view.wants_pass |= std::mem::replace(&mut view.target, target) != target;
        Ok(())
    }

    /// Sets the range of its longest ability, which widens its engagement radius.
    pub fn set_ability_range(&mut self, metres: f64) -> Result<()> {
        Error::check_value("the ability range", metres, metres >= 0.0, "0 or more")?;
        self.viewer.interest.view.ability_range = metres;
        Ok(())
    }

    /// Replaces the game's additions to its always set, which it holds at any distance within its scope.
    pub fn set_always(&mut self, entities: &[Entity]) -> Result<()> {
        entities.iter().try_for_each(|&entity| self.world.row(entity).map(drop))?;
        let extras = self.extras();
        entities.clone_into(extras);
        extras.sort_unstable();
        extras.dedup();
        Ok(())
    }

    /// Adds an entity to its always set.
    pub fn add_always(&mut self, entity: Entity) -> Result<()> {
        self.world.row(entity)?;
        let extras = self.extras();
        if let Err(at) = extras.binary_search(&entity) {
            extras.insert(at, entity);
        }
        Ok(())
    }

    /// Takes an entity out of the game's additions to its always set.
    pub fn remove_always(&mut self, entity: Entity) {
        self.extras().retain(|&extra| extra != entity);
    }

    /// Gives an entity a cap interval of origin [`Origin::RelevanceCap`], in place of the one that its
    /// rank gives it. It stands until it is removed, which an interval of 1 does.
    pub fn set_interval(&mut self, entity: Entity, interval: u8) -> Result<()> {
        self.set_interval_with_origin(entity, interval, Origin::RelevanceCap)
    }

    /// Like [`set_interval`](Self::set_interval). [`Origin::None`] removes the interval too.
    pub fn set_interval_with_origin(&mut self, entity: Entity, interval: u8, origin: Origin) -> Result<()> {
        self.world.row(entity)?;
        Error::check_value("the interval", interval.into(), interval > 0, "1 or more")?;
        let cap = (interval > 1 && origin != Origin::None).then_some((interval, origin));
        self.viewer.schedule.set_override(self.world, &self.viewer.interest, entity, cap);
        Ok(())
    }

    /// Sets how many bytes it may be sent in any one second: at least 100, or 0 for unlimited.
    pub fn set_byte_budget(&mut self, per_second: u32) -> Result<()> {
        check_byte_budget(per_second)?;
        self.viewer.courier.iter_mut().for_each(|courier| courier.bytes_per_second = per_second);
        Ok(())
    }

    /// For a transport: like [`set_byte_budget`](Self::set_byte_budget), for what its link can carry. The lower of
    /// the two applies, and neither changes the other.
    pub fn set_link_budget(&mut self, per_second: u32) -> Result<()> {
        check_byte_budget(per_second)?;
        self.viewer.courier.iter_mut().for_each(|courier| courier.link_bytes_per_second = per_second);
        Ok(())
    }

    /// Sets the size of its largest datagram, from 512 to 65,000 bytes.
    pub fn set_max_datagram_size(&mut self, bytes: u32) -> Result<()> {
        Error::check_value(
            "the datagram size",
            bytes.into(),
            DATAGRAM_SIZE.contains(&bytes),
            "from 512 to 65000",
        )?;
        if let Some(courier) = &mut self.viewer.courier {
            courier.max_datagram_size = bytes as usize;
        }
        Ok(())
    }

    /// Sends one of the game's own events to this viewer alone, with the next tick.
    pub fn emit<T: Event>(&mut self, event: &T) -> Result<()> {
        let address = Address::Viewer(self.viewer.id());
        self.world.claims.event::<T>()?;
        self.world.with_encoded(event, |world, bytes| world.emit_to(address, T::KIND, T::CHANNEL, bytes))
    }

    /// Like [`emit`](Self::emit), for up to 16 KiB in the game's own encoding.
    pub fn emit_bytes(&mut self, kind: u16, channel: Channel, bytes: &[u8]) -> Result<()> {
        self.world.emit_to(Address::Viewer(self.viewer.id()), kind, channel, bytes)
    }

    /// Its client's next input. Each comes at most once, in order. The client is told that its pawn's
    /// pose includes this input from the next tick on, so apply it before that.
    pub fn next_input(&mut self) -> Option<Input> {
        self.inbox()?.next_input()
    }

    /// For a game that takes inputs before it applies them: the number of the newest one that the pawn's
    /// pose includes. Call it after [`next_input`](Self::next_input), which assumes the one it returns.
    pub fn set_applied_input(&mut self, number: u64) {
        if let Some(inbox) = self.inbox() {
            inbox.applied = number.min(inbox.received);
        }
    }

    /// Its client's next reliable message. Once 4 MiB or 16,384 are unread, the server refuses more.
    pub fn next_message(&mut self) -> Option<ClientMessage> {
        self.inbox()?.next_message()
    }

    fn inbox(&mut self) -> Option<&mut Inbox> {
        self.viewer.courier.as_mut()?.inbox.as_deref_mut()
    }

    fn identity(&mut self) -> &mut View {
        let view = &mut self.viewer.interest.view;
        view.changed = true;
        view
    }

    fn extras(&mut self) -> &mut Vec<Entity> {
        let view = &mut self.viewer.interest.view;
        view.wants_pass = true;
        // Despawned ones are swept out only when the list would have to grow.
        if view.extras.len() == view.extras.capacity() {
            view.extras.retain(|&extra| self.world.contains(extra));
        }
        &mut view.extras
    }
}

fn check_byte_budget(per_second: u32) -> Result<()> {
    let workable = per_second == 0 || BYTES_PER_SECOND.contains(&per_second);
    Error::check_value("the byte budget", per_second.into(), workable, "0 (unlimited) or at least 100")
}
