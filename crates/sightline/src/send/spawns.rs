//! Telling a client what has become of the spawns that it predicted.

use super::Outgoing;
use super::message::MessageWriter;
use super::traffic::Traffic;
use crate::input_key::{InputKey, Source};
use crate::interest::{Entrant, Viewpoint};
use crate::time::Tick;
use crate::wire::message::{Confirmation, Record};
use crate::world::SpawnKey;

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
        if tick >= due
            && !is_entering(message.outgoing, awaited.first, input)
            && message.try_write(Traffic::State, Record::SpawnsSettled { input })
        {
            (awaited.first, awaited.applied) = (input.saturating_add(1), None);
            self.0.take_if(|awaited| awaited.last <= input);
        }
    }
}

/// Names those of the tick's entrants that have a key of this client's, in the order of their spawns. It precedes their
/// enters, with which it was paid for.
#[inline]
pub(super) fn confirm(message: &mut MessageWriter<'_>) {
    let Outgoing { world, viewer, diff, .. } = message.outgoing;
    if !world.spawn_keys.is_empty() {
        let mut own =
            Vec::from_iter(diff.entrants.iter().filter_map(|entrant| confirmation(viewer, entrant)));
        own.sort_unstable_by_key(|&(key, _)| key);
        own.iter().for_each(|(_, record)| record.write(&mut message.out.bytes, message.chain));
    }
}

/// The record that goes with an enter, if its entity has a key of this client's.
pub(super) fn confirmation(viewer: &Viewpoint<'_>, entrant: &Entrant) -> Option<(SpawnKey, Record<'static>)> {
    let (key @ (InputKey { source, number }, _), since) =
        viewer.world.spawn_keys.of(viewer.world.handle(entrant.row))?;
    let confirmation = Confirmation { net_id: entrant.net_id, input: number, age: viewer.frame.tick - since };
    sources(viewer).any(|own| own == source).then_some((key, Record::SpawnConfirmed(confirmation)))
}

fn sources(viewer: &Viewpoint<'_>) -> impl Iterator<Item = Source> {
    Source::of(viewer.identity.viewer, viewer.profile.player)
}

/// Whether an entity of these inputs may be waiting for a pass, or for its turn to enter. It has half a second.
fn is_entering(outgoing: &Outgoing<'_>, first: u64, last: u64) -> bool {
    let Outgoing { frame, world, viewer, held, .. } = outgoing;
    let mut spawned = sources(viewer).flat_map(|source| world.spawn_keys.between(source, first, last));
    spawned.any(|(entity, since)| {
        frame.tick - since < frame.second() / 2
            && world.row(entity).is_ok_and(|row| held.slot_of(row).is_none() && viewer.may_see_now(row))
    })
}
