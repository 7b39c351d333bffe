use impel_core::{Element, Result};

use crate::{
    AnyFunctor, AnyView, Counts, Erase, Functor, FunctorPlan, Node, Plan, Port, Sequence, View,
};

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

impl<V: View, F: Functor<V::Item>> Erase for Transform<V, F> {
    fn erase(&self, counts: Counts) -> Result<AnyView> {
        Ok(self.view.erase(counts)?.apply(&self.f.erase_functor()?))
    }
}

impl AnyView {
    /// See [`Sequence::transform`]. Its items must have the leaves of an `A`.
    pub fn transform<A: Element>(&self, f: impl Functor<A>) -> Result<Self> {
        assert_eq!(self.kinds(), A::LAYOUT.kinds(), "a functor is given another type");
        Ok(self.apply(&f.erase_functor()?))
    }

    /// [`Self::transform`] by an erased functor.
    pub fn apply(&self, f: &AnyFunctor) -> Self {
        let kinds = f.output().to_vec();
        let f = f.clone();
        self.adapt(move |view, args| Plan::new(TransformNode { view, f: f.bind(args) }))
            .with_kinds(kinds)
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct TransformNode {
    view: Plan,
    f: FunctorPlan,
}

impl Node for TransformNode {
    fn open(&self) -> Port {
        let view = self.view.open();
        let f = self.f.open();
        Port::new(view.len, self.f.output.to_vec()).reading_from(&view, move |_, item| f(item))
    }
}
