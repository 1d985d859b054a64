//! Passing packets on to the thread that has their connection, where the system hasn't steered them there.

use std::sync::{Arc, OnceLock};

use mio::Waker;
use quinn_udp::RecvMeta;

use crate::mailbox::{Batch, Mailbox};
use crate::socket::group;

#[derive(Default)]
struct Inbox {
    packets: Mailbox<RecvMeta>,
    waker: OnceLock<Arc<Waker>>,
}

/// One thread's end.
pub(super) struct Exchange {
    thread: usize,
    /// By thread, as is the next.
    inboxes: Arc<[Inbox]>,
    outgoing: Vec<Batch<RecvMeta>>,
}

impl Exchange {
    pub(super) fn between(threads: usize) -> impl Iterator<Item = Self> {
        let inboxes: Arc<[_]> = (0..threads).map(|_| Inbox::default()).collect();
        let outgoing = move || (0..threads).map(|_| Batch::default()).collect();
        (0..threads).map(move |thread| Self { thread, inboxes: inboxes.clone(), outgoing: outgoing() })
    }

    pub(super) fn thread(&self) -> usize {
        self.thread
    }

    pub(super) fn threads(&self) -> usize {
        self.inboxes.len()
    }

    pub(super) fn set_waker(&self, waker: &Arc<Waker>) {
        self.inboxes[self.thread].waker.get_or_init(|| waker.clone());
    }

    /// Keeps a packet for the next [`post`](Self::post) if it is another thread's. Returns whether it is.
    pub(super) fn pass_on(&mut self, meta: &RecvMeta, packet: &[u8]) -> bool {
        let other = group::thread_of(packet, self.threads()).filter(|&thread| thread != self.thread);
        other.map(|thread| self.outgoing[thread].push_with(*meta, packet)).is_some()
    }

    /// A thread that has stopped reading loses packets, as it would at a full socket.
    pub(super) fn post(&mut self) {
        for (packets, inbox) in self.outgoing.iter_mut().zip(&*self.inboxes) {
            if !packets.is_empty() {
                packets.post_or_discard(&inbox.packets);
                // Failing that, the thread finds them at its next sweep.
                let _ = inbox.waker.get().map(|waker| waker.wake());
            }
        }
    }

    pub(super) fn collect(&self, into: &mut Batch<RecvMeta>) {
        into.collect(&self.inboxes[self.thread].packets);
    }
}
