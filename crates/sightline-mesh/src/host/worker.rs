//! A worker on the network.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::LinkOptions;
use super::membership::Membership;
use crate::assignment::Member;
use crate::config::MeshConfig;
use crate::control::ControlPlane;
use crate::error::{Error, Result};
use crate::game::Game;
use crate::id::NodeId;
use crate::worker::Worker;

/// How long a worker tries to hand everything over before it gives up.
const DRAIN_TIME: Duration = Duration::from_secs(25);

/// Runs a [`Worker`] in real time, over QUIC. Dropping it leaves the mesh at once, and others restore it from its checkpoint.
#[derive(Debug)]
pub struct WorkerHost<G> {
    worker: Worker<G>,
    membership: Membership,
}

impl<G: Game> WorkerHost<G> {
    /// Opens its port and joins the mesh. Start ticking within the lease time.
    pub fn join(
        config: MeshConfig,
        links: &LinkOptions,
        control: impl ControlPlane + 'static,
        game: G,
    ) -> Result<Self> {
        let membership = Membership::join(&config, Member::worker(&config), links, Box::new(control))?;
        Ok(Self { worker: Worker::new(membership.id, config, game)?, membership })
    }

    /// Its id in the mesh.
    pub fn id(&self) -> NodeId {
        self.membership.id
    }

    /// The worker.
    pub fn worker(&self) -> &Worker<G> {
        &self.worker
    }

    /// Whether it has a link to every other worker.
    pub fn is_linked(&self) -> bool {
        self.membership.is_linked()
    }

    /// Sleeps until the next tick is due, runs it, and returns how long that took.
    pub fn tick(&mut self) -> Result<Duration> {
        let now = self.membership.clock.wait();
        self.membership.receive(now, &mut self.worker)?;
        self.worker.tick(now)?.into_iter().for_each(|request| self.membership.control.request(request));
        self.membership.send(&mut self.worker);
        let cost = self.membership.clock.now() - now;
        self.worker.note_cost(now, cost);
        Ok(cost)
    }

    /// Ticks until `stop` is set, as by a handler for SIGTERM, and then [drains](Self::drain).
    pub fn run(mut self, stop: &AtomicBool) -> Result<()> {
        while !stop.load(Ordering::Relaxed) {
            self.tick()?;
        }
        self.drain()
    }

    /// Hands everything to other workers and leaves. If there are none, the game [saves](Game::save) instead. It does so too
    /// when they have not taken everything after 25 s, and that is an error.
    pub fn drain(mut self) -> Result<()> {
        let start = Instant::now();
        self.worker.drain();
        while start.elapsed() < DRAIN_TIME {
            self.tick()?;
            if self.worker.is_drained() {
                return Ok(());
            }
        }
        // With nothing left, it has only been waiting for a node that doesn't answer.
        match self.worker.entities_at_stake() {
            0 => Ok(()),
            count => self.worker.save(self.membership.clock.now()).and(Err(Error::Undrained(count))),
        }
    }
}
