use std::marker::PhantomData;

use impel_core::trace::Index;
use impel_core::{Args, Element, Extent, Layout, Result};

use crate::{Bind, Counts, Node, Plan, Port, Sequence, Sink};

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

impl<T: Element> Sink for Discard<T> {}

impl<T: Element> Bind for Discard<T> {
    fn extent(&self, _: Counts) -> Result<Extent> {
        Ok(Extent::Endless(0))
    }

    fn bind(&self, _: &mut Args) -> Result<Plan> {
        Ok(Plan::new(DiscardNode(T::LAYOUT)))
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct DiscardNode(Layout);

impl Node for DiscardNode {
    fn open(&self) -> Port {
        Port::new(Index::endless(), self.0.kinds()).writing(|_, _| {})
    }
}
