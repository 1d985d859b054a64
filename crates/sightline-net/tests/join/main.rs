//! The join by itself, where every timeout is exact and instant.
//!
//! It is compiled here without the modules for QUIC, sockets and threads, which shows that it needs none of them.

#[path = "../../src"]
#[allow(dead_code, unreachable_pub, unused_imports, reason = "the rest of the crate uses them")]
mod net {
    pub(crate) mod admission;
    pub(crate) mod alternate;
    pub(crate) mod cadence;
    pub(crate) mod certificate;
    pub(crate) mod closed;
    pub(crate) mod crypto;
    pub(crate) mod error;
    pub(crate) mod framing;
    pub(crate) mod handshake;
    pub(crate) mod identity;
    pub(crate) mod join;
    pub(crate) mod limits;
    pub(crate) mod mailbox;
    pub(crate) mod metrics;
    pub(crate) mod pem;
    pub(crate) mod proof;
    pub(crate) mod token;
    pub(crate) mod transport;
}
mod rig;

use std::time::{Duration, Instant};

use sightline::Channel::{Reliable, Unreliable};
use sightline::{Config, Server};

use self::closed::{CLOSING_TIME, CloseReason, Closed};
use self::handshake::{Credential, Hello, Ticket};
use self::join::server::Shared;
use self::net::*;
use self::rig::{Rig, attempt, shared};
use self::transport::{Attempt, Verdict};

const MOMENT: Duration = Duration::from_nanos(1);

#[test]
fn payloads_flow_both_ways_on_both_channels() {
    let mut rig = Rig::playing(|_| {});
    rig.client_sends(Reliable, "chat");
    rig.client_sends(Unreliable, "input");
    rig.server_sends(Unreliable, "poses");
    rig.server_sends(Reliable, "enter");
    rig.settle();
    assert_eq!(rig.game_hears(), ["chat", "input"]);
    assert_eq!(rig.client_hears(), ["enter", "poses"]);
}

#[test]
fn a_report_waits_for_a_later_one_unless_it_has_inputs_or_tells_of_a_loss() {
    let (quiet, later, input, loss) = ("\x01tickno\0", "\x01tickNO\0", "\x03tickno\0", "\x01tickno\x02");
    let mut rig = Rig::playing(|_| {});
    for report in [quiet, quiet, input, quiet, loss, quiet, later] {
        rig.client_sends(Unreliable, report);
    }
    rig.settle();
    assert_eq!(rig.game_hears(), [quiet, input, loss, later]);
}

#[test]
fn a_client_gives_a_server_five_seconds_to_answer() {
    let mut rig = Rig::connecting(|_| {});
    rig.wait(Duration::from_secs(5));
    assert!(rig.client_hears().is_empty());
    rig.wait(MOMENT);
    assert_eq!(rig.client_hears(), ["handshake_timeout"]);
}

#[test]
fn the_game_has_the_handshake_time_to_answer_and_no_more() {
    let mut rig = Rig::joining(|limits| limits.handshake_time = Duration::from_secs(30));
    rig.wait(Duration::from_secs(30));
    assert!(rig.game_hears().is_empty());
    rig.wait(MOMENT);
    rig.accept();
    rig.settle();
    assert_eq!([rig.game_hears(), rig.client_hears()], [["handshake_timeout"]; 2]);
    assert_eq!(rig.server.shared.playing, 0);
}

#[test]
fn a_kick_follows_the_last_message_and_keeps_its_reason() {
    let mut rig = Rig::playing(|_| {});
    rig.server_sends(Reliable, "last words");
    rig.server_closes(CloseReason::Kicked);
    rig.server_closes(CloseReason::Flood);
    rig.server_sends(Reliable, "too late");
    rig.client_sends(Reliable, "unheard");
    rig.settle();
    assert_eq!(rig.client_hears(), ["last words", "kicked"]);
    assert_eq!(rig.game_hears(), ["kicked"]);
}

#[test]
fn a_goodbye_follows_the_last_message() {
    let mut rig = Rig::playing(|_| {});
    rig.client_sends(Reliable, "last words");
    rig.client_says_goodbye();
    rig.settle();
    assert_eq!(rig.game_hears(), ["last words", "goodbye"]);
}

#[test]
fn on_a_dead_link_both_ends_drain_for_the_closing_time_and_no_more() {
    let mut rig = Rig::playing(|_| {});
    rig.server_sends(Reliable, "last words");
    rig.server_closes(CloseReason::Kicked);
    rig.client_says_goodbye();
    let are_closed = |rig: &Rig| [&rig.server.pipe, &rig.client.pipe].map(|pipe| pipe.closed.is_some());
    rig.wait(CLOSING_TIME);
    assert_eq!(are_closed(&rig), [false; 2]);
    rig.wait(MOMENT);
    assert_eq!(are_closed(&rig), [true; 2]);
}

#[test]
fn a_congested_link_sheds_datagrams_and_keeps_messages() {
    let mut rig = Rig::playing(|_| {});
    rig.server.pipe.is_congested = true;
    rig.server_sends(Unreliable, "poses");
    rig.server_sends(Reliable, "enter");
    rig.settle();
    assert_eq!(rig.client_hears(), ["enter"]);
}

#[test]
fn a_backlog_may_reach_its_limit_and_not_pass_it() {
    let mut rig = Rig::playing(|limits| limits.max_backlog = 8);
    rig.server.pipe.is_blocked = true;
    rig.server_sends(Reliable, "four");
    rig.settle();
    assert!(rig.game_hears().is_empty());
    rig.server_sends(Reliable, "");
    rig.settle();
    assert_eq!([rig.game_hears(), rig.client_hears()], [["too_slow"]; 2]);
}

