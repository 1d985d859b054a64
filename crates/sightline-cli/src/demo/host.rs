//! The arena on a single server: what the rules need of a listener and of viewers.

use std::collections::BTreeMap;
use std::time::Duration;

use sightline::{Entity, On, PlayerId, Pose, Server, ServerTime, ViewerId, ViewerRef, World};
use sightline_net::inspector::{Annotations, Inspector};
use sightline_net::{Listener, PlayerEvent, Result};

use super::arena::{self, Arena, BOLT_RANGE, Island, LagCompensation, TICK_RATE};
use super::kill_cam::{self, People};
use crate::ticker::Ticker;

pub(super) struct SingleHost {
    server: Server,
    listener: Listener,
    inspector: Inspector,
    arena: Arena,
    players: BTreeMap<PlayerId, Player>,
    ticker: Ticker,
}

/// A connected player.
struct Player {
    viewer: ViewerId,
    pawn: Entity,
}

impl SingleHost {
    pub(super) fn new(island: Island, listener: Listener, inspector: Inspector) -> Result<Self> {
        let (mut server, mut arena) = (Server::new(arena::config(island))?, Arena::new(island));
        server.world_mut().set_walls(On::World, island.walls()?);
        arena.populate(server.world_mut())?;
        arena.muster(server.world_mut(), |_| true)?;
        Ok(Self { server, listener, inspector, arena, players: BTreeMap::new(), ticker: Ticker::start() })
    }

    /// Plays one tick in real time, and returns how long its work took.
    pub(super) fn tick(&mut self) -> Result<Duration> {
        let now = self.ticker.elapsed();
        for event in self.listener.receive(&mut self.server) {
            self.handle(event)?;
        }
        self.apply_inputs()?;
        self.arena.survey(&[self.server.world()])?;
        let contacts = self.arena.sweep_bolts(self.server.world(), self)?;
        self.arena.step(self.server.world_mut(), &contacts)?;
        self.grant_clearances()?;
        self.film()?;
        self.listener.tick(&mut self.server, now);
        self.inspector.observe(&self.server, self.ticker.elapsed() - now, &Names(self.server.world()));
        let time = self.ticker.elapsed() - now;
        self.ticker.wait(TICK_RATE);
        Ok(time)
    }

    fn handle(&mut self, event: PlayerEvent) -> Result<()> {
        match event {
            PlayerEvent::Joining { player, name, .. } => {
                let pawn = self.arena.join(self.server.world_mut(), player, &name)?;
                match self.listener.accept(&mut self.server, player, pawn) {
                    Ok(viewer) => self.add(player, viewer, pawn),
                    Err(_) => self.arena.leave(self.server.world_mut(), player)?,
                }
            }
            PlayerEvent::Resumed { player, viewer, pawn: Some(pawn), .. } => self.add(player, viewer, pawn),
            PlayerEvent::Disconnected { player, .. } => drop(self.players.remove(&player)),
            PlayerEvent::Left { player, .. } => self.arena.leave(self.server.world_mut(), player)?,
            _ => {}
        }
        Ok(())
    }

    fn add(&mut self, player: PlayerId, viewer: ViewerId, pawn: Entity) {
        // The viewer is gone already if a later event of the same batch disconnects it.
        if self.server.viewer_mut(viewer).and_then(|mut it| it.set_ability_range(BOLT_RANGE)).is_ok() {
            self.players.insert(player, Player { viewer, pawn });
        }
    }

    fn apply_inputs(&mut self) -> Result<()> {
        for (&player, &Player { viewer, .. }) in &self.players {
            while let Some(input) = self.server.viewer_mut(viewer)?.next_input() {
                self.arena.apply_input(self.server.world_mut(), player, &input)?;
            }
        }
        Ok(())
    }

    fn film(&mut self) -> Result<()> {
        for knockout in self.arena.take_knockouts() {
            let cast = kill_cam::cast_of(knockout, &[self.server.world()]);
            if let Some([Some(victim), Some(caster)]) = cast.map(|cast| cast.map(|it| self.players.get(&it)))
            {
                // It fails for a caster who has only just come, or a victim whose link is far behind.
                let _ = self.server.send_clip(victim.viewer, caster.viewer, kill_cam::SECONDS);
            }
        }
        let Some(people) = People::survey(&[self.server.world()])? else { return Ok(()) };
        for &Player { viewer, pawn, .. } in self.players.values() {
            self.server.record(viewer, people.recording_at(self.server.world().pose(pawn)?))?;
        }
        Ok(())
    }

    fn grant_clearances(&mut self) -> Result<()> {
        for &Player { viewer, pawn, .. } in self.players.values() {
            let clearance = arena::clearance_at(self.server.world().pose(pawn)?);
            if self.server.viewer(viewer)?.clearance() != clearance {
                self.server.viewer_mut(viewer)?.set_clearance(clearance);
            }
        }
        Ok(())
    }
}

impl LagCompensation for SingleHost {
    fn visible(&self, player: PlayerId) -> impl Iterator<Item = Entity> {
        let viewer = self.players.get(&player).and_then(|it| self.server.viewer(it.viewer).ok());
        viewer.into_iter().flat_map(|viewer| viewer.held())
    }

    fn rewind(&self, player: PlayerId, entity: Entity, time: ServerTime) -> Option<Pose> {
        self.server.rewind(self.players.get(&player)?.viewer, entity, time).ok()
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
