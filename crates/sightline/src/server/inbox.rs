//! What a client has said that the game has yet to read.

use std::collections::VecDeque;

use serde::de::DeserializeOwned;

use crate::error::{Error, Result};
use crate::ids::{PlayerId, ViewerId};
use crate::input_key::{InputKey, Source};
use crate::input_pacer::InputPacer;
use crate::time::{ServerTime, Tick};
use crate::typed;
use crate::wire::list::{MAX_INPUT_SIZE, ViewTime};
use crate::wire::uplink::Inputs;
use crate::world::World;

/// Inputs past this many unread ones go unacknowledged, so the client offers them again.
const MAX_UNREAD_INPUTS: usize = 64;
/// What clients were showing is remembered for at most this many inputs.
const MAX_VIEW_TIMES: usize = 512;
/// In bytes. It takes in what a client may send while the game stalls for some seconds.
const MAX_UNREAD_MESSAGES: usize = 4 << 20;
/// What a shorter message counts as.
const MIN_MESSAGE_COST: usize = 256;

/// One of a client's inputs, from [`ViewerMut::next_input`](crate::ViewerMut::next_input).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    key: InputKey,
    render_time: ServerTime,
    len: u8,
    bytes: [u8; MAX_INPUT_SIZE],
}

impl Input {
    /// An input that a server took in elsewhere, of at most 255 bytes.
    pub fn new(number: u64, render_time: ServerTime, data: &[u8]) -> Result<Self> {
        Error::check_limit("bytes in an input", data.len(), MAX_INPUT_SIZE)?;
        Ok(Self::copied(number, render_time, data))
    }

    /// Says whose it is, for its [`key`](Self::key).
    #[must_use]
    pub fn sent_by(self, player: PlayerId) -> Self {
        Self { key: InputKey { source: Source::Player(player), ..self.key }, ..self }
    }

    pub(super) fn of(self, viewer: ViewerId) -> Self {
        Self { key: InputKey::new(viewer, self.key.number), ..self }
    }

    /// `data` is within the limit.
    fn copied(number: u64, render_time: ServerTime, data: &[u8]) -> Self {
        let mut bytes = [0; MAX_INPUT_SIZE];
        bytes[..data.len()].copy_from_slice(data);
        Self { key: InputKey { source: Source::Nobody, number }, render_time, len: data.len() as u8, bytes }
    }

    /// Inputs count from 1. A gap means that those between were lost, or with `pace_inputs` came far too late.
    pub fn number(&self) -> u64 {
        self.key.number
    }

    /// For [`Spawn::key`](crate::Spawn::key), to spawn what the client has predicted with it.
    pub fn key(&self) -> InputKey {
        self.key
    }

    /// What the client says that it was showing, for [`Server::rewind`](crate::Server::rewind).
    pub fn render_time(&self) -> ServerTime {
        self.render_time
    }

    /// Its bytes.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.len.into()]
    }

    /// Reads what [`Client::send_input`](crate::Client::send_input) sent.
    pub fn decode<T: DeserializeOwned>(&self) -> Result<T> {
        typed::decode(self.bytes())
    }
}

/// A client's reliable message, from [`ViewerMut::next_message`](crate::ViewerMut::next_message).
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct ClientMessage(Vec<u8>);

impl ClientMessage {
    /// Its bytes.
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// Reads what [`Client::send_message`](crate::Client::send_message) sent.
    pub fn decode<T: DeserializeOwned>(&self) -> Result<T> {
        typed::decode(&self.0)
    }
}

#[derive(Debug, Default)]
pub(super) struct Inbox {
    inputs: VecDeque<Input>,
    /// Those of the inputs that can still be rewound to.
    view_times: VecDeque<ViewTime>,
    messages: VecDeque<ClientMessage>,
    unread_bytes: usize,
    /// The number of the newest input taken in.
    received: u64,
    pub(super) pacer: InputPacer,
}

impl Inbox {
    /// Returns the number of the newest input that it has taken in.
    pub(super) fn add_inputs(&mut self, inputs: &Inputs<'_>, world: &World) -> u64 {
        let [oldest, newest] = [world.config.rewindable_ticks(), 0]
            .map(|ago| ServerTime::from_ticks(world.tick.time() - ago as f64));
        for (number, (view_time, data)) in (inputs.first..).zip(inputs.entries.iter()) {
            if number > self.received && self.inputs.len() < MAX_UNREAD_INPUTS {
                // In a still world a client's clock runs on while the server pauses. It shows the newest tick then.
                let view_time = ViewTime { render_time: view_time.render_time.min(newest), ..view_time };
                self.inputs.push_back(Input::copied(number, view_time.render_time, data));
                self.received = number;
                while self.view_times.len() >= MAX_VIEW_TIMES
                    || self.view_times.front().is_some_and(|it| it.render_time < oldest)
                {
                    self.view_times.pop_front();
                }
                self.view_times.push_back(view_time);
            }
        }
        self.received
    }

    /// The tick of the newest message that the client had when it gave an input at this render time.
    pub(super) fn message_tick_at(&self, time: ServerTime) -> Option<Tick> {
        Some(self.view_times.iter().rfind(|view_time| view_time.render_time == time)?.message_tick)
    }

    pub(super) fn add_message(&mut self, bytes: &[u8]) -> Result<()> {
        let unread = self.unread_bytes + bytes.len().max(MIN_MESSAGE_COST);
        let what = "bytes in a client's messages that the game has not read";
        Error::check_limit(what, unread, MAX_UNREAD_MESSAGES)?;
        self.unread_bytes = unread;
        self.messages.push_back(ClientMessage(bytes.to_vec()));
        Ok(())
    }

    pub(super) fn has_messages(&self) -> bool {
        !self.messages.is_empty()
    }

    pub(super) fn next_input(&mut self, World { config, tick, .. }: &World) -> Option<Input> {
        if config.pace_inputs {
            let stale = self.pacer.admit(self.inputs.len(), tick.0, config.tick_rate)?;
            self.inputs.drain(..stale);
        }
        self.inputs.pop_front()
    }

    pub(super) fn next_message(&mut self) -> Option<ClientMessage> {
        let message = self.messages.pop_front()?;
        self.unread_bytes -= message.0.len().max(MIN_MESSAGE_COST);
        Some(message)
    }
}