#[test]
fn a_client_may_send_two_seconds_worth_at_once_and_then_at_the_rate() {
    let mut rig = Rig::playing(|limits| limits.messages_per_second = 1);
    let mut send = |after, text| {
        rig.wait(Duration::from_secs(after));
        rig.client_sends(Unreliable, text);
        rig.settle();
    };
    [(0, "a"), (0, "b"), (1, "c"), (0, "d")].into_iter().for_each(|(after, text)| send(after, text));
    assert_eq!(rig.game_hears(), ["a", "b", "c", "flood"]);
}

#[test]
fn a_shutdown_drains_those_who_play_and_refuses_newcomers() {
    let mut rig = Rig::playing(|_| {});
    rig.server_sends(Reliable, "last words");
    rig.server.shared.shutdown = Some(Closed::new(CloseReason::Shutdown, ""));
    rig.settle();
    assert_eq!(rig.client_hears(), ["last words", "shutdown"]);
    assert!(matches!(rig.server.shared.screen(attempt(true), 0, Instant::now()), Verdict::Refuse));
}

#[test]
fn an_overloaded_thread_turns_newcomers_away_as_full_and_serves_those_it_has() {
    let mut rig = Rig::playing(|_| {});
    rig.server.shared.is_overloaded = true;
    assert!(matches!(rig.server.shared.screen(attempt(true), 1, Instant::now()), Verdict::Refuse));
    assert_eq!(rig.server.shared.metrics.closes(CloseReason::Full), 1);
    rig.server_sends(Unreliable, "poses");
    rig.settle();
    assert_eq!(rig.client_hears(), ["poses"]);
}

fn overloaded_with_a_player_away(mut shared: Shared) -> Shared {
    shared.metrics.count_tick(&Server::new(Config::default()).unwrap(), 0, 1);
    shared.is_overloaded = true;
    shared
}

#[test]
fn an_overloaded_thread_lets_a_player_resume() {
    let mut rig = Rig::connecting_to(overloaded_with_a_player_away(shared(|_| {})));
    rig.client_says(&Hello::Resume(Ticket::generate(sightline::PlayerId(1))));
    assert_eq!(rig.game_hears(), ["hello"]);
    rig.accept();
    rig.settle();
    assert_eq!(rig.client_hears(), ["accepted"]);
}

#[test]
fn a_newcomer_who_gets_a_handshake_under_overload_is_full_before_its_token_is_read() {
    let mut rig = Rig::connecting_to(overloaded_with_a_player_away(shared(|_| {})));
    // Open admission would answer it with `bad_token`.
    rig.client_says(&Hello::Join(Credential::Token("token".into())));
    assert_eq!(rig.client_hears(), ["full"]);
    assert!(rig.game_hears().is_empty());
}

#[test]
fn a_storm_of_newcomers_gets_few_handshakes_and_leaves_some_for_a_lost_players_address() {
    let mut rig = Rig::playing(|_| {});
    rig.server_closes(CloseReason::Lost);
    let mut shared = overloaded_with_a_player_away(rig.server.shared);
    let mut accepted = |address, millis| {
        let now = rig.now + Duration::from_millis(millis);
        let verdicts = (0..1000).map(|_| shared.screen(Attempt { address, ..attempt(true) }, 0, now));
        verdicts.filter(|verdict| matches!(verdict, Verdict::Accept(_))).count()
    };
    let (stranger, player) = (([127, 0, 0, 2], 4433).into(), attempt(true).address);
    assert_eq!([accepted(stranger, 0), accepted(stranger, 100), accepted(player, 100)], [8, 4, 8]);
    // The grace time has passed.
    assert_eq!([accepted(stranger, 10_000), accepted(player, 10_000)], [8, 0]);
}

#[test]
fn the_limit_of_handshakes_holds_for_all_threads_together() {
    let mut first = shared(|limits| limits.max_handshakes = 10);
    let (mut second, now) = (first.sibling(), Instant::now());
    assert!(matches!(first.screen(attempt(true), 6, now), Verdict::Accept(_)));
    assert!(matches!(second.screen(attempt(true), 3, now), Verdict::Refuse));
    first.sweep(6);
    assert!(matches!(second.screen(attempt(true), 3, now), Verdict::Accept(_)));
}

#[test]
fn past_half_of_the_handshakes_a_newcomer_must_validate_its_address() {
    let mut shared = shared(|limits| limits.max_handshakes = 10);
    let mut screen = |is_validated, open| shared.screen(attempt(is_validated), open, Instant::now());
    assert!(matches!(screen(false, 4), Verdict::Accept(_)));
    assert!(matches!(screen(false, 5), Verdict::Retry));
    assert!(matches!(screen(true, 9), Verdict::Accept(_)));
    assert!(matches!(screen(true, 10), Verdict::Refuse));
}

#[test]
fn a_list_of_alternates_is_told_apart_from_payloads_and_a_bad_one_is_malformed() {
    let lists = [("\x01\x03a:1\0", "1 alternates"), ("\x04", "malformed"), ("\x01\x03a:1\x01p", "malformed")];
    for (list, outcome) in lists.into_iter().chain(["", "\x01", "\x01\x03a:"].map(|cut| (cut, "malformed"))) {
        let mut rig = Rig::playing(|_| {});
        ["enter", "", list].into_iter().for_each(|message| rig.server_sends(Reliable, message));
        rig.settle();
        assert_eq!(rig.client_hears(), ["enter", outcome]);
    }
}
