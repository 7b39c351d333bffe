use impel_core::trace::{choose, when_else};
use impel_core::{Args, Error, Extent, Result};

use crate::sequence::read_len;
use crate::{Bind, Counts, Node, Plan, Port, Sequence, Sink, View, ViewMut};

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

impl<A: Sink, B: Sink<Item = A::Item>> Sink for Chain<A, B> {}
impl<A: ViewMut, B: ViewMut<Item = A::Item>> ViewMut for Chain<A, B> {}

impl<A: Bind, B: Bind> Bind for Chain<A, B> {
    fn extent(&self, counts: Counts) -> Result<Extent> {
        let (first, second) = (self.0.extent(counts)?, self.1.extent(counts)?);
        let (Extent::Exact(a) | Extent::Counted(a)) = first else {
            return Err(Error::InvalidArgument(
                "nothing can follow `discard()`, which has no end; slice it first".into(),
            ));
        };
        let len = a.checked_add(second.known()).ok_or_else(|| {
            Error::InvalidArgument("a chain has more items than `usize` can count".into())
        })?;
        Ok(match (first, second) {
            (Extent::Counted(_), Extent::Exact(_)) => Extent::Counted(len),
            _ => second.map(|_| len),
        })
    }

    fn bind(&self, args: &mut Args) -> Result<Plan> {
        let extent = self.extent(Counts::Unread)?;
        args.reach(extent.known());
        let counted = matches!(extent, Extent::Counted(_));
        Ok(Plan::new(ChainNode { first: self.0.bind(args)?, second: self.1.bind(args)?, counted }))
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
        let (a, b) = (self.first.open(), self.second.open());
        let (split, a_out, b_out) = (a.len, a.clone(), b.clone());
        Port::new(split.saturating_add(b.len), a.kinds.clone())
            .counted(self.counted)
            .reading(move |i| choose(i.lt(split), || a.read(i), || b.read(i - split)))
            .writing(move |i, item| {
                when_else(i.lt(split), || a_out.write(i, item), || b_out.write(i - split, item));
            })
    }
}
