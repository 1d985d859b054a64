//! Who follows whom. A follower is an ordinary viewer that looks through a copy of its subject's profile.

use std::collections::BTreeMap;

use super::viewers::Viewers;
use crate::ids::ViewerId;
use crate::interest::Profile;

/// A chain of followers that is longer than this is taken for a circle.
const MAX_CHAIN: usize = 8;

#[derive(Clone, Copy, Debug)]
pub(super) struct Link {
    pub(super) subject: ViewerId,
    pub(super) with_private: bool,
}

#[derive(Debug, Default)]
pub(super) struct Following {
    /// By follower. `None` is for one that has stopped since the last tick.
    links: BTreeMap<ViewerId, Option<Link>>,
}

impl Following {
    pub(super) fn set(&mut self, follower: ViewerId, link: Option<Link>) {
        match link.filter(|link| link.subject != follower) {
            None => self.links.get_mut(&follower).into_iter().for_each(|link| *link = None),
            link => _ = self.links.insert(follower, link),
        }
    }

    /// A suspended viewer has come back under a new handle.
    pub(super) fn rename(&mut self, former: ViewerId, new: ViewerId) {
        if let Some(link) = self.links.remove(&former) {
            self.links.insert(new, link);
        }
        self.links.values_mut().flatten().filter(|it| it.subject == former).for_each(|it| it.subject = new);
    }

    /// The end of a follower's chain, with private values only if every link has them. In a circle it is the first link.
    pub(super) fn resolve(&self, follower: ViewerId, exists: impl Fn(ViewerId) -> bool) -> Option<Link> {
        let link_of = |viewer| (*self.links.get(&viewer)?).filter(|link| exists(link.subject));
        let first = link_of(follower)?;
        let mut end = first;
        for _ in 0..MAX_CHAIN {
            let Some(next) = link_of(end.subject) else { return Some(end) };
            end = Link { with_private: end.with_private && next.with_private, ..next };
        }
        Some(first)
    }

    /// Before the viewers' turns: gives each follower its subject's profile, and forgets the links that have ended.
    pub(super) fn lead<'a>(
        &mut self,
        viewers: &mut Viewers,
        suspended: impl Fn(ViewerId) -> Option<&'a Profile>,
    ) {
        let exists = |viewers: &Viewers, id| viewers.get(id).is_ok() || suspended(id).is_some();
        for &id in self.links.keys() {
            let link = self.resolve(id, |id| exists(viewers, id));
            let Ok(follower) = viewers.get_mut(id) else { continue };
            let spare = follower.profile.take_lead();
            let lead = link.and_then(|Link { subject, with_private }| {
                let profile =
                    viewers.get(subject).ok().map(|it| &it.profile).or_else(|| suspended(subject))?;
                Some(profile.lend(subject, with_private, spare))
            });
            viewers.get_mut(id).into_iter().zip(lead).for_each(|(it, lead)| it.profile.set_lead(lead));
        }
        self.links
            .retain(|&id, link| exists(viewers, id) && link.is_some_and(|it| exists(viewers, it.subject)));
    }
}
