//! Lag compensation: the server judges a shot against what the archer saw, not where the target is now.
//!
//! `cargo run -p sightline --example fight`

use serde::{Deserialize, Serialize};
use sightline::sim::{Conditions, Rig};
use sightline::{AbilityEvent, AbilityHead, AttributeId, Change, Config, Direction, Entity, Hit, HitShape};
use sightline::{Result, Server, Spawn, Victim, ViewerId};

const HEALTH: AttributeId = AttributeId(1);
const BODY_RADIUS: f64 = 0.4;
const DAMAGE: i32 = 30;

#[derive(Serialize, Deserialize)]
struct Shot {
    at: [f64; 3],
}

fn main() -> Result<()> {
    let mut rig = Rig::new(Config::default(), Conditions::default().latency_ms(100).loss(0.05), 1)?;
    let archer = rig.world_mut().spawn(Spawn::at([0.0, 0.0, 0.0]))?;
    let thief = rig.world_mut().spawn(Spawn::at([-20.0, 0.0, 15.0]).attribute(HEALTH, 100))?;
    let viewer = rig.join(archer)?;
    println!("A thief runs past at 8 m/s. The archer has a ping of 200 ms, and 5% loss.");

    let mut hits_seen = 0;
    for tick in 0..150 {
        rig.world_mut().set_pose(thief, [-20.0 + 8.0 * f64::from(tick) / 30.0, 0.0, 15.0])?;
        judge_shots(rig.server_mut(), viewer, archer, thief)?;
        rig.step()?;

        if [45, 75, 105].contains(&tick) {
            let at = rig.replica(viewer, thief).expect("the thief is in view").pose().position;
            rig.client_mut(viewer).send_input(&Shot { at })?;
            println!("\nThe archer shoots at the thief on screen, at x = {:.2}.", at[0]);
        }
        for change in rig.client_mut(viewer).drain_changes() {
            if let Change::Ability(AbilityEvent::Hit(_)) = change {
                hits_seen += 1;
                println!("  The archer sees the arrow strike.");
            }
        }
    }

    let health = rig.replica(viewer, thief).and_then(|replica| replica.attribute(HEALTH));
    assert_eq!((hits_seen, health), (3, Some((100 - 3 * DAMAGE).into())));
    println!("\nThree shots, {hits_seen} hits.");
    Ok(())
}

fn judge_shots(server: &mut Server, viewer: ViewerId, archer: Entity, target: Entity) -> Result<()> {
    while let Some(input) = server.viewer_mut(viewer)?.next_input() {
        let Shot { at } = input.decode()?;
        // A shot at something unseen, or from before the history, is a miss.
        let Ok(seen) = server.rewind(viewer, target, input.render_time()) else { continue };
        let (then, now) = (distance(at, seen.position), distance(at, server.world().pose(target)?.position));
        println!("  On the server the thief is {now:.2} m from there. Rewound, it is {then:.2} m.");
        assert!(now > BODY_RADIUS, "without the rewind this would be a miss");
        if then > BODY_RADIUS {
            continue;
        }

        let world = server.world_mut();
        world.set_attribute(target, HEALTH, world.attribute(target, HEALTH)?.value - DAMAGE)?;
        let head = AbilityHead { caster: Some(world.net_id(archer)?), ..AbilityHead::default() };
        let shape = HitShape::Impact {
            point: at.map(|axis| axis as f32),
            normal: Direction::new([0.0, 0.0, -1.0]),
            direct: true,
            victim: Victim::Known(world.net_id(target)?),
        };
        world.emit_ability(&AbilityEvent::Hit(Hit { head, shape, blocked: false, ended: true }))?;
    }
    Ok(())
}

fn distance(a: [f64; 3], b: [f64; 3]) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1]).hypot(a[2] - b[2])
}
