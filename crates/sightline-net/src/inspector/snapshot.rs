//! One answer to a page. It is gathered on the game's thread, and becomes JSON on the request's own.

use serde::Serialize;
use sightline::{Entity, Explanation, Focus, Scope, Server, ViewerRef};

use super::annotations::{Annotations, shorten};
use super::history::TickFigures;
use super::map::{Dot, Map, Plotter, Window};
use super::question::Question;

/// Any other viewer is reached by clicking its pawn.
const MAX_LISTED_VIEWERS: usize = 256;

#[derive(Debug, Serialize)]
pub(super) struct Snapshot {
    tick: u64,
    tick_rate: u32,
    entity_count: usize,
    viewer_count: u64,
    range: f64,
    exit_margin: f64,
    viewers: Vec<Listed>,
    view: Option<View>,
    map: Map,
    selected: Option<Selected>,
    ticks: Vec<TickFigures>,
}

#[derive(Debug, Serialize)]
struct Listed {
    id: String,
    label: String,
}

/// The chosen viewer.
#[derive(Debug, Serialize)]
struct View {
    #[serde(flatten)]
    listed: Listed,
    pawn: Option<Dot>,
    foci: Vec<Focus>,
    engagement_radius: f64,
    held: usize,
    markers: usize,
}

/// The chosen entity.
#[derive(Debug, Serialize)]
struct Selected {
    #[serde(flatten)]
    dot: Dot,
    name: String,
    /// The viewer whose pawn it is.
    played_by: Option<String>,
    sentence: Option<String>,
    explanation: Option<Explanation>,
}

impl Snapshot {
    pub(super) fn take(
        server: &Server,
        question: &Question,
        annotations: &dyn Annotations,
        ticks: Vec<TickFigures>,
    ) -> Self {
        let (world, config, names) = (server.world(), server.config(), Names { server, annotations });
        let viewer =
            question.viewer.and_then(|id| server.viewer(id).ok()).or_else(|| server.viewers().next());
        let plotter = Plotter::new(server, viewer, annotations);
        let anchor = viewer.and_then(|viewer| viewer.pawn().or_else(|| viewer.held().next()));
        let window = Window {
            scope: viewer.map_or(Scope(0), ViewerRef::scope),
            centre: question.centre.or_else(|| Some(plotter.dot(anchor?)?.at)).unwrap_or_default(),
            reach: question.reach,
        };
        let selected = question.entity.and_then(|id| world.find(id)).and_then(|entity| {
            let explanation = viewer.and_then(|viewer| server.explain(viewer.id(), entity).ok());
            let player = server.viewers().find(|viewer| viewer.pawn() == Some(entity));
            Some(Selected {
                dot: plotter.dot(entity)?,
                name: names.of_entity(entity)?,
                played_by: player.map(|viewer| viewer.id().to_bits().to_string()),
                sentence: explanation.as_ref().map(Explanation::to_string),
                explanation,
            })
        });
        Self {
            tick: world.tick(),
            tick_rate: config.tick_rate,
            entity_count: world.len(),
            viewer_count: server.stats().viewers,
            range: config.interest.radius,
            exit_margin: config.interest.exit_margin,
            viewers: server
                .viewers()
                .take(MAX_LISTED_VIEWERS)
                .map(|viewer| names.of_viewer(viewer))
                .collect(),
            view: viewer.map(|viewer| View {
                listed: names.of_viewer(viewer),
                pawn: viewer.pawn().and_then(|pawn| plotter.dot(pawn)),
                foci: viewer.foci().to_vec(),
                engagement_radius: viewer.engagement_radius(),
                held: viewer.held_count(),
                markers: viewer.markers().count(),
            }),
            map: plotter.map(window),
            selected,
            ticks,
        }
    }
}

struct Names<'a> {
    server: &'a Server,
    annotations: &'a dyn Annotations,
}

impl Names<'_> {
    fn of_entity(&self, entity: Entity) -> Option<String> {
        let world = self.server.world();
        self.annotations.entity_label(entity).map(shorten).or_else(|| {
            let class = world.class_name(world.class_of(entity).ok()?).ok()?;
            Some(format!(
                "{} {}",
                if class.is_empty() { "entity" } else { class },
                world.net_id(entity).ok()?.get()
            ))
        })
    }

    fn of_viewer(&self, viewer: ViewerRef<'_>) -> Listed {
        let label = self.annotations.viewer_label(viewer.id()).map(shorten);
        Listed {
            id: viewer.id().to_bits().to_string(),
            label: label.or_else(|| self.of_entity(viewer.pawn()?)).unwrap_or_else(|| "spectator".into()),
        }
    }
}
