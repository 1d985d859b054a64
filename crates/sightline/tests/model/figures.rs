//! Following one client's figures, which come and go without a word to its game.

use std::collections::{BTreeMap, BTreeSet};
use std::f32::consts::{PI, TAU};

use sightline::{Change, Client, Figure, FigureArrays, Pose, RotationForm};

use crate::model::Model;
use crate::network::Player;
use crate::past::{Moment, Past};
use crate::rules::Rules;
use crate::script::{Id, Point, id_of, net_id};
use crate::{Outcome, crowd};

/// How far off a coarse facing may be, in degrees.
const FACING: f32 = 11.3;

/// Ticks through which the viewer might have an entity's figure, with no despawn, teleport or hiding among them.
#[derive(Debug)]
struct Stay {
    scope: u64,
    from: u64,
    /// The tick after its last, and the tick whose message has to have told the client so.
    end: Option<(u64, u64)>,
}

#[derive(Default)]
pub(crate) struct Figures {
    stays: BTreeMap<Id, Vec<Stay>>,
    /// The ticks on which any ended, and the last of which the client has every message.
    ends: BTreeSet<u64>,
    heard_through: u64,
    /// Those that may have been figures since they last came into view, in any tier.
    drawn: BTreeSet<Id>,
    arrays: FigureArrays,
}

impl Figures {
    /// Notes whose figures the viewer may be sent in this tick.
    pub(crate) fn follow(&mut self, rules: &Rules<'_>, tick: u64) {
        let Rules { model, viewer, .. } = rules;
        let delay = if viewer.byte_budget == 0 { 0 } else { model.setup.config.tick_rate.into() };
        for id in (1..=model.setup.ids).take_while(|_| model.is_eventful && model.has_crowd()) {
            let is_allowed = model.things.contains_key(&id) && crowd::may_have(rules, id);
            let stays = self.stays.entry(id).or_default();
            if let Some(stay @ Stay { end: None, .. }) = stays.last_mut() {
                if is_allowed && stay.scope == viewer.scope && !model.displaced.contains(&id) {
                    continue;
                }
                stay.end = Some((tick, tick + delay));
                self.ends.insert(tick);
            }
            stays.extend(is_allowed.then_some(Stay { scope: viewer.scope, from: tick, end: None }));
        }
    }

    /// Whether a figure went so long ago that telling of it can wait for the byte budget no more.
    pub(crate) fn is_departure_due(&self, model: &Model<'_>, tick: u64) -> bool {
        let went_at = tick.checked_sub(u64::from(model.setup.config.tick_rate / 2));
        went_at.is_some_and(|tick| self.ends.contains(&tick))
    }

    /// Whether a replica or marker may be drawn at a point because it is fading in from its figure.
    pub(crate) fn may_fade(&self, model: &Model<'_>, past: &Past, id: Id, point: Point) -> bool {
        self.drawn.contains(&id) && self.may_draw(model, past, id, point)
    }

    /// A page can't always say that a figure has jumped, so it may glide until the message about that has come.
    fn may_draw(&self, model: &Model<'_>, past: &Past, id: Id, point: Point) -> bool {
        let is_told = |stay: &Stay| stay.end.map_or(stay.from, |(_, told_by)| told_by) <= self.heard_through;
        past.may_draw_figure(model, id, point) || !self.stays.get(&id).into_iter().flatten().all(is_told)
    }

    pub(crate) fn check(&mut self, model: &Model<'_>, past: &Past, player: &Player, now: u64) -> Outcome {
        let client = &*player.client;
        let is_nearer = |net_id| client.replica(net_id).is_some() || client.marker(net_id).is_some();
        self.heard_through = player.heard_through().unwrap_or(now);
        // One that leaves a tier and enters another within a frame is a figure in between.
        // So is a passenger, between its carrier's enter and its own.
        let passing = player.changes.iter().filter_map(|change| match *change {
            Change::Left { net_id, .. } | Change::MarkerRemoved { net_id, .. } => Some(net_id),
            Change::Entered { net_id, .. } => client.replica(net_id)?.carrier().and(Some(net_id)),
            _ => None,
        });
        let has_stayed = |id: &Id| self.stays.get(id).is_some_and(|stays| !stays.is_empty());
        self.drawn.extend(passing.map(id_of).filter(has_stayed));
        self.drawn.retain(|&id| is_nearer(net_id(id)));
        for figure in client.figures() {
            let (id, tick) = (id_of(figure.net_id()), figure.latest_tick());
            ensure!(!is_nearer(figure.net_id()) && self.drawn.insert(id), "{id} is drawn twice");
            let stay = self.stays.get(&id).and_then(|stays| stays.iter().rfind(|stay| stay.from <= tick));
            let stay = stay.filter(|stay| stay.end.is_none_or(|(end, _)| tick < end));
            let stay =
                stay.ok_or_else(|| format!("it has {id}'s figure of tick {tick}, which was not for it"))?;
            if let Some((end, told_by)) = stay.end {
                let is_told = told_by <= self.heard_through;
                ensure!(!is_told, "{id} went on tick {end}, and its figure of tick {tick} is still drawn");
            }
            check_newest(model, past, client, figure)?;
            let drawn = figure.pose();
            ensure!(
                self.may_draw(model, past, id, drawn.position),
                "{id}'s figure is drawn at {drawn:?}, where it never was"
            );
        }
        self.check_arrays(client, model.setup.origin)
    }

