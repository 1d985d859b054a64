//! Ability events that may name a ghost, which the worker's own world would refuse.

use sightline::copy::{RecordedEvent, Source};
use sightline::{AbilityEvent, Entity, NetId, World};

use crate::error::Result;

/// An entity that an event is about.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Subject {
    /// By handle, since it may be despawned within the tick and its net id be used again.
    Own(Entity),
    Ghost(NetId),
}

/// Each with how many events the world had been given before it.
#[derive(Debug, Default)]
pub(super) struct BorderEvents(Vec<(usize, RecordedEvent<Subject>)>);

impl BorderEvents {
    pub(super) fn emit(
        &mut self,
        own: &Source,
        ghosts: &World,
        event: &AbilityEvent,
        victim: Option<NetId>,
    ) -> Result<()> {
        let subject = |net_id| {
            let ghost = ghosts.find(net_id).map(|_| Subject::Ghost(net_id));
            own.world().find(net_id).map(Subject::Own).or(ghost).ok_or(sightline::Error::UnknownNetId(net_id))
        };
        let caster = event.head().caster.map(subject).transpose()?;
        let victim = victim.map(subject).transpose()?;
        self.0.push((own.events_emitted(), RecordedEvent::ability(event, caster, victim)));
        Ok(())
    }

    /// Takes them out, in one sequence with the world's own events.
    pub(super) fn merge(&mut self, own: &Source) -> Vec<RecordedEvent<Subject>> {
        let mut events = std::mem::take(&mut self.0);
        for (index, event) in own.events() {
            events.extend(event.rename(|entity| Some(Subject::Own(entity))).map(|event| (index, event)));
        }
        // The sort is stable, so a border event stays before the one that the world was given next.
        events.sort_by_key(|&(index, _)| index);
        events.into_iter().map(|(_, event)| event).collect()
    }
}
