//! The Eytzinger layout: a complete binary search tree, stored level by level.
//!
//! The last level fills from the left. The formulas convert between position and rank through a
//! node's in-order number, from 1, in the perfect tree of the same height. The nodes of the last
//! level have the odd numbers.

use impel_core::trace::{Index, Pack, Traced, Val, Value, Var, choose, for_range, lit};
use impel_core::{Integer, Kind};
use impel_macros::named_functor as functor;
use impel_views::{Inline, Node, Plan, Port};

use super::math::highest_bit;
use super::require;

/// How many nodes the last level has.
#[functor]
fn leaves<T: Integer>(len: T) -> T {
    len - (T::one() << highest_bit(len)) + T::one()
}

/// The rank of the item at `position`, which is below `len`.
#[functor]
pub fn rank_at<T: Integer>(position: T, len: T) -> T {
    let one = T::one();
    let depth = highest_bit(position + T::one());
    let in_level = position + one - (one << depth);
    let number = (in_level << 1 | one) << (highest_bit(len) - depth);
    (number - one).min((number >> 1) + leaves(len) - one)
}

/// The position of the item of `rank`, which is below `len`.
#[functor]
fn position_of<T: Integer>(rank: T, len: T) -> T {
    let one = T::one();
    let leaves_there = leaves(len);
    let number =
        if rank >> 1 < leaves_there { rank + one } else { (rank + one - leaves_there) << 1 };
    let height = number.trailing_zeros();
    (number >> height >> 1) + (one << (highest_bit(len) - height)) - one
}

/// [`rank_at`], checked.
#[functor]
pub fn eytzinger_rank<T: Integer>(position: T, len: T) -> T {
    require(T::zero() <= position && position < len);
    rank_at(position, len)
}

/// The inverse of [`eytzinger_rank`].
#[functor]
pub fn eytzinger_position<T: Integer>(rank: T, len: T) -> T {
    require(T::zero() <= rank && rank < len);
    position_of(rank, len)
}

/// Applies a functor of two integers to indices.
fn on_indices<F: Inline<(u32, u32)> + Inline<(u64, u64)>>(a: Index, b: Index) -> Index {
    fn lower<T: Integer, F: Inline<(T, T)>>(a: Index, b: Index) -> Value {
        F::lower((Val::<T>::from_value(a.value()), Val::<T>::from_value(b.value())).pack()).value()
    }
    Index::from_value(if Index::kind() == Kind::U32 {
        lower::<u32, F>(a, b)
    } else {
        lower::<u64, F>(a, b)
    })
}

/// The items of `tree` in their sorted order.
pub fn in_order(tree: Port) -> Port {
    let len = tree.len;
    tree.remap(len, move |rank| on_indices::<position_of>(rank, len))
}

/// The view of sorted items in the Eytzinger layout.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct LaidOut(pub Plan);

impl Node for LaidOut {
    fn open(&self) -> Port {
        let sorted = self.0.open();
        let len = sorted.len;
        sorted.remap(len, move |position| on_indices::<rank_at>(position, len))
    }
}

/// The first rank whose item in `tree` fails `is_before`, or the length. The loop over the full
/// levels has a fixed trip count, so units do not diverge.
pub fn partition_point(tree: &Port, is_before: &dyn Fn(Value) -> Val<bool>) -> Index {
    let step = |position: Index| is_before(tree.read(position)).cast::<u32>();
    let len = tree.len;
    let height = match Index::kind() {
        Kind::U32 => highest_bit::lower(len.low()),
        _ => highest_bit::lower(len.to_u64()),
    };
    let position = Var::new(Index::from(0));
    for_range(lit(0), height, 1, |_| position.set(position.get() * 2 + 1 + step(position.get())));
    let position = position.get();
    let inner = (Index::from(1) << height) - 1;
    let in_level = position - inner;
    choose(position.lt(len), || in_level * 2 + step(position), || in_level + (len - inner))
}
