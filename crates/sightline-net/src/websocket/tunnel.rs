//! A non-blocking TCP connection, with or without TLS. Writes gather, and leave together.

use std::io::{self, ErrorKind, Read, Write};
use std::net::Shutdown;

use mio::net::TcpStream;
use rustls::Connection;

/// What one connection may read before the others have had their turns.
const TURN_SIZE: usize = 64 << 10;
/// What the buffer keeps after a burst.
const RESTING_CAPACITY: usize = 4096;

pub(super) struct Tunnel {
    tcp: Metered,
    tls: Option<Box<Connection>>,
    /// Plain text that neither TLS nor the kernel has taken.
    outbound: Vec<u8>,
    is_blocked: bool,
    /// Whether to close this direction once everything has left.
    is_ending: bool,
}

impl Tunnel {
    pub(super) fn new(stream: TcpStream, tls: Option<Connection>) -> Self {
        // Failing that, it is only slower.
        let _ = stream.set_nodelay(true);
        let mut tls = tls.map(Box::new);
        // The transport's window is the bound.
        tls.iter_mut().for_each(|tls| tls.set_buffer_limit(None));
        let tcp =
            Metered { stream, allowance: TURN_SIZE, has_read: false, has_ended: false, write_fault: None };
        Self { tcp, tls, outbound: Vec::new(), is_blocked: false, is_ending: false }
    }

    /// Whether the kernel took less than it was last given.
    pub(super) fn is_blocked(&self) -> bool {
        self.is_blocked
    }

    pub(super) fn has_read(&self) -> bool {
        self.tcp.has_read
    }

    /// Whether the other end has closed, or the connection has broken.
    pub(super) fn has_ended(&self) -> bool {
        self.tcp.has_ended
    }

    pub(super) fn begin_turn(&mut self) {
        self.tcp.allowance = TURN_SIZE;
    }

    pub(super) fn has_more(&self) -> bool {
        self.tcp.allowance == 0
    }

    /// Closing a socket that has unread data would reset it, and lose what it has yet to send.
    pub(super) fn discard(&mut self) {
        let _ = io::copy(&mut self.tcp, &mut io::sink());
    }

    pub(super) fn end(&mut self) {
        self.encrypt();
        self.tls.iter_mut().for_each(|tls| tls.send_close_notify());
        self.is_ending = true;
    }

    /// A failure is left for a read to find, after what has arrived before it.
    pub(super) fn transmit(&mut self) {
        self.encrypt();
        let stream = &mut self.tcp.stream;
        self.is_blocked = loop {
            let written = match &mut self.tls {
                Some(tls) if tls.wants_write() => tls.write_tls(stream),
                None if !self.outbound.is_empty() => {
                    stream.write(&self.outbound).inspect(|&size| drop(self.outbound.drain(..size)))
                }
                _ => break false,
            };
            match written {
                Ok(1..) => {}
                Err(error) if !matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::NotConnected) => {
                    self.tcp.write_fault.get_or_insert(error);
                    break true;
                }
                _ => break true,
            }
        };
        self.outbound.shrink_to(RESTING_CAPACITY);
        if !self.is_blocked && std::mem::take(&mut self.is_ending) {
            let _ = stream.shutdown(Shutdown::Write);
        }
    }

    fn encrypt(&mut self) {
        if let Some(tls) = self.tls.as_mut().filter(|_| !self.outbound.is_empty()) {
            // Without a limit it takes everything.
            let _ = tls.writer().write_all(&self.outbound);
            self.outbound.clear();
        }
    }
}

/// A failure of TLS is an error that holds a [`rustls::Error`].
impl Read for Tunnel {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let Some(tls) = &mut self.tls else { return self.tcp.read(into) };
        loop {
            match tls.reader().read(into) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(0),
                outcome => return outcome,
            }
            tls.read_tls(&mut self.tcp)?;
            tls.process_new_packets().map_err(io::Error::other)?;
        }
    }
}

impl Write for Tunnel {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.outbound.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct Metered {
    stream: TcpStream,
    /// What is left of this turn.
    allowance: usize,
    has_read: bool,
    has_ended: bool,
    /// A socket tells why it has failed only once, and then reads as closed.
    write_fault: Option<io::Error>,
}

impl Read for Metered {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        if self.allowance == 0 {
            return Err(ErrorKind::WouldBlock.into());
        }
        match self.stream.read(into) {
            Ok(size) => {
                self.allowance = self.allowance.saturating_sub(size);
                (self.has_read, self.has_ended) = (self.has_read || size > 0, size == 0);
                self.write_fault.take_if(|_| size == 0).map_or(Ok(size), Err)
            }
            Err(error) if error.kind() == ErrorKind::WouldBlock => Err(error),
            // Outside Linux, a socket says this both while it connects and after it has failed to.
            Err(error) if error.kind() == ErrorKind::NotConnected => Err(self
                .stream
                .take_error()?
                .or(self.write_fault.take())
                .unwrap_or(ErrorKind::WouldBlock.into())),
            Err(error) => {
                self.has_ended = true;
                Err(error)
            }
        }
    }
}
