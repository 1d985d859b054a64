//! Attributes and components that only some of an entity's observers may know.

use sightline::{Audience, Entity, PlayerId, Spawn};

use crate::scene::{ANIMATION, GOLD, HEALTH, NAME, Outcome, Scene, bad_link, east};

const ME: PlayerId = PlayerId(1);

/// Spawns an entity whose health is public, and whose gold, name and animation are for `audience`.
fn secretive(scene: &mut Scene, audience: Audience) -> Entity {
    let entity = scene.spawn(Spawn::at(east(5.0)).attribute(HEALTH, 1).attribute_for(audience, GOLD, 1));
    set_secrets(scene, entity, audience, 1);
    entity
}

fn set_secrets(scene: &mut Scene, entity: Entity, audience: Audience, value: u8) {
    scene.world_mut().set_attribute(entity, GOLD, value.into()).unwrap();
    scene.world_mut().set_attribute_audience(entity, GOLD, audience).unwrap();
    for spec in [NAME, ANIMATION] {
        scene.write(entity, spec.audience(audience), &[value]);
        scene.world_mut().set_component_audience(entity, spec.key, audience).unwrap();
    }
}

/// The one value that the client has for all three secrets.
#[track_caller]
fn known(scene: &Scene, entity: Entity) -> Option<u8> {
    let gold = scene.attribute(entity, GOLD).map(|value| value as u8);
    assert_eq!([NAME, ANIMATION].map(|spec| scene.component(entity, spec).map(|bytes| bytes[0])), [gold; 2]);
    assert_eq!(scene.attribute(entity, HEALTH), Some(1));
    gold
}

/// Each audience, with each way of letting the hero's viewer into it or out of it.
type Admit = fn(&mut Scene, Entity, bool) -> Outcome;
const WAYS: [(Audience, Admit); 5] = [
    (Audience::Owner, |scene, it, admit| {
        scene.world_mut().set_owner(it, Some(if admit { ME } else { PlayerId(2) }))
    }),
    (Audience::Owner, |scene, it, admit| {
        let pawn = if admit { it } else { scene.hero };
        scene.settings().set_pawn(Some(pawn))
    }),
    (Audience::Party, |scene, it, admit| {
        let hero = scene.hero;
        scene.world_mut().set_party(hero, 4)?;
        scene.world_mut().set_party(it, if admit { 4 } else { 5 })
    }),
    (Audience::Party, |scene, it, admit| {
        let hero = scene.hero;
        scene.world_mut().set_party(it, 4)?;
        scene.world_mut().set_party(hero, if admit { 4 } else { 0 })
    }),
    (Audience::Cleared(2), |scene, _, admit| {
        scene.settings().set_clearance(if admit { 3 } else { 1 });
        Ok(())
    }),
];

fn as_me() -> Scene {
    let mut scene = Scene::new();
    scene.settings().set_player(Some(ME));
    scene
}

#[test]
fn an_enter_brings_only_what_the_viewer_may_know() -> Outcome {
    for ((audience, admit), admitted) in WAYS.into_iter().flat_map(|way| [(way, true), (way, false)]) {
        let mut scene = as_me();
        let merchant = secretive(&mut scene, audience);
        admit(&mut scene, merchant, admitted)?;
        scene.tick();
        assert_eq!(known(&scene, merchant), admitted.then_some(1));
    }
    Ok(())
}

#[test]
fn those_who_gain_get_the_current_value_and_those_who_lose_drop_it_without_a_new_enter() -> Outcome {
    for (audience, admit) in WAYS {
        let mut scene = as_me();
        let merchant = secretive(&mut scene, audience);
        for (value, admitted) in [(2, true), (3, false), (4, true)] {
            set_secrets(&mut scene, merchant, audience, value);
            scene.ticks(100);
            admit(&mut scene, merchant, admitted)?;
            scene.tick();
            assert_eq!(known(&scene, merchant), admitted.then_some(value));
        }
        assert!(!scene.story(merchant).contains(&"left"));
    }
    Ok(())
}

#[test]
fn a_value_for_the_owner_passes_between_two_viewers_that_both_hold_the_entity() -> Outcome {
    let mut scene = as_me().over(bad_link());
    let (seller, buyer) = (scene.viewer, scene.player(Spawn::at(east(1.0))).1);
    scene.server_mut().viewer_mut(buyer)?.set_player(Some(PlayerId(2)));
    let mule = secretive(&mut scene, Audience::Owner);
    scene.world_mut().set_owner(mule, Some(ME))?;
    scene.ticks(100);
    assert_eq!(known(&scene, mule), Some(1));
    scene.world_mut().set_owner(mule, Some(PlayerId(2)))?;
    for value in [1, 2] {
        scene.seconds(1);
        for (viewer, knows) in [(seller, None), (buyer, Some(value))] {
            scene.viewer = viewer;
            assert_eq!(known(&scene, mule), knows);
        }
        set_secrets(&mut scene, mule, Audience::Owner, value + 1);
    }
    Ok(())
}

