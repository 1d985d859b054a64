//! Writing a viewer's settings.

use super::viewer::Viewer;
use super::{ClientMessage, Input};
use crate::error::Result;
use crate::focus::Focus;
use crate::ids::{Entity, PlayerId, Scope};
use crate::interest::Profile;
use crate::pose::check_position;
use crate::prediction::Prediction;
use crate::streaming::{IntervalCap, Origin};
use crate::typed::Event;
use crate::viewer_settings::{check_byte_budget, check_datagram_size};
use crate::wire::Channel;
use crate::world::{Address, World, copy};

/// A viewer's settings, from [`Server::viewer_mut`](crate::Server::viewer_mut). They take effect on the next tick.
#[derive(Debug)]
pub struct ViewerMut<'a> {
    pub(super) world: &'a mut World,
    pub(super) viewer: &'a mut Viewer,
}

impl ViewerMut<'_> {
    /// Sets the entity that it plays. Without one it is a spectator, in the scope where it was.
    pub fn set_pawn(&mut self, pawn: Option<Entity>) -> Result<()> {
        self.world.replace_player(self.viewer.profile.pawn, pawn)?;
        self.identity().pawn = pawn;
        Ok(())
    }

    /// Sets whose viewer it is. It always holds what that player owns.
    pub fn set_player(&mut self, player: Option<PlayerId>) {
        self.identity().player = player;
    }

    /// Sets the scope that a spectator looks into. A viewer with a pawn is in its pawn's scope.
    pub fn set_scope(&mut self, scope: Scope) {
        self.identity().settings.scope = Some(scope);
    }

    /// Sets the mask that [`Audience::Cleared`](crate::Audience::Cleared) is tested against. It starts as 0.
    pub fn set_clearance(&mut self, clearance: u64) {
        self.identity().settings.clearance = clearance;
    }

    /// Lets it see what walls cover, as a referee or a commentator may. Its followers then do too.
    pub fn set_sees_through_walls(&mut self, sees: bool) {
        self.viewer.profile.settings.sees_through_walls = sees;
    }

    /// Re-tests everything that this viewer holds, before the next byte is produced.
    pub fn revalidate(&mut self) {
        self.viewer.profile.requests.revalidate = true;
    }

    /// Replaces its foci, up to [`MAX_FOCI`](crate::MAX_FOCI). Include [`Focus::PAWN`] to keep that one.
    pub fn set_foci(&mut self, foci: &[Focus]) -> Result<()> {
        let (Profile { settings, requests, .. }, margin) =
            (&mut self.viewer.profile, self.world.config.interest.exit_margin);
        let is_step = settings.foci().len() == foci.len()
            && settings.foci().iter().zip(foci).all(|(a, b)| a.is_near(b, margin));
        settings.set_foci(foci)?;
        requests.pass |= !is_step;
        Ok(())
    }

    /// Adds a focus where the client says that its camera is, clamped to `interest.camera_reach` from
    /// the pawn, or from a spectator's first focus. [`Client::set_camera_hint`](crate::Client::set_camera_hint)
    /// arrives here.
    pub fn set_camera_hint(&mut self, position: Option<[f64; 3]>) -> Result<()> {
        position.map_or(Ok(()), check_position)?;
        self.viewer.profile.camera_hint = position;
        Ok(())
    }

    /// Sets its current target, which is pinned.
    pub fn set_target(&mut self, target: Option<Entity>) -> Result<()> {
        target.map(|target| self.world.row(target)).transpose()?;
        let profile = &mut self.viewer.profile;
        profile.requests.pass |= std::mem::replace(&mut profile.target, target) != target;
        Ok(())
    }

    /// Sets the range of its longest ability, which widens its engagement radius.
    pub fn set_ability_range(&mut self, metres: f64) -> Result<()> {
        self.viewer.profile.settings.set_ability_range(metres)
    }

    /// Replaces the game's additions to its always set, which it holds at any distance within its scope.
    pub fn set_always(&mut self, entities: &[Entity]) -> Result<()> {
        entities.iter().try_for_each(|&entity| self.world.row(entity).map(drop))?;
        let always = self.always();
        entities.clone_into(always);
        always.sort_unstable();
        always.dedup();
        Ok(())
    }

    /// Adds an entity to its always set.
    pub fn add_always(&mut self, entity: Entity) -> Result<()> {
        self.world.row(entity)?;
        let always = self.always();
        if let Err(at) = always.binary_search(&entity) {
            always.insert(at, entity);
        }
        Ok(())
    }

    /// Takes an entity out of the game's additions to its always set.
    pub fn remove_always(&mut self, entity: Entity) {
        self.always().retain(|&extra| extra != entity);
    }

    /// Gives an entity a cap interval of origin [`Origin::RelevanceCap`], in place of the one that its
    /// rank gives it. It stands until it is removed, which an interval of 1 does.
    pub fn set_interval(&mut self, entity: Entity, interval: u8) -> Result<()> {
        self.set_interval_with_origin(entity, interval, Origin::RelevanceCap)
    }

    /// Like [`set_interval`](Self::set_interval). [`Origin::None`] removes the interval too.
    pub fn set_interval_with_origin(&mut self, entity: Entity, interval: u8, origin: Origin) -> Result<()> {
        self.world.row(entity)?;
        let cap = IntervalCap::new(interval, origin)?;
        self.viewer.schedule.set_cap(self.world, &self.viewer.interest.held, entity, cap);
        Ok(())
    }

    /// Sets how many bytes it may be sent in any one second: at least 100, or 0 for unlimited.
    pub fn set_byte_budget(&mut self, per_second: u32) -> Result<()> {
        self.viewer.profile.settings.set_byte_budget(per_second)
    }

    /// For a transport: like [`set_byte_budget`](Self::set_byte_budget), for what its link can carry. The lower of
    /// the two applies, and neither changes the other.
    pub fn set_link_budget(&mut self, per_second: u32) -> Result<()> {
        check_byte_budget(per_second)?;
        self.viewer.sender.iter_mut().for_each(|sender| sender.link.bytes_per_second = per_second);
        Ok(())
    }

    /// Sets the size of its largest datagram, from 512 to 65,000 bytes.
    pub fn set_max_datagram_size(&mut self, bytes: u32) -> Result<()> {
        self.viewer.profile.settings.set_max_datagram_size(bytes)
    }

    /// For a transport: the largest datagram that its link can carry. The lower of the two sizes applies.
    pub fn set_link_datagram_size(&mut self, bytes: u32) -> Result<()> {
        check_datagram_size(bytes)?;
        self.viewer.sender.iter_mut().for_each(|sender| sender.link.datagram_size = Some(bytes));
        Ok(())
    }

    /// Sends one of the game's own events to this viewer alone, with the next tick.
    pub fn emit<T: Event>(&mut self, event: &T) -> Result<()> {
        self.world.emit_to(Address::Viewer(self.viewer.id()), event)
    }

    /// Like [`emit`](Self::emit), for up to 16 KiB in the game's own encoding.
    pub fn emit_bytes(&mut self, kind: u16, channel: Channel, bytes: &[u8]) -> Result<()> {
        self.world.emit_raw(Address::Viewer(self.viewer.id()), kind, channel, bytes)
    }

    /// Its client's next input. Each comes at most once, in order. The client is told that its pawn's
    /// pose includes this input from the next tick on, so apply it before that.
    ///
    /// Call it until it returns `None`. With [`Config::pace_inputs`](crate::Config::pace_inputs) that gives one
    /// a tick, and two while it makes up for ticks that had none.
    pub fn next_input(&mut self) -> Option<Input> {
        let inbox = self.viewer.inbox.as_mut()?;
        let (input, pace) = (inbox.next_input(self.world), inbox.pacer.pace());
        if self.world.config.pace_inputs {
            self.set_input_pace(pace);
        }
        input.inspect(|input| self.set_applied_input(input.number())).map(|input| input.of(self.viewer.id()))
    }

    /// Runs the game's step on its pawn and vehicle, as [`Client::simulate`](crate::Client::simulate) does on the other
    /// end, and writes the outcome to the world. It does nothing without a pawn, or if the step fails.
    pub fn simulate(&mut self, step: impl FnOnce(&mut Prediction) -> Result<()>) -> Result<()> {
        let Profile { pawn, player, .. } = self.viewer.profile;
        let pawn = pawn.filter(|&pawn| self.world.contains(pawn));
        pawn.map_or(Ok(()), |pawn| copy::simulate(self.world, pawn, player, step))
    }

    /// For a gateway, whose inputs are paced elsewhere: passes on an [`InputPacer::pace`](crate::copy::InputPacer::pace).
    pub fn set_input_pace(&mut self, pace: i8) {
        self.viewer.sender.iter_mut().for_each(|sender| sender.inputs.set_pace(pace));
    }

    /// For a game that takes inputs before it applies them: the number of the newest one that the pawn's
    /// pose includes. Call it after [`next_input`](Self::next_input), which assumes the one it returns.
    pub fn set_applied_input(&mut self, number: u64) {
        self.viewer.sender.iter_mut().for_each(|sender| sender.inputs.note_applied(number));
    }

    /// Its client's next reliable message. Once 4 MiB or 16,384 are unread, the server refuses more.
    pub fn next_message(&mut self) -> Option<ClientMessage> {
        self.viewer.inbox.as_mut()?.next_message()
    }

    fn identity(&mut self) -> &mut Profile {
        let profile = &mut self.viewer.profile;
        profile.requests.identify = true;
        profile
    }

    fn always(&mut self) -> &mut Vec<Entity> {
        let profile = &mut self.viewer.profile;
        profile.requests.pass = true;
        // Despawned ones are swept out only when the list would have to grow.
        if profile.always.len() == profile.always.capacity() {
            profile.always.retain(|&extra| self.world.contains(extra));
        }
        &mut profile.always
    }
}
