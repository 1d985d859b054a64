//! Play over good, lossy and narrow links.

use std::time::Duration;

use sightline::sim::Acknowledger;
use sightline::{Change, Channel};
use sightline_net::{CloseReason, Credential, Fleet};

use crate::relay::{Conditions, Relay};
use crate::stage::{Stage, TICK};

fn join_through(stage: &mut Stage, relay: &Relay) -> usize {
    stage.join_with(&stage.target_via(relay.address), Credential::Name("Ada".into()))
}

#[test]
fn with_a_tenth_of_all_packets_lost_views_converge_and_messages_arrive_in_order() {
    play_through(Conditions { loss: 0.1, ..Conditions::default() });
}

#[test]
fn with_packets_delayed_doubled_and_reordered_too_views_converge_and_messages_arrive_in_order() {
    let [latency, jitter] = [100, 60].map(Duration::from_millis);
    play_through(Conditions { loss: 0.1, duplication: 0.1, latency, jitter, ..Conditions::default() });
}

fn play_through(conditions: Conditions) {
    let mut stage = Stage::open();
    let relay = Relay::to(stage.listener.address());
    relay.set(conditions);
    stage.spawn_walkers(150);
    let ada = join_through(&mut stage, &relay);
    let (viewer, mut said, mut heard, mut echoed) = (stage.viewer(ada), 0..90_u8, Vec::new(), 0);

    stage.until(|stage| {
        let (client, mut viewer) = (&mut stage.players[ada].client, stage.server.viewer_mut(viewer).unwrap());
        said.next().into_iter().for_each(|number| client.send_message_bytes(&[number]).unwrap());
        while let Some(message) = viewer.next_message() {
            heard.extend_from_slice(message.bytes());
            viewer.emit_bytes(100, Channel::Reliable, message.bytes()).unwrap();
        }
        echoed += client.drain_changes().filter(|change| matches!(change, Change::Event { .. })).count();
        echoed == 90
    });
    assert_eq!(heard, Vec::from_iter(0..90));
    stage.walkers.clear();
    stage.until_converged(ada);
    assert!(stage.listener.session(stage.player_id(ada)).unwrap().loss() > 0.02);
}

#[test]
fn a_client_with_nothing_to_say_learns_of_a_kick_whose_packet_was_lost() {
    let mut stage = Stage::open();
    let relay = Relay::to(stage.listener.address());
    let ada = join_through(&mut stage, &relay);
    (0..15).for_each(|_| stage.step());
    let (player, words) = (stage.player_id(ada), "no ".repeat(170));
    relay.set(Conditions { victim_size: Some(words.len()), ..Conditions::default() });
    stage.listener.kick(&mut stage.server, player, &words);
    let closed = stage.until_closed(ada);
    stage.assert_closed(&closed, CloseReason::Kicked, &words);
}

#[test]
fn the_byte_budget_follows_a_link_down_and_up_again_and_leaves_other_viewers_alone() {
    let mut stage = Stage::open();
    let relay = Relay::to(stage.listener.address());
    stage.spawn_walkers(190);
    let (ada, bo) = (join_through(&mut stage, &relay), stage.join("Bo"));
    let viewers = [ada, bo].map(|index| stage.viewer(index));
    stage.server.viewer_mut(viewers[0]).unwrap().set_byte_budget(500_000).unwrap();
    let budgets = |stage: &Stage| viewers.map(|viewer| stage.server.viewer(viewer).unwrap().byte_budget());

    relay.set(Conditions { capacity: Some(3000.0), ..Conditions::default() });
    stage.until(|stage| matches!(budgets(stage), [1001..100_000, 0]));
    relay.set(Conditions::default());
    stage.until(|stage| budgets(stage) == [500_000, 0]);
    stage.walkers.clear();
    stage.until_converged(ada);
}

#[test]
fn a_burst_far_larger_than_any_window_arrives_whole() {
    let mut stage = Stage::open();
    let ada = stage.join("Ada");
    let viewer = stage.viewer(ada);
    for _ in 0..100 {
        stage.server.viewer_mut(viewer).unwrap().emit_bytes(100, Channel::Reliable, &[7; 10_000]).unwrap();
    }
    let mut events = 0;
    stage.until(|stage| {
        let changes = stage.players[ada].client.drain_changes();
        events += changes.filter(|change| matches!(change, Change::Event { .. })).count();
        events == 100
    });
}

#[test]
fn a_fleet_joins_while_traffic_flows_and_costs_about_one_packet_per_client_per_tick_however_slow() {
    const CLIENTS: u64 = 300;
    let mut stage = Stage::open();
    let mut fleet = Fleet::new(&stage.target());
    let mut clients: Vec<_> = (0..CLIENTS).map(|_| Acknowledger::default()).collect();
    for index in 0..CLIENTS {
        fleet.connect(Credential::Name(index.to_string())).unwrap();
    }
    let mut play = |stage: &mut Stage| {
        stage.walkers = stage.pawns.values().copied().collect();
        fleet.receive(|index, channel, bytes| clients[index].receive(channel, bytes));
        for (index, client) in clients.iter_mut().enumerate() {
            assert_eq!(fleet.status(index).closed(), None);
            fleet.send(index, client.flush().map(|report| (Channel::Unreliable, report)));
        }
        (stage.ticks, stage.listener.metrics().packets_sent())
    };
    stage.until(|stage| play(stage).0 > 0 && stage.pawns.len() as u64 == CLIENTS);

    // A busy machine delays acks, which brings probes. One quiet stretch shows that nothing else does.
    for overload in [Duration::ZERO, 2 * TICK] {
        let mut since = play(&mut stage);
        stage.until(|stage| {
            let (ticks, packets) = play(stage);
            std::thread::sleep(overload);
            ticks == since.0 + 30
                && (25..35)
                    .contains(&((packets - std::mem::replace(&mut since, (ticks, packets)).1) / CLIENTS))
        });
    }
    assert_eq!(stage.story(), ["joining"; CLIENTS as usize]);
}
