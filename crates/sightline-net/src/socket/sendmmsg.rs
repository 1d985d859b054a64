//! Packets for many clients in one system call, which Linux has and quinn-udp doesn't use.

use std::io::IoSlice;
use std::net::IpAddr;
use std::os::fd::AsRawFd;

use mio::net::UdpSocket;
use nix::sys::socket::{ControlMessage, MsgFlags, MultiHeaders, SockaddrStorage, sendmmsg};
use nix::{cmsg_space, libc};
use quinn_proto::Transmit;

/// Sends as many of the first packets as can share a call's options. Returns how many the system took.
pub(super) fn send(udp: &UdpSocket, queued: &[Transmit], buffers: &[Vec<u8>]) -> usize {
    let options = |it: &Transmit| (it.ecn, it.src_ip, it.destination.ip().to_canonical().is_ipv4());
    let Some(shared @ (ecn, source, is_ipv4)) = queued.first().map(options) else { return 0 };
    let count = queued.iter().take_while(|it| it.segment_size.is_none() && options(it) == shared).count();
    if count < 2 {
        return 0;
    }
    let slices: Vec<_> = buffers[..count].iter().map(|bytes| [IoSlice::new(bytes)]).collect();
    let addresses: Vec<_> = queued[..count].iter().map(|it| Some(it.destination.into())).collect();

    // The system reads all the room that is given for options, so that has to be exact.
    let (mut controls, mut room) = (Vec::new(), cmsg_space!(libc::c_int).capacity());
    let tos = ecn.map_or(0, |ecn| ecn as u8);
    let (class, from_v4, from_v6) = (tos.into(), ipv4_source(source), ipv6_source(source));
    controls.push(if is_ipv4 { ControlMessage::Ipv4Tos(&tos) } else { ControlMessage::Ipv6TClass(&class) });
    if let Some(info) = &from_v4 {
        controls.push(ControlMessage::Ipv4PacketInfo(info));
        room += cmsg_space!(libc::in_pktinfo).capacity();
    }
    if let Some(info) = &from_v6 {
        controls.push(ControlMessage::Ipv6PacketInfo(info));
        room += cmsg_space!(libc::in6_pktinfo).capacity();
    }
    let mut headers = MultiHeaders::<SockaddrStorage>::preallocate(count, Some(vec![0; room]));
    let sent = sendmmsg(udp.as_raw_fd(), &mut headers, &slices, addresses, controls, MsgFlags::empty());
    sent.map_or(0, Iterator::count)
}

fn ipv4_source(source: Option<IpAddr>) -> Option<libc::in_pktinfo> {
    let IpAddr::V4(source) = source? else { return None };
    let ipi_spec_dst = libc::in_addr { s_addr: u32::from_ne_bytes(source.octets()) };
    Some(libc::in_pktinfo { ipi_ifindex: 0, ipi_spec_dst, ipi_addr: libc::in_addr { s_addr: 0 } })
}

fn ipv6_source(source: Option<IpAddr>) -> Option<libc::in6_pktinfo> {
    let IpAddr::V6(source) = source? else { return None };
    Some(libc::in6_pktinfo { ipi6_ifindex: 0, ipi6_addr: libc::in6_addr { s6_addr: source.octets() } })
}
