//! Links over QUIC. Each is one stream, on which the dialler names both ends and then messages follow,
//! each after its 32-bit length.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use quinn::{
    ClientConfig, Connection, Endpoint, Incoming, RecvStream, SendStream, ServerConfig, TransportConfig,
};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::sync::mpsc;

use super::key::{ClusterKey, SERVER_NAME};
use crate::reactor::Reactor;
use crate::{Error, NodeId, Result};

const IDLE_TIME: Duration = Duration::from_secs(3);
const MAX_MESSAGE_SIZE: u64 = 1 << 30;
/// How many messages may wait to be sent on one link, or to be read from all.
const QUEUE_LENGTH: usize = 16_384;

type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Tells a link from an earlier one to the same node.
pub(super) type Serial = usize;

pub(super) enum LinkEvent {
    /// Dropping the sender closes the link.
    Up(NodeId, Serial, mpsc::Sender<Vec<u8>>),
    Message(NodeId, Serial, Vec<u8>),
    Down(NodeId, Serial),
    /// A call to [`Quic::dial`] has come to its end, with or without a link.
    HungUp(NodeId),
}

#[derive(Debug)]
pub(super) struct Quic {
    endpoint: Endpoint,
    report: mpsc::Sender<LinkEvent>,
    pub(super) events: mpsc::Receiver<LinkEvent>,
    reactor: Reactor,
}

impl Quic {
    pub(super) fn bind(address: SocketAddr, key: &ClusterKey) -> Result<Self> {
        let open = || -> Result<_, Box<dyn std::error::Error>> {
            let ((server, client), mut transport) = (key.tls()?, TransportConfig::default());
            transport.max_idle_timeout(Some(IDLE_TIME.try_into()?)).keep_alive_interval(Some(IDLE_TIME / 6));
            transport.initial_rtt(Duration::from_millis(20));
            let (transport, reactor) = (Arc::new(transport), Reactor::start("sightline-links")?);
            let (mut server, mut client) =
                (ServerConfig::with_crypto(Arc::new(server)), ClientConfig::new(Arc::new(client)));
            server.transport_config(transport.clone());
            client.transport_config(transport);
            let endpoint = reactor.handle.block_on(async { Endpoint::server(server, address) });
            let ((report, events), mut endpoint) = (mpsc::channel(QUEUE_LENGTH), endpoint?);
            endpoint.set_default_client_config(client);
            Ok(Self { endpoint, report, events, reactor })
        };
        open().map_err(|error| Error::Link(format!("can't listen for nodes on {address}: {error}")))
    }

    pub(super) fn address(&self) -> Result<SocketAddr> {
        self.endpoint.local_addr().map_err(|error| Error::Link(error.to_string()))
    }

    pub(super) fn listen(&self, id: NodeId) {
        let (endpoint, report) = (self.endpoint.clone(), self.report.clone());
        self.reactor.handle.spawn(async move {
            while let Some(incoming) = endpoint.accept().await {
                let (report, from) = (report.clone(), incoming.remote_address());
                tokio::spawn(async move {
                    if let Err(error) = answer(incoming, id, &report).await {
                        tracing::warn!(%from, %error, "a link is refused; has that node this cluster key?");
                    }
                });
            }
        });
    }

    pub(super) fn dial(&self, id: NodeId, peer: NodeId, address: String) {
        let (endpoint, report) = (self.endpoint.clone(), self.report.clone());
        self.reactor.handle.spawn(async move {
            if let Err(error) = call(&endpoint, [id, peer], &address, &report).await {
                tracing::warn!(%peer, address, %error, "can't link to a node");
            }
            let _ = report.send(LinkEvent::HungUp(peer)).await;
        });
    }
}

async fn call(
    endpoint: &Endpoint,
    ends: [NodeId; 2],
    address: &str,
    report: &mpsc::Sender<LinkEvent>,
) -> Result<(), Failure> {
    let is_ipv4 = endpoint.local_addr()?.is_ipv4();
    let found = tokio::net::lookup_host(address).await?.find(|address| address.is_ipv4() || !is_ipv4);
    let connection = endpoint.connect(found.ok_or("it has no usable address")?, SERVER_NAME)?.await?;
    let (mut send, receive) = connection.open_bi().await?;
    for end in ends {
        send.write_u64_le(end.0).await?;
    }
    carry(ends[1], connection, (send, receive), report).await;
    Ok(())
}

async fn answer(incoming: Incoming, id: NodeId, report: &mpsc::Sender<LinkEvent>) -> Result<(), Failure> {
    let connection = incoming.await?;
    let (send, mut receive) = connection.accept_bi().await?;
    let (peer, wanted) = (NodeId(receive.read_u64_le().await?), NodeId(receive.read_u64_le().await?));
    // It may be calling the node that had this address before.
    if wanted == id {
        carry(peer, connection, (send, receive), report).await;
    }
    Ok(())
}

async fn carry(
    peer: NodeId,
    connection: Connection,
    (mut send, mut receive): (SendStream, RecvStream),
    report: &mpsc::Sender<LinkEvent>,
) {
    let (serial, (sender, mut outbox)) = (connection.stable_id(), mpsc::channel::<Vec<u8>>(QUEUE_LENGTH));
    let _ = report.send(LinkEvent::Up(peer, serial, sender)).await;
    let writing = async {
        while let Some(message) = outbox.recv().await {
            send.write_u32_le(message.len().try_into()?).await?;
            send.write_all(&message).await?;
        }
        Ok::<_, Failure>(())
    };
    let reading = async {
        while let length @ ..=MAX_MESSAGE_SIZE = u64::from(receive.read_u32_le().await?) {
            // It grows as the bytes come, so a length alone allocates nothing.
            let mut message = Vec::new();
            if (&mut receive).take(length).read_to_end(&mut message).await? as u64 != length {
                break;
            }
            report
                .send(LinkEvent::Message(peer, serial, message))
                .await
                .map_err(|_| "the node has stopped")?;
        }
        Err::<(), Failure>("a message is cut short or too large".into())
    };
    let outcome = tokio::select! { outcome = writing => outcome, outcome = reading => outcome };
    tracing::debug!(%peer, ?outcome, "a link has closed");
    connection.close(0_u8.into(), b"");
    let _ = report.send(LinkEvent::Down(peer, serial)).await;
}

#[cfg(test)]
mod tests {
    use super::*;

    fn links(dialler: &ClusterKey, listener: &ClusterKey) -> bool {
        let [mut dialler, listener] =
            [dialler, listener].map(|key| Quic::bind(([127, 0, 0, 1], 0).into(), key).unwrap());
        listener.listen(NodeId(1));
        dialler.dial(NodeId(2), NodeId(1), listener.address().unwrap().to_string());
        matches!(dialler.events.blocking_recv(), Some(LinkEvent::Up(..)))
    }

    #[test]
    fn only_nodes_with_the_same_cluster_key_link() {
        let [key, other] = [0; 2].map(|_| ClusterKey::generate().unwrap());
        assert!(links(&key, &ClusterKey::new(&format!("{}\n", key.to_text())).unwrap()));
        assert!(!links(&key, &other));
    }
}
