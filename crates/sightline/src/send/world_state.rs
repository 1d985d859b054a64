//! What one client has of the state of the world and of its scope, and bringing that up to date.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Outgoing;
use super::message::MessageWriter;
use super::traffic::Traffic;
use crate::ids::{Entity, Row};
use crate::on::On;
use crate::publish::Base;
use crate::wire::PoseChain;
use crate::wire::component::{ComponentRecord, Content, Update};
use crate::wire::message::Record;
use crate::world::Stored;

/// Nothing is allocated until the game sets some state.
#[derive(Debug, Default)]
pub(super) struct WorldState(Option<Box<Known>>);

#[derive(Debug, Default)]
struct Known {
    /// The scope's and the world's, when it was last compared with them.
    keepers: [Option<Entity>; 2],
    values: BTreeMap<u8, Told>,
    /// Whether the byte budget has refused the last changes.
    is_waiting: bool,
}

#[derive(Debug)]
struct Told {
    value: Arc<Base>,
    targets: Vec<u8>,
}

impl WorldState {
    #[inline]
    pub(super) fn send(&mut self, message: &mut MessageWriter<'_>) {
        if self.0.is_some() || !message.outgoing.world.keepers.is_empty() {
            self.0.get_or_insert_default().send(message);
        }
    }
}

impl Known {
    /// Sends all that has changed or, if the byte budget is short, none of it.
    fn send(&mut self, message: &mut MessageWriter<'_>) {
        let MessageWriter { outgoing, budget, lists, out, .. } = message;
        let keepers = [On::Scope(outgoing.viewer.identity.scope), On::World];
        let keepers = keepers.map(|on| outgoing.world.find(on.keeper()));
        if std::mem::replace(&mut self.keepers, keepers) == keepers && !self.may_be_outdated(outgoing) {
            return;
        }
        let (frame, before) = (outgoing.frame, out.bytes.len());
        let mut write = |key, update: Update<'_>| {
            let record = Record::Component(ComponentRecord { slot: None, key, update });
            record.write(&mut out.bytes, &mut PoseChain::default());
        };
        let is_gone = |key| keepers.iter().all(|&keeper| read(outgoing, keeper, key).is_none());
        self.values.keys().filter(|&&key| is_gone(key)).for_each(|&key| write(key, Update::Removed));
        for (keeper, key, stored) in readable(outgoing, keepers) {
            let (told, now) = (self.values.get(&key), frame.bases().kept(keeper, key));
            match told.map(|told| &told.value) {
                Some(had) if Arc::ptr_eq(had, now) || had.bytes() == now.bytes() => {}
                Some(had) => {
                    had.deliver(frame.tick, now.bytes(), |content| write(key, Update::Value(content)))
                }
                None => write(key, Update::Value(Content::Whole(now.bytes()))),
            }
            let update = lists.targets.update(outgoing, stored, told.map_or(&[], |told| &told.targets));
            update.into_iter().for_each(|update| write(key, update));
        }

        let size = out.bytes.len() - before;
        self.is_waiting = size > 0 && !budget.take_early(Traffic::WorldState, size);
        if self.is_waiting {
            return out.bytes.truncate(before);
        }
        self.values.retain(|&key, _| !is_gone(key));
        for (keeper, key, stored) in readable(outgoing, keepers) {
            let value = frame.bases().kept(keeper, key);
            let told =
                self.values.entry(key).or_insert_with(|| Told { value: value.clone(), targets: Vec::new() });
            if !Arc::ptr_eq(&told.value, value) {
                told.value = value.clone();
            }
            lists.targets.of(outgoing, stored).clone_into(&mut told.targets);
        }
    }

    fn may_be_outdated(&self, Outgoing { frame, world, diff, .. }: &Outgoing<'_>) -> bool {
        let holds_others = !diff.entrants.is_empty() || !diff.leaves.is_empty();
        self.is_waiting
            || diff.revalidated
            || self.keepers.iter().flatten().any(|keeper| frame.has_news(keeper.row()))
            || (holds_others && !world.states.referrers().is_empty())
    }
}

/// The scope's values that the viewer may read, and then the world's that those don't stand in for.
fn readable<'a>(
    outgoing: &'a Outgoing<'a>,
    [scope, world]: [Option<Entity>; 2],
) -> impl Iterator<Item = (Row, u8, &'a Stored)> {
    let values_of = |keeper: Option<Entity>| {
        let state = keeper.and_then(|keeper| outgoing.world.states.get(keeper.row()));
        let keys =
            state.into_iter().flat_map(|state| state.components.entries()).map(|entry| entry.key as u8);
        keys.filter_map(move |key| Some((keeper?.row(), key, read(outgoing, keeper, key)?)))
    };
    values_of(scope).chain(values_of(world).filter(move |&(_, key, _)| read(outgoing, scope, key).is_none()))
}

fn read<'a>(outgoing: &Outgoing<'a>, keeper: Option<Entity>, key: u8) -> Option<&'a Stored> {
    let row = keeper?.row();
    let version = outgoing.world.states.component(row, key)?;
    outgoing.viewer.may_read(row, version.audience).then_some(&version.value)
}
