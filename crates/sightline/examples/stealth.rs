//! Stealth and teams: what a player may not see never reaches their client.
//!
//! `cargo run -p sightline --example stealth`

use sightline::sim::{Conditions, Rig};
use sightline::{AttributeId, Audience, Config, Entity, Result, Spawn, ViewerId};

// Clearance bits mean whatever the game likes.
const RED_TEAM: u64 = 1;
const BLUE_TEAM: u64 = 1 << 1;
const TRUE_SIGHT: u64 = 1 << 2;

const ENERGY: AttributeId = AttributeId(1);

fn main() -> Result<()> {
    let mut rig = Rig::new(Config::default(), Conditions::default(), 1)?;
    let rogue = Spawn::at([0.0, 0.0, 0.0]).attribute_for(Audience::Cleared(RED_TEAM), ENERGY, 70);
    let rogue = rig.world_mut().spawn(rogue)?;
    let ally = join(&mut rig, [5.0, 0.0, 0.0], RED_TEAM)?;
    let guard = join(&mut rig, [0.0, 0.0, 8.0], BLUE_TEAM)?;
    let onlookers = [("The red ally", ally), ("The blue guard", guard)];

    println!("A red rogue stands in the open. Only the red team may know her energy.");
    rig.step()?;
    assert_eq!(look(&mut rig, onlookers, rogue)?, [Seen::WithEnergy, Seen::WithoutEnergy]);

    println!("\nShe slips into the shadows, and is gone on the very next tick.");
    rig.world_mut().set_audience(rogue, Audience::Cleared(RED_TEAM | TRUE_SIGHT))?;
    rig.step()?;
    assert_eq!(look(&mut rig, onlookers, rogue)?, [Seen::WithEnergy, Seen::Not]);

    // Lets the guard's client acknowledge the leave.
    rig.run_for(1.0)?;
    let mut bytes_to_guard = 0;
    for step in 1..=60 {
        rig.world_mut().set_pose(rogue, [0.0, 0.0, f64::from(step) * 0.1])?;
        rig.step()?;
        let payloads = rig.server().payloads().filter(|payload| payload.viewer == guard);
        bytes_to_guard += payloads.map(|payload| payload.bytes.len()).sum::<usize>();
    }
    println!("\nShe creeps up on the guard, whose client is sent {bytes_to_guard} bytes meanwhile.");
    assert_eq!(bytes_to_guard, 0);

    println!("\nThe guard drinks a potion of true sight.");
    rig.server_mut().viewer_mut(guard)?.set_clearance(BLUE_TEAM | TRUE_SIGHT);
    rig.step()?;
    assert_eq!(look(&mut rig, onlookers, rogue)?, [Seen::WithEnergy, Seen::WithoutEnergy]);
    Ok(())
}

fn join(rig: &mut Rig, position: [f64; 3], clearance: u64) -> Result<ViewerId> {
    let pawn = rig.world_mut().spawn(Spawn::at(position))?;
    let viewer = rig.join(pawn)?;
    rig.server_mut().viewer_mut(viewer)?.set_clearance(clearance);
    Ok(viewer)
}

#[derive(Debug, PartialEq)]
enum Seen {
    Not,
    WithoutEnergy,
    WithEnergy,
}

/// Tells what each onlooker's client has of the rogue.
fn look(rig: &mut Rig, onlookers: [(&str, ViewerId); 2], rogue: Entity) -> Result<Vec<Seen>> {
    // A game is told when it draws that moment. This looks at what has arrived.
    rig.clients_mut().for_each(|(_, client)| client.catch_up());
    let look = |(name, viewer)| {
        let (seen, story) = match rig.replica(viewer, rogue).map(|replica| replica.attribute(ENERGY)) {
            Some(Some(energy)) => {
                (Seen::WithEnergy, format!("{name} sees her, with {} energy.", energy.value))
            }
            Some(None) => (Seen::WithoutEnergy, format!("{name} sees her, but not her energy.")),
            None => (Seen::Not, rig.server().explain(viewer, rogue)?.sentence(name, "her")),
        };
        println!("  {story}");
        Ok(seen)
    };
    onlookers.into_iter().map(look).collect()
}
