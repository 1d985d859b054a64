//! A player's viewer, as the game on a worker sees it.

use sightline::{
    Channel, ClientMessage, Clip, Entity, Event, Focus, Input, IntervalCap, NetId, Origin, PlayerId,
    Prediction, Scope, To, World, copy,
};

use super::fights::Fights;
use crate::error::{Error, Result};
use crate::message::{Follows, PlayerState, RawInput};

/// The most entities in each of a viewer's lists: its always set, its opponents and its intervals.
const MAX_LISTED: usize = 1024;

/// A player's viewer, from [`Shard::viewer_mut`](crate::Shard::viewer_mut). Its methods are those of
/// [`sightline::ViewerMut`], except that they name other entities by net id, since those may be on any worker.
///
/// The settings reach the player's gateway with this tick's frame, and follow the player from worker to worker
/// and from gateway to gateway. The always set, the opponents and the intervals each list up to 1,024
/// entities. One that is despawned on another worker stays listed until the game takes it out.
#[derive(Debug)]
pub struct ViewerMut<'a> {
    pub(super) world: &'a mut World,
    pub(super) state: &'a mut PlayerState,
    pub(super) fights: &'a mut Fights,
    /// The tick rate, if inputs are paced.
    pub(super) paced_at: Option<u32>,
}

