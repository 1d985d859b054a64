//! QUIC's settings for each end.

use std::sync::Arc;
use std::time::Duration;

use quinn_proto::crypto::rustls::{QuicClientConfig, QuicServerConfig};
use quinn_proto::{
    ClientConfig, ConnectionId, ConnectionIdGenerator, EndpointConfig, RandomConnectionIdGenerator,
    ServerConfig, TransportConfig,
};
use rustls::server::ResolvesServerCert;

use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::quic::{ALPN, SEND_WINDOW, congestion};
use crate::socket::group;
use crate::trust::Trust;
use crate::{crypto, webtransport};

/// The most that a client can make a server hold unread.
const SERVER_RECEIVE_WINDOW: u32 = 256 << 10;
const SERVER_DATAGRAM_QUEUE_SIZE: usize = 256 << 10;
/// A long queue would come out of an outage all at once, and look like a flood.
const CLIENT_DATAGRAM_QUEUE_SIZE: usize = 4 << 10;
const ID_SIZE: usize = 8;

pub(crate) fn server(certificate: Arc<dyn ResolvesServerCert>, limits: &Limits) -> Result<Arc<ServerConfig>> {
    let mut tls = crypto::server_tls(certificate)?;
    tls.alpn_protocols = vec![ALPN.to_vec(), webtransport::ALPN.to_vec()];

    let mut transport = transport(limits.idle_time)?;
    transport
        .keep_alive_interval(Some(limits.keep_alive()))
        .max_concurrent_bidi_streams(webtransport::BIDIRECTIONAL_STREAMS.into())
        .max_concurrent_uni_streams(webtransport::UNIDIRECTIONAL_STREAMS.into())
        .receive_window(SERVER_RECEIVE_WINDOW.into())
        .datagram_send_buffer_size(SERVER_DATAGRAM_QUEUE_SIZE)
        .datagram_receive_buffer_size(Some(64 << 10));

    let mut config =
        ServerConfig::with_crypto(Arc::new(QuicServerConfig::try_from(tls).map_err(Error::invalid)?));
    config
        .transport_config(transport.into())
        .max_incoming(limits.max_handshakes)
        .incoming_buffer_size(16 << 10);
    Ok(config.into())
}

pub(crate) fn client(trust: &Trust) -> Result<ClientConfig> {
    let mut tls = crypto::client_tls(trust.0.clone())?;
    tls.alpn_protocols = vec![ALPN.to_vec()];

    // The shorter of the two ends' idle times applies, and that is meant to be the server's.
    let mut transport = transport(Duration::from_secs(600))?;
    transport
        // A client sends nothing large, and each probe would be one more packet for a server that is letting it in.
        .mtu_discovery_config(None)
        .max_concurrent_bidi_streams(0u8.into())
        .max_concurrent_uni_streams(0u8.into())
        .datagram_send_buffer_size(CLIENT_DATAGRAM_QUEUE_SIZE);

    let mut config = ClientConfig::new(Arc::new(QuicClientConfig::try_from(tls).map_err(Error::invalid)?));
    config.transport_config(transport.into());
    Ok(config)
}

/// quinn's own connection ids have 24 random bits, and it doesn't check the one that it gives a client to validate
/// its address with. Beside a few thousand players, one newcomer in a thousand would be given a player's id, and
/// never be heard again.
pub(super) fn endpoint(thread: usize, threads: usize) -> Arc<EndpointConfig> {
    let mut config = EndpointConfig::default();
    config.cid_generator(move || Box::new(ThreadIds { thread, threads }));
    // A reset is how a client learns that it has been forgotten, and many may ask at once. It is smaller than the
    // packet that it answers.
    config.min_reset_interval(Duration::ZERO);
    config.into()
}

/// Random connection ids that lead to one thread.
struct ThreadIds {
    thread: usize,
    threads: usize,
}

impl ConnectionIdGenerator for ThreadIds {
    fn generate_cid(&mut self) -> ConnectionId {
        let mut id = RandomConnectionIdGenerator::new(ID_SIZE).generate_cid();
        group::mark(&mut id, self.thread, self.threads);
        id
    }

    fn cid_len(&self) -> usize {
        ID_SIZE
    }

    fn cid_lifetime(&self) -> Option<Duration> {
        None
    }
}

fn transport(idle_time: Duration) -> Result<TransportConfig> {
    let idle_time =
        idle_time.try_into().map_err(|_| Error::invalid("the limit \"idle_time\" is too long"))?;
    let mut transport = TransportConfig::default();
    transport
        .max_idle_timeout(Some(idle_time))
        .congestion_controller_factory(Arc::new(congestion::WindowFactory::default()))
        .initial_rtt(Duration::from_millis(150))
        .send_window(SEND_WINDOW);
    Ok(transport)
}
