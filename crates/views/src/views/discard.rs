use std::marker::PhantomData;

use impel_core::trace::Index;
use impel_core::{Element, Extent, Kind, Result};

use crate::{AnyView, Counts, Erase, Node, Plan, Port, Sequence, Sink};

/// The sink that [`discard`] makes.
#[derive(Clone, Copy, Debug)]
#[must_use = "views are lazy"]
pub struct Discard<T>(PhantomData<T>);

/// A sink that takes any number of items and keeps none, for an output that you do not need.
#[doc(alias = "discard_iterator")]
pub fn discard<T: Element>() -> Discard<T> {
    Discard(PhantomData)
}

impl<T: Element> Sequence for Discard<T> {
    type Item = T;
}

impl<T: Element> Sink for Discard<T> {
    const SEAL: crate::Seal<Self> = crate::Seal::ADAPTOR;
}

impl<T: Element> Erase for Discard<T> {
    fn erase(&self, _: Counts) -> Result<AnyView> {
        Ok(AnyView::discard(&T::LAYOUT.kinds()))
    }
}

impl AnyView {
    /// See [`discard`].
    pub fn discard(kinds: &[Kind]) -> Self {
        let plan = Plan::new(DiscardNode(kinds.to_vec()));
        Self::new(Extent::Endless(0), kinds, move |_| plan.clone())
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct DiscardNode(Vec<Kind>);

impl Node for DiscardNode {
    fn open(&self) -> Port {
        Port::new(Index::endless(), self.0.clone()).writing(|_, _| {})
    }
}
