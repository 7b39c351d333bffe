//! The table of the primitives: what each does, and the function that does it with Impel's kernels.

use impel_core::Result;
use impel_kernels::Keep;
use impel_runtime::Count;
use impel_views::{AnyFunctor, AnyOrder, AnyView};

use crate::{
    Bounds, Compaction, Fold, ItemCount, Primitives, Query, Report, RunFold, compact, count_bins,
    find, fold, map, merge, scan, search, segmented, select, sort,
};

macro_rules! primitives {
    ($($(#[$doc:meta])* fn $name:ident($($argument:ident: $Argument:ty),*) -> $Out:ty = $method:path;)*) => {
        /// How a device does each primitive. A backend with a better way for one overrides that alone,
        /// and every algorithm that is built on it follows.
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

    /// Folds the only item of `init` and then the first `len` items, to the only item of `output`.
    fn fold(len: &ItemCount, input: &AnyView, init: &AnyView, fold: &Fold, output: &AnyView) -> () = fold::fold;

    /// Folds the values of each run, and counts the runs.
    fn fold_runs(runs: &RunFold) -> Count = fold::fold_runs;

    /// Scans the first `len` items: exclusively from the only item of `init`, or else inclusively.
    fn scan(len: &ItemCount, input: &AnyView, init: Option<&AnyView>, fold: &Fold, output: &AnyView) -> () = scan::scan;

    /// Copies the flagged items to `output` and the others to `rejected`, and counts the flagged.
    fn compact(input: &Compaction, output: &AnyView, rejected: Option<&AnyView>) -> Count = compact::compact;

    /// Writes a report on the first of `len` flags that is set, to the only item of `output`.
    fn find(len: &ItemCount, flags: &AnyView, report: &Report, output: &AnyView) -> () = find::find;

    /// Sorts the items stably and in place.
    fn sort(items: &AnyView, order: &AnyOrder) -> () = sort::sort;

    /// Writes the positions of the items in their stable order.
    fn argsort(items: &AnyView, order: &AnyOrder, output: &AnyView) -> () = sort::argsort;

    /// Merges two sorted views stably.
    fn merge(a: &AnyView, b: &AnyView, order: &AnyOrder, output: &AnyView) -> () = merge::merge;

    /// Merges two sorted views, copies the items to `keep` to `output`, and counts them.
    fn set_operation(a: &AnyView, b: &AnyView, order: &AnyOrder, keep: Keep, output: &AnyView) -> Count = merge::set_operation;

    /// The positions of the first `k` items of a stable sort, as `u64`s. `k` is within their bound.
    fn select(items: &AnyView, order: &AnyOrder, k: usize) -> AnyView = select::select;

    /// Writes the position of the item of `rank` to the only item of `output`, if there is one.
    fn select_rank(items: &AnyView, order: &AnyOrder, rank: usize, output: &AnyView) -> () = select::select_rank;

    /// Writes what a search finds for each needle.
    fn search(query: &Query, output: &AnyView) -> () = search::search;

    /// How often each number below `bins` is in `input`.
    fn count_bins(input: &AnyView, bins: usize) -> AnyView = count_bins::count_bins;

    /// Folds the only item of `init` and then each segment's items, to one item of `output` each.
    fn segmented_fold(items: &AnyView, bounds: &Bounds, init: &AnyView, op: &AnyFunctor, output: &AnyView) -> () = segmented::fold;

    /// Scans each segment, as [`Primitives::scan_by`] scans all the items.
    fn segmented_scan(items: &AnyView, bounds: &Bounds, init: Option<&AnyView>, op: &AnyFunctor, output: &AnyView) -> () = segmented::scan;

    /// Sorts each segment stably and in place.
    fn segmented_sort(items: &AnyView, bounds: &Bounds, order: &AnyOrder) -> () = segmented::sort;
}

/// The [`Methods`] that are all Impel's own kernels.
pub struct Kernels;

impl Methods for Kernels {}
