//! How many handshakes each address has under way.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::{Arc, Weak};

/// Counts as one of an address's handshakes until it is dropped.
pub(super) type Place = Arc<()>;

#[derive(Default)]
pub(super) struct Origins(HashMap<IpAddr, Weak<()>>);

impl Origins {
    /// A place, unless the address has `limit` of them.
    pub(super) fn reserve(&mut self, address: IpAddr, limit: usize) -> Option<Place> {
        let places = self.0.entry(origin(address)).or_default();
        if places.strong_count() >= limit {
            return None;
        }
        Some(places.upgrade().unwrap_or_default()).inspect(|place| *places = Arc::downgrade(place))
    }

    /// Forgets the addresses that have none.
    pub(super) fn sweep(&mut self) {
        self.0.retain(|_, places| places.strong_count() > 0);
    }
}

/// One IPv6 host may use any address of its /64.
fn origin(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_addresses_of_one_host_share_its_places_and_get_them_back() {
        let mut origins = Origins::default();
        let mut reserve = |address: &str| origins.reserve(address.parse().unwrap(), 1);
        let places = ["2001:db8::1", "2001:db8:0:1::1", "192.0.2.1", "::ffff:192.0.2.2"].map(&mut reserve);
        assert!(places.iter().all(Option::is_some));
        assert_eq!(["2001:db8::2", "::ffff:192.0.2.1"].map(&mut reserve), [None, None]);
        drop(places);
        assert!(reserve("2001:db8::2").is_some());
        origins.sweep();
        assert!(origins.0.is_empty());
    }
}
