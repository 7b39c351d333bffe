use std::marker::PhantomData;

use impel_core::{Element, Layout, Result};

use crate::{
    AnyFunctor, AnyView, Counts, Erase, Functor, FunctorPlan, Node, Plan, Port, Sequence, Sink,
    View, ViewMut,
};

/// The sink that [`Sequence::transform_output`] makes.
#[derive(Debug)]
#[must_use = "views are lazy"]
pub struct TransformOutput<S, F, T> {
    pub(crate) sink: S,
    pub(crate) write: F,
    pub(crate) item: PhantomData<T>,
}

impl<T: Element, S: Sink, F: Functor<T, Output = S::Item>> Sequence for TransformOutput<S, F, T> {
    type Item = T;
}

impl<T: Element, S: Sink, F: Functor<T, Output = S::Item>> Sink for TransformOutput<S, F, T> {
    const SEAL: crate::Seal<Self> = crate::Seal::ADAPTOR;
}

impl<T: Element, S: Sink, F: Functor<T>> Erase for TransformOutput<S, F, T> {
    fn erase(&self, counts: Counts) -> Result<AnyView> {
        Ok(converted(&self.sink.erase(counts)?, T::LAYOUT, None, self.write.erase_functor()?))
    }
}

/// The view that [`Sequence::transform_both`] makes.
#[derive(Debug)]
#[must_use = "views are lazy"]
pub struct TransformBoth<M, R, W> {
    pub(crate) view: M,
    pub(crate) read: R,
    pub(crate) write: W,
}

impl<M: ViewMut, R: Functor<M::Item>, W: Functor<R::Output>> Sequence for TransformBoth<M, R, W> {
    type Item = R::Output;
}

impl<M: ViewMut, R: Functor<M::Item>, W: Functor<R::Output>> View for TransformBoth<M, R, W> {
    fn fetch(&self, index: usize) -> Result<R::Output> {
        Ok(self.read.call(self.view.fetch(index)?))
    }
}

impl<M: ViewMut, R: Functor<M::Item>, W: Functor<R::Output>> Sink for TransformBoth<M, R, W> {
    const SEAL: crate::Seal<Self> = crate::Seal::ADAPTOR;
}

impl<M: ViewMut, R: Functor<M::Item>, W: Functor<R::Output>> ViewMut for TransformBoth<M, R, W> {}

impl<M: ViewMut, R: Functor<M::Item>, W: Functor<R::Output>> Erase for TransformBoth<M, R, W> {
    fn erase(&self, counts: Counts) -> Result<AnyView> {
        let read = self.read.erase_functor()?;
        let write = self.write.erase_functor()?;
        Ok(converted(&self.view.erase(counts)?, R::Output::LAYOUT, Some(read), write)
            .or_lossy(true))
    }
}

/// The view of `sink` with items of type `item`: `write` converts each item that is stored, and
/// `read` each item that is loaded.
fn converted(sink: &AnyView, item: Layout, read: Option<AnyFunctor>, write: AnyFunctor) -> AnyView {
    let view = sink.adapt(move |sink, args| {
        let read = read.as_ref().map(|read| read.bind(args));
        Plan::new(OutputNode { sink, item, read, write: write.bind(args) })
    });
    view.with_kinds(item.kinds())
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct OutputNode {
    sink: Plan,
    item: Layout,
    read: Option<FunctorPlan>,
    write: FunctorPlan,
}

impl Node for OutputNode {
    fn open(&self) -> Port {
        let sink = self.sink.open();
        let write = self.write.open();
        let mut port = sink.clone();
        port.kinds = self.item.kinds();
        if let Some(read) = self.read.as_ref().map(FunctorPlan::open) {
            port = port.reading_from(&sink, move |_, item| read(item));
        }
        port.writing_to(&sink, move |item| write(item))
    }
}
