//! A client written from `docs/network.md` on plain QUIC, which can also say what the real one never would.

use std::net::UdpSocket;
use std::sync::Arc;
use std::time::Instant;

use quinn_proto::crypto::rustls::QuicClientConfig;
use quinn_proto::{
    ClientConfig, Connection, ConnectionError, DatagramEvent, Dir, Endpoint, Event, StreamId, TransportConfig,
};
use sightline::PROTOCOL_VERSION;
use sightline_net::{Admission, Certificate, Limits, ListenerOptions};

use crate::rig::Rig;

/// A certificate for `localhost` and its key, as PEM. It is its own authority.
pub(crate) fn localhost_pem() -> (String, String) {
    let made = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    (made.cert.pem(), made.signing_key.serialize_pem())
}

pub(crate) fn framed(message: &[u8]) -> Vec<u8> {
    [&(message.len() as u32).to_le_bytes(), message].concat()
}

pub(crate) fn hello(name: &str) -> Vec<u8> {
    framed(&[&PROTOCOL_VERSION.to_le_bytes()[..], &[0], name.as_bytes()].concat())
}

pub(crate) fn socket() -> UdpSocket {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_nonblocking(true).unwrap();
    socket
}

/// A rig with one raw client.
pub(crate) struct Raw {
    pub(crate) rig: Rig,
    pub(crate) quic: Connection,
    pub(crate) certificate: Certificate,
    endpoint: Endpoint,
    pub(crate) socket: UdpSocket,
    closed: Option<(u64, String)>,
}

impl Raw {
    /// Its TLS handshake is done.
    pub(crate) fn connect(alpn: &str, change: impl FnOnce(&mut Limits)) -> Self {
        let mut raw = Self::dial(alpn, change, |_| {});
        raw.until(|raw| !raw.quic.is_handshaking());
        raw
    }

    /// It has sent nothing yet.
    pub(crate) fn dial(
        alpn: &str,
        change: impl FnOnce(&mut Limits),
        tune: impl FnOnce(&mut TransportConfig),
    ) -> Self {
        let ((chain, key), mut limits) = (localhost_pem(), Limits::default());
        change(&mut limits);
        let certificate = Certificate::from_pem(&chain, &key).unwrap();
        let rig = Rig::new(ListenerOptions::new(certificate.clone(), Admission::open()).limits(limits));

        let mut roots = rustls::RootCertStore::empty();
        roots.add(rustls::pki_types::pem::PemObject::from_pem_slice(chain.as_bytes()).unwrap()).unwrap();
        #[allow(deprecated, reason = "the listener uses ring too")]
        let mut tls =
            rustls::ClientConfig::builder_with_provider(rustls::crypto::ring::default_provider().into())
                .with_safe_default_protocol_versions()
                .unwrap()
                .with_root_certificates(roots)
                .with_no_client_auth();
        tls.alpn_protocols = vec![alpn.into()];
        let mut config = ClientConfig::new(Arc::new(QuicClientConfig::try_from(tls).unwrap()));
        let mut transport = TransportConfig::default();
        transport.stream_receive_window(65_536_u32.into());
        tune(&mut transport);
        config.transport_config(transport.into());

        let mut endpoint = Endpoint::new(Arc::default(), None, false, None);
        let (_, quic) =
            endpoint.connect(Instant::now(), config, rig.listener.address(), "localhost").unwrap();
        Self { rig, quic, certificate, endpoint, socket: socket(), closed: None }
    }

    /// Opens a bidirectional stream that starts with these bytes.
    pub(crate) fn open(&mut self, bytes: &[u8]) -> StreamId {
        let id = self.quic.streams().open(Dir::Bi).unwrap();
        self.write(id, bytes);
        id
    }

    pub(crate) fn open_once_connected(&mut self, bytes: &[u8]) {
        self.until(|raw| !raw.quic.is_handshaking());
        self.open(bytes);
    }

    pub(crate) fn write(&mut self, id: StreamId, bytes: &[u8]) {
        assert_eq!(self.quic.send_stream(id).write(bytes), Ok(bytes.len()));
    }

    pub(crate) fn read(&mut self, id: StreamId, into: &mut Vec<u8>) {
        if let Ok(mut chunks) = self.quic.recv_stream(id).read(true) {
            while let Ok(Some(chunk)) = chunks.next(usize::MAX) {
                into.extend(chunk.bytes);
            }
            let _ = chunks.finalize();
        }
    }

    #[track_caller]
    pub(crate) fn until(&mut self, mut done: impl FnMut(&mut Self) -> bool) {
        for _ in 0..2000 {
            self.exchange();
            if done(self) {
                return;
            }
            self.exchange();
            self.rig.step();
        }
        panic!("it never happened; the close was {:?}", self.closed);
    }

    /// Waits for the server to close with this code, and words that have the phrase.
    #[track_caller]
    pub(crate) fn assert_closes(&mut self, code: u64, phrase: &str) {
        self.until(|raw| raw.closed.is_some());
        let (given, message) = self.closed.as_ref().unwrap();
        assert!(*given == code && message.contains(phrase), "{given}: {message}");
    }

    pub(crate) fn exchange(&mut self) {
        let (now, mut packet, mut out) = (Instant::now(), [0; 2048], Vec::new());
        while let Ok((size, from)) = self.socket.recv_from(&mut packet) {
            let event = self.endpoint.handle(now, from, None, None, packet[..size].into(), &mut Vec::new());
            if let Some(DatagramEvent::ConnectionEvent(_, event)) = event {
                self.quic.handle_event(event);
            }
        }
        self.quic.handle_timeout(now);
        while let Some(event) = self.quic.poll() {
            match event {
                Event::ConnectionLost { reason: ConnectionError::ApplicationClosed(close) } => {
                    self.closed =
                        Some((close.error_code.into(), String::from_utf8_lossy(&close.reason).into()));
                }
                Event::ConnectionLost { reason } => panic!("{reason}"),
                _ => {}
            }
        }
        while let Some(transmit) = self.quic.poll_transmit(now, 1, &mut out) {
            self.socket.send_to(&out, transmit.destination).unwrap();
            out.clear();
        }
    }
}