#[test]
fn a_value_written_on_the_tick_of_a_loss_or_later_leaves_no_trace() {
    for (audience, admit) in WAYS {
        let traffic = |secret: fn(u8) -> u8| {
            let mut scene = as_me().over(bad_link());
            let merchant = secretive(&mut scene, audience);
            admit(&mut scene, merchant, true).unwrap();
            scene.seconds(2);
            admit(&mut scene, merchant, false).unwrap();
            for tick in 2..60 {
                set_secrets(&mut scene, merchant, audience, secret(tick));
                scene.tick();
            }
            assert_eq!(known(&scene, merchant), None);
            scene.sent().to_vec()
        };
        assert!(traffic(|tick| tick) == traffic(|_| 1));
    }
}

#[test]
fn changing_a_values_own_audience_withdraws_and_reveals_it() {
    let mut scene = Scene::new();
    let merchant = secretive(&mut scene, Audience::Everyone);
    for (audience, expected) in
        [(Audience::Everyone, Some(1)), (Audience::Owner, None), (Audience::Everyone, Some(1))]
    {
        set_secrets(&mut scene, merchant, audience, 1);
        scene.tick();
        assert_eq!(known(&scene, merchant), expected);
    }
}

#[test]
fn a_write_can_hide_a_component_and_never_widens_its_audience() -> Outcome {
    use Audience::{Cleared, Everyone, Owner, Party};
    let (red, blue) = (Cleared(1), Cleared(2));
    // The first spec, an audience that is set then, the second spec, and the outcome.
    for (first, set, second, expected) in [
        (Everyone, None, Owner, Owner),
        (Owner, None, Everyone, Owner),
        (Owner, None, Party, Owner),
        (Cleared(3), None, blue, blue),
        (blue, None, Cleared(3), blue),
        (red, None, blue, blue),
        (blue, None, red, red),
        (Everyone, Some(Owner), Everyone, Owner),
        (red, Some(blue), red, blue),
        (Owner, Some(Everyone), Owner, Owner),
        (Owner, Some(Everyone), Everyone, Everyone),
    ] {
        let mut scene = Scene::new();
        scene.settings().set_clearance(1);
        let merchant = scene.at(5.0);
        scene.write(merchant, NAME.audience(first), b"old");
        set.map_or(Ok(()), |set| scene.world_mut().set_component_audience(merchant, NAME.key, set))?;
        scene.tick();
        scene.write(merchant, NAME.audience(second), b"new");
        scene.tick();
        let audience = scene.world_mut().components(merchant)?.next().map(|(spec, _)| spec.audience);
        let known = [Everyone, red].contains(&expected).then_some(&b"new"[..]);
        assert_eq!(
            (audience, scene.component(merchant, NAME)),
            (Some(expected), known),
            "{first:?}, {set:?}"
        );
    }
    Ok(())
}

#[test]
fn a_new_clearance_reveals_the_values_of_a_whole_idle_crowd_at_once() {
    let mut scene = Scene::new();
    let crowd: Vec<_> = (0..20).map(|_| secretive(&mut scene, Audience::Cleared(1))).collect();
    scene.seconds(2);
    scene.settings().set_clearance(1);
    scene.tick();
    assert!(crowd.iter().all(|&merchant| known(&scene, merchant) == Some(1)));
}

#[test]
fn a_full_set_lists_no_hidden_entry() -> Outcome {
    let mut scene = Scene::new();
    let merchant = secretive(&mut scene, Audience::Owner);
    scene.tick();
    scene.world_mut().replace_attributes(merchant, &[(HEALTH, 1.into()), (GOLD, 9.into())])?;
    scene.tick();
    assert_eq!(
        (known(&scene, merchant), scene.story(merchant)),
        (None, vec!["entered", "full set", "attribute"])
    );
    Ok(())
}

#[test]
fn a_viewer_that_joins_beside_the_other_team_gets_no_byte_about_it() {
    let traffic = |enemies| {
        let mut scene = Scene::with(|config| config.far.radius = 2000.0);
        let (hero, latecomer) = (scene.hero, scene.at(0.0));
        scene.world_mut().set_audience(hero, Audience::Cleared(1)).unwrap();
        scene.settings().set_clearance(1);
        let team = scene.row_of(enemies, 5.0, 300.0, |enemy| enemy.audience(Audience::Cleared(1)));
        scene.spin(&team);
        scene.seconds(1);
        scene.viewer = scene.join(latecomer).unwrap();
        scene.settings().set_clearance(2);
        scene.seconds(2);
        scene.sent().to_vec()
    };
    assert!(traffic(3) == traffic(0));
}

#[test]
fn the_life_and_death_of_a_hidden_entity_cost_an_outsider_no_byte() -> Outcome {
    let mut scene = Scene::new();
    scene.seconds(1);
    let before = scene.sent().len();
    let spy = secretive(&mut scene, Audience::Everyone);
    scene.world_mut().set_audience(spy, Audience::Cleared(1))?;
    scene.world_mut().set_far_radius(spy, Some(1000.0))?;
    scene.seconds(1);
    scene.world_mut().remove_component(spy, NAME.key)?;
    scene.tick();
    scene.world_mut().despawn(spy)?;
    scene.seconds(1);
    assert_eq!(scene.sent().len(), before);
    Ok(())
}
