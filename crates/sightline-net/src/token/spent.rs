//! The tokens that have been used, for as long as they would otherwise work.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};

use crate::crypto::sha256;
use crate::{CloseReason, Closed};

const CAPACITY: usize = 1 << 20;

/// Holds hashes of token ids, so that every entry has the same size. Times are Unix seconds.
#[derive(Debug, Default)]
pub(super) struct Spent {
    ids: HashSet<[u8; 32]>,
    expiries: BinaryHeap<Reverse<(u64, [u8; 32])>>,
}

impl Spent {
    pub(super) fn spend(&mut self, id: &str, expires: u64, now: u64) -> Result<(), Closed> {
        while let Some(Reverse((_, id))) = self.expiries.peek().filter(|Reverse((at, _))| *at < now) {
            self.ids.remove(id);
            self.expiries.pop();
        }
        // Forgetting one early would let it be used again.
        if self.ids.len() >= CAPACITY {
            return Err(Closed::new(CloseReason::Full, "the server remembers too many unexpired tokens"));
        }
        let id = sha256(id.as_bytes());
        if !self.ids.insert(id) {
            return Err(Closed::new(CloseReason::ReusedToken, "the token has been used before"));
        }
        self.expiries.push(Reverse((expires, id)));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_is_remembered_until_it_expires_and_no_longer() {
        let mut spent = Spent::default();
        for now in 60..10_000 {
            spent.spend(&now.to_string(), now + 60, now).unwrap();
            assert!(spent.spend(&(now - 59).max(60).to_string(), now + 1, now).is_err());
        }
        assert_eq!((spent.ids.len(), spent.expiries.len()), (61, 61));
    }
}
