//! Play over good, lossy and narrow links.

use std::time::Duration;

use sightline::sim::Acknowledger;
use sightline::{Change, Channel};
use sightline_net::{CloseReason, Credential, Fleet};

use crate::relay::{Conditions, Relay};
use crate::rig::{Rig, TICK};

fn join_through(rig: &mut Rig, relay: &Relay) -> usize {
    rig.join_with(&rig.target_via(relay.address), Credential::Name("Ada".into()))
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
    let mut rig = Rig::open();
    let relay = Relay::to(rig.listener.address());
    relay.set(conditions);
    rig.spawn_walkers(150);
    let ada = join_through(&mut rig, &relay);
    let (viewer, mut said, mut heard, mut echoed) = (rig.viewer(ada), 0..90_u8, Vec::new(), 0);

    rig.until(|rig| {
        let (client, mut viewer) = (&mut rig.players[ada].client, rig.server.viewer_mut(viewer).unwrap());
        said.next().into_iter().for_each(|number| client.send_message_bytes(&[number]).unwrap());
        while let Some(message) = viewer.next_message() {
            heard.extend_from_slice(message.bytes());
            viewer.emit_bytes(100, Channel::Reliable, message.bytes()).unwrap();
        }
        echoed += client.drain_changes().filter(|change| matches!(change, Change::Event { .. })).count();
        echoed == 90
    });
    assert_eq!(heard, Vec::from_iter(0..90));
    rig.walkers.clear();
    rig.until_converged(ada);
    assert!(rig.listener.session(rig.player_id(ada)).unwrap().loss() > 0.02);
}

#[test]
fn a_client_with_nothing_to_say_learns_of_a_kick_whose_packet_was_lost() {
    let mut rig = Rig::open();
    let relay = Relay::to(rig.listener.address());
    let ada = join_through(&mut rig, &relay);
    (0..15).for_each(|_| rig.step());
    let (player, words) = (rig.player_id(ada), "no ".repeat(170));
    relay.set(Conditions { victim_size: Some(words.len()), ..Conditions::default() });
    rig.listener.kick(&mut rig.server, player, &words);
    let closed = rig.until_closed(ada);
    rig.assert_closed(&closed, CloseReason::Kicked, &words);
}

#[test]
fn the_byte_budget_follows_a_link_down_and_up_again_and_leaves_other_viewers_alone() {
    let mut rig = Rig::open();
    let relay = Relay::to(rig.listener.address());
    rig.spawn_walkers(190);
    let (ada, bo) = (join_through(&mut rig, &relay), rig.join("Bo"));
    let viewers = [ada, bo].map(|index| rig.viewer(index));
    rig.server.viewer_mut(viewers[0]).unwrap().set_byte_budget(500_000).unwrap();
    let budgets = |rig: &Rig| viewers.map(|viewer| rig.server.viewer(viewer).unwrap().byte_budget());

    relay.set(Conditions { capacity: Some(3000.0), ..Conditions::default() });
    rig.until(|rig| matches!(budgets(rig), [1001..100_000, 0]));
    relay.set(Conditions::default());
    rig.until(|rig| budgets(rig) == [500_000, 0]);
    rig.walkers.clear();
    rig.until_converged(ada);
}

#[test]
fn a_burst_far_larger_than_any_window_arrives_whole() {
    let mut rig = Rig::open();
    let ada = rig.join("Ada");
    let viewer = rig.viewer(ada);
    for _ in 0..100 {
        rig.server.viewer_mut(viewer).unwrap().emit_bytes(100, Channel::Reliable, &[7; 10_000]).unwrap();
    }
    let mut events = 0;
    rig.until(|rig| {
        let changes = rig.players[ada].client.drain_changes();
        events += changes.filter(|change| matches!(change, Change::Event { .. })).count();
        events == 100
    });
}

#[test]
fn a_fleet_joins_while_traffic_flows_and_costs_about_one_packet_per_client_per_tick_however_slow() {
    const CLIENTS: u64 = 300;
    let mut rig = Rig::open();
    let mut fleet = Fleet::new(&rig.target());
    let mut clients: Vec<_> = (0..CLIENTS).map(|_| Acknowledger::default()).collect();
    for index in 0..CLIENTS {
        fleet.connect(Credential::Name(index.to_string())).unwrap();
    }
    let mut play = |rig: &mut Rig| {
        rig.walkers = rig.pawns.values().copied().collect();
        fleet.receive(|index, channel, bytes| clients[index].receive(channel, bytes));
        for (index, client) in clients.iter_mut().enumerate() {
            assert_eq!(fleet.status(index).closed(), None);
            fleet.send(index, client.flush().map(|report| (Channel::Unreliable, report)));
        }
        (rig.ticks, rig.listener.metrics().packets_sent())
    };
    rig.until(|rig| play(rig).0 > 0 && rig.pawns.len() as u64 == CLIENTS);

    // A busy machine delays acks, which brings probes. One quiet stretch shows that nothing else does.
    for overload in [Duration::ZERO, 2 * TICK] {
        let mut since = play(&mut rig);
        rig.until(|rig| {
            let (ticks, packets) = play(rig);
            std::thread::sleep(overload);
            ticks == since.0 + 30
                && (25..35)
                    .contains(&((packets - std::mem::replace(&mut since, (ticks, packets)).1) / CLIENTS))
        });
    }
    assert_eq!(rig.history(), ["joining"; CLIENTS as usize]);
}

#[test]
fn a_client_sends_on_every_tick_while_it_has_input_and_on_fewer_while_it_has_none() {
    let mut rig = Rig::open();
    rig.spawn_walkers(5);
    let ada = rig.join("Ada");
    // A busy machine stretches the ticks, so it waits for one quiet stretch of each.
    for (has_input, expected) in [(true, 33..50), (false, 10..28)] {
        let mut since = (rig.ticks, rig.listener.metrics().packets_received());
        rig.until(|rig| {
            if has_input {
                rig.players[ada].client.send_input_bytes(&[1]).unwrap();
            }
            let now = (rig.ticks, rig.listener.metrics().packets_received());
            now.0 == since.0 + 40 && expected.contains(&(now.1 - std::mem::replace(&mut since, now).1))
        });
    }
}
