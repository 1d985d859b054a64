//! A small game with prediction: a runner whose dash costs stamina, and who can drive a cart.

use serde::{Deserialize, Serialize};
use sightline::sim::{ClientClock, Conditions, Rig, Turn};
use sightline::{
    Audience, Component, ComponentSpec, Config, Entity, PlayerId, Prediction, Result, Spawn, ViewerId,
};

/// In metres a tick.
pub(crate) const STRIDE: f64 = 5.0 / 30.0;
pub(crate) const PLAYER: PlayerId = PlayerId(7);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Key {
    Rest,
    Walk,
    Dash,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stamina(pub(crate) u32);

impl Component for Stamina {
    const SPEC: ComponentSpec = ComponentSpec::new(1).audience(Audience::Owner).predicted();
}

/// In metres a tick.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Speed(pub(crate) f64);

impl Component for Speed {
    const SPEC: ComponentSpec = ComponentSpec::new(2).predicted();
}

pub(crate) fn step(state: &mut Prediction, key: Key) -> Result<()> {
    if let Some(cart) = &mut state.vehicle {
        let Speed(speed) = cart.get()?;
        let speed = (speed + if key == Key::Rest { -0.02 } else { 0.02 }).clamp(0.0, 0.5);
        cart.pose.position[0] += speed;
        return cart.set(&Speed(speed));
    }
    let Stamina(stamina) = state.pawn.get()?;
    let (strides, left) = match key {
        Key::Dash if stamina >= 20 => (3.0, stamina - 20),
        Key::Rest => (0.0, stamina + 3),
        _ => (1.0, stamina + 3),
    };
    state.pawn.pose.position[0] += strides * STRIDE;
    state.pawn.set(&Stamina(left.min(200)))
}

pub(crate) struct Runner {
    pub(crate) rig: Rig,
    pub(crate) pawn: Entity,
    pub(crate) viewer: ViewerId,
    /// What the client first predicted for each input, and what the server made of it.
    pub(crate) predicted: Vec<Prediction>,
    pub(crate) simulated: Vec<Prediction>,
    /// How many inputs each tick applied.
    pub(crate) applied: Vec<u32>,
}

impl Runner {
    pub(crate) fn new(link: Conditions, clock: ClientClock, seed: u64) -> Self {
        let mut config = Config::default();
        (config.pace_inputs, config.parallel, config.interest.radius) = (true, false, 5000.0);
        let mut rig = Rig::new(config, link, seed).unwrap();
        let pawn = rig.world_mut().spawn(Spawn::at([0.0; 3])).unwrap();
        rig.world_mut().set_component(pawn, &Stamina(200)).unwrap();
        let viewer = rig.join_with(pawn, clock).unwrap();
        rig.server_mut().viewer_mut(viewer).unwrap().set_player(Some(PLAYER));
        rig.run_for(1.5).unwrap();
        Self { rig, pawn, viewer, predicted: Vec::new(), simulated: Vec::new(), applied: Vec::new() }
    }

    /// Presses the key that `press` gives for each input's index, and calls `look` after each turn.
    pub(crate) fn play(
        &mut self,
        seconds: f64,
        press: impl Fn(usize) -> Key,
        mut look: impl FnMut(&mut Rig, Turn),
    ) {
        let Self { rig, viewer, predicted, simulated, applied, .. } = self;
        rig.play(seconds, |rig, turn| {
            if turn == Turn::Tick {
                let (mut viewer, before) = (rig.server_mut().viewer_mut(*viewer)?, simulated.len());
                while let Some(input) = viewer.next_input() {
                    viewer.simulate(|state| {
                        step(state, input.decode()?).map(|()| simulated.push(state.clone()))
                    })?;
                }
                applied.push((simulated.len() - before) as u32);
            } else if turn == Turn::Frame(*viewer) {
                let client = rig.client_mut(*viewer);
                for _ in 0..client.inputs_due() {
                    client.send_input(&press(predicted.len()))?;
                    predicted.extend(client.simulate(step)?);
                }
                client.simulate(step)?;
            }
            look(rig, turn);
            Ok(())
        })
        .unwrap();
    }

    /// Holds a key, and returns where the runner's client draws each of `entities` on each frame.
    pub(crate) fn watch<const N: usize>(
        &mut self,
        seconds: f64,
        key: Key,
        entities: [Entity; N],
    ) -> Vec<[[f64; 3]; N]> {
        let (viewer, mut drawn) = (self.viewer, Vec::new());
        self.play(
            seconds,
            |_| key,
            |rig, turn| {
                let at = |entity| rig.replica(viewer, entity).unwrap().pose().position;
                drawn.extend((turn == Turn::Frame(viewer)).then(|| entities.map(at)));
            },
        );
        drawn
    }

    /// The indices of the inputs whose first prediction was not what the server made of them.
    pub(crate) fn mispredicted(&self) -> Vec<usize> {
        let bodies = |state: &'_ Prediction| {
            Vec::from_iter([Some(state.pawn.clone()), state.vehicle.clone()].into_iter().flatten())
        };
        let agree = |ours: &Prediction, theirs: &Prediction| {
            ours.vehicle.is_some() == theirs.vehicle.is_some()
                && bodies(ours).iter().zip(bodies(theirs)).all(|(a, b)| {
                    a.components().eq(b.components()) && distance(a.pose.position, b.pose.position) < 1e-6
                })
        };
        (0..self.simulated.len()).filter(|&at| !agree(&self.predicted[at], &self.simulated[at])).collect()
    }
}

pub(crate) fn distance(a: [f64; 3], b: [f64; 3]) -> f64 {
    glam::DVec3::from(a).distance(b.into())
}
