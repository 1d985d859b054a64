//! What a viewer holds at any distance.

use sightline::{Audience, Focus, PlayerId, Spawn};

use crate::scene::{Outcome, Scene, east};

const PLAYER: PlayerId = PlayerId(9);

#[test]
fn the_pawn_is_held_when_every_focus_is_elsewhere() -> Outcome {
    let mut scene = Scene::new();
    scene.settings().set_foci(&[Focus::point(east(9000.0))])?;
    scene.seconds(3);
    assert_eq!(scene.story(scene.hero), ["entered"]);
    Ok(())
}

#[test]
fn what_a_player_owns_is_held_at_any_distance_until_it_changes_hands() -> Outcome {
    let mut scene = Scene::new();
    scene.settings().set_player(Some(PLAYER));
    scene.finish_pass();
    let mule = scene.spawn(Spawn::at(east(9e6)).owner(PLAYER));
    scene.tick();
    assert!(scene.sees(mule));
    scene.world_mut().set_owner(mule, Some(PlayerId(10)))?;
    scene.seconds(2);
    assert_eq!(scene.story(mule), ["entered", "left"]);
    Ok(())
}

#[test]
fn the_game_sets_adds_and_removes_extras() -> Outcome {
    let mut scene = Scene::new();
    let [a, b, c] = [1e3, 1e4, 1e5].map(|metres| scene.at(metres));
    let settled = |scene: &mut Scene| {
        scene.seconds(2);
        [a, b, c].map(|extra| scene.sees(extra))
    };
    scene.settings().set_always(&[b, a, b])?;
    assert_eq!(settled(&mut scene), [true, true, false]);
    scene.settings().add_always(c)?;
    scene.settings().remove_always(b);
    assert_eq!(settled(&mut scene), [true, false, true]);
    scene.settings().set_always(&[b])?;
    assert_eq!(settled(&mut scene), [false, true, false]);
    Ok(())
}

#[test]
fn the_always_set_counts_against_no_budget() -> Outcome {
    let mut scene = Scene::with(|config| config.interest.budget = 5);
    let (pets, extras) = (scene.row_of(8, 1.0, 1.0, |pet| pet.owner(PLAYER)), scene.row(8, 10.0, 1.0));
    let strangers = scene.row(8, 50.0, 1.0);
    scene.settings().set_player(Some(PLAYER));
    scene.settings().set_always(&extras)?;
    scene.seconds(1);
    assert_eq!([&pets, &extras, &strangers].map(|group| scene.count_seen(group)), [8, 8, 5]);
    Ok(())
}

#[test]
fn an_entity_held_for_two_reasons_leaves_only_when_both_have_ended() -> Outcome {
    for range_ends_first in [true, false] {
        let mut scene = Scene::new();
        let friend = scene.at(10.0);
        scene.settings().add_always(friend)?;
        for range_ends in [range_ends_first, !range_ends_first] {
            scene.seconds(2);
            assert_eq!(scene.story(friend), ["entered"]);
            if range_ends { scene.put(friend, 900.0) } else { scene.settings().remove_always(friend) }
        }
        scene.seconds(2);
        assert_eq!(scene.story(friend), ["entered", "left"]);
    }
    Ok(())
}

#[test]
fn a_party_member_in_range_leaves_only_when_it_is_neither() -> Outcome {
    for range_ends_first in [true, false] {
        let mut scene = Scene::with(|config| config.interest.radius = 30.0);
        let (hero, friend) = (scene.hero, scene.spawn(Spawn::at(east(10.0)).party(4)));
        scene.world_mut().set_party(hero, 4)?;
        for range_ends in [range_ends_first, !range_ends_first] {
            scene.seconds(2);
            assert_eq!(scene.story(friend), ["entered"]);
            if range_ends { scene.put(friend, 90.0) } else { scene.world_mut().set_party(friend, 0)? }
        }
        scene.seconds(2);
        assert_eq!(scene.story(friend), ["entered", "left"]);
    }
    Ok(())
}

#[test]
fn an_extra_that_despawns_does_not_pass_its_place_on() -> Outcome {
    let mut scene = Scene::new();
    let flag = scene.at(900.0);
    scene.settings().add_always(flag)?;
    scene.tick();
    scene.world_mut().despawn(flag)?;
    scene.tick();
    let stranger = scene.at(900.0);
    scene.seconds(1);
    assert!(scene.story(stranger).is_empty());
    Ok(())
}

#[test]
fn a_hidden_possession_does_not_give_itself_away_by_an_early_pass() {
    let mut scene = Scene::new();
    scene.settings().set_player(Some(PLAYER));
    scene.tick();
    scene.finish_pass();
    scene.spawn(Spawn::at(east(5.0)).owner(PLAYER).audience(Audience::Cleared(1)));
    scene.tick();
    assert_eq!(scene.server().stats().passes, 0);
}
