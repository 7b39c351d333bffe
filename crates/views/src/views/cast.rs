use std::marker::PhantomData;

use impel_core::{Kind, Number, Primitive, Result};

use crate::{AnyView, Counts, Erase, Node, Plan, Port, Sequence, View};

/// The view that [`Sequence::cast`] makes.
// CubeCL's prelude has a trait named `Cast`, with which a glob import would clash.
#[derive(Clone, Copy, Debug)]
#[must_use = "views are lazy"]
pub struct CastTo<V, U> {
    pub(crate) view: V,
    pub(crate) item: PhantomData<U>,
}

impl<V: View<Item: Primitive>, U: Number> Sequence for CastTo<V, U> {
    type Item = U;
}

impl<V: View<Item: Primitive>, U: Number> View for CastTo<V, U> {
    fn fetch(&self, index: usize) -> Result<U> {
        Ok(U::from_widest(self.view.fetch(index)?.to_widest()))
    }
}

impl<V: Erase, U: Number> Erase for CastTo<V, U> {
    fn erase(&self, counts: Counts) -> Result<AnyView> {
        Ok(self.view.erase(counts)?.cast(&[U::KIND]))
    }
}

impl AnyView {
    /// The view, with its leaves converted to `kinds` when read, and back when written.
    pub fn cast(&self, kinds: &[Kind]) -> Self {
        assert_eq!(kinds.len(), self.kinds().len(), "a cast keeps the number of leaves");
        if kinds == self.kinds() {
            return self.clone();
        }
        let wanted = kinds.to_vec();
        self.adapt(move |view, _| Plan::new(CastNode { view, kinds: wanted.clone() }))
            .with_kinds(kinds)
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct CastNode {
    view: Plan,
    kinds: Vec<Kind>,
}

impl Node for CastNode {
    fn open(&self) -> Port {
        let view = self.view.open();
        let kinds = self.kinds.clone();
        let stored = view.kinds.clone();
        Port::new(view.len, kinds.clone())
            .reading_from(&view, move |_, item| item.cast_leaves(&kinds))
            .writing_to(&view, move |item| item.cast_leaves(&stored))
    }
}
