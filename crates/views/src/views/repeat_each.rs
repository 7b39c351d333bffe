use impel_core::{Error, Length, Result};

use crate::{AnyView, Counts, Erase, Node, Plan, Port, Sequence, View};

/// The view that [`Sequence::repeat_each`] makes.
#[derive(Clone, Copy, Debug)]
#[must_use = "views are lazy"]
pub struct RepeatEach<V> {
    pub(crate) view: V,
    pub(crate) times: usize,
}

impl<V: View> Sequence for RepeatEach<V> {
    type Item = V::Item;
}

impl<V: View> View for RepeatEach<V> {
    fn fetch(&self, index: usize) -> Result<V::Item> {
        self.view.fetch(index / self.times)
    }
}

impl<V: Erase> Erase for RepeatEach<V> {
    fn erase(&self, counts: Counts) -> Result<AnyView> {
        self.view.erase(counts)?.repeat_each(self.times)
    }
}

impl AnyView {
    /// See [`Sequence::repeat_each`].
    pub fn repeat_each(&self, times: usize) -> Result<Self> {
        let items = self.bound();
        let len = items.checked_mul(times).ok_or_else(|| {
            Error::InvalidArgument(format!(
                "{items} times {times} items are more than `usize` can count"
            ))
        })?;
        let repeated = self.adapt(move |view, args| {
            args.reach(len);
            Plan::new(RepeatEachNode { view, times: args.length(times) })
        });
        Ok(repeated.with_extent(self.extent().map(|_| len)))
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct RepeatEachNode {
    view: Plan,
    times: Length,
}

impl Node for RepeatEachNode {
    fn open(&self) -> Port {
        let view = self.view.open();
        let times = self.times.get();
        let len = view.len * times;
        // Zero times leaves no item to read, so nothing divides by zero.
        view.remap(len, move |i| i.div_rem(times).0)
    }
}
