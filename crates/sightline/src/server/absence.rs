//! What a transport needs to see a client off without loss, and to take it back.

use hashbrown::HashMap;

use super::Server;
use crate::interest::View;
use crate::{Entity, Origin, Result, ViewerId};

/// All that the game had set on a viewer whose client may come back.
#[derive(Debug)]
pub(super) struct Absence {
    view: View,
    pub(super) intervals: HashMap<Entity, (u8, Origin)>,
    /// Its byte budget and datagram size, if it was sent payloads.
    sizes: Option<(u32, usize)>,
}

#[doc(hidden)]
impl Server {
    /// Removes a viewer, and keeps its settings for [`resume_viewer`](Self::resume_viewer) until
    /// [`forget_viewer`](Self::forget_viewer).
    pub fn suspend_viewer(&mut self, id: ViewerId) -> Result<()> {
        let viewer = self.viewers.get_mut(id)?;
        let bare = View::new(viewer.interest.view.pawn);
        let absence = Absence {
            view: std::mem::replace(&mut viewer.interest.view, bare),
            intervals: viewer.schedule.take_overrides(),
            sizes: viewer.courier.as_ref().map(|it| (it.bytes_per_second, it.max_datagram_size)),
        };
        self.absences.insert(id, absence);
        self.remove_viewer(id)
    }

    /// Adds a viewer with the settings of a suspended one, if those are kept.
    pub fn resume_viewer(&mut self, former: ViewerId, pawn: Option<Entity>) -> Result<ViewerId> {
        let id = self.add_viewer(pawn)?;
        let Some(Absence { view, intervals, sizes }) = self.absences.remove(&former) else { return Ok(id) };
        let viewer = self.viewers.get_mut(id)?;
        viewer.interest.view = View { pawn, changed: true, wants_pass: true, ..view };
        for (entity, cap) in intervals.into_iter().filter(|&(entity, _)| self.world.contains(entity)) {
            viewer.schedule.set_override(&self.world, &viewer.interest, entity, Some(cap));
        }
        if let Some((courier, sizes)) = viewer.courier.as_mut().zip(sizes) {
            (courier.bytes_per_second, courier.max_datagram_size) = sizes;
        }
        Ok(id)
    }

    /// Drops the settings of a suspended viewer.
    pub fn forget_viewer(&mut self, former: ViewerId) {
        self.absences.remove(&former);
    }

    /// Whether a viewer's client has sent messages that the game has not read.
    pub fn has_unread_messages(&self, viewer: ViewerId) -> bool {
        let courier = self.viewers.get(viewer).ok().and_then(|viewer| viewer.courier.as_ref());
        courier.and_then(|courier| courier.inbox.as_ref()).is_some_and(|inbox| inbox.has_messages())
    }

    /// Whether events wait for the next tick.
    pub fn has_unsent_events(&self) -> bool {
        !self.world.events.is_empty()
    }
}
