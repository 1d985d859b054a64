//! One UDP port for several threads, and which of them a packet is for.
//!
//! A connection id says which thread has the connection, so a client may change its address. Linux gives each thread a
//! socket and steers packets by that id. Elsewhere the first thread reads the one socket, and all send on it.

use std::io;
use std::net::{SocketAddr, UdpSocket};

use socket2::{Domain, Type};

/// Set in the first byte of a handshake's packets.
pub(crate) const LONG_HEADER: u8 = 0x80;
/// Where the connection id starts in those, and in all others.
const LONG_ID_AT: usize = 6;
const SHORT_ID_AT: usize = 1;

/// The thread that a packet is for. A client picks its first id at random, which spreads newcomers evenly.
pub(crate) fn thread_of(packet: &[u8], threads: usize) -> Option<usize> {
    let at = if packet.first()? & LONG_HEADER == 0 { SHORT_ID_AT } else { LONG_ID_AT };
    Some(usize::from(u16::from_be_bytes(*packet.get(at..)?.first_chunk()?)) % threads)
}

/// Changes a random connection id as little as makes it a thread's.
pub(crate) fn mark(id: &mut [u8], thread: usize, threads: usize) {
    let random = usize::from(u16::from_be_bytes([id[0], id[1]]));
    let marked = random % ((1 << u16::BITS) / threads) * threads + thread;
    id[..2].copy_from_slice(&(marked as u16).to_be_bytes());
}

/// An unbound socket, which on `[::]` takes IPv4 too, whatever the system's default is.
pub(crate) fn open(address: SocketAddr, kind: Type) -> io::Result<socket2::Socket> {
    let socket = socket2::Socket::new(Domain::for_address(address), kind, None)?;
    if address.is_ipv6() && address.ip().is_unspecified() {
        socket.set_only_v6(false)?;
    }
    Ok(socket)
}

/// Binds without sharing, so it fails if any other socket has the port.
pub(super) fn bind_alone(address: SocketAddr) -> io::Result<UdpSocket> {
    let socket = open(address, Type::DGRAM)?;
    socket.bind(&address.into())?;
    Ok(socket.into())
}

/// Sockets for the other threads on the port of `first`, with a filter that does what [`thread_of`] does.
///
/// The port is opened to sharing only now that it is ours. Another listener therefore can't bind it, and a program that
/// asks to share it comes after the last thread, where the filter sends nothing.
#[cfg(target_os = "linux")]
pub(super) fn bind_steered(first: &UdpSocket, threads: usize) -> io::Result<Vec<UdpSocket>> {
    use nix::libc::{self, BPF_A, BPF_ABS, BPF_ALU, BPF_B, BPF_H, BPF_JMP, BPF_LD, BPF_RET};
    use nix::sys::socket::{setsockopt, sockopt};

    let step = |code: u32, k: usize, jf| libc::sock_filter { code: code as u16, jt: 0, jf, k: k as u32 };
    let mut steps = [
        step(BPF_LD | BPF_B | BPF_ABS, 0, 0),
        step(BPF_JMP | libc::BPF_JSET, LONG_HEADER.into(), 2),
        step(BPF_LD | BPF_H | BPF_ABS, LONG_ID_AT, 0),
        step(BPF_JMP | libc::BPF_JA, 1, 0),
        step(BPF_LD | BPF_H | BPF_ABS, SHORT_ID_AT, 0),
        step(BPF_ALU | libc::BPF_MOD, threads, 0),
        step(BPF_RET | BPF_A, 0, 0),
    ];
    let filter = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    let address = first.local_addr()?;
    let bind = |_| {
        let socket = open(address, Type::DGRAM)?;
        socket.set_reuse_port(true)?;
        socket.bind(&address.into())?;
        Ok(socket.into())
    };
    setsockopt(first, sockopt::ReusePort, &true)?;
    let others = (1..threads).map(bind).collect::<io::Result<_>>().and_then(|others| {
        setsockopt(first, sockopt::AttachReusePortCbpf, &filter)?;
        Ok(others)
    });
    others.inspect_err(|_| _ = setsockopt(first, sockopt::ReusePort, &false))
}

#[cfg(not(target_os = "linux"))]
pub(super) fn bind_steered(_: &UdpSocket, _: usize) -> io::Result<Vec<UdpSocket>> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn the_system_steers_a_packet_to_the_thread_in_its_id_and_never_to_an_intruder() {
        let first = bind_alone(([127, 0, 0, 1], 0).into()).unwrap();
        let (address, mut sockets) = (first.local_addr().unwrap(), bind_steered(&first, 3).unwrap());
        sockets.insert(0, first);
        let intruder = open(address, Type::DGRAM).unwrap();
        intruder.set_reuse_port(true).and_then(|()| intruder.bind(&address.into())).unwrap();

        let client = UdpSocket::bind("127.0.0.1:0").unwrap();
        for (thread, random) in (0..3).cycle().zip((0..=u8::MAX).rev().take(30)) {
            let mut packet = [random, 9, 9, 9, 9, 9, random, random];
            for (flags, at) in [(LONG_HEADER, LONG_ID_AT), (0, SHORT_ID_AT)] {
                packet[0] = flags;
                mark(&mut packet[at..], thread, 3);
                assert_eq!(thread_of(&packet, 3), Some(thread));
                client.send_to(&packet, address).unwrap();
                sockets[thread].set_read_timeout(Some(Duration::from_secs(10))).unwrap();
                assert_eq!(sockets[thread].recv(&mut [0; 16]).unwrap(), packet.len());
            }
        }
    }
}
