use impel_core::{Element, Extent, Length, Result, UniformValue};

use crate::{AnyView, Counts, Erase, Node, Plan, Port, Sequence, View};

/// The view that [`constant`] makes.
#[derive(Clone, Copy, Debug)]
#[must_use = "views are lazy"]
pub struct Constant<T> {
    value: T,
    len: usize,
}

/// `len` copies of `value`, which take no memory.
#[doc(alias = "constant_iterator")]
pub fn constant<T: Element>(value: T, len: usize) -> Constant<T> {
    Constant { value, len }
}

impl<T: Element> Sequence for Constant<T> {
    type Item = T;
}

impl<T: Element> View for Constant<T> {
    fn fetch(&self, _: usize) -> Result<T> {
        Ok(self.value)
    }
}

impl<T: Element> Erase for Constant<T> {
    fn erase(&self, _: Counts) -> Result<AnyView> {
        Ok(AnyView::constant(self.value, self.len))
    }
}

impl AnyView {
    /// See [`constant`].
    pub fn constant<T: Element>(value: T, len: usize) -> Self {
        Self::new(Extent::Exact(len), T::LAYOUT.kinds(), move |args| {
            Plan::new(ConstantNode { value: args.uniform(value), len: args.length(len) })
        })
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct ConstantNode {
    value: UniformValue,
    len: Length,
}

impl Node for ConstantNode {
    fn open(&self) -> Port {
        let value = self.value.get();
        Port::new(self.len.get(), value.kinds()).reading(move |_| value)
    }
}
