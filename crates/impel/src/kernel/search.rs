//! Searches for one needle.

use cubecl::prelude::{CubePrimitive, SharedMemory};
use impel_core::trace::{Pack, Traced, Val};
use impel_core::{Element, Float, Number};
use impel_kernels::unit::SortedKeys;
use impel_views::{ByView, Comparer, Order, OrderPlan, Table, TracedView};

use super::bridge::{cube_functions, expansion, only_in_kernels};
use super::{Comparator, CubeTile, CubeValue, Input, Items};

/// Items that can be searched or loaded: a slice on the host, a captured view in a functor, and in
/// a kernel a reference to an [`Input`], an [`InOut`](super::InOut), a [`CubeTile`] or CubeCL's
/// `SharedMemory`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a list of `{T}` that can be read here")]
pub trait Readable<T> {
    #[doc(hidden)]
    fn count(&self) -> usize {
        only_in_kernels()
    }

    #[doc(hidden)]
    fn item(&self, _: usize) -> T {
        only_in_kernels()
    }
}

macro_rules! slices {
    ($([$($generics:tt)*] $Slice:ty),*) => {$(
        impl<T: Element, $($generics)*> Readable<T> for &$Slice {
            fn count(&self) -> usize {
                self.len()
            }

            fn item(&self, index: usize) -> T {
                self[index]
            }
        }
    )*};
}
slices!([] [T], [] Vec<T>, [const N: usize] [T; N]);

impl<T, V: Table<Item = T>> Readable<T> for ByView<T, V> {
    fn count(&self) -> usize {
        self.length()
    }

    fn item(&self, index: usize) -> T {
        self.at(index)
    }
}

impl<T, const W: bool> Readable<T> for &Items<T, true, W> {}
impl<T, const W: bool> Readable<T> for &mut Items<T, true, W> {}
impl<T> Readable<T> for &CubeTile<T> {}
impl<T: CubePrimitive> Readable<T> for &SharedMemory<T> {}

/// The host's search: the first position below `len` where `is_before` fails, or `len`.
fn partition_point(len: usize, is_before: impl Fn(usize) -> bool) -> usize {
    let mut first = 0;
    let mut left = len;
    while left > 0 {
        let half = left / 2;
        (first, left) = if is_before(first + half) {
            (first + half + 1, left - half - 1)
        } else {
            (first, half)
        };
    }
    first
}

/// [`partition_point`] by rank, where `is_before` takes positions in the Eytzinger layout.
fn eytzinger_partition_point(len: usize, is_before: impl Fn(usize) -> bool) -> usize {
    let height = len.checked_ilog2().unwrap_or(0);
    let position = (0..height).fold(0, |at, _| 2 * at + 1 + usize::from(is_before(at)));
    let inner = (1 << height) - 1;
    let in_level = position - inner;
    if position < len {
        2 * in_level + usize::from(is_before(position))
    } else {
        in_level + len - inner
    }
}

