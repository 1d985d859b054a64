//! Ledgers: large values with references in them, on entities, scopes and the world. They change a little at a time.

use std::collections::BTreeMap;

use sightline::{Audience, Change, Client, ComponentSpec, NetId, On, Scope, World};

use crate::Outcome;
use crate::model::Model;
use crate::rules::Rules;
use crate::script::{Id, id_of, net_id};
use crate::secrets::is_secret;
use crate::stage::find;

/// Ledgers have this key and the next, and no other component has.
pub(crate) const LEDGER: u8 = 200;
/// The key of a ledger that the subject is never cleared for.
pub(crate) const SECRET_LEDGER: u8 = LEDGER + 1;
pub(crate) const PLACES: [On; 3] = [On::World, On::Scope(Scope(0)), On::Scope(Scope(1))];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Holder {
    Entity(Id),
    State(On),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Ledger {
    pub(crate) audience: Audience,
    /// Each is some text, and then a reference.
    pub(crate) lines: Vec<(Vec<u8>, Option<Id>)>,
}

impl Ledger {
    /// Its bytes and the offsets of its references, of which only those that are `known` have their net id.
    fn encode(&self, known: impl Fn(Id, usize) -> bool) -> (Vec<u8>, Vec<usize>) {
        let (mut bytes, mut offsets) = (Vec::new(), Vec::new());
        for (text, target) in &self.lines {
            bytes.extend(text);
            offsets.push(bytes.len());
            bytes.extend(
                target.filter(|&id| known(id, bytes.len())).map_or(0, |id| net_id(id).get()).to_le_bytes(),
            );
        }
        (bytes, offsets)
    }

    pub(crate) fn without_secrets(mut self) -> Self {
        self.lines.iter_mut().for_each(|(_, target)| _ = target.take_if(|&mut id| is_secret(id)));
        self
    }
}

/// `None` removes it.
pub(crate) fn write(
    world: &mut World,
    holder: Holder,
    key: u8,
    ledger: Option<&Ledger>,
) -> sightline::Result<()> {
    let Some(ledger) = ledger else {
        return match holder {
            Holder::Entity(id) => world.remove_component(find(world, id)?, key).map(drop),
            Holder::State(on) => world.remove_state(on, key).map(drop),
        };
    };
    let (spec, (bytes, offsets)) =
        (ComponentSpec::new(key).audience(ledger.audience), ledger.encode(|_, _| true));
    match holder {
        Holder::Entity(id) => {
            world.set_component_with_references(find(world, id)?, spec, &bytes, &offsets)?;
            world.set_component_audience(find(world, id)?, key, ledger.audience)
        }
        Holder::State(on) => {
            world.set_state_bytes(on, spec, &bytes, &offsets)?;
            world.set_state_audience(on, key, ledger.audience)
        }
    }
}

/// By replica, or `None` for the state, and by key.
type View = BTreeMap<(Option<Id>, u8), Vec<u8>>;

fn view_of(client: &Client) -> View {
    let of_replicas =
        client.replicas().flat_map(|it| it.components().map(move |value| (Some(it.net_id()), value)));
    let values =
        of_replicas.chain(client.states().map(|value| (None, value))).filter(|(_, (key, _))| *key >= LEDGER);
    values.map(|(net_id, (key, bytes))| ((net_id.map(id_of), key), bytes.to_vec())).collect()
}

/// Once the world rests, a client has each ledger that it may read, with the targets that it holds.
pub(crate) fn check_view(rules: &Rules<'_>, client: &Client) -> Outcome {
    let (viewer, mut due) = (rules.viewer, View::new());
    // The world's come before the scope's, which stand in for them.
    for (&(holder, key), ledger) in &rules.model.ledgers {
        let (id, is_read) = match holder {
            Holder::Entity(id) => (Some(id), viewer.held.contains(&id) && rules.admits(ledger.audience, id)),
            Holder::State(on) => (
                None,
                [On::World, On::Scope(Scope(viewer.scope))].contains(&on) && rules.admits(ledger.audience, 0),
            ),
        };
        due.extend(is_read.then(|| ((id, key), ledger.encode(|id, _| viewer.held.contains(&id)).0)));
    }
    let view = view_of(client);
    ensure!(view == due, "it has the ledgers {view:?}, and not {due:?}");
    Ok(())
}

/// What a game knows of the ledgers, if it reads one only when it is told of a change.
#[derive(Default)]
pub(crate) struct Reader(View);

impl Reader {
    /// The game is told of every change. Each value is one that was written, and names only what has a replica.
    pub(crate) fn check(&mut self, model: &Model<'_>, client: &Client, changes: &[Change]) -> Outcome {
        if changes.is_empty() {
            return Ok(());
        }
        let (view, former) = (view_of(client), std::mem::take(&mut self.0));
        let is_told = |(id, key): (Option<Id>, u8)| {
            changes.iter().any(|change| match *change {
                Change::Entered { net_id, .. } | Change::Left { net_id, .. } => id == Some(id_of(net_id)),
                Change::Component { net_id, key: other, .. } => (id, key) == (Some(id_of(net_id)), other),
                Change::State { key: other, .. } => (id, key) == (None, other),
                _ => false,
            })
        };
        for &place in former.keys().chain(view.keys()).filter(|place| former.get(place) != view.get(place)) {
            ensure!(is_told(place), "ledger {place:?} changes without a word");
        }
        for (&(id, key), bytes) in &view {
            let is_there =
                |holder| if let Holder::Entity(other) = holder { id == Some(other) } else { id.is_none() };
            let is_known = |target, at: usize| {
                let read = bytes.get(at..).and_then(<[u8]>::first_chunk).map(|&it| u64::from_le_bytes(it));
                read.and_then(NetId::new).is_some() && client.replica(net_id(target)).is_some()
            };
            let mut written = model.written_ledgers.iter().rev().filter(|it| is_there(it.0) && it.1 == key);
            ensure!(
                written.any(|it| it.2.encode(is_known).0 == *bytes),
                "ledger {id:?} {key} reads {bytes:?}"
            );
        }
        self.0 = view;
        Ok(())
    }
}
