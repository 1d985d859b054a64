//! Delivering a goodbye on a thread of its own, since the game may never call the connection again.

use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use sightline::{Channel, Client};

use crate::fleet::Fleet;
use crate::thread::OwnedThread;

/// How long the rest of the frame gets to hand over the messages that the client still holds.
const FRAME_TIME: Duration = Duration::from_millis(250);

/// Dropping it waits for the thread.
#[derive(Debug)]
pub(super) struct Goodbye {
    /// Dropping it releases the goodbye, so it comes first.
    last_messages: Option<Sender<Vec<Vec<u8>>>>,
    _thread: Option<OwnedThread>,
}

impl Goodbye {
    /// The thread says goodbye by dropping the fleet. If no thread can be started, this call drops it, and waits.
    pub(super) fn start(mut fleet: Fleet) -> Self {
        let (sender, receiver) = mpsc::channel::<Vec<Vec<u8>>>();
        let thread = OwnedThread::spawn("sightline-goodbye", move || {
            let messages = receiver.recv_timeout(FRAME_TIME).unwrap_or_default();
            fleet.send(0, messages.iter().map(|message| (Channel::Reliable, message.as_slice())));
        });
        Self { last_messages: Some(sender), _thread: thread.ok() }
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
