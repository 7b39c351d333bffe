//! Orders, functors and search indices as a kernel's parameters.

use std::rc::Rc;

use impel_core::trace::{Pack, Traced, Val, Value};
use impel_core::{Element, Float, Number, RadixKey, Result};
use impel_kernels::unit::SortedKeys;
use impel_views::{
    AnyFunctor, AnyOrder, Ascending, Comparer, Descending, Functor, Inline, Order, OrderPlan,
};

use super::CubeValue;
use super::bridge::{Handle, OnDevice, cube_methods, handle};

/// The parameter for an [`Order`]. Wherever a kernel passes one on, it can also write
/// `Ascending` or `Descending`.
#[derive(Clone, Copy)]
pub struct Comparator<T>(OnDevice<T>);

handle!([T] Comparator<T> => Comparer);

cube_methods! {
    impl[T: CubeValue] Comparator<T> {
        /// Whether `a` comes strictly before `b`.
        fn is_before[](order: &Self, a: T, b: T) -> bool {
            order.before(order.form(a.value()), order.form(b.value()))
        }
    }
}

impl<T: Element> Order<T> for Comparator<T> {
    fn erase_order(&self) -> Result<AnyOrder> {
        self.0.never()
    }

    fn is_before(&self, _: T, _: T) -> bool {
        self.0.never()
    }
}

impl<T: RadixKey> From<Ascending> for Handle<Comparator<T>> {
    fn from(_: Ascending) -> Self {
        Self::new(OrderPlan::default().open())
    }
}

impl<T: RadixKey> From<Descending> for Handle<Comparator<T>> {
    fn from(_: Descending) -> Self {
        Self::new(OrderPlan::descending().open())
    }
}

/// The parameter for a [`Functor`] from `A` to `R`, which `f.call(x)` runs. Wherever a kernel passes
/// on an operator, it can also name a built-in such as `Plus`, or a `#[functor]`.
#[derive(Clone, Copy)]
pub struct Function<A, R>(OnDevice<(A, R)>);

handle!([A, R] Function<A, R> => Rc<dyn Fn(Value) -> Value>);

cube_methods! {
    impl[A: CubeValue, R: CubeValue] Function<A, R> {
        /// Runs it.
        fn call[](f: &Self, argument: A) -> R {
            Val::from_value(f(argument.value()))
        }
    }
}

impl<A: Element, R: Element> Functor<A> for Function<A, R> {
    type Output = R;

    fn call(&self, _: A) -> R {
        self.0.never()
    }

    fn erase_functor(&self) -> Result<AnyFunctor> {
        self.0.never()
    }
}

impl<T: Element, F: Inline<(T, T), Output = T>> From<F> for Handle<Function<(T, T), T>> {
    fn from(_: F) -> Self {
        Self::new(Rc::new(|pair| F::lower(Val::from_value(pair)).value()))
    }
}

/// The parameter for a `&`[`SearchIndex`](crate::SearchIndex). `Indexed<T>` takes one in any order.
/// `Indexed<T, Ascending>` takes only one in that order, and has its distribution too.
pub struct Indexed<T, O = ()>(OnDevice<(T, O)>);

handle!([T, O] Indexed<T, O> => SortedKeys);

cube_methods! {
    impl[T: CubeValue, O] Indexed<T, O> {
        /// How many keys it has.
        fn len[](keys: &Self) -> usize {
            keys.count().to_usize()
        }

        /// How many keys come before `needle`.
        fn lower_bound[](keys: &Self, needle: T) -> usize {
            keys.lower_bound(needle.value()).to_usize()
        }

        /// How many keys come before `needle` or equal it.
        fn upper_bound[](keys: &Self, needle: T) -> usize {
            keys.upper_bound(needle.value()).to_usize()
        }

        /// Where the keys that equal `needle` start and end.
        fn equal_range[](keys: &Self, needle: T) -> (usize, usize) {
            (keys.lower_bound(needle.value()).to_usize(), keys.upper_bound(needle.value()).to_usize()).pack()
        }

        /// Whether a key equals `needle`.
        fn binary_search[](keys: &Self, needle: T) -> bool {
            keys.contains(needle.value())
        }
    }
}

cube_methods! {
    impl[T: CubeValue + Number] Indexed<T, Ascending> {
        /// [`Device::cdf`](crate::Device::cdf) at one point.
        fn cdf[F: CubeValue + Float](keys: &Self, point: T) -> F {
            Val::from_value(keys.cdf(point.value(), F::KIND))
        }

        /// [`Device::quantile`](crate::Device::quantile) for one probability.
        fn quantile[F: CubeValue + Float](keys: &Self, probability: F) -> F {
            Val::from_value(keys.quantile(probability.value()))
        }
    }
}
