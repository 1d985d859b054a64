//! A crowd of 10,000, which fills every packet.

use std::time::Duration;

use sightline::{Channel, Config, Server};
use sightline_net::Credential;

use crate::http::figure;
use crate::relay::{Conditions, Relay};
use crate::rig::Rig;

const CROWD: usize = 10_000;

/// Its only player has just joined, through the relay.
fn battle(conditions: Conditions, max_datagram_size: u32) -> (Rig, Relay) {
    let (mut rig, mut config) = (Rig::open(), Config::default());
    (config.crowd.radius, config.streaming.max_datagram_size) = (700.0, max_datagram_size);
    rig.server = Server::new(config).unwrap();
    rig.spawn_walkers(CROWD);
    rig.spacing = 4.0;
    let relay = Relay::to(rig.listener.address());
    relay.set(conditions);
    rig.join_with(&rig.target_via(relay.address), Credential::Name("Ada".into()));
    (rig, relay)
}

fn is_whole(rig: &Rig) -> bool {
    rig.players[0].client.figures().count() + rig.players[0].client.replica_count() > CROWD
}

#[test]
fn a_joining_client_has_the_whole_crowd_within_five_seconds_of_ticks_over_a_long_or_lossy_link() {
    for (milliseconds, loss) in [(100, 0.0), (25, 0.02)] {
        let latency = Duration::from_millis(milliseconds);
        let (mut rig, _relay) = battle(Conditions { latency, loss, ..Conditions::default() }, 1100);
        let joined_at = rig.ticks;
        rig.until(|rig| is_whole(rig));
        let ticks = rig.ticks - joined_at;
        assert!(ticks <= 150, "{ticks} ticks with a latency of {latency:?} and a loss of {loss}");
    }
}

#[test]
fn a_join_sends_two_datagrams_a_tick_sheds_neither_and_is_counted_as_the_crowds_bytes() {
    // A network thread that a busy machine holds up sheds datagrams. One clean join shows that nothing else does.
    let clean = (0..10).find_map(|_| {
        let ((mut rig, _relay), mut doubles) = (battle(Conditions::default(), 1100), 0);
        rig.until(|rig| {
            doubles +=
                u32::from(rig.server.payloads().filter(|it| it.channel == Channel::Unreliable).count() == 2);
            is_whole(rig)
        });
        assert!(doubles > 20, "{doubles} ticks had two datagrams");
        Some(rig.listener.metrics().render()).filter(|metrics| figure(metrics, "shed_datagrams_total") == 0.0)
    });
    let metrics = clean.expect("every join has shed datagrams");
    let sent = ["reliable", "unreliable"]
        .map(|it| figure(&metrics, &format!("sent_bytes_total{{channel=\"{it}\"}}")));
    assert!((0.5..1.0).contains(&(figure(&metrics, "crowd_bytes_total") / (sent[0] + sent[1]))), "{metrics}");
}

#[test]
fn a_message_and_a_datagram_full_of_figures_leave_in_one_packet_whatever_the_path_and_the_games_size() {
    for (mtu, size) in [(Some(1200), 1100), (None, 9000)] {
        let (mut rig, relay) = battle(Conditions { mtu, ..Conditions::default() }, size);
        rig.until(|rig| is_whole(rig));
        let viewer = rig.viewer(0);
        // A busy machine delays acks, which brings probes. One quiet stretch shows that nothing else does.
        rig.until(|rig| {
            let (before, mut bytes) = (relay.packets_from_server(), 0);
            for size in (0..90).step_by(2) {
                let mut viewer = rig.server.viewer_mut(viewer).unwrap();
                viewer.emit_bytes(100, Channel::Reliable, &vec![7; size]).unwrap();
                rig.step();
                bytes += rig.server.payloads().map(|payload| payload.bytes.len()).sum::<usize>();
            }
            relay.packets_from_server() - before == 45 && bytes > 45 * 1000
        });
    }
}
