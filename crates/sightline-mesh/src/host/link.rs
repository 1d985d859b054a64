//! One open link: a QUIC stream on which each message follows its 32-bit length.

use std::sync::Arc;

use quinn::{Connection, RecvStream, SendStream};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};

use crate::error::{Error, Result};
use crate::id::NodeId;

/// How many bytes may wait to be sent on one link, or to be read from all. No message is larger.
const MAX_BACKLOG: u32 = 256 << 20;
/// What a waiting message costs besides its bytes, so that small ones count too.
const OVERHEAD: usize = 64;

pub(super) type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Tells a link from an earlier one to the same node. It is its connection's, and so is not used again
/// until the link's last event has been reported.
pub(super) type LinkId = usize;

/// A message, which takes up room in a backlog until it is dropped.
#[derive(Debug)]
pub(super) struct Queued {
    pub(super) bytes: Vec<u8>,
    _room: OwnedSemaphorePermit,
}

#[derive(Debug)]
pub(super) enum LinkEvent {
    Up(NodeId, Link),
    Message(NodeId, LinkId, Queued),
    Down(NodeId, LinkId),
    /// A call to [`Quic::dial`](super::quic::Quic::dial) has come to its end, with or without a link.
    DialEnded(NodeId),
}

/// The node's end. Dropping it closes the link at once, however much is waiting.
#[derive(Debug)]
pub(super) struct Link {
    connection: Connection,
    outbox: mpsc::UnboundedSender<Queued>,
    room: Arc<Semaphore>,
}

impl Link {
    pub(super) fn id(&self) -> LinkId {
        self.connection.stable_id()
    }

    /// Fails if the other end has fallen too far behind.
    pub(super) fn send(&self, bytes: Vec<u8>) -> Result<()> {
        let (limit, size) = (MAX_BACKLOG as usize, bytes.len() + OVERHEAD);
        let room =
            u32::try_from(size).ok().and_then(|size| self.room.clone().try_acquire_many_owned(size).ok());
        let size = size + limit - self.room.available_permits();
        let room = room.ok_or(Error::OverLimit { what: "bytes waiting on a link", size, limit })?;
        // If it has closed, an event says so.
        let _ = self.outbox.send(Queued { bytes, _room: room });
        Ok(())
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.connection.close(0_u8.into(), b"");
    }
}

/// Where all of a node's links report to.
#[derive(Clone, Debug)]
pub(super) struct Inbox {
    events: mpsc::UnboundedSender<LinkEvent>,
    room: Arc<Semaphore>,
}

impl Inbox {
    pub(super) fn new() -> (Self, mpsc::UnboundedReceiver<LinkEvent>) {
        let (events, receiver) = mpsc::unbounded_channel();
        (Self { events, room: backlog() }, receiver)
    }

    pub(super) fn report(&self, event: LinkEvent) {
        // It fails only once the node has stopped.
        let _ = self.events.send(event);
    }

    /// Carries messages both ways until the link closes.
    pub(super) async fn carry(&self, peer: NodeId, connection: Connection, stream: (SendStream, RecvStream)) {
        let id = connection.stable_id();
        let (outbox, queue) = mpsc::unbounded_channel();
        let link = Link { connection: connection.clone(), outbox, room: backlog() };
        self.report(LinkEvent::Up(peer, link));
        let outcome = tokio::select! {
            outcome = write(stream.0, queue) => outcome,
            outcome = self.read(peer, id, stream.1) => outcome,
        };
        tracing::debug!(%peer, ?outcome, "a link has closed");
        connection.close(0_u8.into(), b"");
        self.report(LinkEvent::Down(peer, id));
    }

    /// While the inbox is full it reads nothing, and QUIC's flow control holds the sender back.
    async fn read(&self, peer: NodeId, id: LinkId, mut stream: RecvStream) -> Result<(), Failure> {
        loop {
            let length = stream.read_u32_le().await?;
            let size = length.saturating_add(OVERHEAD as u32);
            Error::check_limit("bytes in a message between nodes", size as usize, MAX_BACKLOG as usize)?;
            // It grows as the bytes come, so a length alone allocates nothing.
            let mut bytes = Vec::new();
            if (&mut stream).take(length.into()).read_to_end(&mut bytes).await? != length as usize {
                return Err("a message is cut short".into());
            }
            let room = self.room.clone().acquire_many_owned(size).await?;
            self.report(LinkEvent::Message(peer, id, Queued { bytes, _room: room }));
        }
    }
}

async fn write(mut stream: SendStream, mut queue: mpsc::UnboundedReceiver<Queued>) -> Result<(), Failure> {
    while let Some(message) = queue.recv().await {
        stream.write_u32_le(message.bytes.len().try_into()?).await?;
        stream.write_all(&message.bytes).await?;
    }
    Ok(())
}

fn backlog() -> Arc<Semaphore> {
    Arc::new(Semaphore::new(MAX_BACKLOG as usize))
}
