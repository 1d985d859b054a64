//! Seeing a goodbye through on a thread of its own, since the game may never call the connection again.

use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use sightline::{Channel, Client};

use crate::Fleet;

/// How long the rest of the frame gets to hand over the messages that the client still holds.
const FRAME_TIME: Duration = Duration::from_millis(250);

/// Dropping it waits for the thread.
#[derive(Debug)]
pub(super) struct Goodbye {
    last_messages: Option<Sender<Vec<Vec<u8>>>>,
    thread: Option<JoinHandle<()>>,
}

impl Goodbye {
    /// Dropping the fleet is what says goodbye, so that happens here if there is no thread to be had.
    pub(super) fn start(mut fleet: Fleet) -> Self {
        let (sender, receiver) = mpsc::channel::<Vec<Vec<u8>>>();
        let thread = thread::Builder::new().name("sightline-goodbye".into()).spawn(move || {
            let messages = receiver.recv_timeout(FRAME_TIME).unwrap_or_default();
            fleet.send(0, messages.iter().map(|message| (Channel::Reliable, message.as_slice())));
        });
        Self { last_messages: Some(sender), thread: thread.ok() }
    }

    /// Lets the goodbye go, after the messages of `client`.
    pub(super) fn release(&mut self, client: Option<&mut Client>) {
        if let Some((sender, client)) = self.last_messages.take().zip(client) {
            let messages = client.flush().filter(|(channel, _)| *channel == Channel::Reliable);
            // It fails only if the goodbye has gone already.
            let _ = sender.send(messages.map(|(_, bytes)| bytes.to_vec()).collect());
        }
    }
}

impl Drop for Goodbye {
    fn drop(&mut self) {
        self.release(None);
        if self.thread.take().is_some_and(|thread| thread.join().is_err()) {
            tracing::error!("the thread of a goodbye panicked");
        }
    }
}