/// Defines searches for the host, for functors and for kernels.
macro_rules! searches {
    ($(
        $(#[$doc:meta])*
        fn $name:ident($items:ident, $needle:ident, $order:ident) -> $Out:ty $host:block
        device($layout:ident) |$keys:ident| $device:expr;
    )*) => {$(
        $(#[$doc])*
        pub fn $name<T: Element>($items: impl Readable<T>, $needle: T, $order: impl Order<T>) -> $Out $host

        #[doc(hidden)]
        pub mod $name {
            pub use super::$name as on_host;
            use super::*;

            fn find($keys: SortedKeys, $needle: impel_core::trace::Value) -> Val<$Out> {
                $device
            }

            pub fn on_device<T: Element>(items: &TracedView<T>, needle: Val<T>, order: &Comparer) -> Val<$Out> {
                find(SortedKeys::$layout(items.0.clone(), order.clone()), needle.value())
            }

            expansion!(expand [T: CubeValue] [] (items: Input<T>, needle: T, order: Comparator<T>) -> $Out {
                find(SortedKeys::$layout(items, order), needle.value())
            });
        }
    )*};
}

fn lower<T: Element>(sorted: &impl Readable<T>, needle: T, order: impl Order<T>) -> usize {
    partition_point(sorted.count(), |rank| order.is_before(sorted.item(rank), needle))
}

fn upper<T: Element>(sorted: &impl Readable<T>, needle: T, order: impl Order<T>) -> usize {
    partition_point(sorted.count(), |rank| !order.is_before(needle, sorted.item(rank)))
}

searches! {
    /// How many items of `sorted` come before `needle`. If they are not sorted by `order`, the
    /// result is unspecified but at most their number.
    ///
    /// ```
    /// use impel::kernel::lower_bound;
    /// use impel::prelude::*;
    ///
    /// let sorted = [10u32, 20, 20, 30];
    /// assert_eq!(lower_bound(&sorted, 20, Ascending), 1);
    ///
    /// let gpu = Device::open()?;
    /// let sorted = gpu.upload(&sorted)?;
    /// let rank = functor!([sorted: [u32]] |x: u32| lower_bound(&sorted[1..], x, Ascending) as u32);
    /// assert_eq!(gpu.collect(counter(20, 2).transform(rank))?.to_vec()?, [0, 2]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    ///
    /// The needle has the type of the items:
    ///
    /// ```compile_fail,E0277
    /// impel::kernel::lower_bound(&[10u32, 20], 1.5f32, impel::Ascending);
    /// ```
    fn lower_bound(sorted, needle, order) -> usize {
        lower(&sorted, needle, order)
    }
    device(plain) |keys| keys.lower_bound(needle).to_usize();

    /// How many items of `sorted` come before `needle` or equal it.
    fn upper_bound(sorted, needle, order) -> usize {
        upper(&sorted, needle, order)
    }
    device(plain) |keys| keys.upper_bound(needle).to_usize();

    /// Where the items of `sorted` that equal `needle` start and end.
    fn equal_range(sorted, needle, order) -> (usize, usize) {
        (lower(&sorted, needle, order), upper(&sorted, needle, order))
    }
    device(plain) |keys| (keys.lower_bound(needle).to_usize(), keys.upper_bound(needle).to_usize()).pack();

    /// Whether an item of `sorted` equals `needle` in `order`.
    fn binary_search(sorted, needle, order) -> bool {
        let rank = lower(&sorted, needle, order);
        rank < sorted.count() && !order.is_before(needle, sorted.item(rank))
    }
    device(plain) |keys| keys.contains(needle);

    /// [`lower_bound`](lower_bound()) for items in the [`eytzinger`](super::eytzinger()) layout, with no
    /// branch on a comparison. The result is a rank in their sorted order.
    fn eytzinger_lower_bound(tree, needle, order) -> usize {
        eytzinger_partition_point(tree.count(), |at| order.is_before(tree.item(at), needle))
    }
    device(eytzinger) |keys| keys.lower_bound(needle).to_usize();

    /// [`upper_bound`](upper_bound()) for items in the [`eytzinger`](super::eytzinger()) layout.
    fn eytzinger_upper_bound(tree, needle, order) -> usize {
        eytzinger_partition_point(tree.count(), |at| !order.is_before(needle, tree.item(at)))
    }
    device(eytzinger) |keys| keys.upper_bound(needle).to_usize();
}

cube_functions! {
    /// [`Device::cdf`](crate::Device::cdf) at one point, in a kernel.
    fn cdf[F: CubeValue + Float, T: CubeValue + Number](keys: Input<T> as impl Readable<T>, point: T) -> F {
        let keys = SortedKeys::plain(keys, OrderPlan::default().open());
        Val::from_value(keys.cdf(point.value(), F::KIND))
    }

    /// [`Device::quantile`](crate::Device::quantile) for one probability, in a kernel.
    fn quantile[F: CubeValue + Float, T: CubeValue + Number](keys: Input<T> as impl Readable<T>, probability: F) -> F {
        let keys = SortedKeys::plain(keys, OrderPlan::default().open());
        Val::from_value(keys.quantile(probability.value()))
    }
}
