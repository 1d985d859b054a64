//! The armies, alone and with players among them.

use std::collections::BTreeMap;
use std::f64::consts::FRAC_PI_2;

use glam::DVec2;
use sightline::{Config, Entity, World};

use super::{ADA, BO, Game, casting};
use crate::demo::arena::protocol::{KNOCKOUTS, LOOK, Look, Stance, Team};
use crate::demo::arena::settings::SOLDIER;
use crate::demo::arena::{Island, config, position, yaw_of};

const SECOND: u32 = 30;
const ROUND: u32 = 86 * SECOND;

struct Soldier {
    entity: Entity,
    at: DVec2,
    look: Look,
}

fn soldiers(world: &World) -> Vec<Soldier> {
    let all = world.entities().filter(|&entity| world.class_of(entity) == world.class(SOLDIER));
    let at = |entity| position(world.pose(entity).unwrap());
    all.map(|entity| Soldier { entity, at: at(entity), look: Look::of(world, entity).unwrap() }).collect()
}

fn battle(crowd: u32, adjust: impl FnOnce(&mut Config)) -> Game {
    let island = Island::new(crowd);
    let mut config = config(island);
    adjust(&mut config);
    Game::on(island, config)
}

/// How far each soldier has gone since `before`.
fn moves(game: &Game, before: &[Soldier]) -> Vec<DVec2> {
    soldiers(game.rig.world()).iter().zip(before).map(|(now, before)| now.at - before.at).collect()
}

fn count(game: &Game, is_counted: impl Fn(&Soldier) -> bool) -> usize {
    soldiers(game.rig.world()).iter().filter(|soldier| is_counted(soldier)).count()
}

#[test]
fn any_crowd_is_drawn_up_on_land_as_two_even_armies_with_room_for_each_soldier() {
    for crowd in [1, 2, 401, 10_000, 50_000] {
        let all = soldiers(battle(crowd, |_| {}).rig.world());
        let reds = all.iter().filter(|soldier| soldier.look.team() == Team::Red).count();
        assert_eq!((all.len(), reds), (crowd as usize, crowd.div_ceil(2) as usize));
        assert!(all.iter().all(|soldier| (soldier.look.team() == Team::Red) == (soldier.at.x < 0.0)));
        assert!(all.iter().all(|soldier| soldier.at.length() < Island::new(crowd).radius() - 20.0));
        let mut squares: Vec<_> = all.iter().map(|it| it.at.to_array().map(|x| x.floor() as i32)).collect();
        squares.sort_unstable();
        assert!(squares.is_sorted_by(|one, next| one < next), "two of {crowd} share a square metre");
    }
}

#[test]
fn the_armies_march_clash_scatter_and_regroup_round_after_round() {
    let mut game = battle(800, |_| {});
    let homes = soldiers(game.rig.world());
    for _ in 0..2 {
        game.run(4 * SECOND, &[]);
        let in_step = |home: &Soldier| DVec2::X * -2.8 * home.at.x.signum();
        let steps = moves(&game, &homes).into_iter().zip(&homes);
        let laggards = steps.filter(|(step, home)| step.distance(in_step(home)) > 0.5).count();
        assert!(laggards < 8, "{laggards} are out of step");

        game.run(41 * SECOND, &[]);
        for team in [Team::Red, Team::Blue] {
            let fallen = count(&game, |it| it.look.team() == team && it.look.stance() == Stance::Fallen);
            assert!((15..200).contains(&fallen), "{fallen} have fallen");
        }
        assert!(count(&game, |it| it.at.x.abs() < 30.0) > 700);

        game.run(23 * SECOND, &[]);
        let lingering = count(&game, |it| it.at.x.abs() < 20.0);
        assert!(lingering < 200, "{lingering} have not fled");
        assert!(moves(&game, &homes).iter().filter(|step| step.length() > 5.0).count() > 700);

        game.run(ROUND - 68 * SECOND - 1, &[]);
        assert_eq!(count(&game, |it| it.look.stance() == Stance::Marching), 800);
        let astray = moves(&game, &homes).iter().filter(|step| step.length() > 0.5).count();
        assert!(astray < 8, "{astray} are not back in their places");
        game.run(1, &[]);
    }
}

