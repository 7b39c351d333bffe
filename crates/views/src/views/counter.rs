use std::any::Any;

use half::{bf16, f16};
use impel_core::trace::Traced;
use impel_core::{Arithmetic, Extent, Length, Number, Result, UniformValue};

use crate::{AnyView, Counts, Erase, Node, Plan, Port, Sequence, View};

/// The view that [`counter`] makes.
#[derive(Clone, Copy, Debug)]
#[must_use = "views are lazy"]
pub struct Counter<T> {
    start: T,
    len: usize,
}

/// The `len` numbers from `start` on, which take no memory. Item `i` is `start + i as T`, wrapping.
/// For `f16` and `bf16` the sum is taken in `f32`, and then rounded.
#[doc(
    alias = "counting_iterator",
    alias = "iota",
    alias = "sequence",
    alias = "tabulate",
    alias = "generate"
)]
pub fn counter<T: Number>(start: T, len: usize) -> Counter<T> {
    Counter { start, len }
}

impl<T: Number> Sequence for Counter<T> {
    type Item = T;
}

/// The value of `number`, if it is an `f16` or a `bf16`.
fn half_as_f32<T: Number>(number: T) -> Option<f32> {
    let number: &dyn Any = &number;
    number
        .downcast_ref()
        .copied()
        .map(f16::to_f32)
        .or(number.downcast_ref().copied().map(bf16::to_f32))
}

/// Rounds to `T`, which is `f16` or `bf16`.
fn f32_as_half<T: Number>(number: f32) -> T {
    let halves: [&dyn Any; 2] = [&f16::from_f32(number), &bf16::from_f32(number)];
    *halves.into_iter().find_map(|half| half.downcast_ref()).expect("`T` is a half")
}

impl<T: Number> View for Counter<T> {
    fn fetch(&self, index: usize) -> Result<T> {
        if let Some(start) = half_as_f32(self.start) {
            return Ok(f32_as_half(start + index as f32));
        }
        Ok(self.start.calculate(Arithmetic::Add, T::from_index(index)))
    }
}

impl<T: Number> Erase for Counter<T> {
    fn erase(&self, _: Counts) -> Result<AnyView> {
        Ok(AnyView::counter(self.start, self.len))
    }
}

impl AnyView {
    /// See [`counter`].
    pub fn counter<T: Number>(start: T, len: usize) -> Self {
        Self::new(Extent::Exact(len), [T::KIND], move |args| {
            Plan::new(CounterNode { start: args.uniform(start), len: args.length(len) })
        })
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct CounterNode {
    start: UniformValue,
    len: Length,
}

impl Node for CounterNode {
    fn open(&self) -> Port {
        let start = self.start.get();
        let kind = start.kinds()[0];
        let exact = if kind.is_float() { kind.promoted() } else { kind };
        Port::new(self.len.get(), vec![kind]).reading(move |i| {
            start.cast(exact).calculate(Arithmetic::Add, i.value().cast(exact)).cast(kind)
        })
    }
}
