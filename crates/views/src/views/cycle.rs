use impel_core::{Error, Extent, Length, Result};

use crate::sequence::read_len;
use crate::{AnyView, Counts, Erase, Node, Plan, Port, Sequence, View};

/// The view that [`Sequence::cycle`] makes.
#[derive(Clone, Copy, Debug)]
#[must_use = "views are lazy"]
pub struct Cycle<V> {
    pub(crate) view: V,
    pub(crate) len: usize,
}

impl<V: View> Sequence for Cycle<V> {
    type Item = V::Item;
}

impl<V: View> View for Cycle<V> {
    fn fetch(&self, index: usize) -> Result<V::Item> {
        self.view.fetch(index.checked_rem(read_len(&self.view)?).ok_or(Error::OutOfBounds)?)
    }
}

impl<V: Erase> Erase for Cycle<V> {
    fn erase(&self, counts: Counts) -> Result<AnyView> {
        self.view.erase(counts)?.cycle(self.len)
    }
}

impl AnyView {
    /// See [`Sequence::cycle`].
    pub fn cycle(&self, len: usize) -> Result<Self> {
        if self.bound() == 0 && len > 0 {
            return Err(Error::InvalidArgument(format!(
                "`cycle` cannot make {len} items of an empty view"
            )));
        }
        let may_be_empty = matches!(self.extent(), Extent::Counted(_));
        let cycled = self.adapt(move |view, args| {
            Plan::new(CycleNode { view, len: args.length(len), may_be_empty })
        });
        Ok(cycled.with_extent(Extent::Exact(len)))
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct CycleNode {
    view: Plan,
    len: Length,
    may_be_empty: bool,
}

impl Node for CycleNode {
    fn open(&self) -> Port {
        let view = self.view.open();
        let period = view.len.max(1);
        let read = if self.may_be_empty { Port::read_checked } else { Port::read };
        let source = view.clone();
        let cycled = Port::new(self.len.get(), view.kinds.clone())
            .reading(move |i| read(&source, i.div_rem(period).1));
        let available = view.len;
        cycled.in_runs_of(&view, move |i, count| {
            let position = i.div_rem(period).1;
            ((position + (count - 1)).lt(available), position)
        })
    }
}
