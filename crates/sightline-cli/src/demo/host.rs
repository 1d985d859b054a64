//! The arena on a lone server: what the rules need of a listener and of viewers.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use sightline::{Entity, PlayerId, Pose, Server, ServerTime, ViewerId, ViewerRef, World};
use sightline_net::inspector::{Annotations, Inspector};
use sightline_net::{Listener, PlayerEvent, Result};

use super::arena::{self, Arena, BOLT_RANGE, Command, Hindsight, TICK_RATE};

/// Each input is a tick's walk, so taking them faster than time passes would let a client run.
/// The excess is for a client whose clock is a little fast.
pub(super) const INPUTS_PER_SECOND: f64 = TICK_RATE as f64 * 1.05;
/// How many inputs can be made up for at once, after a stall.
pub(super) const MAX_INPUT_CREDIT: f64 = TICK_RATE as f64;

pub(super) struct Host {
    server: Server,
    listener: Listener,
    inspector: Inspector,
    arena: Arena,
    seats: BTreeMap<PlayerId, Seat>,
    last_tick: Duration,
}

/// A connected player.
struct Seat {
    viewer: ViewerId,
    pawn: Entity,
    input_credit: f64,
}

impl Host {
    pub(super) fn new(listener: Listener, inspector: Inspector) -> Result<Self> {
        let (mut server, mut arena) = (Server::new(arena::config())?, Arena::default());
        arena.populate(server.world_mut())?;
        Ok(Self { server, listener, inspector, arena, seats: BTreeMap::new(), last_tick: Duration::ZERO })
    }

    pub(super) fn tick(&mut self, now: Duration) -> Result<()> {
        let start = Instant::now();
        for event in self.listener.receive(&mut self.server) {
            self.answer(event)?;
        }
        self.obey_inputs(now - self.last_tick)?;
        let contacts = self.arena.judge(self.server.world(), self)?;
        self.arena.step(self.server.world_mut(), &contacts)?;
        self.grant_clearances()?;
        self.listener.tick(&mut self.server, now);
        self.inspector.observe(&self.server, start.elapsed(), &Names(self.server.world()));
        self.last_tick = now;
        Ok(())
    }

    fn answer(&mut self, event: PlayerEvent) -> Result<()> {
        match event {
            PlayerEvent::Joining { player, name, .. } => {
                let pawn = self.arena.join(self.server.world_mut(), player, &name)?;
                match self.listener.accept(&mut self.server, player, pawn) {
                    Ok(viewer) => self.seat(player, viewer, pawn),
                    Err(_) => self.arena.leave(self.server.world_mut(), player)?,
                }
            }
            PlayerEvent::Resumed { player, viewer, pawn: Some(pawn), .. } => self.seat(player, viewer, pawn),
            PlayerEvent::Disconnected { player, .. } => drop(self.seats.remove(&player)),
            PlayerEvent::Left { player, .. } => self.arena.leave(self.server.world_mut(), player)?,
            _ => {}
        }
        Ok(())
    }

    fn seat(&mut self, player: PlayerId, viewer: ViewerId, pawn: Entity) {
        // The viewer is gone already if a later event of the same batch disconnects it.
        if self.server.viewer_mut(viewer).and_then(|mut viewer| viewer.set_ability_range(BOLT_RANGE)).is_ok()
        {
            self.seats.insert(player, Seat { viewer, pawn, input_credit: MAX_INPUT_CREDIT });
        }
    }

    fn obey_inputs(&mut self, elapsed: Duration) -> Result<()> {
        let earned = elapsed.as_secs_f64() * INPUTS_PER_SECOND;
        for (&player, seat) in &mut self.seats {
            seat.input_credit = (seat.input_credit + earned).min(MAX_INPUT_CREDIT);
            while seat.input_credit >= 1.0
                && let Some(input) = self.server.viewer_mut(seat.viewer)?.next_input()
            {
                seat.input_credit -= 1.0;
                // An input that is not this game's does nothing.
                if let Ok(command) = Command::decode(&input) {
                    self.arena.obey(self.server.world_mut(), player, command)?;
                }
            }
        }
        Ok(())
    }

    fn grant_clearances(&mut self) -> Result<()> {
        for seat in self.seats.values() {
            let clearance = arena::clearance_at(self.server.world().pose(seat.pawn)?);
            if self.server.viewer(seat.viewer)?.clearance() != clearance {
                self.server.viewer_mut(seat.viewer)?.set_clearance(clearance);
            }
        }
        Ok(())
    }
}

impl Hindsight for Host {
    fn visible(&self, player: PlayerId) -> impl Iterator<Item = Entity> {
        let viewer = self.seats.get(&player).and_then(|seat| self.server.viewer(seat.viewer).ok());
        viewer.into_iter().flat_map(|viewer| viewer.held())
    }

    fn rewind(&self, player: PlayerId, entity: Entity, time: ServerTime) -> Option<Pose> {
        self.server.rewind(self.seats.get(&player)?.viewer, entity, time).ok()
    }
}

struct Names<'a>(&'a World);

impl Annotations for Names<'_> {
    fn entity_label(&self, entity: Entity) -> Option<String> {
        arena::name_of(self.0, entity)
    }

    fn is_bot(&self, viewer: ViewerRef<'_>) -> bool {
        super::bots::is_bot(self.0, viewer)
    }
}
