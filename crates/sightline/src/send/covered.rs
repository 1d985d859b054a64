//! The covered replicas that one client keeps.
//!
//! The viewer doesn't hold them, so nothing that befalls their entities can change its bytes: not a move, a despawn or a
//! place in a budget. Each has a numbered *place*, and enough is kept of it to tell what has changed when it returns.

use std::hash::{Hash, Hasher};

use siphasher::sip::SipHasher13;

use super::Outgoing;
use super::lists::Lists;
use super::message::MessageWriter;
use super::state_queue::StateQueue;
use super::traffic::Traffic;
use crate::audience::Audience;
use crate::crowd::{Feed, Standing};
use crate::far::Markers;
use crate::ids::{Entity, NetId, Scope};
use crate::interest::{Entrant, Held, Viewpoint};
use crate::slots::Slot;
use crate::time::Tick;
use crate::wire::LeaveReason;
use crate::wire::message::{Enter, MAX_COVERED, Record, Who};
use crate::world::{Entry, State};

/// Which attributes and components a client has.
#[derive(Clone, Copy, Debug, Default)]
struct Keys {
    /// A hash. The sheet is fixed, so they differ only if an audience does.
    attributes: u64,
    components: [u64; 4],
}

impl Keys {
    /// Those that the viewer may read now, or with `before` could at the last tick.
    fn of(state: &State, before: bool, may_read: impl Fn(Option<Audience>) -> bool) -> Self {
        fn audience<V>(entry: &Entry<V>, before: bool) -> Option<Audience> {
            if before { entry.before() } else { &entry.now }.audience
        }
        let (mut hasher, mut components) = (SipHasher13::new(), [0; 4]);
        let attributes = state.attributes.entries().iter().filter(|it| may_read(audience(it, before)));
        attributes.for_each(|entry| entry.key.hash(&mut hasher));
        for entry in state.components.entries().iter().filter(|it| may_read(audience(it, before))) {
            components[entry.key as usize / 64] |= 1 << (entry.key % 64);
        }
        Self { attributes: hasher.finish(), components }
    }

    fn has_component(&self, key: u32) -> bool {
        self.components[key as usize / 64] >> (key % 64) & 1 == 1
    }

    /// Whether setting values can bring a client with these keys to the `others`.
    fn lead_to(&self, others: &Self) -> bool {
        self.attributes == others.attributes
            && self.components.iter().zip(others.components).all(|(had, has)| had & !has == 0)
    }
}

#[derive(Debug)]
struct Kept {
    entity: Entity,
    scope: Scope,
    covered_at: Tick,
    /// What the client has, and the first tick whose changes it may lack. `None` if changes were waiting.
    has: Option<(Keys, Tick)>,
}

/// By place.
#[derive(Debug, Default)]
pub(super) struct CoveredReplicas {
    net_ids: Vec<Option<NetId>>,
    kept: Vec<Kept>,
}

impl CoveredReplicas {
    pub(super) fn is_empty(&self) -> bool {
        self.net_ids.is_empty()
    }

    pub(super) fn entities(&self) -> impl Iterator<Item = Entity> {
        self.kept
            .iter()
            .zip(&self.net_ids)
            .filter(|(_, net_id)| net_id.is_some())
            .map(|(kept, _)| kept.entity)
    }

