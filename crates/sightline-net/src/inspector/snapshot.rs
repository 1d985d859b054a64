//! One answer to a page. It is gathered on the game's thread, and becomes JSON on the request's own.

use serde::Serialize;
use sightline::{Explanation, Vantage, ViewerRef};

use super::history::TickFigures;
use super::map::{Dot, Map, Plotter};
use super::query::Query;
use super::viewers::{Listed, Viewers};

#[derive(Debug, Serialize)]
pub(super) struct Snapshot {
    /// Tells the server from earlier ones at this address, whose ticks and ids had the same numbers.
    run: String,
    tick: u64,
    tick_rate: u32,
    entity_count: usize,
    viewer_count: u64,
    range: f64,
    exit_margin: f64,
    crowd_radius: f64,
    viewers: Vec<Listed>,
    has_more_viewers: bool,
    view: Option<View>,
    map: Map,
    selected: Option<Selected>,
    ticks: Vec<TickFigures>,
}

/// The chosen viewer.
#[derive(Debug, Serialize)]
struct View {
    #[serde(flatten)]
    listed: Listed,
    pawn: Option<Dot>,
    vantages: Vec<Footprint>,
    engagement_radius: f64,
    held: usize,
    figures: usize,
    /// How long the last round of refreshes of its figures took.
    crowd_period_seconds: Option<f64>,
    markers: usize,
    stalled_seconds: f64,
}

/// A vantage, from above.
#[derive(Debug, Serialize)]
struct Footprint {
    min: [f64; 2],
    max: [f64; 2],
    scale: f64,
}

impl Footprint {
    fn of(Vantage { min, max, scale, .. }: Vantage) -> Self {
        Self { min: [min[0], min[2]], max: [max[0], max[2]], scale }
    }
}

/// The chosen entity.
#[derive(Debug, Serialize)]
struct Selected {
    #[serde(flatten)]
    dot: Dot,
    name: String,
    scope: String,
    /// Before a vantage scales it. JSON has an unlimited one as `null`.
    range: f64,
    crowd_radius: f64,
    look: u16,
    /// The viewer whose pawn it is.
    played_by: Option<Listed>,
    sentence: Option<String>,
    explanation: Option<Explanation>,
}

impl Snapshot {
    pub(super) fn take(viewers: Viewers<'_>, run: String, query: &Query, ticks: Vec<TickFigures>) -> Self {
        let server = viewers.server;
        let (world, config) = (server.world(), server.config());
        let viewer = viewers.choose(query);
        let plotter = Plotter::new(viewers, viewer);
        let view = viewer.map(|viewer| View {
            listed: viewers.describe(viewer),
            pawn: viewer.pawn().and_then(|pawn| plotter.dot(pawn)),
            vantages: viewer.vantages().map(Footprint::of).collect(),
            engagement_radius: viewer.engagement_radius(),
            held: viewer.held_count(),
            figures: plotter.figure_count(),
            crowd_period_seconds: viewer.crowd_period().map(|period| period.as_secs_f64()),
            markers: viewer.markers().count(),
            stalled_seconds: viewer.stalled_for().as_secs_f64(),
        });
        let scope = viewer.map_or(query.scope, ViewerRef::scope);
        let centre = query.centre.or_else(|| view.as_ref()?.centre()).unwrap_or_default();
        let selected = query.entity.and_then(|id| world.find(id)).and_then(|entity| {
            let explanation = viewer.and_then(|viewer| server.explain(viewer.id(), entity).ok());
            let player = server.viewers().find(|viewer| viewer.pawn() == Some(entity));
            Some(Selected {
                dot: plotter.dot(entity)?,
                name: viewers.name_of(entity)?,
                scope: world.scope(entity).ok()?.0.to_string(),
                range: world.applied_range(entity).ok()?,
                crowd_radius: world.crowd_radius(world.class_of(entity).ok()?).ok()?,
                look: world.look(entity).ok()?,
                played_by: player.map(|viewer| viewers.describe(viewer)),
                sentence: explanation.as_ref().map(Explanation::to_string),
                explanation,
            })
        });
        let (listed, has_more_viewers) = viewers.list(&query.name);
        Self {
            run,
            tick: world.tick(),
            tick_rate: config.tick_rate,
            entity_count: world.len(),
            viewer_count: server.stats().viewers,
            range: config.interest.radius,
            exit_margin: config.interest.exit_margin,
            crowd_radius: config.crowd.radius,
            viewers: listed,
            has_more_viewers,
            view,
            map: plotter.map(scope, centre, query.reach),
            selected,
            ticks,
        }
    }
}

impl View {
    fn centre(&self) -> Option<[f64; 2]> {
        let middle = |area: &Footprint| [0, 1].map(|axis| area.min[axis].midpoint(area.max[axis]));
        self.pawn.as_ref().map(|pawn| pawn.at).or_else(|| self.vantages.first().map(middle))
    }
}
