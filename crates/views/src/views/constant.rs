use impel_core::{Args, Element, Extent, Length, Result, Uniform};

use crate::{Bind, Counts, Node, Plan, Port, Sequence, View};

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

impl<T: Element> Bind for Constant<T> {
    fn extent(&self, _: Counts) -> Result<Extent> {
        Ok(Extent::Exact(self.len))
    }

    fn bind(&self, args: &mut Args) -> Result<Plan> {
        Ok(Plan::new(ConstantNode { value: args.uniform(self.value), len: args.length(self.len) }))
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct ConstantNode {
    value: Uniform,
    len: Length,
}

impl Node for ConstantNode {
    fn open(&self) -> Port {
        let value = self.value.get();
        Port::new(self.len.get(), value.kinds()).reading(move |_| value)
    }
}
