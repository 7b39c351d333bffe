use impel_core::trace::Index;
use impel_core::{Args, Error, Extent, Integer, Result};

use crate::sequence::read_len;
use crate::{Bind, Counts, Node, Plan, Port, Sequence, Sink, View};

/// The view that [`Sequence::permute`] makes.
#[derive(Clone, Copy, Debug)]
#[must_use = "views are lazy"]
pub struct Permutation<V, I> {
    pub(crate) view: V,
    pub(crate) indices: I,
}

impl<V: Sequence, I: View<Item: Integer>> Sequence for Permutation<V, I> {
    type Item = V::Item;
}

impl<V: View, I: View<Item: Integer>> View for Permutation<V, I> {
    fn fetch(&self, index: usize) -> Result<V::Item> {
        let position = self.indices.fetch(index)?.to_position(read_len(&self.view)?);
        self.view.fetch(position.ok_or(Error::OutOfBounds)?)
    }
}

impl<V: Sink, I: View<Item: Integer>> Sink for Permutation<V, I> {}

impl<V: Bind, I: Bind> Bind for Permutation<V, I> {
    fn extent(&self, counts: Counts) -> Result<Extent> {
        self.view.extent(counts)?;
        self.indices.extent(counts)
    }

    fn bind(&self, args: &mut Args) -> Result<Plan> {
        let (view, indices) = (self.view.bind(args)?, self.indices.bind(args)?);
        Ok(Plan::new(PermutationNode { view, indices }))
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct PermutationNode {
    view: Plan,
    indices: Plan,
}

impl Node for PermutationNode {
    fn open(&self) -> Port {
        let (view, indices) = (self.view.open(), self.indices.open());
        let (view_out, indices_out) = (view.clone(), indices.clone());
        Port::new(indices.len, view.kinds.clone())
            .following(&indices)
            .reading(move |i| view.read_checked(Index::saturating_from(indices.read(i))))
            .writing(move |i, item| {
                view_out.write_checked(Index::saturating_from(indices_out.read(i)), item);
            })
    }
}
