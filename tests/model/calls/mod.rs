//! The calls under test, by kernel family.
//!
//! A call is a function that is generic over an element, a nesting and any order or operator. It
//! draws its input from a [`Trial`], calls Impel, and returns an error or panics unless the
//! model agrees.

mod bins;
mod compact;
mod fold;
mod map;
mod merge;
mod query;
mod segmented;
mod sort;
mod tensor;

use std::sync::LazyLock;

use crate::elements::{Description, IntegerItem, Item, OneOfEachClass, with_elements};
use crate::rules::{Compared, Compose, Keyed, Natural, Rule, RuleType, Sum};
use crate::trial::Trial;
use crate::views::{Counted, Nest, Nesting, Reversed, Unaligned, Whole};

/// What the calls share.
mod prelude {
    pub use impel::Result;
    pub use impel::prelude::*;

    pub use crate::elements::{Bits, IntegerItem, Item, Packed};
    pub(crate) use crate::host::{self, assert_same};
    pub use crate::rules::{Operator, Ordering};
    pub use crate::trial::Trial;
    pub use crate::views::Nest;

    #[track_caller]
    pub fn assert_count(count: Count, expected: usize) {
        assert_eq!(count.read().unwrap(), expected, "the counts differ");
    }

    /// Checks that `found` is the item at `position`, or nothing if there is no position.
    #[track_caller]
    pub fn assert_found<T: Packed>(found: Found<T>, items: &[Bits], position: Option<usize>) {
        let found = found.read().unwrap().map(|(at, item)| (at, item.pack()));
        assert_eq!(found, position.map(|at| (at, items[at])), "the found items differ");
    }
}

type Run = fn(&mut Trial) -> impel::Result<()>;

/// Calls that share their main kernel.
pub struct Family {
    pub name: &'static str,
    pub segmented: bool,
    pub calls: Vec<Call>,
}

pub struct Call {
    pub name: &'static str,
    pub instances: Vec<Instance>,
}

/// A call with one element, nesting and rule.
pub struct Instance {
    pub element: &'static Description,
    pub nesting: Nesting,
    pub rule: Rule,
    pub run: Run,
}

impl Instance {
    pub fn needs_float64(&self) -> bool {
        self.element.name == "f64" && self.rule.calculates()
    }
}

impl Call {
    fn add(&mut self, element: &'static Description, nesting: Nesting, rules: &[Rule], run: Run) {
        self.instances.extend(rules.iter().map(|&rule| Instance { element, nesting, rule, run }));
    }
}

/// A [`Call`] of a function. The second argument is `orders`, `operators` or one rule type if the
/// function is generic over those, and otherwise `plain`, `sum` or `predicate`. The call takes every
/// [`Item`], unless a third argument names a narrower trait.
macro_rules! call {
    ($module:ident::$name:ident, $rules:ident) => { call!($module::$name, $rules, Item) };
    ($module:ident::$name:ident, plain, $elements:ident) => {
        call!(@rules $name, $elements: &[Rule::Plain] => $module::$name::<T, N>)
    };
    ($module:ident::$name:ident, predicate, $elements:ident) => {
        call!(@rules $name, $elements: &[Rule::Predicate] => $module::$name::<T, N>)
    };
    ($module:ident::$name:ident, sum, $elements:ident) => {
        call!(@rules $name, $elements: Sum::RULES => $module::$name::<T, N>)
    };
    ($module:ident::$name:ident, orders, $elements:ident) => {
        call!(@types $module::$name, $elements: Natural, Keyed, Compared)
    };
    ($module:ident::$name:ident, operators, $elements:ident) => {
        call!(@types $module::$name, $elements: Sum, Compose)
    };
    ($module:ident::$name:ident, $Rule:ident, $elements:ident) => {
        call!(@types $module::$name, $elements: $Rule)
    };
    (@types $module:ident::$name:ident, $elements:ident: $($Rule:ident),*) => {
        call!(@rules $name, $elements: $($Rule::RULES => $module::$name::<T, N, $Rule>),*)
    };
    (@rules $name:ident, $elements:ident: $($rules:expr => $run:expr),*) => {{
        fn add<T: $elements, N: Nest>(call: &mut Call) {
            $(call.add(T::DESCRIPTION, N::NESTING, $rules, $run);)*
        }

        let mut call = Call { name: stringify!($name), instances: Vec::new() };
        with_elements!($elements, add_each, add, call);
        call
    }};
}

macro_rules! add_each {
    ($add:ident, $call:ident; $($T:ty),*) => {$(
        $add::<$T, Whole>(&mut $call);
        $add::<$T, Unaligned>(&mut $call);
        $add::<$T, Reversed>(&mut $call);
        $add::<$T, Counted>(&mut $call);
    )*};
}

