//! A ship sails in from the horizon: first a marker, then a replica with its crew aboard.
//!
//! `cargo run -p sightline --example ship`

use sightline::sim::{Conditions, Rig};
use sightline::{Change, ClassConfig, Config, Result, RotationForm, Spawn};

const CREW: usize = 20;

fn main() -> Result<()> {
    let mut ship_class = ClassConfig::default();
    ship_class.radius = Some(300.0);
    ship_class.far_radius = Some(2000.0);
    // Passengers turn with the ship's rounded rotation, and a long deck magnifies the rounding.
    ship_class.rotation = Some(RotationForm::Full);
    let mut config = Config::default();
    config.classes.insert("ship".into(), ship_class);

    let mut rig = Rig::new(config, Conditions::default().latency_ms(50), 1)?;
    let world = rig.world_mut();
    let ship = world.spawn(Spawn::at([0.0, 0.0, 2200.0]).class(world.class("ship")?))?;
    let on_deck = |place| Spawn::at([0.0, 3.0, place as f64]).aboard(ship);
    let crew = (0..CREW).map(|place| world.spawn(on_deck(place))).collect::<Result<Vec<_>>>()?;
    let keeper = world.spawn(Spawn::at([0.0, 0.0, 0.0]))?;
    let ship_id = world.net_id(ship)?;
    let viewer = rig.join(keeper)?;
    println!("A lighthouse keeper watches a ship with a crew of {CREW}, 2,200 m out.");

    let mut story = Vec::new();
    for metres in (20..2200).rev() {
        rig.world_mut().set_pose(ship, [0.0, 0.0, f64::from(metres)])?;
        rig.step()?;
        for change in rig.client_mut(viewer).drain_changes() {
            let line = match change {
                Change::MarkerAdded { .. } => "a sail on the horizon: a marker, refreshed once a second",
                Change::Entered { net_id, .. } if net_id == ship_id => "the ship itself replaces its marker",
                _ => continue,
            };
            println!("{metres:>5} m: {line}.");
            story.push(change);
        }
        if metres == 1000 {
            println!("{metres:>5} m: {}", rig.server().explain(viewer, ship)?.sentence("The keeper", "it"));
        }
    }
    assert!(matches!(story[..], [Change::MarkerAdded { .. }, Change::Entered { .. }]));

    let aboard = rig.client(viewer).replicas().filter(|replica| replica.carrier().is_some()).count();
    let poses = rig.server().stats().updates;
    println!("   20 m: {aboard} sailors are in view. Moving them and the ship takes {poses} pose a tick.");
    assert_eq!((aboard, poses), (CREW, 1));

    rig.world_mut().alight(crew[5])?;
    rig.run_for(1.0)?;
    let sailor = rig.replica(viewer, crew[5]).expect("the sailor is in view");
    println!("One steps off, and stays where he stood, at {:?}.", sailor.pose().position);
    assert!(sailor.carrier().is_none() && sailor.pose().position == [0.0, 3.0, 25.0]);
    Ok(())
}
