//! Following what one client sends: each input reaches the game at most once, and each message exactly once,
//! in order.

use std::collections::VecDeque;

use sightline::{Client, Pose, Replica, ServerTime};

use crate::Outcome;
use crate::network::Player;
use crate::rules::distance;
use crate::script::Deed;

/// How many unapplied inputs a client keeps.
const LONGEST_REPLAY: usize = 256;

#[derive(Default)]
pub(crate) struct Uplink {
    /// The length and the render time of each input, from number 1 on.
    inputs: Vec<(u8, ServerTime)>,
    last_input: u64,
    messages: VecDeque<u32>,
}

impl Uplink {
    pub(crate) fn note(&mut self, deed: Deed, client: &Client) {
        match deed {
            Deed::Input(len) => self.inputs.push((len, client.render_time().unwrap_or_default())),
            Deed::Message(number) => self.messages.push_back(number),
            _ => {}
        }
    }

    pub(crate) fn hear(&mut self, player: &Player) -> Outcome {
        let applied = player.client.applied_input();
        ensure!(applied <= self.last_input, "it believes in input {applied}, which the game has not had");
        for input in &player.inputs {
            let number = input.number();
            ensure!(number > self.last_input, "input {number} follows {}", self.last_input);
            let &(len, time) = self.inputs.get(number as usize - 1).ok_or("an input was never sent")?;
            let is_whole = input.decode::<Vec<u8>>()? == vec![len; len.into()] && input.render_time() <= time;
            ensure!(is_whole, "input {number} is not what was sent");
            self.last_input = number;
        }
        for &number in &player.messages {
            ensure!(self.messages.pop_front() == Some(number), "message {number} is out of order");
        }
        self.check_prediction(&player.client, player.predictor.is_some())
    }

    /// Where there `are_states`, `predictions` checks what it predicts from, which may be older than the latest pose.
    fn check_prediction(&self, client: &Client, are_states: bool) -> Outcome {
        let first = (client.applied_input() as usize).max(self.inputs.len().saturating_sub(LONGEST_REPLAY));
        let (unapplied, mut replayed) = (&self.inputs[first..], Vec::new());
        ensure!(client.unapplied_inputs().count() == unapplied.len(), "it keeps the wrong inputs");
        let predicted = client.predict(|pose, input: Vec<u8>| {
            replayed.push(input.len() as u8);
            pose
        })?;
        let error = |(from, pawn): (Pose, Replica<'_>)| {
            distance(from.position, pawn.latest_local_pose().position)
                / client.classes()[usize::from(pawn.class().0)].precision()
        };
        let is_near = are_states || predicted.zip(client.pawn()).map(error).is_none_or(|steps| steps < 0.87);
        ensure!(is_near && predicted.is_some() == client.pawn().is_some(), "it predicts from {predicted:?}");
        let is_right = predicted.is_none() || unapplied.iter().map(|(len, _)| len).eq(&replayed);
        ensure!(is_right, "it replays the wrong inputs");
        Ok(())
    }

    pub(crate) fn check_all_arrived(&self, client: &Client) -> Outcome {
        let sent = self.inputs.len() as u64;
        ensure!(self.messages.is_empty(), "the client's messages {:?} never arrived", self.messages);
        ensure!(client.predicted_spawns().next().is_none(), "a predicted spawn is never decided");
        ensure!(self.last_input == sent, "input {sent} never arrived");
        ensure!(client.pawn().is_none() || client.applied_input() == sent, "it never learns of input {sent}");
        Ok(())
    }
}
