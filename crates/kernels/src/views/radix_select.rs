//! Radix selection: the key of a given rank, found one digit at a time from the top.
//!
//! Keys are tuples of `u32`s. The state between passes is the *goal*, a view of one item: the
//! wanted rank, as a `u64`, and then the key prefix that has been found so far. The rank counts
//! only the keys that have this prefix.

use impel_core::trace::{Comparison, Index, Traced, Val, Value, lit, select, when};
use impel_core::{Kind, UniformValue};
use impel_views::{Node, Plan, Port};

/// The bits that one pass of a selection decides.
pub const SELECT_BITS: u32 = 11;

/// The bits of a key that one pass examines. They lie in one word.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SelectDigit {
    /// For each word of a key, two masks: the bits that earlier passes decided, and this pass's
    /// digit.
    pub masks: Vec<UniformValue>,
    /// The position of the digit's lowest bit in its word.
    pub shift: UniformValue,
}

impl SelectDigit {
    fn open(&self) -> (Vec<Vec<Val<u32>>>, Val<u32>) {
        (
            self.masks.iter().map(|pair| pair.get().words()).collect(),
            Val::from_value(self.shift.get()),
        )
    }

    /// The histogram bin of `key`: its digit, or `u32::MAX` if it lacks the prefix that is `found`.
    pub(crate) fn bin(&self, key: Value, found: Value) -> Val<u32> {
        let (masks, shift) = self.open();
        let mut differences = lit(0);
        let mut digit = lit(0);
        for ((word, found), masks) in key.words().into_iter().zip(found.words()).zip(&masks) {
            differences = (word ^ found) & masks[0] | differences;
            digit = word & masks[1] | digit;
        }
        select(differences.eq(0), digit >> shift, lit(u32::MAX))
    }

    /// The prefix that is `found`, and then `digit`.
    pub(crate) fn extend(&self, found: Value, digit: Val<u32>) -> Value {
        let (masks, shift) = self.open();
        let words = found.words().into_iter().zip(&masks);
        Value::join(words.map(|(word, masks)| (word | digit << shift & masks[1]).value()))
    }
}

fn read_goal(goal: &Plan) -> (Index, Value) {
    let (rank, digits) = goal.open().read(0.into()).split(1);
    (Index::from_value(rank), digits)
}

/// The view of each key's `digit`, as a histogram bin. A key that lacks the `goal`'s prefix gives
/// `u32::MAX`, which no bin counts.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct Candidates {
    pub keys: Plan,
    pub goal: Plan,
    pub digit: SelectDigit,
}

impl Node for Candidates {
    fn open(&self) -> Port {
        let keys = self.keys.open();
        let found = read_goal(&self.goal).1;
        let digit = self.digit.clone();
        Port::new(keys.len, vec![Kind::U32])
            .reading_from(&keys, move |_, key| digit.bin(key, found).value())
    }
}

/// The sink of the inclusive sum of `counts`, which is the histogram of `digit`. The one bin that
/// holds the rank of `goal` writes the next pass's goal to `next_goal`.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct Narrowing {
    pub counts: Plan,
    pub goal: Plan,
    pub digit: SelectDigit,
    pub next_goal: Plan,
}

impl Node for Narrowing {
    fn open(&self) -> Port {
        let counts = self.counts.open();
        let (rank, found) = read_goal(&self.goal);
        let decided = self.digit.clone();
        let next_goal = self.next_goal.open();
        Port::new(counts.len, counts.kinds.clone()).writing(move |digit, total| {
            let through = Index::from_value(total);
            let before = through - Index::from_value(counts.read(digit));
            // A rank past the end takes the last digit each time, and so ends above every key.
            let is_last = (digit + 1).eq(counts.len);
            when(!rank.lt(before) & (rank.lt(through) | is_last), || {
                let next_rank = (rank - before).to_u64().value();
                let prefix = decided.extend(found, digit.low());
                next_goal.write(0.into(), Value::join([next_rank, prefix]));
            });
        })
    }
}

/// The view that compares each of `keys` with the key that `goal` has found: by `==` if `equal` is
/// set, and else by `<`.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct Against {
    pub keys: Plan,
    pub goal: Plan,
    pub equal: UniformValue,
}

impl Node for Against {
    fn open(&self) -> Port {
        let keys = self.keys.open();
        let found = read_goal(&self.goal).1;
        let equal = Val::from_value(self.equal.get());
        Port::new(keys.len, vec![Kind::Bool]).reading_from(&keys, move |_, key| {
            select(equal, key.compare(Comparison::Eq, found), key.compare(Comparison::Lt, found))
                .value()
        })
    }
}
