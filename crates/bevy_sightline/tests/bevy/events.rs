use bevy_ecs::prelude::*;
use bevy_sightline::*;
use sightline::{AbilityEvent, AbilityHead, Channel, Direction, Event as _, Hit, HitShape, PlayerId};
use sightline::{ReceivedEvent, Scope, To, Victim};

use crate::protocol::{Log, Shout, Title, record_events, take};
use crate::scene::{PLAYER, Scene};

fn shout(words: &str) -> Shout {
    Shout(words.into())
}

#[test]
fn events_reach_those_they_are_addressed_to_in_order() {
    let mut scene = Scene::new();
    record_events::<Received<Shout>>(&mut scene.client);
    let (near, far) = (scene.spawn([1.0; 3], ()), scene.spawn([900.0; 3], ()));
    for emit in [
        Emit::to_scope(Scope::PUBLIC, shout("scope")),
        Emit::to_scope(Scope(3), shout("other scope")),
        Emit::to_observers(near, shout("newborn")),
        Emit::to_observers(far, shout("far")),
        Emit::to_player(PLAYER, shout("player")),
        Emit::to_player(PlayerId(8), shout("other player")),
        Emit::to_viewer(scene.viewer, shout("viewer")),
    ] {
        scene.server.world_mut().trigger(emit);
    }
    (0..20).for_each(|_| scene.frame(std::time::Duration::ZERO));
    scene.settle();

    let heard = take::<Received<Shout>>(&mut scene.client).into_iter().map(|it| (it.value, it.subject));
    let expected = [("scope", None), ("player", None), ("viewer", None), ("newborn", scene.seen(near))];
    assert_eq!(heard.collect::<Vec<_>>(), expected.map(|(words, subject)| (shout(words), subject)));
}

#[test]
fn last_words_arrive_while_the_replica_still_exists() {
    let mut scene = Scene::new();
    scene.client.insert_resource(Log::<Title>(Vec::new())).add_observer(
        |shout: On<Received<Shout>>, titles: Query<&Title>, mut log: ResMut<Log<Title>>| {
            log.0.push(titles.get(shout.subject.unwrap()).unwrap().clone());
        },
    );
    let orc = scene.spawn([1.0; 3], Title("Grub".into()));
    scene.settle();
    scene.edit(orc).despawn();
    scene.server.world_mut().trigger(Emit::to_observers(orc, shout("Argh")));
    scene.settle();
    assert_eq!((take::<Title>(&mut scene.client), scene.seen_count()), (vec![Title("Grub".into())], 1));
}

#[test]
fn a_fatal_hit_names_its_caster_and_its_victim() {
    let mut scene = Scene::new();
    record_events::<Received<AbilityEvent>>(&mut scene.client);
    let orc = scene.spawn([1.0; 3], ());
    scene.settle();
    let victim = Victim::Known(scene.net_id(orc));
    let hit = AbilityEvent::Hit(Hit {
        head: AbilityHead { caster: Some(scene.net_id(scene.pawn)), ability: 4, container: 1, object: 0 },
        shape: HitShape::Impact { point: [1.0; 3], normal: Direction::FORWARD, direct: true, victim },
        blocked: false,
        ended: true,
    });
    scene.edit(orc).despawn();
    scene.server.world_mut().trigger(EmitAbility(hit));
    scene.settle();

    let hits = take::<Received<AbilityEvent>>(&mut scene.client);
    assert_eq!(
        hits.iter().map(|it| (it.subject, it.value)).collect::<Vec<_>>(),
        [(scene.seen(scene.pawn), hit)]
    );
}

#[test]
fn an_event_that_cannot_be_sent_is_reported() {
    let mut scene = Scene::new();
    let stranger = scene.server.world_mut().spawn_empty().id();
    scene.server.world_mut().trigger(Emit::to_observers(stranger, shout("Hello")));
    scene.server.world_mut().trigger(Emit::to_player(PLAYER, shout(&"x".repeat(20_000))));
    scene.settle();
    assert!(matches!(take(&mut scene.server)[..], [Fault::NotReplicated(_), Fault::Event(_)]));
}

#[test]
fn an_event_of_an_unregistered_type_is_reported_and_not_sent() {
    #[derive(serde::Serialize, serde::Deserialize)]
    struct Whisper(String);

    impl sightline::Event for Whisper {
        const KIND: u16 = Shout::KIND;
    }

    #[derive(serde::Serialize, serde::Deserialize)]
    struct Sigh;

    impl sightline::Event for Sigh {
        const KIND: u16 = 99;
    }

    let mut scene = Scene::new();
    record_events::<Received<Shout>>(&mut scene.client);
    scene.server.world_mut().trigger(Emit::to_player(PLAYER, Whisper("Psst".into())));
    scene.server.world_mut().trigger(Emit::to_player(PLAYER, Sigh));
    scene.settle();
    let [clash, unregistered] = take::<Fault>(&mut scene.server).try_into().unwrap();
    assert!(
        ["::Shout and ", "::Whisper both have event kind 1"].iter().all(|it| clash.to_string().contains(it))
    );
    assert_eq!(unregistered, Fault::Unregistered(std::any::type_name::<Sigh>()));
    assert!(take::<Received<Shout>>(&mut scene.client).is_empty());
}

#[test]
fn an_undecodable_event_is_reported_and_an_unregistered_one_comes_as_bytes() {
    let mut scene = Scene::new();
    record_events::<Received<ReceivedEvent>>(&mut scene.client);
    for kind in [Shout::KIND, 99] {
        scene.engine().world_mut().emit_bytes(To::Player(PLAYER), kind, Channel::Reliable, &[200]).unwrap();
    }
    scene.settle();
    assert!(matches!(take(&mut scene.client)[..], [Fault::Event(_)]));
    let raw = take::<Received<ReceivedEvent>>(&mut scene.client);
    assert!(matches!(&raw[..], [it] if it.value.kind == 99 && it.value.bytes == [200]));
}

#[test]
#[should_panic(expected = "Rival are both registered as event kind 1")]
fn two_events_of_one_kind_are_refused_at_start_up() {
    #[derive(serde::Serialize, serde::Deserialize)]
    struct Rival;
    impl sightline::Event for Rival {
        const KIND: u16 = Shout::KIND;
    }
    bevy_app::App::new().add_replicated_event::<Shout>().add_replicated_event::<Rival>();
}
