//! What the targets share: how one input stands for many payloads, and how seeds reach libFuzzer.

pub mod crowd;

use std::path::Path;
use std::time::Duration;

/// How long a tick of the seeds' sessions is.
pub const TICK: Duration = Duration::from_millis(50);

/// Writes seeds into the folder that `FUZZ_SEEDS` names, if it is set. A target calls it as it starts, before
/// libFuzzer reads its corpus.
pub fn sow(seeds: impl FnOnce() -> Vec<Vec<u8>>) {
    let Some(folder) = std::env::var_os("FUZZ_SEEDS") else { return };
    for (index, seed) in seeds().into_iter().enumerate() {
        std::fs::write(Path::new(&folder).join(format!("seed-{index}")), seed).expect("the folder exists");
    }
}

/// Parts are set apart by a mark and not by lengths, so a mutation that resizes one leaves the others whole.
const MARK: [u8; 2] = [0xf5, 0x5f];

/// An input's parts, each with the tag byte that tells the target what to do with it.
pub fn parts(input: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    let mut rest = input;
    std::iter::from_fn(move || {
        let (&tag, after) = rest.split_first()?;
        let end = after.windows(MARK.len()).position(|pair| pair == MARK).unwrap_or(after.len());
        rest = after.get(end + MARK.len()..).unwrap_or_default();
        Some((tag, &after[..end]))
    })
}

/// Adds a part to an input.
pub fn push_part(input: &mut Vec<u8>, tag: u8, bytes: &[u8]) {
    input.extend([&[tag], bytes, &MARK].concat());
}

/// The channel that the lowest bit of a tag stands for.
pub fn channel(tag: u8) -> sightline::Channel {
    if tag & 1 == 0 { sightline::Channel::Reliable } else { sightline::Channel::Unreliable }
}

/// The tag of a payload on `channel`, with `number` in its other bits.
pub fn tag(channel: sightline::Channel, number: u8) -> u8 {
    number << 1 | u8::from(channel == sightline::Channel::Unreliable)
}

/// Panics unless a game could draw it.
pub fn assert_drawable(pose: sightline::Pose) {
    assert!(pose.position.iter().all(|axis| axis.is_finite()), "{pose:?}");
    assert!(pose.rotation.to_quat().iter().all(|part| part.is_finite()), "{pose:?}");
}