    /// An entrant's record. For one that returns it has only what has changed.
    #[inline(always)]
    pub(super) fn enter<'a>(
        &self,
        lists: &'a mut Lists,
        viewer: &Viewpoint<'a>,
        held: &Held,
        entrant: &Entrant,
        interval: u8,
    ) -> Record<'a> {
        let Some((place, had, since)) =
            self.place_of(entrant.net_id).and_then(|place| self.basis(place, viewer, entrant))
        else {
            return Record::Enter(lists.enter(viewer, held, entrant, interval));
        };
        let bare = Lists::bare_enter(viewer, held, entrant, interval);
        let (attributes, components) =
            lists.changed(viewer, entrant.row, since, |key| !had.has_component(key));
        Record::Enter(Enter { who: Who::Covered(place as u8), attributes, components, ..bare })
    }

    /// Follows an entrant's record, and says whether it has returned.
    #[inline]
    pub(super) fn note_enter(&mut self, net_id: NetId) -> bool {
        self.place_of(net_id).map(|place| self.vacate(place)).is_some()
    }

    /// Has the client drop those that are too old, and those whose net id is about to be another's, a marker's or a
    /// figure's. It precedes the enters.
    #[inline(never)]
    pub(super) fn expire(
        &mut self,
        message: &mut MessageWriter<'_>,
        markers: &Markers,
        crowd: Option<&Feed>,
    ) {
        let Outgoing { frame, world, viewer, diff, .. } = *message.outgoing;
        for entrant in &diff.entrants {
            let former = self
                .place_of(entrant.net_id)
                .filter(|&place| self.kept[place].entity != world.handle(entrant.row));
            former.into_iter().for_each(|place| self.forget(place, message));
        }
        let memory = (world.config.sight.memory * frame.second() as f64) as u64;
        for place in (0..self.net_ids.len()).rev().filter(|_| diff.had_pass) {
            let (Some(&Some(net_id)), Some(kept)) = (self.net_ids.get(place), self.kept.get(place)) else {
                continue;
            };
            let standing = crowd.zip(world.find(net_id)).map(|(crowd, it)| crowd.standing(frame, it.row()));
            let is_over = kept.scope != viewer.identity.scope
                || !viewer.has_walls()
                || standing.is_some_and(|it| it != Standing::Outside)
                || frame.tick - kept.covered_at > memory;
            if (is_over && !diff.entrants.iter().any(|it| it.net_id == net_id)) || markers.contains(net_id) {
                self.forget(place, message);
            }
        }
    }

    /// Gives this tick's newly covered the lowest free places, in the order of their leaves. It precedes the changes of state.
    #[inline(never)]
    pub(super) fn keep(&mut self, message: &mut MessageWriter<'_>, states: &StateQueue) {
        let Outgoing { world, held, diff, .. } = *message.outgoing;
        let covered =
            diff.leaves.iter().filter(|(_, reason)| *reason == LeaveReason::Covered).take(MAX_COVERED);
        for _ in MAX_COVERED..self.entities().count() + covered.clone().count() {
            let taken = (0..self.net_ids.len()).filter(|&place| self.net_ids[place].is_some());
            taken
                .min_by_key(|&place| self.kept[place].covered_at)
                .into_iter()
                .for_each(|place| self.forget(place, message));
        }
        for &(slot, _) in covered {
            let (row, has) = (held.row(slot), (!states.contains(slot)).then(|| client_has(message, slot)));
            let kept = Kept {
                entity: world.handle(row),
                scope: message.outgoing.viewer.identity.scope,
                covered_at: world.tick,
                has,
            };
            match self.net_ids.iter().position(Option::is_none) {
                Some(place) => (self.net_ids[place], self.kept[place]) = (Some(world.net_id_at(row)), kept),
                None => {
                    self.net_ids.push(Some(world.net_id_at(row)));
                    self.kept.push(kept);
                }
            }
        }
    }

    #[inline]
    fn place_of(&self, net_id: NetId) -> Option<usize> {
        self.net_ids.iter().position(|&it| it == Some(net_id))
    }

    /// What a return can build on, if it can.
    fn basis(&self, place: usize, viewer: &Viewpoint<'_>, entrant: &Entrant) -> Option<(usize, Keys, Tick)> {
        let (kept, state) = (&self.kept[place], viewer.world.states.get(entrant.row));
        let (had, since) = kept.has.filter(|_| kept.entity == viewer.world.handle(entrant.row))?;
        let has = Keys::of(state.unwrap_or(&State::default()), false, |audience| {
            viewer.may_read(entrant.row, audience)
        });
        had.lead_to(&has).then_some((place, had, since))
    }

    fn forget(&mut self, place: usize, message: &mut MessageWriter<'_>) {
        message.write(Traffic::Enters, Record::Forget { place: place as u8 });
        self.vacate(place);
    }

    fn vacate(&mut self, place: usize) {
        self.net_ids[place] = None;
        while self.net_ids.pop_if(|net_id| net_id.is_none()).is_some() {
            self.kept.pop();
        }
    }
}

/// What the client was sent of an entity up to the last tick.
fn client_has(MessageWriter { outgoing, acks, client, .. }: &MessageWriter<'_>, slot: Slot) -> (Keys, Tick) {
    let (world, row, none) = (outgoing.world, outgoing.held.row(slot), State::default());
    let state = world.states.get(row).unwrap_or(&none);
    let could_read = |audience: Option<Audience>| {
        audience.is_some_and(|it| it.admits(&outgoing.diff.former_credentials, row, &state.former_ties))
    };
    let confirmed = acks.components_known_at(slot).max(client.entered_at(slot));
    let is_in_doubt = |it: &Entry<_>| could_read(it.before().audience) && it.changed_at > confirmed;
    let mut latest_only = state.components.entries().iter().filter(|it| it.before().value.latest_only);
    (Keys::of(state, true, could_read), if latest_only.any(is_in_doubt) { confirmed + 1 } else { world.tick })
}
