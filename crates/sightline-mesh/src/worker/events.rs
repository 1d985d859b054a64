//! The game's events, among them those that concern another worker's entities.

use sightline::internal::RecordedEvent;
use sightline::{AbilityEvent, Entity, Hit, HitShape, NetId, Victim};

use super::Shard;
use crate::Result;

/// Whom an event is about.
#[derive(Clone, Copy, Debug)]
pub(super) enum Party {
    /// It may have been despawned since, and its net id be another's.
    Own(Entity),
    Ghost(NetId),
}

impl Shard {
    /// Like [`World::emit_ability`](sightline::World::emit_ability), but the caster or the victim may be a ghost.
    pub fn emit_ability(&mut self, event: &AbilityEvent) -> Result<()> {
        let mut victim = None;
        if let AbilityEvent::Hit(Hit { shape: HitShape::Impact { point, victim: struck, .. }, .. }) = *event {
            self.proof.check_position(point.map(f64::from))?;
            if let Victim::Known(struck) = struck {
                victim = Some(struck);
            }
        }
        self.emit_between(event, victim)
    }

    /// Like [`World::emit_deflection`](sightline::World::emit_deflection), but the caster or the deflector may be
    /// a ghost.
    pub fn emit_deflection(&mut self, hit: &Hit, deflector: NetId) -> Result<()> {
        match hit.shape {
            HitShape::Deflected { .. } => self.emit_between(&AbilityEvent::Hit(*hit), Some(deflector)),
            HitShape::Impact { .. } => Err(sightline::Error::NotADeflection.into()),
        }
    }

    /// This tick's events, in the order in which the game emitted them.
    pub(super) fn take_events(&mut self) -> impl Iterator<Item = RecordedEvent<Party>> + use<> {
        let own = self.source.events();
        let mut events = std::mem::take(&mut self.border_events);
        events.extend(
            own.filter_map(|(place, event)| Some((place, event.rename(|one| Some(Party::Own(one)))?))),
        );
        // The sort is stable, so a border event stays before the one that the world was given next.
        events.sort_by_key(|&(place, _)| place);
        events.into_iter().map(|(_, event)| event)
    }

    fn emit_between(&mut self, event: &AbilityEvent, victim: Option<NetId>) -> Result<()> {
        let party = |net_id| {
            self.locate(net_id).map(|_| self.world().find(net_id).map_or(Party::Ghost(net_id), Party::Own))
        };
        let (caster, victim) = (event.head().caster.map(party).transpose()?, victim.map(party).transpose()?);
        self.border_events
            .push((self.source.events_emitted(), RecordedEvent::ability(event, caster, victim)));
        Ok(())
    }
}
