//! How the bots fared, for scripts and for people.

use std::collections::BTreeMap;

use indicatif::{DecimalBytes, HumanCount};
use serde::Serialize;
use sightline_net::{CloseReason, Closed, Fleet, Status};

use super::bot::Bot;
use crate::failure::Failure;

/// The keys of `--json`.
#[derive(Serialize)]
pub(super) struct Results {
    bots: usize,
    connected: usize,
    /// Those that were connected, and were closed by anything but a shutdown, or were not back at the end.
    dropped: usize,
    /// How often a server asked one to connect again.
    reconnects: u64,
    /// Those that decoded to the end.
    decoding: usize,
    /// By those, if there are any.
    updates_received: Option<u64>,
    decode_errors: u64,
    bytes_per_client_second: f64,
    /// The median of those still connected.
    round_trip_ms: Option<f64>,
    closes: BTreeMap<&'static str, usize>,
    #[serde(skip)]
    first_problem: Option<Closed>,
}

impl Results {
    pub(super) fn new(count: usize, bots: &[Bot], fleet: &Fleet) -> Self {
        let ended =
            || bots.iter().enumerate().filter_map(|(index, bot)| Some((bot, fleet.status(index).closed()?)));
        let problems = || ended().filter(|(_, closed)| closed.reason != CloseReason::Shutdown);
        let retried = (0..fleet.len()).filter_map(|index| fleet.last_failure(index));
        let is_connecting = |index| *fleet.status(index) == Status::Connecting;
        let away = bots.iter().enumerate().filter(|&(index, bot)| bot.reconnects > 0 && is_connecting(index));
        let mut closes = BTreeMap::new();
        ended().for_each(|(_, closed)| *closes.entry(closed.reason.label()).or_default() += 1);
        let mut round_trips: Vec<_> = (0..fleet.len()).filter_map(|index| fleet.round_trip(index)).collect();
        round_trips.sort_unstable();
        let times = || bots.iter().filter_map(Bot::time_connected);
        let seconds: f64 = times().map(|time| time.as_secs_f64()).sum();
        let bytes: u64 = bots.iter().map(|bot| bot.bytes).sum();
        Self {
            bots: count,
            connected: times().count(),
            dropped: problems().filter(|(bot, _)| bot.time_connected().is_some()).count() + away.count(),
            reconnects: bots.iter().map(|bot| bot.reconnects).sum(),
            decoding: bots.iter().filter_map(Bot::client).count(),
            updates_received: bots.iter().filter_map(Bot::updates).reduce(|sum, poses| sum + poses),
            decode_errors: bots.iter().map(|bot| bot.decode_errors).sum(),
            bytes_per_client_second: if seconds > 0.0 { bytes as f64 / seconds } else { 0.0 },
            round_trip_ms: round_trips.get(round_trips.len() / 2).map(|median| median.as_secs_f64() * 1e3),
            closes,
            first_problem: problems().map(|(_, closed)| closed).chain(retried).next().cloned(),
        }
    }

    pub(super) fn table(&self) -> String {
        let closes = self.closes.iter().map(|(reason, count)| format!("{count} {reason}"));
        let rows = [
            ("Connected", Some(format!("{} of {}", self.connected, self.bots))),
            ("Dropped", Some(self.dropped.to_string())),
            ("Reconnects", (self.reconnects > 0).then(|| self.reconnects.to_string())),
            ("Decoding", Some(self.decoding.to_string())),
            ("Updates", self.updates_received.map(|updates| HumanCount(updates).to_string())),
            ("Decode errors", Some(self.decode_errors.to_string())),
            ("Per client", Some(format!("{}/s", DecimalBytes(self.bytes_per_client_second as u64)))),
            ("Round trip", self.round_trip_ms.map(|median| format!("{median:.1} ms"))),
            ("Closed", closes.reduce(|all, next| format!("{all}, {next}"))),
        ];
        rows.into_iter().filter_map(|(label, value)| Some(format!("{label:<15}{}\n", value?))).collect()
    }

    /// A run has failed unless every bot joined, stayed and understood all that it was sent.
    pub(super) fn check(&self) -> Result<(), Failure> {
        let Self { bots, connected, dropped, decode_errors, .. } = *self;
        if (connected, dropped, decode_errors) == (bots, 0, 0) {
            return Ok(());
        }
        let cause = match &self.first_problem {
            Some(closed) if closed.reason == CloseReason::Tls => format!("{closed}; see --pin and --ca"),
            Some(closed) => closed.to_string(),
            None if decode_errors > 0 => format!("{decode_errors} payloads could not be decoded"),
            None => "the server did not let them in before the run ended".into(),
        };
        Err(Failure::Run(format!(
            "of {bots} bots, {} did not join and {dropped} were dropped: {cause}",
            bots - connected
        )))
    }
}
