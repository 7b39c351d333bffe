//! The ranks of a few evenly spaced needles. If those ascend, the needles are likely in order, and
//! each is first sought between the ranks on either side of it.

use impel_core::trace::{Index, Traced, Val, Value, choose};
use impel_views::{Node, Plan, Port};

/// A view of the rank of every [`Self::STEP`]th needle, and then of how many of those ascend.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Guide(pub Plan);

impl Guide {
    /// It is prime, so that needles whose order has a short period are not taken for sorted.
    pub const STEP: u32 = 251;

    /// Whether all the ranks ascend.
    pub(super) fn ascends(&self) -> Val<bool> {
        let ranks = self.0.open();
        Index::from_value(ranks.read(ranks.len - 1)).eq(ranks.len - 1)
    }

    /// The ranks on either side of needle `i`, among `len` keys.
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
    /// What takes the search's results. A needle whose result it drops is not read.
    pub sink: Plan,
}

impl Node for GuideRanks {
    fn open(&self) -> Port {
        let (ranks, mask) = (self.ranks.open(), self.sink.open().mask);
        Port::new(ranks.len.div_ceil(Guide::STEP), ranks.kinds.clone()).reading(move |sample| {
            let i = sample * Guide::STEP;
            let is_wanted = mask.as_ref().map_or(true.into(), |mask| mask(i));
            choose(is_wanted, || ranks.read(i), || Value::zero(&ranks.kinds))
        })
    }
}

/// A view of nothing, which is empty if the guide's ranks ascend and else endless.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Unguided(pub Guide);

impl Node for Unguided {
    fn open(&self) -> Port {
        let len = choose(self.0.ascends(), || 0.into(), Index::endless);
        Port::new(len, Vec::new()).counted(true).reading(|_| ().value())
    }
}