impl ViewerMut<'_> {
    /// Sets the entity that it plays. Without one it is a spectator, in the scope where it was.
    pub fn set_pawn(&mut self, pawn: Option<Entity>) -> Result<()> {
        self.state.pawn = pawn.map(|pawn| self.world.net_id(pawn)).transpose()?;
        Ok(())
    }

    /// Sets the scope that a spectator looks into.
    pub fn set_scope(&mut self, scope: Scope) {
        self.state.settings.own.scope = Some(scope);
    }

    /// Sets the mask that audiences are tested against. It starts as 0.
    pub fn set_clearance(&mut self, clearance: u64) {
        self.state.settings.own.clearance = clearance;
    }

    /// Lets it see what walls cover.
    pub fn set_sees_through_walls(&mut self, sees: bool) {
        self.state.settings.own.sees_through_walls = sees;
    }

    /// Has its gateway re-test everything that it holds, as when a callback's answers have changed.
    pub fn revalidate(&mut self) {
        self.state.settings.revalidations = self.state.settings.revalidations.wrapping_add(1);
    }

    /// Replaces its foci. Include [`Focus::PAWN`] to keep that one.
    pub fn set_foci(&mut self, foci: &[Focus]) -> Result<()> {
        Ok(self.state.settings.own.set_foci(foci)?)
    }

    /// Sets its current target, which is pinned.
    pub fn set_target(&mut self, target: Option<NetId>) {
        self.state.settings.target = target;
    }

    /// Sets the range of its longest ability, which widens its engagement radius.
    pub fn set_ability_range(&mut self, metres: f64) -> Result<()> {
        Ok(self.state.settings.own.set_ability_range(metres)?)
    }

    /// Replaces the game's additions to its always set, which it holds at any distance within its scope.
    pub fn set_always(&mut self, entities: &[NetId]) -> Result<()> {
        Error::check_limit("entities in a viewer's always set", entities.len(), MAX_LISTED)?;
        self.state.settings.always = entities.iter().copied().collect();
        Ok(())
    }

    /// Adds an entity to its always set.
    pub fn add_always(&mut self, entity: NetId) -> Result<()> {
        let always = &mut self.state.settings.always;
        let size = always.len() + usize::from(!always.contains(&entity));
        Error::check_limit("entities in a viewer's always set", size, MAX_LISTED)?;
        always.insert(entity);
        Ok(())
    }

    /// Takes an entity out of the game's additions to its always set.
    pub fn remove_always(&mut self, entity: NetId) {
        self.state.settings.always.remove(&entity);
    }

    /// Says whether its pawn fights an entity. A fight that is begun here counts for this viewer alone, and one that is
    /// begun with [`Shard::set_fighting`](crate::Shard::set_fighting) for both sides. This ends either.
    pub fn set_fighting(&mut self, opponent: NetId, fighting: bool) -> Result<()> {
        let opponents = &mut self.state.settings.opponents;
        if !fighting {
            opponents.remove(&opponent);
            self.state.pawn.map_or(Ok(()), |pawn| self.fights.set(self.world, pawn, opponent, false))?;
        } else if !opponents.contains(&opponent) {
            Error::check_limit("opponents of a viewer", opponents.len() + 1, MAX_LISTED)?;
            opponents.insert(opponent);
        }
        Ok(())
    }

    /// Gives an entity a cap interval of origin [`Origin::RelevanceCap`]. An interval of 1 removes it.
    pub fn set_interval(&mut self, entity: NetId, interval: u8) -> Result<()> {
        self.set_interval_with_origin(entity, interval, Origin::RelevanceCap)
    }

    /// Like [`set_interval`](Self::set_interval). [`Origin::None`] removes the interval too.
    pub fn set_interval_with_origin(&mut self, entity: NetId, interval: u8, origin: Origin) -> Result<()> {
        let intervals = &mut self.state.settings.intervals;
        if let Some(cap) = IntervalCap::new(interval, origin)? {
            let size = intervals.len() + usize::from(!intervals.contains_key(&entity));
            Error::check_limit("intervals set for a viewer", size, MAX_LISTED)?;
            intervals.insert(entity, cap);
        } else {
            intervals.remove(&entity);
        }
        Ok(())
    }

    /// Sets how many bytes it may be sent in any one second, or 0 for unlimited.
    pub fn set_byte_budget(&mut self, per_second: u32) -> Result<()> {
        Ok(self.state.settings.own.set_byte_budget(per_second)?)
    }

    /// Sets the size of its largest datagram.
    pub fn set_max_datagram_size(&mut self, bytes: u32) -> Result<()> {
        Ok(self.state.settings.own.set_max_datagram_size(bytes)?)
    }

    /// Like [`Server::follow`](sightline::Server::follow), for a player on any worker and gateway. While that one is not in
    /// the game, it has its own view.
    pub fn follow(&mut self, subject: Option<PlayerId>) {
        self.set_follows(subject.map(|player| Follows { player, with_private: false }));
    }

    /// Like [`follow`](Self::follow), but it reads the values that the subject may read.
    pub fn follow_with_private(&mut self, subject: PlayerId) {
        self.set_follows(Some(Follows { player: subject, with_private: true }));
    }

    fn set_follows(&mut self, follows: Option<Follows>) {
        self.state.settings.follows = follows.filter(|it| it.player != self.state.session.player);
    }

    /// Like [`Server::record`](sightline::Server::record), for [`Shard::send_clip`](crate::Shard::send_clip). Its gateway
    /// keeps the recording, so that starts afresh when the player reconnects.
    pub fn record(&mut self, seconds: f64) -> Result<()> {
        Ok(Clip::check_seconds(seconds).map(|()| self.state.settings.recording = (seconds, false))?)
    }

    /// Like [`record`](Self::record), with all the values that the player may read.
    pub fn record_with_private(&mut self, seconds: f64) -> Result<()> {
        Ok(Clip::check_seconds(seconds).map(|()| self.state.settings.recording = (seconds, true))?)
    }

    /// Sends one of the game's own events to this player alone.
    pub fn emit<T: Event>(&mut self, event: &T) -> Result<()> {
        Ok(self.world.emit(To::Player(self.state.session.player), event)?)
    }

    /// Like [`emit`](Self::emit), in the game's own encoding.
    pub fn emit_bytes(&mut self, kind: u16, channel: Channel, bytes: &[u8]) -> Result<()> {
        Ok(self.world.emit_bytes(To::Player(self.state.session.player), kind, channel, bytes)?)
    }

    /// Its client's next input. Each comes once in the whole mesh, in order, but for one that a dead worker took in
    /// the time that is undone. The client is told that its pawn's pose includes this input, so apply it in this tick.
    ///
    /// Call it until it returns `None`. With [`pace_inputs`](sightline::Config::pace_inputs) that gives one a tick.
    pub fn next_input(&mut self) -> Option<Input> {
        let PlayerState { pacer, inputs, .. } = self.state;
        if let Some(rate) = self.paced_at {
            let stale = pacer.get_or_insert_default().admit(inputs.waiting(), self.world.tick(), rate)?;
            (0..stale).for_each(|_| drop(inputs.take()));
        }
        let RawInput { number, render_time, bytes } = self.state.inputs.take()?;
        self.state.applied_input = number;
        Some(Input::new(number, render_time, &bytes).ok()?.sent_by(self.state.session.player))
    }

    /// Runs the game's step on its pawn and vehicle, and writes the outcome to the world. It does nothing without a
    /// pawn, or if the step fails.
    pub fn simulate(&mut self, step: impl FnOnce(&mut Prediction) -> sightline::Result<()>) -> Result<()> {
        let (pawn, player) = (self.state.pawn_in(self.world), self.state.session.player);
        Ok(pawn.map_or(Ok(()), |pawn| copy::simulate(self.world, pawn, Some(player), step))?)
    }

    /// For a game that takes inputs before it applies them: the number of the newest one that the pawn's
    /// pose includes. Call it after [`next_input`](Self::next_input), which assumes the one it returns.
    pub fn set_applied_input(&mut self, number: u64) {
        self.state.applied_input = number;
    }

    /// Its client's next reliable message.
    pub fn next_message(&mut self) -> Option<ClientMessage> {
        self.state.messages.take()
    }
}
