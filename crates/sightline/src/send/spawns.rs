//! Telling a client what has become of the spawns that it predicted.

use super::Outgoing;
use super::message::MessageWriter;
use super::traffic::Traffic;
use crate::input_key::Source;
use crate::time::Tick;
use crate::wire::message::{Confirmation, Record};

/// For how many ticks after it has applied an input the game can still spawn with its key.
const GRACE: u64 = 2;

/// The inputs whose predicted spawns the client waits to hear of.
#[derive(Debug, Default)]
pub(crate) struct AwaitedSpawns(Option<Box<Awaited>>);

#[derive(Debug)]
struct Awaited {
    first: u64,
    last: u64,
    /// Up to which the game has applied them, and the tick from which they can be settled.
    applied: Option<(u64, Tick)>,
}

impl AwaitedSpawns {
    pub(crate) fn add(&mut self, input: u64) {
        let awaited =
            self.0.get_or_insert_with(|| Awaited { first: input, last: input, applied: None }.into());
        (awaited.first, awaited.last) = (awaited.first.min(input), awaited.last.max(input));
    }

    /// Tells the client which inputs will have no more spawns. It follows the tick's enters.
    #[inline]
    pub(super) fn settle(&mut self, message: &mut MessageWriter<'_>, applied: Option<u64>) {
        let Some(awaited) = &mut self.0 else { return };
        let tick = message.outgoing.frame.tick;
        let newly = applied.filter(|&it| it >= awaited.first).map(|it| (it.min(awaited.last), tick + GRACE));
        awaited.applied = awaited.applied.or(newly);
        let Some((input, due)) = awaited.applied else { return };
        if tick >= due && !is_entering(message.outgoing, awaited.first, input) {
            message.write(Traffic::Enters, Record::SpawnsSettled { input });
            (awaited.first, awaited.applied) = (input.saturating_add(1), None);
            self.0.take_if(|awaited| awaited.last <= input);
        }
    }
}

/// Names those of the tick's entrants that have a key of this client's. It precedes their enters.
#[inline]
pub(super) fn confirm(message: &mut MessageWriter<'_>) {
    let outgoing @ Outgoing { frame, world, diff, .. } = message.outgoing;
    for entrant in diff.entrants.iter().take_while(|_| !world.spawn_keys.is_empty()) {
        if let Some(((key, index), since)) = world.spawn_keys.of(world.handle(entrant.row))
            && sources(outgoing).any(|source| source == key.source)
        {
            let (net_id, input, age) = (entrant.net_id, key.number, frame.tick - since);
            message
                .write(Traffic::Enters, Record::SpawnConfirmed(Confirmation { net_id, input, index, age }));
        }
    }
}

fn sources(Outgoing { viewer, .. }: &Outgoing<'_>) -> impl Iterator<Item = Source> {
    Source::of(viewer.identity.viewer, viewer.profile.player)
}

/// Whether an entity of these inputs may be waiting for a pass, or for its turn to enter. It has half a second.
fn is_entering(outgoing: &Outgoing<'_>, first: u64, last: u64) -> bool {
    let Outgoing { frame, world, viewer, held, .. } = outgoing;
    let mut spawned = sources(outgoing).flat_map(|source| world.spawn_keys.between(source, first, last));
    spawned.any(|(entity, since)| {
        frame.tick - since < frame.second() / 2
            && world.row(entity).is_ok_and(|row| held.slot_of(row).is_none() && viewer.may_see(row))
    })
}
