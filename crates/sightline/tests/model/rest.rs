//! What a client's view must come to, once the world rests and the link works.

use std::f32::consts::{PI, TAU};

use sightline::{ClassConfig, Client, Pose, Replica, RotationForm, World};

use crate::Outcome;
use crate::decisions::Decisions;
use crate::ledgers::{self, LEDGER};
use crate::model::Model;
use crate::rules::{Rules, distance};
use crate::script::{ANIMATION, id_of, net_id};
use crate::stage::Animation;

/// Whether a replicated pose is the true one, to within the class's precision.
pub(crate) fn is_faithful(shown: Pose, truth: Pose, class: &ClassConfig) -> bool {
    let tolerance = class.precision.unwrap() / 2.0 + 1e-6;
    let turn = (shown.rotation.yaw() - truth.rotation.yaw() + PI).rem_euclid(TAU) - PI;
    (0..3).all(|axis| (shown.position[axis] - truth.position[axis]).abs() <= tolerance)
        && (class.rotation == Some(RotationForm::None) || turn.abs().to_degrees() <= 1.5)
}

pub(crate) fn check_ranges(model: &Model<'_>) -> Outcome {
    let density = &model.setup.config.density;
    for (&id, thing) in &model.things {
        let (range, due) =
            (thing.range, if density.enabled { model.scaled_range(id) } else { thing.base_range });
        ensure!(
            range == due || (range - due).abs() < density.min_change,
            "{id}'s range is {range}, not {due}"
        );
    }
    Ok(())
}

pub(crate) fn check_view(
    rules: &Rules<'_>,
    decisions: &Decisions,
    world: &World,
    client: &Client,
) -> Outcome {
    let Rules { model, viewer, .. } = rules;
    let told = client.classes().iter().map(|class| (Some(class.precision()), Some(class.rotation())));
    ensure!(
        told.eq(model.classes.iter().map(|class| (class.precision, class.rotation))),
        "it has the wrong classes"
    );
    ensure!(client.tick_rate() == Some(model.setup.config.tick_rate), "it has the wrong tick rate");
    ensure!(client.replica_count() == viewer.held.len(), "it has replicas that the viewer doesn't hold");
    for &id in &viewer.held {
        let replica = client.replica(net_id(id)).ok_or_else(|| format!("it has no replica of {id}"))?;
        check_replica(rules, replica, world)?;
        ensure!(replica.interval() == decisions.intervals[&id], "it has the wrong interval for {id}");
    }
    ledgers::check_view(rules, client)?;
    let pawn = client.pawn().map(|pawn| id_of(pawn.net_id()));
    ensure!(pawn == viewer.pawn.filter(|pawn| viewer.held.contains(pawn)), "it plays {pawn:?}");

    let marked: Vec<_> = client.markers().map(|marker| id_of(marker.net_id())).collect();
    ensure!(marked.iter().eq(&viewer.markers), "it shows markers {marked:?}, and not {:?}", viewer.markers);
    for (marker, id) in client.markers().zip(marked) {
        let (shown, thing) = (marker.latest_pose(), &model.things[&id]);
        ensure!(marker.class().0 == thing.class, "marker {id} has the wrong class");
        ensure!(is_faithful(shown, thing.pose, model.class_of(id)), "marker {id} rests at {shown:?}");
    }
    Ok(())
}

fn check_replica(rules: &Rules<'_>, replica: Replica<'_>, world: &World) -> Outcome {
    let id = id_of(replica.net_id());
    let (thing, class) = (&rules.model.things[&id], rules.model.class_of(id));
    let carrier = replica.carrier().map(|carrier| id_of(carrier.net_id()));
    ensure!(
        (replica.class().0, carrier) == (thing.class, thing.carrier),
        "{id} has the wrong class or carrier"
    );
    for shown in [replica.latest_local_pose(), replica.local_pose()] {
        ensure!(is_faithful(shown, thing.pose, class), "{id} rests at {shown:?}, and not {:?}", thing.pose);
    }
    let in_world = world.world_pose(world.find(replica.net_id()).unwrap())?;
    // Each link of a chain is rounded, and a carrier's rotation by up to 10 cm in 50 m.
    let links = rules.model.chain(id).map(|id| (rules.model.class_of(id), &rules.model.things[&id]));
    let (slack, _) = links.fold((0.0, 0.0), |(slack, lever), (class, thing)| {
        (slack + class.precision.unwrap() + lever * 0.002, lever + distance(thing.pose.position, [0.0; 3]))
    });
    for shown in [replica.pose(), replica.latest_pose(), replica.pose_at(replica.render_time())] {
        let error = distance(shown.position, in_world.position);
        ensure!(error <= slack, "{id} is drawn {error} m from where it is");
    }

    ensure!(
        replica.attributes().eq(rules.sheet(id)),
        "{id} has the sheet {:?}",
        Vec::from_iter(replica.attributes())
    );
    let is_whole = replica.components().filter(|&(key, _)| key < LEDGER).eq(rules.components(id));
    ensure!(is_whole, "{id} has components {:?}", Vec::from_iter(replica.components()));
    let animation = replica.component::<Animation>()?.map(|it| it.0);
    ensure!(
        animation.as_ref().map(|it| &it[..]) == replica.component_bytes(ANIMATION),
        "{id}'s animation is misread"
    );
    Ok(())
}