    fn check_arrays(&mut self, client: &Client, origin: Point) -> Outcome {
        client.draw_figures(origin, &mut self.arrays);
        let FigureArrays { net_ids, classes, positions, yaws, looks, .. } = &self.arrays;
        ensure!(net_ids.len() == client.figures().count(), "its arrays have {} figures", net_ids.len());
        for (at, &net_id) in net_ids.iter().enumerate() {
            let figure = client.figure(net_id).ok_or("its arrays have a figure that it lacks")?;
            let is_same = (classes[at], looks[at]) == (figure.class(), figure.look())
                && positions[at]
                    == [0, 1, 2].map(|axis| (figure.pose().position[axis] - origin[axis]) as f32)
                && degrees_between(yaws[at], figure.pose()) < 0.01;
            ensure!(is_same, "its arrays differ from {figure:?}");
        }
        Ok(())
    }
}

fn degrees_between(yaw: f32, pose: Pose) -> f32 {
    ((yaw - pose.rotation.yaw() + PI).rem_euclid(TAU) - PI).abs().to_degrees()
}

fn is_within(shown: Point, truth: Point, tolerance: f64) -> bool {
    (0..3).all(|axis| (shown[axis] - truth[axis]).abs() <= tolerance + 1e-6)
}

fn faces(model: &Model<'_>, class: u8, shown: Pose, truth: Pose) -> bool {
    model.classes[usize::from(class)].rotation == Some(RotationForm::None)
        || degrees_between(shown.rotation.yaw(), truth) <= FACING
}

/// A little over half a step, since a position is rounded twice.
fn rounding(model: &Model<'_>) -> f64 {
    0.51 * model.setup.config.crowd.precision
}

/// All that it has of a figure was true on the tick that it says. A passenger may be placed by the newest that the
/// client has of its root carrier, which can be told only while that is a figure on foot.
fn check_newest(model: &Model<'_>, past: &Past, client: &Client, figure: Figure<'_>) -> Outcome {
    let (id, tick, shown) = (id_of(figure.net_id()), figure.latest_tick(), figure.latest_pose());
    let &Moment { class, look, root, world_pose: truth, .. } = past.moment(id, tick)?;
    let is_placed = is_within(shown.position, truth.position, rounding(model))
        || root != id
            && match client.figure(net_id(root)) {
                Some(carrier) if past.moment(root, carrier.latest_tick())?.root == root => {
                    let (then, newest) =
                        (past.moment(root, tick)?.world_pose.position, carrier.latest_pose().position);
                    let carried = [0, 1, 2].map(|axis| truth.position[axis] - then[axis] + newest[axis]);
                    is_within(shown.position, carried, rounding(model))
                }
                _ => true,
            };
    ensure!(
        is_placed && faces(model, class, shown, truth),
        "{id} was at {truth:?} on tick {tick}, and not at {shown:?}"
    );
    let style = (figure.class().0, figure.look());
    ensure!(
        style == (class, look),
        "{id} had the class and look {:?} on tick {tick}, and not {style:?}",
        (class, look)
    );
    Ok(())
}

/// What the figures must come to, once the world rests and the link works.
pub(crate) fn check_view(rules: &Rules<'_>, client: &Client) -> Outcome {
    let Rules { model, viewer, .. } = rules;
    let shown = BTreeSet::from_iter(client.figures().map(|figure| id_of(figure.net_id())));
    let strays = Vec::from_iter(shown.symmetric_difference(&viewer.figures));
    ensure!(strays.is_empty(), "it and its viewer disagree on whether {strays:?} are figures");
    for figure in client.figures() {
        let id = id_of(figure.net_id());
        let (thing, root) = (&model.things[&id], model.chain(id).last().unwrap());
        let carriers =
            if root == id { 0.0 } else { rounding(model).max(model.class_of(root).precision.unwrap()) };
        ensure!(
            (figure.class().0, figure.look()) == (thing.class, thing.look),
            "{id} has the wrong class or look"
        );
        for shown in [figure.latest_pose(), figure.pose()] {
            let is_right = is_within(shown.position, thing.world_pose.position, rounding(model) + carriers)
                && faces(model, thing.class, shown, thing.world_pose);
            ensure!(is_right, "{id}'s figure rests at {shown:?}, and not {:?}", thing.world_pose);
        }
    }
    Ok(())
}
