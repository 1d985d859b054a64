//! Has each event heard once, and a late one only by those who would have heard it on its own tick.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use rustc_hash::FxHashMap;
use sightline::copy::{ChainAccess, EmittedEvent, Recipients, Standing};
use sightline::{Entity, NetId, Result, Scope, Server, ViewerId, World};

use crate::id::NodeId;
use crate::message::{Entry, EventId, LoggedEvent};
use crate::mirror::Mirror;

/// An event from before the oldest of these reaches the viewer no more.
const MAX_STANDINGS: usize = 64;

/// What one viewer could see, from which tick on. Oldest first.
#[derive(Debug, Default)]
pub(super) struct Standings(VecDeque<(u64, Standing)>);

impl Standings {
    pub(super) fn note(&mut self, tick: u64, standing: Standing) {
        if self.0.back().is_none_or(|&(_, last)| last != standing) {
            self.0.drain(..usize::from(self.0.len() == MAX_STANDINGS));
            self.0.push_back((tick.max(self.changed_at()), standing));
        }
    }

    pub(super) fn current(&self) -> Option<&Standing> {
        self.0.back().map(|(_, standing)| standing)
    }

    fn changed_at(&self) -> u64 {
        self.0.back().map_or(0, |&(since, _)| since)
    }

    fn at(&self, tick: u64) -> Option<&Standing> {
        self.0.iter().rfind(|&&(since, _)| since <= tick).map(|(_, standing)| standing)
    }
}

#[derive(Debug)]
struct Late {
    emitted: EmittedEvent,
    tick: u64,
    audience: Audience,
    is_reliable: bool,
}

#[derive(Debug)]
struct Turn {
    tick: u64,
    viewer: ViewerId,
    has_entered: bool,
}

/// One way in which an event reaches viewers.
#[derive(Debug)]
enum Audience {
    Scope(Scope),
    /// With who could see it, unless it was despawned on that tick.
    Observers(NetId, Entity, Option<ChainAccess>),
}

