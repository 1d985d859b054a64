//! Callers whose requests have yet to arrive. They cost no thread, and the oldest makes way for the newest.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Read};
use std::time::{Duration, Instant};

use mio::net::TcpStream;
use mio::{Interest, Registry, Token};

use super::request::MAX_HEAD_SIZE;
use super::{Request, Response};

const MAX_CALLERS: usize = 256;

/// A whole request, or the answer to what isn't one, and where to send that.
pub(super) type Call = (std::net::TcpStream, Result<Request, Response>);

/// How much of a request has come.
pub(super) enum Head {
    Whole(Result<Request, Response>),
    Partial,
    CutOff,
}

struct Caller {
    stream: TcpStream,
    head: Vec<u8>,
    since: Instant,
}

/// Its tokens count up from 0, so the first caller is the oldest.
#[derive(Default)]
pub(super) struct Lobby {
    callers: BTreeMap<Token, Caller>,
    next_token: usize,
}

impl Lobby {
    /// Returns its call, if that is there already.
    pub(super) fn admit(&mut self, mut stream: TcpStream, registry: &Registry) -> Option<Call> {
        let token = Token(self.next_token);
        self.next_token += 1;
        registry.register(&mut stream, token, Interest::READABLE).ok()?;
        self.callers.insert(token, Caller { stream, head: Vec::new(), since: Instant::now() });
        if self.callers.len() > MAX_CALLERS {
            self.callers.pop_first();
        }
        self.read(token, registry)
    }

    /// Reads what a caller has sent, and lets it out if that completes its request.
    pub(super) fn read(&mut self, token: Token, registry: &Registry) -> Option<Call> {
        let mut caller = self.callers.remove(&token)?;
        match read_request(&caller.stream, &mut caller.head) {
            Head::Whole(request) => {
                registry.deregister(&mut caller.stream).ok()?;
                return Some((caller.stream.into(), request));
            }
            Head::Partial => _ = self.callers.insert(token, caller),
            Head::CutOff => {}
        }
        None
    }

    /// Hangs up on those who have had `timeout`. Returns how long the next one has left.
    pub(super) fn expire(&mut self, timeout: Duration) -> Duration {
        self.callers.retain(|_, caller| caller.since.elapsed() < timeout);
        self.callers.values().next().map_or(timeout, |oldest| timeout.saturating_sub(oldest.since.elapsed()))
    }
}

/// Adds what has arrived on a non-blocking stream to `head`.
pub(super) fn read_request(stream: impl Read, head: &mut Vec<u8>) -> Head {
    let read = stream.take((MAX_HEAD_SIZE - head.len()) as u64).read_to_end(head);
    match Request::parse(head) {
        Some(request) => Head::Whole(request),
        None if head.len() == MAX_HEAD_SIZE => {
            Head::Whole(Err(Response::text(431, "the request's head is over the limit of 32 KiB\n")))
        }
        None if read.is_err_and(|error| error.kind() == ErrorKind::WouldBlock) => Head::Partial,
        None => Head::CutOff,
    }
}