#[test]
fn a_player_draws_each_soldier_once_and_with_its_look_whether_as_a_replica_or_a_figure() {
    let mut game = battle(1_000, |_| {});
    game.join(ADA, DVec2::new(10.0, 10.0));
    game.run(30 * SECOND, &[]);
    game.rig.run_for(3.0).unwrap();

    let (world, client) = (game.rig.world(), game.rig.client(game.players[&ADA].0));
    let class = world.class(SOLDIER).unwrap();
    let replicas = client.replicas().filter(|it| it.class() == class);
    let mut drawn: Vec<_> =
        replicas.map(|it| (it.net_id(), it.attribute(LOOK).unwrap().value as u16)).collect();
    assert!((50..150).contains(&drawn.len()));
    drawn.extend(client.figures().filter(|it| it.class() == class).map(|it| (it.net_id(), it.look())));
    drawn.sort_unstable();
    let truth: BTreeMap<_, _> =
        soldiers(world).iter().map(|it| (world.net_id(it.entity).unwrap(), it.look.bits())).collect();
    assert_eq!(drawn, Vec::from_iter(truth));
}

#[test]
fn a_bolt_fells_a_replica_or_a_figure_and_the_soldier_gets_up_again() {
    for (range, is_held) in [(30.0, true), (1.0, false)] {
        let mut game = battle(2, |config| config.classes.get_mut(SOLDIER).unwrap().radius = Some(range));
        let target = soldiers(game.rig.world()).pop().unwrap();
        game.join(ADA, target.at - DVec2::X * 20.0);
        game.join(BO, DVec2::new(-60.0, 60.0));
        game.run(2 * SECOND, &[]);
        let [(ada, pawn), (bo, _)] = [ADA, BO].map(|player| game.players[&player]);
        assert_eq!(game.rig.replica(ada, target.entity).is_some(), is_held);
        let net_id = game.rig.world().net_id(target.entity).unwrap();
        let look_from_afar = |game: &Game| game.rig.client(bo).figure(net_id).unwrap().look();

        game.run(1, &[(ADA, casting(FRAC_PI_2))]);
        game.run(3 * SECOND, &[]);
        assert_eq!(look_from_afar(&game), target.look.with_stance(Stance::Fallen).bits());
        assert_eq!(game.rig.world().attribute(pawn, KNOCKOUTS).unwrap().value, 1);
        game.run(8 * SECOND, &[]);
        assert_eq!(look_from_afar(&game), target.look.with_stance(Stance::Fighting).bits());
    }
}

#[test]
fn a_bolt_hits_a_marching_replica_where_its_caster_saw_it() {
    let mut game = battle(2, |_| {});
    let (target, here) = (soldiers(game.rig.world()).pop().unwrap().entity, DVec2::new(27.0, 3.5));
    game.join(ADA, here);
    game.run(8 * SECOND, &[]);
    let seen = position(game.rig.replica(game.players[&ADA].0, target).unwrap().pose());
    game.run(1, &[(ADA, casting(yaw_of(seen - here)))]);
    game.run(SECOND, &[]);
    assert_eq!(count(&game, |it| it.look.stance() == Stance::Fallen), 1);
}

#[test]
fn soldiers_make_way_for_a_player() {
    let mut game = battle(400, |_| {});
    let here = DVec2::new(46.2, 0.3);
    game.join(ADA, here);
    assert!(count(&game, |it| it.at.distance(here) < 1.0) > 0);
    game.run(2 * SECOND, &[]);
    assert_eq!(count(&game, |it| it.at.distance(here) < 1.0), 0);
}
