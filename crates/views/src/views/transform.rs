use impel_core::{Args, Extent, Result};

use crate::{Bind, Counts, Function, Functor, Node, Plan, Port, Sequence, View};

/// The view that [`Sequence::transform`] makes.
#[derive(Clone, Copy, Debug)]
#[must_use = "views are lazy"]
pub struct Transform<V, F> {
    pub(crate) view: V,
    pub(crate) f: F,
}

impl<V: View, F: Functor<V::Item>> Sequence for Transform<V, F> {
    type Item = F::Output;
}

impl<V: View, F: Functor<V::Item>> View for Transform<V, F> {
    fn fetch(&self, index: usize) -> Result<F::Output> {
        Ok(self.f.call(self.view.fetch(index)?))
    }
}

impl<V: View, F: Functor<V::Item>> Bind for Transform<V, F> {
    fn extent(&self, counts: Counts) -> Result<Extent> {
        self.view.extent(counts)
    }

    fn bind(&self, args: &mut Args) -> Result<Plan> {
        Ok(Plan::new(TransformNode { view: self.view.bind(args)?, f: self.f.function(args)? }))
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct TransformNode {
    view: Plan,
    f: Function,
}

impl Node for TransformNode {
    fn open(&self) -> Port {
        let (view, f) = (self.view.open(), self.f.open());
        Port::new(view.len, self.f.output.kinds())
            .following(&view)
            .reading(move |i| f(view.read(i)))
    }
}
