use impel_core::{Error, Extent, Result};

use crate::sequence::read_len;
use crate::{AnyView, Counts, Erase, Node, Plan, Port, Sequence, Sink, View, ViewMut};

/// The view that [`Sequence::rev`] makes.
#[derive(Clone, Copy, Debug)]
#[must_use = "views are lazy"]
pub struct Reverse<V>(pub(crate) V);

impl<V: Sequence> Sequence for Reverse<V> {
    type Item = V::Item;
}

impl<V: View> View for Reverse<V> {
    fn fetch(&self, index: usize) -> Result<V::Item> {
        self.0.fetch(read_len(&self.0)? - 1 - index)
    }
}

impl<V: Sink> Sink for Reverse<V> {
    const SEAL: crate::Seal<Self> = crate::Seal::ADAPTOR;
}

impl<V: ViewMut> ViewMut for Reverse<V> {}

impl<V: Erase> Erase for Reverse<V> {
    fn erase(&self, counts: Counts) -> Result<AnyView> {
        self.0.erase(counts)?.rev()
    }
}

impl AnyView {
    /// See [`Sequence::rev`].
    pub fn rev(&self) -> Result<Self> {
        if let Extent::Endless(1..) = self.extent() {
            return Err(Error::InvalidArgument(
                "a sink that goes on with `discard()` has no end to reverse from; slice it first"
                    .into(),
            ));
        }
        Ok(self.adapt(|view, _| Plan::new(ReverseNode(view))))
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct ReverseNode(Plan);

impl Node for ReverseNode {
    fn open(&self) -> Port {
        self.0.open().rev()
    }
}
