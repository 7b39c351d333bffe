use impel_core::{Args, Error, Extent, Result};

use crate::sequence::read_len;
use crate::{Bind, Counts, Node, Plan, Port, Sequence, Sink, View, ViewMut};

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

impl<V: Sink> Sink for Reverse<V> {}
impl<V: ViewMut> ViewMut for Reverse<V> {}

impl<V: Bind> Bind for Reverse<V> {
    fn extent(&self, counts: Counts) -> Result<Extent> {
        match self.0.extent(counts)? {
            Extent::Endless(1..) => Err(Error::InvalidArgument(
                "a sink that goes on with `discard()` has no end to reverse from; slice it first"
                    .into(),
            )),
            extent => Ok(extent),
        }
    }

    fn bind(&self, args: &mut Args) -> Result<Plan> {
        Ok(Plan::new(ReverseNode(self.0.bind(args)?)))
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct ReverseNode(Plan);

impl Node for ReverseNode {
    fn open(&self) -> Port {
        let view = self.0.open();
        let len = view.len;
        view.remap(len, move |i| len - 1 - i)
    }
}
