//! A lossless in-memory transport. Addresses are only labels: no socket is opened.

use std::{
    collections::VecDeque,
    net::{Ipv4Addr, SocketAddr},
    sync::{Arc, Mutex},
};

use naia_client::transport as client;
use naia_server::transport as server;

/// Packets in flight, each labelled with its client.
#[derive(Clone, Default)]
pub struct Queue {
    packets: Arc<Mutex<VecDeque<(usize, Vec<u8>)>>>,
    /// Backs the slice that `pop` lends out.
    current: Vec<u8>,
}

impl Queue {
    pub fn push(&self, client: usize, packet: Vec<u8>) {
        self.packets.lock().unwrap().push_back((client, packet));
    }

    pub fn take(&self) -> Option<(usize, Vec<u8>)> {
        self.packets.lock().unwrap().pop_front()
    }

    fn pop(&mut self) -> Option<(SocketAddr, &[u8])> {
        let (client, packet) = self.take()?;
        self.current = packet;
        Some((label(client), &self.current))
    }
}

fn label(client: usize) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, u16::try_from(client).unwrap()).into()
}

pub fn client_of(address: &SocketAddr) -> usize {
    address.port().into()
}

#[derive(Clone, Default)]
pub struct ServerEnd {
    pub auth_requests: Queue,
    pub tokens: Queue,
    pub incoming: Queue,
    pub outgoing: Queue,
}

impl server::Socket for ServerEnd {
    fn listen(self: Box<Self>) -> server::ListenResult {
        (
            Box::new(self.tokens),
            Box::new(self.auth_requests),
            Box::new(self.outgoing),
            Box::new(self.incoming),
        )
    }
}

impl server::PacketSender for Queue {
    fn send(&self, address: &SocketAddr, payload: &[u8]) -> Result<(), server::SendError> {
        self.push(client_of(address), payload.to_vec());
        Ok(())
    }
}

impl server::PacketReceiver for Queue {
    fn receive(&mut self) -> Result<Option<(SocketAddr, &[u8])>, server::RecvError> {
        Ok(self.pop())
    }
}

impl server::AuthSender for Queue {
    fn accept(&self, address: &SocketAddr, token: &String) -> Result<(), server::SendError> {
        self.push(client_of(address), token.clone().into_bytes());
        Ok(())
    }

    fn reject(&self, address: &SocketAddr) -> Result<(), server::SendError> {
        panic!("client {} was rejected", client_of(address))
    }
}

impl server::AuthReceiver for Queue {
    fn receive(&mut self) -> Result<Option<(SocketAddr, &[u8])>, server::RecvError> {
        Ok(self.pop())
    }
}

#[derive(Clone)]
pub struct ClientEnd {
    pub index: usize,
    pub token: Queue,
    pub incoming: Queue,
    pub outgoing: Queue,
}

type ClientHandles =
    (Box<dyn client::IdentityReceiver>, Box<dyn client::PacketSender>, Box<dyn client::PacketReceiver>);

const SERVER_ADDR: client::ServerAddr =
    client::ServerAddr::Found(SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), u16::MAX));

impl client::Socket for ClientEnd {
    fn connect(self: Box<Self>) -> ClientHandles {
        (self.clone(), self.clone(), self)
    }

    fn connect_with_auth(self: Box<Self>, _: Vec<u8>) -> ClientHandles {
        self.connect()
    }

    fn connect_with_auth_headers(self: Box<Self>, _: Vec<(String, String)>) -> ClientHandles {
        self.connect()
    }

    fn connect_with_auth_and_headers(self: Box<Self>, _: Vec<u8>, _: Vec<(String, String)>) -> ClientHandles {
        self.connect()
    }
}

impl client::IdentityReceiver for ClientEnd {
    fn receive(&mut self) -> client::IdentityReceiverResult {
        match self.token.take() {
            Some((_, token)) => client::IdentityReceiverResult::Success(String::from_utf8(token).unwrap()),
            None => client::IdentityReceiverResult::Waiting,
        }
    }
}

impl client::PacketSender for ClientEnd {
    fn send(&self, payload: &[u8]) -> Result<(), client::SendError> {
        self.outgoing.push(self.index, payload.to_vec());
        Ok(())
    }

    fn server_addr(&self) -> client::ServerAddr {
        SERVER_ADDR
    }
}

impl client::PacketReceiver for ClientEnd {
    fn receive(&mut self) -> Result<Option<&[u8]>, client::RecvError> {
        Ok(self.incoming.pop().map(|(_, packet)| packet))
    }

    fn server_addr(&self) -> client::ServerAddr {
        SERVER_ADDR
    }
}