impl Audience {
    fn admits(&self, standing: &Standing) -> bool {
        match self {
            Self::Scope(scope) => standing.scope == *scope,
            // A player's standing may be known later than its pawn's events.
            Self::Observers(net_id, ..) if standing.pawn == Some(*net_id) => true,
            Self::Observers(.., then) => then.as_ref().is_none_or(|then| then.admits(standing)),
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Hearing {
    /// By worker, the number of the newest of its own events in its own frames.
    newest: BTreeMap<NodeId, u64>,
    /// Newer ones that have come by way of another worker.
    overtaken: BTreeSet<EventId>,
    late: Vec<Late>,
    /// Who has come to hold an entity or ceased to while its worker's frames were held up, oldest first.
    turnover: FxHashMap<NetId, Vec<Turn>>,
}

impl Hearing {
    pub(super) fn footprint(&self) -> usize {
        self.turnover.len()
    }

    /// Emits an event from a worker's frame. The world's next tick shows the workers' tick `shown`, and has a number that is
    /// `behind` lower.
    pub(super) fn emit(
        &mut self,
        mirror: &Mirror,
        world: &mut World,
        from: NodeId,
        entry: &Entry,
        [shown, behind]: [u64; 2],
    ) -> Result<()> {
        let logged @ LoggedEvent { tick, event, .. } = match entry {
            Entry::Event(logged) if self.is_new(from, logged.id) => &**logged,
            Entry::Missed(logged) => logged,
            _ => return Ok(()),
        };
        let Some(emitted) = event.emit(world, behind, |key| mirror.find(key))? else { return Ok(()) };
        for to in event.recipients() {
            let (audience, is_foreign) = match to {
                Recipients::Scope(scope) => (Audience::Scope(scope), false),
                Recipients::Observers(key) if let Some(entity) = mirror.find(key) => {
                    let then = logged.access_of(key.net_id).cloned();
                    (
                        Audience::Observers(key.net_id, entity, then),
                        mirror.authority(key.net_id).is_some_and(|it| it != from),
                    )
                }
                _ => continue,
            };
            self.late.extend((*tick < shown || is_foreign).then_some(Late {
                emitted,
                tick: *tick,
                audience,
                is_reliable: event.is_reliable(),
            }));
        }
        Ok(())
    }

    /// Keeps this tick's late events from those who have only come since. Returns the viewers that were owed a reliable one, and
    /// may no longer hear it. Call it once the viewers are set up.
    pub(super) fn withhold<'a>(
        &mut self,
        server: &mut Server,
        viewers: impl Iterator<Item = (ViewerId, &'a Standings)>,
    ) -> BTreeSet<ViewerId> {
        let mut too_late = BTreeSet::new();
        let Some(oldest) = self.late.iter().map(|late| late.tick).min() else { return too_late };
        let all = Vec::from_iter(viewers);
        let changed = Vec::from_iter(all.iter().copied().filter(|(_, it)| it.changed_at() > oldest));
        for Late { emitted, tick, audience, is_reliable } in self.late.drain(..) {
            let (subject, turns, is_open) = match &audience {
                Audience::Scope(_) => (None, &[][..], true),
                Audience::Observers(net_id, entity, then) => {
                    let is_open = |then: &ChainAccess| {
                        server.world().scope(*entity).is_ok_and(|now| then.is_open_to(now))
                    };
                    let turns = self.turnover.get(net_id).map_or(&[][..], Vec::as_slice);
                    (
                        Some(*entity),
                        &turns[turns.partition_point(|it| it.tick <= tick)..],
                        then.as_ref().is_none_or(is_open),
                    )
                }
            };
            let first_turn =
                |viewer| turns.iter().find(|turn| turn.viewer == viewer).map(|turn| turn.has_entered);
            for turn in turns.iter().filter(|turn| first_turn(turn.viewer) == Some(true)) {
                emitted.withhold(server.world_mut(), turn.viewer, subject);
            }
            for &(viewer, standings) in if is_open { &changed } else { &all } {
                if !standings.at(tick).is_some_and(|then| audience.admits(then)) {
                    emitted.withhold(server.world_mut(), viewer, subject);
                } else if is_reliable && !standings.current().is_some_and(|now| audience.admits(now)) {
                    let holds = || {
                        subject.is_none_or(|entity| server.viewer(viewer).is_ok_and(|it| it.holds(entity)))
                    };
                    too_late.extend(
                        first_turn(viewer).map_or_else(holds, |has_entered| !has_entered).then_some(viewer),
                    );
                }
            }
        }
        too_late
    }

    /// Notes the last tick's enters and leaves of the entities whose frames are held up. They were the viewers' own doing.
    pub(super) fn note_turnover(&mut self, tick: u64, server: &Server, is_held_up: impl Fn(NetId) -> bool) {
        for viewer in server.viewers() {
            let entered =
                viewer.entered().iter().filter_map(|&it| Some((server.world().net_id(it).ok()?, true)));
            let turns = viewer.left().iter().map(|leave| (leave.net_id, false)).chain(entered);
            for (net_id, has_entered) in turns.filter(|&(net_id, _)| is_held_up(net_id)) {
                self.turnover.entry(net_id).or_default().push(Turn {
                    tick,
                    viewer: viewer.id(),
                    has_entered,
                });
            }
        }
    }

    /// No event from before `oldest` will come, and none from a worker that is not `remembered`.
    pub(super) fn forget(&mut self, oldest: u64, is_remembered: impl Fn(NodeId) -> bool) {
        self.turnover.retain(|_, all| {
            all.retain(|turn| turn.tick >= oldest);
            !all.is_empty()
        });
        self.newest.retain(|&worker, _| is_remembered(worker));
        self.overtaken
            .retain(|&(worker, number)| is_remembered(worker) && self.newest.get(&worker) < Some(&number));
    }

    fn is_new(&mut self, from: NodeId, id @ (origin, number): EventId) -> bool {
        let newest = self.newest.entry(origin).or_default();
        if number <= *newest {
            return false;
        }
        if from != origin {
            return self.overtaken.insert(id);
        }
        *newest = number;
        !self.overtaken.remove(&id)
    }
}
