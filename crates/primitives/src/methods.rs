//! The list of the primitives: what each one does, and the function that implements it with Impel's
//! kernels.

use impel_core::Result;
use impel_kernels::Keep;
use impel_runtime::Count;
use impel_views::{AnyFunctor, AnyOrder, AnyView};

use crate::{
    Compaction, Fold, ItemCount, Primitives, Query, Ranks, Report, RunFold, Segmentation, compact,
    count_bins, find, fold, fold_runs, map, merge, scan, search, segmented, select, sort,
};

macro_rules! primitives {
    ($($(#[$doc:meta])* fn $name:ident($($argument:ident: $Argument:ty),*) -> $Out:ty = $method:path;)*) => {
        /// The implementation of each primitive. A device can override one primitive alone, and
        /// every algorithm that is built on that primitive then uses the override.
        pub trait Methods: Send + Sync {$(
            $(#[$doc])*
            fn $name(&self, device: &Primitives, $($argument: $Argument),*) -> Result<$Out> {
                $method(device, $($argument),*)
            }
        )*}

        impl Primitives {$(
            $(#[$doc])*
            pub fn $name(&self, $($argument: $Argument),*) -> Result<$Out> {
                self.methods.$name(self, $($argument),*)
            }
        )*}
    };
}

primitives! {
    /// Copies the first `len` items. The two views may be the same memory.
    fn map(len: &ItemCount, input: &AnyView, output: &AnyView) -> () = map::map;

    /// Reduces the first `len` items, in order, starting from `init`. Both `init` and `output` have
    /// one item. With neither an `init` nor items, the result is zero.
    fn fold(len: &ItemCount, input: &AnyView, init: Option<&AnyView>, fold: &Fold, output: &AnyView) -> () = fold::fold;

    /// Reduces by key: folds the values of each run, and returns the number of runs.
    fn fold_runs(runs: &RunFold) -> Count = fold_runs::fold_runs;

    /// Scans the first `len` items. The scan is exclusive if there is an `init`, a view of one
    /// item, and inclusive if not. `input` and `output` have the same leaves, which are converted to
    /// and from the fold's.
    fn scan(len: &ItemCount, input: &AnyView, init: Option<&AnyView>, fold: &Fold, output: &AnyView) -> () = scan::scan;

    /// Copies the flagged items to `output` and the others to `rejected`, and returns the number of
    /// flagged items.
    fn compact(input: &Compaction, output: &AnyView, rejected: Option<&AnyView>) -> Count = compact::compact;

    /// Finds the first set flag among `len`, and writes what `report` asks for to `output`, which
    /// has one item.
    fn find(len: &ItemCount, flags: &AnyView, report: &Report, output: &AnyView) -> () = find::find;

    /// Sorts the items stably and in place.
    fn sort(items: &AnyView, order: &AnyOrder) -> () = sort::sort;

    /// Writes the positions of the items in their stable order.
    fn argsort(items: &AnyView, order: &AnyOrder, output: &AnyView) -> () = sort::argsort;

    /// Merges two sorted views stably.
    fn merge(a: &AnyView, b: &AnyView, order: &AnyOrder, output: &AnyView) -> () = merge::merge;

    /// Merges two sorted views, copies the items that `keep` selects to `output`, and counts them.
    fn set_operation(a: &AnyView, b: &AnyView, order: &AnyOrder, keep: Keep, output: &AnyView) -> Count = merge::set_operation;

    /// Top-k, or the item at one rank: writes the ordinal and the item of each of `ranks`. A `k` is at
    /// most `items.bound()`, and `output` has room for the results.
    fn select(items: &AnyView, order: &AnyOrder, ranks: &Ranks, output: &AnyView) -> () = select::select;

    /// Writes what a search finds for each needle.
    fn search(query: &Query, output: &AnyView) -> () = search::search;

    /// A histogram: how often each number below `bins` occurs in `input`.
    fn count_bins(input: &AnyView, bins: usize) -> AnyView = count_bins::count_bins;

    /// Reduces each segment to one item of `output`, as [`Primitives::fold`] reduces all the items.
    /// The items are converted to the leaves of the fold.
    fn segmented_fold(input: &AnyView, segments: &Segmentation, init: Option<&AnyView>, fold: &Fold, output: &AnyView) -> () = segmented::fold;

    /// Scans each segment, as [`Primitives::scan_by`] scans all the items.
    fn segmented_scan(items: &AnyView, segments: &Segmentation, init: Option<&AnyView>, op: &AnyFunctor, output: &AnyView) -> () = segmented::scan;

    /// Sorts each segment stably and in place.
    fn segmented_sort(items: &AnyView, segments: &Segmentation, order: &AnyOrder) -> () = segmented::sort;

    /// Writes the positions of each segment's items in their stable order, counted from the segment's
    /// start.
    fn segmented_argsort(items: &AnyView, segments: &Segmentation, order: &AnyOrder, output: &AnyView) -> () = segmented::argsort;

    /// [`Primitives::select`] in each segment. Of the first `k` ranks, `output` gets as many as it has
    /// room for.
    fn segmented_select(items: &AnyView, segments: &Segmentation, order: &AnyOrder, ranks: &Ranks, output: &AnyView) -> () = segmented::select;

    /// Draws `count` positions from each segment, each as likely as its weight. `draw((last, n))` is a
    /// random `u64` up to `last`, for result `n`.
    fn segmented_sample(weights: &AnyView, segments: &Segmentation, count: usize, draw: &AnyFunctor, output: &AnyView) -> () = segmented::sample;
}

/// The default [`Methods`], which run Impel's own kernels for every primitive.
pub struct Kernels;

impl Methods for Kernels {}
