//! Attribute sheets: whole on entering, and then only what changes.

use sightline::{Attribute, AttributeId, Change, Channel, Entity, Spawn};

use crate::scene::{GOLD, HEALTH, NAME, Outcome, Scene, bad_link, east};

/// An orc with this many attributes of value 10, counting from id 0, that the client has held for a while.
fn with_sheet(size: u32) -> (Scene, Entity) {
    let mut scene = Scene::new();
    let orc =
        scene.spawn((0..size).fold(Spawn::at(east(5.0)), |spawn, id| spawn.attribute(AttributeId(id), 10)));
    scene.seconds(1);
    (scene, orc)
}

#[test]
fn entering_delivers_the_whole_current_sheet_and_no_change_on_top() -> Outcome {
    let mut scene = Scene::new();
    let extreme = (AttributeId(u32::MAX), Attribute { value: i32::MIN, modifier: i32::MAX });
    let orc = scene.spawn(
        Spawn::at(east(900.0)).attribute(extreme.0, extreme.1).attribute(HEALTH, 100).attribute(GOLD, 0),
    );
    scene.tick();
    scene.world_mut().set_attribute(orc, HEALTH, 80)?;
    scene.tick();
    scene.world_mut().set_modifier(orc, HEALTH, -5)?;
    scene.world_mut().teleport(orc, east(5.0))?;
    scene.seconds(1);
    let sheet: Vec<_> = scene.seen(orc).attributes().collect();
    assert_eq!(sheet, [(HEALTH, Attribute { value: 80, modifier: -5 }), (GOLD, 0.into()), extreme]);
    assert_eq!(scene.story(orc), ["entered"]);
    Ok(())
}

#[test]
fn one_changed_attribute_on_a_sheet_of_fifty_costs_one_entry() -> Outcome {
    for size in [2, 50] {
        let (mut scene, orc) = with_sheet(size);
        scene.world_mut().set_attribute(orc, HEALTH, 9)?;
        // The entry is two bytes, and the message around it five.
        assert_eq!(scene.bytes_per_tick(3), [7, 0, 0]);
        assert_eq!(scene.story(orc), ["entered", "attribute"]);
    }
    Ok(())
}

#[test]
fn writes_that_end_where_they_began_cost_nothing() -> Outcome {
    let (mut scene, orc) = with_sheet(3);
    [3, 10].into_iter().try_for_each(|value| scene.world_mut().set_attribute(orc, HEALTH, value))?;
    scene.world_mut().set_modifier(orc, GOLD, 0)?;
    assert_eq!(scene.bytes_per_tick(10), [0; 10]);
    Ok(())
}

#[test]
fn several_changes_in_a_tick_send_the_last_value_and_modifier_together() -> Outcome {
    let (mut scene, orc) = with_sheet(3);
    [9, 8, 7].into_iter().try_for_each(|value| scene.world_mut().set_attribute(orc, HEALTH, value))?;
    scene.world_mut().set_modifier(orc, HEALTH, 2)?;
    scene.tick();
    let value = Some(Attribute { value: 7, modifier: 2 });
    assert_eq!(scene.changes()[2..], [Change::Attribute { net_id: scene.id(orc), id: HEALTH, value }]);
    Ok(())
}

#[test]
fn serving_one_viewers_enter_does_not_use_up_the_change_owed_to_another() -> Outcome {
    let (mut scene, orc) = with_sheet(3);
    let viewers = [scene.viewer, scene.player(Spawn::at(east(0.0))).1];
    scene.world_mut().set_attribute(orc, HEALTH, 60)?;
    scene.tick();
    for (viewer, story) in viewers.into_iter().zip([&["entered", "attribute"][..], &["entered"]]) {
        scene.viewer = viewer;
        assert_eq!((scene.attribute(orc, HEALTH), scene.story(orc).as_slice()), (Some(60), story));
    }
    Ok(())
}

#[test]
fn changes_are_never_thinned_or_lost() -> Outcome {
    let (scene, orc) = with_sheet(50);
    let mut scene = scene.over(bad_link());
    scene.put(orc, 100.0);
    scene.settings().set_interval(orc, 200)?;
    for id in 0..50 {
        scene.world_mut().set_attribute(orc, AttributeId(id), -1)?;
        scene.tick();
    }
    scene.seconds(1);
    assert!(scene.seen(orc).attributes().map(|(_, entry)| entry.value).eq([-1; 50]));
    Ok(())
}

#[test]
fn a_bulk_replacement_is_sent_as_a_full_set_of_the_whole_sheet_once() -> Outcome {
    let (mut scene, orc) = with_sheet(3);
    scene.world_mut().replace_attributes(orc, &[(HEALTH, 77.into())])?;
    scene.tick();
    assert_eq!(scene.story(orc), ["entered", "full set", "attribute", "attribute", "attribute"]);
    assert_eq!([HEALTH, GOLD].map(|id| scene.attribute(orc, id)), [Some(77), Some(10)]);
    scene.world_mut().set_attribute(orc, GOLD, 1)?;
    scene.tick();
    assert_eq!(scene.story(orc)[5..], ["attribute"]);
    Ok(())
}

#[test]
fn a_full_set_leaves_alone_the_entries_that_it_does_not_list() -> Outcome {
    // No server leaves one out, so the message comes from one whose sheet is shorter.
    let ((mut short, orc), (mut long, _)) = (with_sheet(2), with_sheet(3));
    short.world_mut().replace_attributes(orc, &[(HEALTH, 77.into())])?;
    short.tick();
    long.deliver(&short.just_sent().cloned().collect::<Vec<_>>());
    assert_eq!([HEALTH, GOLD].map(|id| long.attribute(orc, id)), [Some(77), Some(10)]);
    Ok(())
}

#[test]
fn a_ticks_reliable_changes_reach_the_game_together_however_large() -> Outcome {
    let mut scene = Scene::new().over(bad_link());
    let traders = scene.row_of(20, 1.0, 1.0, |spawn| spawn.attribute(GOLD, 0));
    scene.seconds(2);
    for deal in 1..=60 {
        for &trader in &traders {
            scene.world_mut().set_attribute(trader, GOLD, deal)?;
            scene.write(trader, NAME, &[deal as u8; 200]);
        }
        scene.raise(traders[0], deal as u16, Channel::Reliable);
        scene.tick();
        let known = scene.events().len();
        for &trader in &traders {
            assert_eq!(scene.attribute(trader, GOLD), Some(known as i32));
            assert_eq!(scene.component(trader, NAME).map_or(0, |bytes| bytes[0]), known as u8);
        }
    }
    assert!(scene.events().len() > 30);
    Ok(())
}

#[test]
fn the_heir_of_a_net_id_has_none_of_the_old_state() -> Outcome {
    let (mut scene, old) = with_sheet(3);
    scene.write(old, NAME, b"Grom");
    scene.tick();
    scene.world_mut().despawn(old)?;
    let heir = scene.spawn(Spawn::at(east(5.0)).net_id(scene.id(old)));
    scene.ticks(2);
    let tenant = scene.at(6.0);
    scene.tick();
    for entity in [heir, tenant] {
        assert_eq!(
            (scene.seen(entity).attributes().count(), scene.seen(entity).components().count()),
            (0, 0)
        );
    }
    Ok(())
}
