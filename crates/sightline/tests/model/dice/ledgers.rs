//! Making up the changes of ledgers.

use std::collections::BTreeMap;

use sightline::Audience;

use super::Dice;
use crate::ledgers::{Holder, LEDGER, Ledger, PLACES, SECRET_LEDGER};
use crate::script::{Id, Op};
use crate::secrets::CLASSIFIED;

impl Dice {
    /// Puts writes before some of the ticks.
    pub(super) fn with_ledgers(&mut self, ops: Vec<Op>) -> Vec<Op> {
        let (mut ledgers, mut all) = (BTreeMap::<_, Ledger>::new(), Vec::new());
        for op in ops {
            while matches!(op, Op::Tick | Op::March(_)) && self.one_in(2) {
                let (holder, key) = (self.holder(), self.pick([LEDGER, LEDGER, LEDGER, SECRET_LEDGER]));
                let ledger = ledgers.entry((holder, key)).or_default();
                self.amend(ledger);
                ledger.audience = match (holder, ledger.audience) {
                    _ if key == SECRET_LEDGER => CLASSIFIED,
                    (Holder::State(_), Audience::Party | Audience::Owner) => Audience::Everyone,
                    (_, audience) => audience,
                };
                all.push(Op::Ledger(holder, key, (!self.one_in(12)).then(|| ledger.clone())));
            }
            all.push(op);
        }
        all
    }

    fn holder(&mut self) -> Holder {
        if self.one_in(3) { Holder::State(self.pick(PLACES)) } else { Holder::Entity(self.id()) }
    }

    fn amend(&mut self, ledger: &mut Ledger) {
        let (lines, at) = (ledger.lines.len(), self.random.usize(..ledger.lines.len().max(1)));
        match self.random.u32(..10) {
            _ if lines == 0 => ledger.lines = (0..self.pick([1, 3, 12])).map(|_| self.line()).collect(),
            0 => ledger.audience = self.audience(),
            1..3 => ledger.lines.insert(at, self.line()),
            3..5 => drop(ledger.lines.remove(at)),
            5..7 => ledger.lines[at].0 = self.line().0,
            _ => ledger.lines[at].1 = self.line().1,
        }
    }

    fn line(&mut self) -> (Vec<u8>, Option<Id>) {
        ((0..self.pick([0, 3, 10])).map(|_| self.random.u8(..4)).collect(), self.maybe(Self::id))
    }
}
