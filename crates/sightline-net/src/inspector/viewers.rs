//! Which viewer a page shows, and which it offers.

use serde::Serialize;
use sightline::{Entity, Server, ViewerRef};

use super::annotations::{Annotations, shorten};
use super::query::Query;

/// The others are found by name.
const MAX_LISTED: usize = 256;

#[derive(Debug, Serialize)]
pub(super) struct Listed {
    id: String,
    player: Option<String>,
    label: String,
    is_bot: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Viewers<'a> {
    pub(super) server: &'a Server,
    pub(super) annotations: &'a dyn Annotations,
}

impl<'a> Viewers<'a> {
    /// A player is followed from one connection to the next. Nobody stands in for one who is away.
    pub(super) fn choose(&self, query: &Query) -> Option<ViewerRef<'a>> {
        let named = query.viewer.and_then(|id| self.server.viewer(id).ok());
        match (query.player, query.viewer) {
            (None, None) => self.people_first().next(),
            (None, Some(_)) => named,
            (player, _) => {
                named.into_iter().chain(self.server.viewers()).find(|viewer| viewer.player() == player)
            }
        }
    }

    /// The first of those whose label has this text, in any letter case, and whether there are more.
    pub(super) fn list(&self, text: &str) -> (Vec<Listed>, bool) {
        let text = text.trim().to_lowercase();
        let all = self.people_first().map(|viewer| self.describe(viewer));
        let mut found = all.filter(|listed| listed.label.to_lowercase().contains(&text));
        (found.by_ref().take(MAX_LISTED).collect(), found.next().is_some())
    }

    pub(super) fn describe(&self, viewer: ViewerRef<'_>) -> Listed {
        let label = self.annotations.viewer_label(viewer.id()).map(shorten);
        Listed {
            id: viewer.id().to_bits().to_string(),
            player: viewer.player().map(|player| player.0.to_string()),
            label: label.or_else(|| self.name_of(viewer.pawn()?)).unwrap_or_else(|| "spectator".into()),
            is_bot: self.annotations.is_bot(viewer),
        }
    }

    pub(super) fn name_of(&self, entity: Entity) -> Option<String> {
        let world = self.server.world();
        self.annotations.entity_label(entity).map(shorten).or_else(|| {
            let class = world.class_name(world.class_of(entity).ok()?).ok()?;
            let class = if class.is_empty() { "entity" } else { class };
            Some(format!("{class} {}", world.net_id(entity).ok()?.get()))
        })
    }

    fn people_first(&self) -> impl Iterator<Item = ViewerRef<'a>> {
        let those =
            |bots| self.server.viewers().filter(move |&viewer| self.annotations.is_bot(viewer) == bots);
        those(false).chain(those(true))
    }
}
