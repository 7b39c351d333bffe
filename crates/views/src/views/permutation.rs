use impel_core::trace::Index;
use impel_core::{Error, Integer, Result};

use crate::sequence::read_len;
use crate::{AnyView, Counts, Erase, Node, Plan, Port, Sequence, Sink, View};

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

impl<V: Sink, I: View<Item: Integer>> Sink for Permutation<V, I> {
    const SEAL: crate::Seal<Self> = crate::Seal::ADAPTOR;
}

impl<V: Erase, I: Erase> Erase for Permutation<V, I> {
    fn erase(&self, counts: Counts) -> Result<AnyView> {
        Ok(self.view.erase(counts)?.permute(&self.indices.erase(counts)?))
    }
}

impl AnyView {
    /// See [`Sequence::permute`].
    pub fn permute(&self, indices: &Self) -> Self {
        let extent = indices.extent();
        let indices = indices.clone();
        self.adapt(move |view, args| {
            Plan::new(PermutationNode { view, indices: indices.bind(args) })
        })
        .with_extent(extent)
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct PermutationNode {
    view: Plan,
    indices: Plan,
}

impl Node for PermutationNode {
    fn open(&self) -> Port {
        let view = self.view.open();
        let indices = self.indices.open();
        let port = Port::new(indices.len, view.kinds.clone()).following(&indices);
        let position = move |i| Index::saturating_from(indices.read(i));
        let [read, written, patched] = [(); 3].map(|()| (view.clone(), position.clone()));
        port.reading(move |i| read.0.read_checked(read.1(i)))
            .writing(move |i, item| written.0.write_checked(written.1(i), item))
            .writing_leaves(move |i, item, wanted| {
                patched.0.write_leaves_checked(patched.1(i), item, wanted);
            })
    }
}
