//! Opening links over QUIC. Each is one stream, on which the dialler first names both ends.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use quinn::{ClientConfig, Endpoint, Incoming, ServerConfig, TransportConfig};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::sync::mpsc;
use tokio::time::timeout;

use super::key::{ClusterKey, SERVER_NAME};
use super::link::{Failure, Inbox, LinkEvent};
use crate::error::{Error, Result};
use crate::id::NodeId;
use crate::reactor::Reactor;

const IDLE_TIME: Duration = Duration::from_secs(3);
/// How long a caller has to say who it is. Keep-alives would hold a mute one open for ever.
const GREETING_TIME: Duration = Duration::from_secs(10);

#[derive(Debug)]
pub(super) struct Quic {
    endpoint: Endpoint,
    inbox: Inbox,
    events: mpsc::UnboundedReceiver<LinkEvent>,
    reactor: Reactor,
}

impl Quic {
    pub(super) fn bind(address: SocketAddr, key: &ClusterKey) -> Result<Self> {
        let open = || -> Result<_, Box<dyn std::error::Error>> {
            let ((server, client), transport) = (key.tls()?, Arc::new(transport()?));
            let (mut server, mut client) =
                (ServerConfig::with_crypto(Arc::new(server)), ClientConfig::new(Arc::new(client)));
            server.transport_config(transport.clone());
            client.transport_config(transport);
            let (reactor, (inbox, events)) = (Reactor::start("sightline-links")?, Inbox::new());
            let mut endpoint = reactor.handle.block_on(async { Endpoint::server(server, address) })?;
            endpoint.set_default_client_config(client);
            Ok(Self { endpoint, inbox, events, reactor })
        };
        open().map_err(|error| Error::Link(format!("can't listen for nodes on {address}: {error}")))
    }

    pub(super) fn address(&self) -> Result<SocketAddr> {
        self.endpoint.local_addr().map_err(|error| Error::Link(error.to_string()))
    }

    /// Only those that have come by now, so that a busy link can't hold up a tick.
    pub(super) fn take_events(&mut self) -> Vec<LinkEvent> {
        (0..self.events.len()).map_while(|_| self.events.try_recv().ok()).collect()
    }

    pub(super) fn listen(&self, id: NodeId) {
        let (endpoint, inbox) = (self.endpoint.clone(), self.inbox.clone());
        self.reactor.handle.spawn(async move {
            while let Some(incoming) = endpoint.accept().await {
                let (inbox, from) = (inbox.clone(), incoming.remote_address());
                tokio::spawn(async move {
                    if let Err(error) = answer(incoming, id, &inbox).await {
                        tracing::warn!(%from, %error, "a link is refused; has that node this cluster key?");
                    }
                });
            }
        });
    }

    pub(super) fn dial(&self, id: NodeId, peer: NodeId, address: String) {
        let (endpoint, inbox) = (self.endpoint.clone(), self.inbox.clone());
        self.reactor.handle.spawn(async move {
            if let Err(error) = call(&endpoint, [id, peer], &address, &inbox).await {
                tracing::warn!(%peer, address, %error, "can't link to a node");
            }
            inbox.report(LinkEvent::DialEnded(peer));
        });
    }
}

fn transport() -> Result<TransportConfig, Box<dyn std::error::Error>> {
    let mut transport = TransportConfig::default();
    transport.max_idle_timeout(Some(IDLE_TIME.try_into()?)).keep_alive_interval(Some(IDLE_TIME / 6));
    transport.initial_rtt(Duration::from_millis(20));
    // By default quinn would buffer 200 streams and datagrams, which nobody reads.
    transport.max_concurrent_bidi_streams(1_u8.into()).max_concurrent_uni_streams(0_u8.into());
    transport.datagram_receive_buffer_size(None);
    Ok(transport)
}

async fn call(endpoint: &Endpoint, ends: [NodeId; 2], address: &str, inbox: &Inbox) -> Result<(), Failure> {
    let is_ipv4 = endpoint.local_addr()?.is_ipv4();
    let found = tokio::net::lookup_host(address).await?.find(|address| address.is_ipv4() || !is_ipv4);
    let connection = endpoint.connect(found.ok_or("it has no usable address")?, SERVER_NAME)?.await?;
    let (mut send, receive) = connection.open_bi().await?;
    for end in ends {
        send.write_u64_le(end.0).await?;
    }
    inbox.carry(ends[1], connection, (send, receive)).await;
    Ok(())
}

async fn answer(incoming: Incoming, id: NodeId, inbox: &Inbox) -> Result<(), Failure> {
    let greeting = async {
        let connection = incoming.await?;
        let (send, mut receive) = connection.accept_bi().await?;
        let ends = [receive.read_u64_le().await?, receive.read_u64_le().await?].map(NodeId);
        Ok::<_, Failure>((ends, connection, (send, receive)))
    };
    let ([peer, wanted], connection, stream) = timeout(GREETING_TIME, greeting).await??;
    // It may be calling the node that had this address before.
    if wanted == id {
        inbox.carry(peer, connection, stream).await;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The dialler and the listener.
    fn dial(keys: [&ClusterKey; 2]) -> [Quic; 2] {
        let [dialler, listener] = keys.map(|key| Quic::bind(([127, 0, 0, 1], 0).into(), key).unwrap());
        listener.listen(NodeId(1));
        dialler.dial(NodeId(2), NodeId(1), listener.address().unwrap().to_string());
        [dialler, listener]
    }

    #[test]
    fn only_nodes_with_the_same_cluster_key_link() {
        let links = |keys| matches!(dial(keys)[0].events.blocking_recv(), Some(LinkEvent::Up(..)));
        let [key, other] = [0; 2].map(|_| ClusterKey::generate().unwrap());
        let copy = ClusterKey::new(&format!("{}\n", key.as_str())).unwrap();
        assert!(links([&key, &copy]) && !links([&key, &other]));
    }

    #[test]
    fn a_link_refuses_what_is_over_its_backlog_and_closes_with_messages_waiting() {
        let key = ClusterKey::generate().unwrap();
        let [mut dialler, _listener] = dial([&key; 2]);
        let Some(LinkEvent::Up(_, link)) = dialler.events.blocking_recv() else { panic!("no link") };
        link.send(vec![0; 200 << 20]).unwrap();
        let refusal = link.send(vec![0; 256 << 20]).unwrap_err().to_string();
        assert!(refusal.starts_with("bytes waiting on a link: "), "{refusal}");
        drop(link);
        assert!(matches!(dialler.events.blocking_recv(), Some(LinkEvent::Down(..))));
    }
}
