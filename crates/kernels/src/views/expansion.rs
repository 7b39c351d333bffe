//! From a position to the segment that it is in.

use impel_core::trace::{Index, Traced, Update, Val, Value, choose, lit, when};
use impel_core::{Kind, Length, Slot};
use impel_views::{Node, Plan, Port};

use crate::unit::partition_point;

/// A load-balanced search: the view of each position's segment and its rank there, as `u64`s.
///
/// The segment of each block's first position is computed beforehand, so a position searches only
/// among the segments that end in its own block.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Expanded {
    /// Where each segment ends.
    pub ends: Plan,
    /// The segment of every [`Self::BLOCK`]th position, up to one past `capacity`.
    pub firsts: Plan,
    /// An upper bound on the view's length.
    pub capacity: Length,
}

impl Expanded {
    /// The positions in a block.
    pub const BLOCK: u32 = 64;
}

impl Node for Expanded {
    fn open(&self) -> Port {
        let ends = self.ends.open();
        let firsts = self.firsts.open();
        let segments = ends.len;
        let end = move |segment: Index| Index::saturating_from(ends.read(segment));
        let start = |end: &dyn Fn(Index) -> Index, segment: Index| {
            choose(segment.eq(0), || 0.into(), || end(segment - 1))
        };
        let len = start(&end, segments).min(self.capacity.get());
        Port::new(len, vec![Kind::U64; 2]).counted(true).reading(move |i| {
            let [first, last] = [0, 1]
                .map(|next| Index::from_value(firsts.read((i >> Self::BLOCK.ilog2()) + next)));
            let segment = first + partition_point(last - first, |n| !i.lt(end(first + n)));
            Value::join([segment, i - start(&end, segment)].map(|number| number.to_u64().value()))
        })
    }
}

/// A view of `bool`s that take a bit each, and start as `false`. Writing `false` does nothing.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Bitmap {
    /// The words.
    pub words: Slot,
    /// How many bits it has.
    pub len: Length,
}

impl Node for Bitmap {
    fn open(&self) -> Port {
        let words = self.words;
        let bit = |i: Index| lit(1u32) << i.low();
        Port::new(self.len.get(), vec![Kind::Bool])
            .reading(move |i| (words.load(&[Kind::U32], i >> 5).words()[0] & bit(i)).ne(0).value())
            .writing(move |i, flag| {
                when(Val::from_value(flag), || _ = words.atomic(i >> 5).update(Update::Or, bit(i)))
            })
    }
}
