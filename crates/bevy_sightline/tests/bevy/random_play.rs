//! Bevy's own world is the model: whatever is done to it, the client ends up with the same.

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_sightline::*;
use bevy_transform::prelude::*;
use fastrand::Rng;
use sightline::sim::Conditions;
use sightline::{Config, Scope};

use crate::protocol::{Aim, Level};
use crate::scene::{FRAME, Scene, position};

fn ancestors(world: &World, entity: Entity) -> impl Iterator<Item = Entity> {
    let parent = |&entity: &Entity| world.get(entity).map(ChildOf::parent);
    std::iter::successors(parent(&entity), parent)
}

fn is_replicated(world: &World, entity: Entity) -> bool {
    world.entity(entity).contains::<Replicated>() && !world.entity(entity).contains::<Disabled>()
}

fn act(scene: &mut Scene, entities: &mut Vec<Entity>, rng: &mut Rng) {
    let point = [(); 3].map(|()| rng.i8(-4..=4).into());
    entities.retain(|&entity| scene.server.world().get_entity(entity).is_ok());
    if entities.len() < 8 {
        return entities.push(scene.spawn(point, Level(0)));
    }
    let [one, other] = [(); 2].map(|()| entities[rng.usize(..entities.len())]);
    let is_cycle = one == other || ancestors(scene.server.world(), other).any(|above| above == one);
    let mut entity = scene.edit(one);
    if rng.u8(..16) == 0 {
        return entity.despawn();
    }
    match rng.u8(1..16) {
        1 => entity.remove::<Replicated>(),
        2 | 3 => entity.insert(Replicated),
        4 => entity.insert(Disabled),
        5 | 6 => entity.remove::<Disabled>(),
        7 | 8 if !is_cycle => entity.insert(ChildOf(other)),
        9 => entity.remove::<ChildOf>(),
        10 => entity.insert((Level(rng.u32(..)), Aim(rng.u32(..)))),
        11 => entity.remove::<(Level, Aim)>(),
        12 => entity.insert(InScope(Scope::PUBLIC)),
        _ => entity.insert(Transform::from_translation(point.into())),
    };
}

#[test]
fn the_client_converges_on_the_servers_world_after_any_history() {
    for seed in 0..40 {
        let bad = Conditions::default().loss(0.1).duplication(0.1).latency_ms(30).jitter_ms(30);
        let (mut scene, mut rng) = (Scene::with(Config::default(), bad), Rng::with_seed(seed));
        let mut entities = Vec::new();
        for _ in 0..60 {
            let frames = rng.u32(1..5);
            for _ in 0..frames {
                (0..rng.u8(..4)).for_each(|_| act(&mut scene, &mut entities, &mut rng));
                scene.server_frame(FRAME);
            }
            scene.client_frame(FRAME * frames);
        }
        scene.settle();

        let world = scene.server.world();
        entities.retain(|&entity| world.get_entity(entity).is_ok() && is_replicated(world, entity));
        for &entity in &entities {
            let carrier = ancestors(world, entity).find(|&above| is_replicated(world, above));
            assert_eq!(scene.seen_carrier(entity), carrier.and_then(|it| scene.seen(it)), "seed {seed}");
            assert_eq!(scene.seen_at(entity), position(world, entity), "seed {seed}");
            assert_eq!(scene.seen_as::<Level>(entity), world.get(entity), "seed {seed}");
            assert_eq!(scene.seen_as::<Aim>(entity), world.get(entity), "seed {seed}");
        }
        assert_eq!(
            [scene.seen_count(), scene.engine().world().len()],
            [entities.len() + 1; 2],
            "seed {seed}"
        );
    }
}
