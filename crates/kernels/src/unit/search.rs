//! Binary search.

use impel_core::Kind;
use impel_core::trace::{Comparison, Index, Traced, Val, Var, choose, lit, repeat, select};
use impel_views::{Node, OrderPlan, Plan, Port};

/// The first position below `len` where `is_before` fails, or `len`. Whatever `is_before` answers,
/// it is asked only about positions below `len`, and a logarithmic number of times.
pub fn partition_point(len: Index, is_before: impl Fn(Index) -> Val<bool>) -> Index {
    let (first, left) = (Var::new(Index::from(0)), Var::new(len));
    repeat(|exit| {
        let (start, count) = (first.get(), left.get());
        exit.leave_if(count.eq(0));
        let half = count >> 1;
        let before = is_before(start + half);
        first.set(select(before, start + half + 1, start));
        left.set(select(before, count - half - 1, half));
    });
    first.get()
}

/// What a search finds for a needle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sought {
    /// How many items come before it, as an integer of this kind.
    LowerBound(Kind),
    /// How many items come before it or equal it, as an integer of this kind.
    UpperBound(Kind),
    /// Whether an item equals it.
    Presence,
}

/// The view of what a search finds for each needle.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Search {
    /// The items to search, sorted by `order`.
    pub sorted: Plan,
    /// The items to look for.
    pub needles: Plan,
    /// How both compare.
    pub order: OrderPlan,
    /// What to find.
    pub sought: Sought,
}

impl Node for Search {
    fn open(&self) -> Port {
        let (sorted, needles, key) = (self.sorted.open(), self.needles.open(), self.order.open());
        let (kind, before) = match self.sought {
            Sought::LowerBound(kind) => (kind, Comparison::Lt),
            Sought::UpperBound(kind) => (kind, Comparison::Le),
            Sought::Presence => (Kind::Bool, Comparison::Lt),
        };
        Port::new(needles.len, vec![kind]).counted(needles.counted).reading(move |i| {
            let needle = key(needles.read(i));
            let compare = |op, at| key(sorted.read(at)).compare(op, &needle);
            let rank = partition_point(sorted.len, |at| compare(before, at));
            match kind {
                Kind::Bool => {
                    choose(rank.lt(sorted.len), || compare(Comparison::Eq, rank), || lit(false))
                        .value()
                }
                _ => rank.value().cast(kind),
            }
        })
    }
}
