//! How many handshakes each address has under way.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::Arc;

/// Counts as one of an address's handshakes until it is dropped.
pub(super) type Permit = Arc<()>;

/// Keeps one clone of each address's permit, to count the others by.
#[derive(Default)]
pub(super) struct Permits(HashMap<IpAddr, Permit>);

impl Permits {
    /// A permit, unless the address has `limit` of them.
    pub(super) fn acquire(&mut self, address: IpAddr, limit: usize) -> Option<Permit> {
        let held = self.0.entry(host(address)).or_default();
        (Arc::strong_count(held) <= limit).then(|| held.clone())
    }

    /// Forgets the addresses that have none.
    pub(super) fn sweep(&mut self) {
        self.0.retain(|_, held| Arc::strong_count(held) > 1);
    }
}

/// One IPv6 host may use any address of its /64.
fn host(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_addresses_of_one_host_share_its_permits_and_get_them_back() {
        let mut permits = Permits::default();
        let mut acquire = |address: &str| permits.acquire(address.parse().unwrap(), 1);
        let held = ["2001:db8::1", "2001:db8:0:1::1", "192.0.2.1", "::ffff:192.0.2.2"].map(&mut acquire);
        assert!(held.iter().all(Option::is_some));
        assert_eq!(["2001:db8::2", "::ffff:192.0.2.1"].map(&mut acquire), [None, None]);
        drop(held);
        assert!(acquire("2001:db8::2").is_some());
        permits.sweep();
        assert!(permits.0.is_empty());
    }
}
