//! The tokens that have been used, for as long as they would otherwise work.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use crate::closed::{CloseReason, Closed};
use crate::crypto::sha256;

const CAPACITY: usize = 1 << 20;

/// Holds hashes of token ids, so that every entry has the same size. Times are Unix seconds.
#[derive(Debug, Default)]
pub(super) struct Spent {
    /// False for one that has been given back. It keeps its entry, so that using it again adds no second expiry.
    ids: HashMap<[u8; 32], bool>,
    expiries: BinaryHeap<Reverse<(u64, [u8; 32])>>,
    /// The latest expiry among those that are no longer held.
    forgotten: u64,
}

impl Spent {
    pub(super) fn spend(&mut self, id: &str, expires: u64, now: u64) -> Result<(), Closed> {
        while let Some(&Reverse((at, id))) = self.expiries.peek().filter(|Reverse((at, _))| *at < now) {
            self.ids.remove(&id);
            self.expiries.pop();
            self.forgotten = at;
        }
        // Only a clock that has been set back lets such a token get this far.
        if expires <= self.forgotten {
            return Err(Closed::new(CloseReason::ExpiredToken, "the token has expired"));
        }
        // Forgetting one early would let it be used again.
        if self.ids.len() >= CAPACITY {
            return Err(Closed::new(CloseReason::Full, "the server remembers too many unexpired tokens"));
        }
        let id = sha256(id.as_bytes());
        match self.ids.insert(id, true) {
            Some(true) => {
                return Err(Closed::new(CloseReason::ReusedToken, "the token has been used before"));
            }
            Some(false) => {}
            None => self.expiries.push(Reverse((expires, id))),
        }
        Ok(())
    }

    pub(super) fn give_back(&mut self, id: &str) {
        self.ids.entry(sha256(id.as_bytes())).and_modify(|is_spent| *is_spent = false);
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

    #[test]
    fn setting_the_clock_back_revives_no_token() {
        let mut spent = Spent::default();
        spent.spend("first", 160, 100).unwrap();
        spent.spend("second", 260, 200).unwrap();
        assert_eq!(spent.spend("first", 160, 150).unwrap_err().reason, CloseReason::ExpiredToken);
        spent.spend("third", 210, 150).unwrap();
    }

    #[test]
    fn past_its_capacity_tokens_are_refused_until_some_expire() {
        let mut spent = Spent::default();
        (0..CAPACITY).for_each(|id| spent.spend(&id.to_string(), 160, 100).unwrap());
        assert_eq!(spent.spend("late", 220, 160).unwrap_err().reason, CloseReason::Full);
        spent.spend("late", 220, 161).unwrap();
    }
}
