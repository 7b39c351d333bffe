//! A fast path for sorted needles. A *guide* holds the ranks of a few evenly spaced needles. If the
//! ranks ascend, the needles are probably sorted, and each needle is first sought between the ranks
//! of the two samples around it.

use impel_core::trace::{Index, Traced, Val, Value, choose};
use impel_views::{Node, Plan, Port};

/// A view of the rank of every [`Self::STEP`]th needle. One more item follows: the length of the
/// ascending prefix of those ranks.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Guide(pub Plan);

impl Guide {
    /// The distance between sampled needles. It is prime, so that needles with a short period are
    /// not mistaken for sorted.
    pub const STEP: u32 = 251;

    /// Whether all the ranks ascend.
    pub(super) fn ascends(&self) -> Val<bool> {
        let ranks = self.0.open();
        Index::from_value(ranks.read(ranks.len - 1)).eq(ranks.len - 1)
    }

    /// A function of needle `i` and the number of keys, which gives the ranks of the samples around
    /// that needle.
    pub(super) fn bracket(&self) -> impl Fn(Index, Index) -> [Index; 2] + use<> {
        let ranks = self.0.open();
        move |i, len| {
            let (before, _) = i.div_rem(Self::STEP.into());
            let rank = |sample| Index::from_value(ranks.read(sample));
            [rank(before), choose((before + 2).lt(ranks.len), || rank(before + 1), || len)]
        }
    }
}

/// The view of a [`Guide`]'s ranks.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct GuideRanks {
    /// The rank of every needle.
    pub ranks: Plan,
    /// The search's output. A needle whose result it masks out is not read.
    pub sink: Plan,
}

impl Node for GuideRanks {
    fn open(&self) -> Port {
        let ranks = self.ranks.open();
        let mask = self.sink.open().mask;
        Port::new(ranks.len.div_ceil(Guide::STEP), ranks.kinds.clone()).reading(move |sample| {
            let i = sample * Guide::STEP;
            let is_wanted = mask.as_ref().map_or(true.into(), |mask| mask(i));
            choose(is_wanted, || ranks.read(i), || Value::zero(&ranks.kinds))
        })
    }
}

/// A view of `()` items, which is empty if the guide's ranks ascend and else endless. As a bound on
/// a length, it skips work that only an unguided search needs.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Unguided(pub Guide);

impl Node for Unguided {
    fn open(&self) -> Port {
        let len = choose(self.0.ascends(), || 0.into(), Index::endless);
        Port::new(len, Vec::new()).counted(true).reading(|_| ().value())
    }
}
