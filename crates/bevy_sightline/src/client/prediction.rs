//! Sending the player's inputs as they fall due, and replaying them before the frame's transforms are written.

use bevy_app::App;
use bevy_ecs::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sightline::Prediction;

use super::resource::Client;
use crate::fault::Fault;

#[derive(Resource)]
struct Predictor(Box<dyn Fn(&mut World) -> sightline::Result<()> + Send + Sync>);

pub(crate) fn add<I: Serialize + DeserializeOwned + 'static, M>(
    app: &mut App,
    controls: impl IntoSystem<(), I, M> + 'static,
    step: fn(&mut Prediction, I) -> sightline::Result<()>,
) {
    let controls = app.world_mut().register_system(controls);
    app.insert_resource(Predictor(Box::new(move |world| {
        for _ in 0..world.resource::<Client>().inputs_due() {
            // It is skipped while it lacks something, such as the pawn's entity on its first frame.
            let Ok(input) = world.run_system(controls) else { break };
            world.resource_mut::<Client>().send_input(&input)?;
        }
        world.resource_mut::<Client>().simulate(step).map(drop)
    })));
}

pub(super) fn run(world: &mut World) {
    if world.resource::<Client>().pawn().is_some()
        && let Some(Err(error)) =
            world.try_resource_scope(|world, predictor: Mut<Predictor>| predictor.0(world))
    {
        world.write_message(Fault::Prediction(error));
    }
}
