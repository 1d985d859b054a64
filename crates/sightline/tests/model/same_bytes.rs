//! The same game gives the same bytes, however the server computes them.

use std::hash::{DefaultHasher, Hash, Hasher};

use sightline::{Config, Simd};

use crate::script::{Op, Script, THRONG};
use crate::stage::Stage;

/// A digest of every tick's payloads.
fn transcript(script: &Script, configure: impl Fn(&mut Config)) -> Vec<u64> {
    let mut setup = script.setup.clone();
    configure(&mut setup.config);
    let (mut stage, mut digests, mut bytes, mut of_crowd) = (Stage::new(&setup).unwrap(), Vec::new(), 0, 0);
    for op in script.steps() {
        if stage.perform(&op).is_ok() && matches!(op, Op::Tick) {
            stage.network.step().unwrap();
            let mut hasher = DefaultHasher::new();
            for payload in stage.network.server.payloads() {
                (payload.viewer, payload.channel, payload.bytes).hash(&mut hasher);
                bytes += payload.bytes.len();
            }
            of_crowd += stage.network.server.stats().crowd_bytes;
            digests.push(hasher.finish());
        }
    }
    assert!(
        bytes > 1000 && (of_crowd > 1000 || setup.config.crowd.radius == 0.0),
        "the game is all but silent"
    );
    digests
}

/// Scripts with enough entities to fill several blocks of slots. Every other one has a crowd.
fn large_scripts(seats: usize) -> impl Iterator<Item = Script> {
    let mut wants_crowd = true;
    (0..).map(move |seed| Script::random(seed, seats)).filter(move |Script { setup, .. }| {
        let suits = (129..THRONG).contains(&setup.ids) && (setup.config.crowd.radius > 0.0) == wants_crowd;
        wants_crowd ^= suits;
        suits
    })
}

#[test]
fn every_instruction_set_gives_the_bytes_of_the_scalar_path() {
    for script in large_scripts(8).take(6) {
        let scalar = transcript(&script, |config| config.simd = Simd::Scalar);
        for simd in Simd::available() {
            let vector = transcript(&script, |config| config.simd = simd);
            assert!(vector == scalar, "{simd} differs on seed {}", script.setup.seed);
        }
    }
}

#[test]
fn any_number_of_threads_gives_the_bytes_of_one() {
    for script in large_scripts(140).take(2) {
        let serial = transcript(&script, |config| config.parallel = false);
        for threads in [2, 3, 8] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let parallel = pool.install(|| transcript(&script, |config| config.parallel = true));
            assert!(parallel == serial, "{threads} threads differ on seed {}", script.setup.seed);
        }
    }
}
