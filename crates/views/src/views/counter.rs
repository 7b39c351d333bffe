use impel_core::trace::Traced;
use impel_core::{Args, Arithmetic, Extent, Length, Number, Result, Uniform};

use crate::{Bind, Counts, Node, Plan, Port, Sequence, View};

/// The view that [`counter`] makes.
#[derive(Clone, Copy, Debug)]
#[must_use = "views are lazy"]
pub struct Counter<T> {
    start: T,
    len: usize,
}

/// The `len` numbers from `start` on, which take no memory. Item `i` is `start + i as T`, wrapping.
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

impl<T: Number> View for Counter<T> {
    fn fetch(&self, index: usize) -> Result<T> {
        Ok(self.start.calculate(Arithmetic::Add, T::from_index(index)))
    }
}

impl<T: Number> Bind for Counter<T> {
    fn extent(&self, _: Counts) -> Result<Extent> {
        Ok(Extent::Exact(self.len))
    }

    fn bind(&self, args: &mut Args) -> Result<Plan> {
        Ok(Plan::new(CounterNode { start: args.uniform(self.start), len: args.length(self.len) }))
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct CounterNode {
    start: Uniform,
    len: Length,
}

impl Node for CounterNode {
    fn open(&self) -> Port {
        let start = self.start.get();
        let kind = start.kinds()[0];
        Port::new(self.len.get(), vec![kind])
            .reading(move |i| start.calculate(Arithmetic::Add, i.value().cast(kind)))
    }
}