pub static FAMILIES: LazyLock<Vec<Family>> = LazyLock::new(|| {
    let family = |name, calls| Family { name, segmented: false, calls };
    let segmented = |name, calls| Family { name, segmented: true, calls };
    vec![
        family(
            "map",
            vec![
                call!(map::collect, plain),
                call!(map::copy, plain),
                call!(map::gather, plain),
                call!(map::scatter, plain),
                call!(map::replace, plain),
                call!(map::reverse, plain),
                call!(map::swap, plain),
                call!(map::shuffle, plain),
                call!(map::adjacent_difference, Compose),
                call!(tensor::cast, plain, IntegerItem),
                call!(tensor::repeat_each, plain, OneOfEachClass),
                call!(tensor::cycle, plain, OneOfEachClass),
                call!(tensor::read_strided, plain, OneOfEachClass),
                call!(tensor::write_strided, plain, OneOfEachClass),
                call!(tensor::gather_rows, plain, OneOfEachClass),
            ],
        ),
        family(
            "reduce",
            vec![
                call!(fold::reduce, operators),
                call!(query::count, plain),
                call!(query::count_if, predicate),
            ],
        ),
        family(
            "extrema",
            vec![call!(query::minmax_element, orders), call!(query::is_sorted_until, orders)],
        ),
        family(
            "find",
            vec![
                call!(query::find, plain),
                call!(query::find_if, plain),
                call!(query::mismatch, plain),
                call!(query::all_of, predicate),
            ],
        ),
        family(
            "scan",
            vec![
                call!(fold::inclusive_scan, operators),
                call!(fold::exclusive_scan_in_place, operators),
            ],
        ),
        family(
            "by_key",
            vec![
                call!(fold::reduce_by_key, operators),
                call!(fold::inclusive_scan_by_key, operators),
                call!(fold::exclusive_scan_by_key, operators),
                call!(fold::scatter_reduce, operators),
                call!(fold::scatter_add, sum, IntegerItem),
                call!(fold::scatter_reduce_rows, Compose),
            ],
        ),
        family(
            "compact",
            vec![
                call!(compact::copy_if, plain),
                call!(compact::remove_if, predicate),
                call!(compact::partition, predicate),
                call!(compact::partition_in_place, plain),
                call!(compact::unique, plain),
                call!(compact::unique_by_key_in_place, plain),
                call!(compact::run_length_encode, plain),
            ],
        ),
        family(
            "sort",
            vec![
                call!(sort::sort, orders),
                call!(sort::sort_by_key, orders),
                call!(sort::argsort, orders),
                call!(sort::sorted, Natural, OneOfEachClass),
                call!(sort::argsort_by_two_orders, orders, OneOfEachClass),
            ],
        ),
        family(
            "select",
            vec![
                call!(sort::top_k, orders),
                call!(sort::nth_element, orders),
                call!(sort::top_k_by_two_orders, Natural, OneOfEachClass),
            ],
        ),
        family(
            "merge",
            vec![
                call!(merge::merge, orders),
                call!(merge::set_union, orders),
                call!(merge::set_intersection, orders),
                call!(merge::set_difference, orders),
                call!(merge::set_symmetric_difference, orders),
            ],
        ),
        family(
            "search",
            vec![
                call!(merge::lower_bound, orders),
                call!(merge::upper_bound, orders),
                call!(merge::equal_range, orders),
                call!(merge::binary_search, orders),
                call!(merge::search_index, orders),
            ],
        ),
        family(
            "histogram",
            vec![
                call!(bins::histogram_of_edges, plain),
                call!(bins::even_histogram, plain, IntegerItem),
            ],
        ),
        family(
            "expand",
            vec![call!(bins::run_length_decode, plain), call!(bins::expand, plain, IntegerItem)],
        ),
        segmented(
            "segmented_fold",
            vec![
                call!(segmented::segmented_reduce, operators),
                call!(segmented::segmented_inclusive_scan, operators),
                call!(segmented::segmented_exclusive_scan, operators),
            ],
        ),
        segmented(
            "segmented_sort",
            vec![
                call!(segmented::segmented_sort, orders),
                call!(segmented::segmented_sort_by_key, orders, OneOfEachClass),
                call!(segmented::segmented_argsort, orders),
                call!(segmented::segmented_bounds, orders, OneOfEachClass),
            ],
        ),
        segmented(
            "segmented_select",
            vec![
                call!(segmented::segmented_top_k, orders),
                call!(segmented::segmented_nth_element, orders, OneOfEachClass),
                call!(segmented::segmented_extremes, orders, OneOfEachClass),
            ],
        ),
        segmented(
            "segmented_sample",
            vec![call!(segmented::segmented_sample_weighted, plain, IntegerItem)],
        ),
    ]
});
