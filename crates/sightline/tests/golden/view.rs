//! A client's state and changes as JSON, in the browser client's words. Ids are strings, to stay exact.

use serde_json::{Value, json};
use sightline::{AbilityEvent, AbilityHead, Change, Client, HitShape, LeaveReason, NetId, Pose, Victim};

pub(super) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn id(net_id: NetId) -> String {
    net_id.get().to_string()
}

pub(super) fn rounded<const N: usize>(numbers: [impl Into<f64>; N]) -> Vec<f64> {
    numbers.map(|number| (number.into() * 1e4).round() / 1e4 + 0.0).into()
}

pub(super) fn pose(pose: Pose) -> Value {
    json!([rounded(pose.position), rounded(pose.rotation.to_quat())])
}

/// Where the pawn will be if each input is a stride along z, in thirds of a metre.
pub(super) fn prediction(client: &Client) -> Value {
    let step = |mut pose: Pose, input: u8| {
        pose.position[2] += f64::from(input) / 3.0;
        pose
    };
    json!(client.predict(step).unwrap().map(pose))
}

pub(super) fn view(client: &Client) -> Value {
    let mut view = json!({
        "pawn": client.pawn().map(|pawn| id(pawn.net_id())),
        "appliedInput": client.applied_input(),
        "prediction": prediction(client),
        "predictedSpawns": client.predicted_spawns().map(|spawn| pose(spawn.pose)).collect::<Value>(),
        "arrow": NetId::new(20).and_then(|net_id| client.replica(net_id)).map(|arrow| pose(arrow.pose())),
        "replicas": {},
        "markers": {},
    });
    for replica in client.replicas() {
        let attributes = replica.attributes().map(|(id, entry)| json!([id.0, entry.value, entry.modifier]));
        view["replicas"][id(replica.net_id())] = json!([
            replica.class().0,
            replica.interval(),
            replica.carrier().map(|carrier| id(carrier.net_id())),
            pose(replica.latest_pose()),
            attributes.collect::<Value>(),
            replica.components().map(|(key, bytes)| json!([key, hex(bytes)])).collect::<Value>(),
        ]);
    }
    for marker in client.markers() {
        view["markers"][id(marker.net_id())] = json!([marker.class().0, pose(marker.latest_pose())]);
    }
    view
}

pub(super) fn change(change: Change) -> Value {
    match change {
        Change::Entered { net_id, .. } => json!(["entered", id(net_id)]),
        Change::Left { net_id, reason } => json!(["left", id(net_id), reason == LeaveReason::Despawned]),
        Change::Boarded { net_id, carrier } => json!(["boarded", id(net_id), carrier.map(id)]),
        Change::Covered { net_id } => json!(["covered", id(net_id)]),
        Change::Uncovered { net_id } => json!(["uncovered", id(net_id)]),
        Change::FullSet { net_id } => json!(["fullSet", id(net_id)]),
        Change::Attribute { net_id, id: attribute, value } => {
            json!([if value.is_some() { "attribute" } else { "attributeRemoved" }, id(net_id), attribute.0])
        }
        Change::Component { net_id, key, removed } => {
            json!([if removed { "componentRemoved" } else { "component" }, id(net_id), key])
        }
        Change::State { key, removed } => json!([if removed { "stateRemoved" } else { "state" }, key]),
        Change::Event(event) => {
            json!(["event", event.subject.map(id), event.kind, hex(&event.bytes), event.tick])
        }
        Change::Ability(event) => json!(["ability", ability(event)]),
        Change::SpawnConfirmed { net_id, .. } => json!(["spawnConfirmed", id(net_id)]),
        Change::SpawnWithdrawn { .. } => json!(["spawnWithdrawn"]),
        Change::MarkerAdded { net_id, .. } => json!(["marked", id(net_id)]),
        Change::MarkerRemoved { net_id, reason } => {
            json!(["unmarked", id(net_id), reason == LeaveReason::Despawned])
        }
        other => panic!("the golden session has no words for {other:?}"),
    }
}

fn ability(event: AbilityEvent) -> Value {
    match event {
        AbilityEvent::Destroyed(head) => headed(head, json!({ "kind": "destroyed" })),
        AbilityEvent::Redirect { head, heading, tick } => {
            headed(head, json!({ "kind": "redirect", "heading": rounded(heading.to_vector()), "tick": tick }))
        }
        AbilityEvent::Hit(hit) => {
            let mut fields = match hit.shape {
                HitShape::Deflected { heading } => {
                    json!({ "kind": "deflected", "heading": rounded(heading.to_vector()) })
                }
                HitShape::Impact { point, normal, direct, victim } => json!({
                    "kind": "impact",
                    "point": rounded(point),
                    "normal": rounded(normal.to_vector()),
                    "direct": direct,
                    "hasVictim": victim != Victim::None,
                    "victim": if let Victim::Known(victim) = victim { Some(id(victim)) } else { None },
                }),
            };
            fields["blocked"] = hit.blocked.into();
            fields["ended"] = hit.ended.into();
            headed(hit.head, fields)
        }
        other => panic!("the golden session has no words for {other:?}"),
    }
}

fn headed(head: AbilityHead, mut fields: Value) -> Value {
    fields["caster"] = json!(head.caster.map(id));
    fields["ability"] = head.ability.to_string().into();
    fields["container"] = head.container.into();
    fields["object"] = head.object.into();
    fields
}
