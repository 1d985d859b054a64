//! Which of a worker's late frames can be shown in one tick.
//!
//! Only their end state is seen then, so a frame waits if it would change who hears an event of an earlier one. An event
//! that nobody here may hear holds nothing up, or the pace would give it away.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use sightline::copy::{ChainAccess, Recipients};
use sightline::{NetId, PlayerId, World};

use super::session::Session;
use super::subjects::Subjects;
use crate::message::{EntityKey, Entry, Frame, LoggedEvent};

/// The most ticks that are shown along with an event's own. A pass decides ranges no more finely.
const MAX_MERGED: u64 = 7;

/// What the frames that have been taken in this tick were about.
#[derive(Debug, Default)]
pub(super) struct Batch {
    has_event: bool,
    subjects: FxHashSet<NetId>,
    reconsidered: FxHashSet<NetId>,
}

impl Batch {
    pub(super) fn is_empty(&self) -> bool {
        !self.has_event && self.reconsidered.is_empty()
    }

    /// Returns the newest tick that may be shown in this one, which is below the frame's if that has to wait.
    pub(super) fn add(
        &mut self,
        frame: &Frame,
        world: &World,
        sessions: &BTreeMap<PlayerId, Session>,
        subjects: &Subjects,
    ) -> u64 {
        let reconsidered = FxHashSet::from_iter(frame.entries.iter().filter_map(reconsidered));
        let concerns_viewers = frame.entries.iter().any(|entry| match entry {
            Entry::Change(state) if state.is_reconsidered => {
                world.find(state.snapshot.net_id()).is_some_and(|entity| world.is_played(entity))
            }
            Entry::Player(id, update) => {
                sessions.get(&id.player).is_some_and(|it| it.is_concerned_by(update))
            }
            Entry::Outlook(player, _, outlook) => subjects.is_concerned_by(*player, outlook.as_deref()),
            _ => false,
        });
        let concerns_subjects = self
            .subjects
            .iter()
            .flat_map(|&it| with_carriers(world, it))
            .any(|it| reconsidered.contains(&it));
        let (mut waits, mut has_event) = (concerns_subjects || (self.has_event && concerns_viewers), false);

        for entry in &frame.entries {
            let (Entry::Event(logged) | Entry::Missed(logged)) = entry else { continue };
            for to in logged.event.recipients().filter(|to| is_audible(logged, to, world, sessions)) {
                has_event = true;
                if let Recipients::Observers(key) = to {
                    // Viewers need a tick to come to hold one, if they are to hear its last words.
                    waits |=
                        self.reconsidered.contains(&key.net_id) && logged.access_of(key.net_id).is_none();
                    self.subjects.insert(key.net_id);
                }
            }
        }
        self.reconsidered.extend(reconsidered);
        self.has_event |= has_event;
        match (waits, concerns_viewers, has_event) {
            (true, ..) => frame.tick.saturating_sub(1),
            // What a viewer may see is dated by the last frame.
            (_, true, _) => frame.tick,
            (.., true) => frame.tick.saturating_add(MAX_MERGED),
            _ => u64::MAX,
        }
    }
}

fn is_audible(
    logged: &LoggedEvent,
    to: &Recipients<EntityKey>,
    world: &World,
    sessions: &BTreeMap<PlayerId, Session>,
) -> bool {
    let mut standings = sessions.values().filter_map(|session| session.viewer.as_ref()?.standings.current());
    match *to {
        Recipients::Player(player) => sessions.contains_key(&player),
        Recipients::Scope(scope) => standings.any(|standing| standing.scope == scope),
        Recipients::Observers(key) => {
            let last = || ChainAccess::of(world, world.find(key.net_id)?).ok();
            let access = logged.access_of(key.net_id).cloned().or_else(last);
            access.is_some_and(|access| standings.any(|standing| access.admits(standing)))
        }
    }
}

fn with_carriers(world: &World, net_id: NetId) -> impl Iterator<Item = NetId> {
    std::iter::successors(Some(net_id), |&it| world.net_id(world.carrier(world.find(it)?).ok()??).ok())
}

/// The entity whose observers an entry may change, other than by moving it.
fn reconsidered(entry: &Entry) -> Option<NetId> {
    match entry {
        Entry::Change(state) if !state.is_reconsidered => None,
        Entry::Enter(state) | Entry::Change(state) => Some(state.snapshot.net_id()),
        Entry::Absent(net_id, _) | Entry::Despawned(net_id, _) => Some(*net_id),
        _ => None,
    }
}
