use impel_core::trace::{Index, choose, when_else};
use impel_core::{Error, Extent, Result};

use crate::sequence::read_len;
use crate::{AnyView, Counts, Erase, Node, Plan, Port, Sequence, Sink, View, ViewMut};

/// The view that [`Sequence::chain`] makes.
#[derive(Clone, Copy, Debug)]
#[must_use = "views are lazy"]
pub struct Chain<A, B>(pub(crate) A, pub(crate) B);

impl<A: Sequence, B: Sequence<Item = A::Item>> Sequence for Chain<A, B> {
    type Item = A::Item;
}

impl<A: View, B: View<Item = A::Item>> View for Chain<A, B> {
    fn fetch(&self, index: usize) -> Result<A::Item> {
        match index.checked_sub(read_len(&self.0)?) {
            None => self.0.fetch(index),
            Some(rest) => self.1.fetch(rest),
        }
    }
}

impl<A: Sink, B: Sink<Item = A::Item>> Sink for Chain<A, B> {
    const SEAL: crate::Seal<Self> = crate::Seal::ADAPTOR;
}

impl<A: ViewMut, B: ViewMut<Item = A::Item>> ViewMut for Chain<A, B> {}

impl<A: Erase, B: Erase> Erase for Chain<A, B> {
    fn erase(&self, counts: Counts) -> Result<AnyView> {
        self.0.erase(counts)?.chain(&self.1.erase(counts)?)
    }
}

impl AnyView {
    /// See [`Sequence::chain`].
    pub fn chain(&self, next: &Self) -> Result<Self> {
        let (Extent::Exact(first_len) | Extent::Counted(first_len)) = self.extent() else {
            return Err(Error::InvalidArgument(
                "nothing can follow `discard()`, which has no end; slice it first".into(),
            ));
        };
        let len = first_len.checked_add(next.extent().known()).ok_or_else(|| {
            Error::InvalidArgument("a chain has more items than `usize` can count".into())
        })?;
        let extent = match (self.extent(), next.extent()) {
            (Extent::Counted(_), Extent::Exact(_)) => Extent::Counted(len),
            (_, second) => second.map(|_| len),
        };
        let counted = matches!(extent, Extent::Counted(_));
        let second = next.clone();
        let chained = self.adapt(move |first, args| {
            args.reach(len);
            Plan::new(ChainNode { first, second: second.bind(args), counted })
        });
        Ok(chained.with_extent(extent).or_lossy(next.is_lossy()))
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct ChainNode {
    first: Plan,
    second: Plan,
    counted: bool,
}

impl Node for ChainNode {
    fn open(&self) -> Port {
        let parts = [self.first.open(), self.second.open()];
        let split = parts[0].len;
        let [read, written, patched] = [(); 3].map(|()| parts.clone());
        let route = move |[a, b]: &[Port; 2], i: Index, write: &dyn Fn(&Port, Index)| {
            when_else(i.lt(split), || write(a, i), || write(b, i - split));
        };
        Port::new(split.saturating_add(parts[1].len), parts[0].kinds.clone())
            .counted(self.counted)
            .reading(move |i| choose(i.lt(split), || read[0].read(i), || read[1].read(i - split)))
            .writing(move |i, item| route(&written, i, &|part, i| part.write(i, item)))
            .writing_leaves(move |i, item, wanted| {
                route(&patched, i, &|part, i| part.write_leaves(i, item, wanted));
            })
            .in_runs_of(&parts[1], move |i, _| (!i.lt(split), (i - split).opaque()))
            .in_runs_of(&parts[0], move |i, count| ((i + (count - 1)).lt(split), i))
    }
}
