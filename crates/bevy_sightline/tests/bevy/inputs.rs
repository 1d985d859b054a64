use bevy_sightline::*;
use sightline::Config;
use sightline::sim::Conditions;

use crate::protocol::{Chat, Walk, record_messages, take};
use crate::scene::{PLAYER, Scene};

#[test]
fn inputs_arrive_once_and_in_order_over_a_bad_link() {
    let bad = Conditions::default().loss(0.2).duplication(0.2).latency_ms(40).jitter_ms(30);
    let mut scene = Scene::with(Config::default(), bad);
    record_messages::<Input<Walk>>(&mut scene.server);
    for step in 1..=30 {
        scene.client_engine().send_input(&Walk(step)).unwrap();
        scene.frames(2);
    }
    scene.settle();

    let inputs = take::<Input<Walk>>(&mut scene.server);
    assert_eq!(inputs.iter().map(|input| input.value.0).collect::<Vec<_>>(), Vec::from_iter(1..=30));
    let last = &inputs[29];
    assert_eq!(
        (last.viewer, last.player, last.pawn, last.number),
        (scene.viewer, Some(PLAYER), Some(scene.pawn), 30)
    );
    assert_eq!(scene.client_engine().applied_input(), 30);
}

#[test]
fn nonsense_among_messages_is_reported_once_and_the_rest_arrive() {
    let mut scene = Scene::new();
    record_messages::<ClientMessage<Chat>>(&mut scene.server);
    let mut client = scene.client_engine();
    client.send_message(&Chat("one".into())).unwrap();
    (0..50).for_each(|_| client.send_message_bytes(&[200]).unwrap());
    client.send_message(&Chat("two".into())).unwrap();
    scene.settle();

    let messages = take::<ClientMessage<Chat>>(&mut scene.server);
    assert_eq!(messages.iter().map(|message| message.value.0.as_str()).collect::<Vec<_>>(), ["one", "two"]);
    assert!(matches!(take(&mut scene.server)[..], [Fault::Client { viewer, .. }] if viewer == scene.viewer));
}
