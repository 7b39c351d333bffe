use std::marker::PhantomData;

use impel_core::{Args, Element, Extent, Layout, Result};

use crate::{Bind, Counts, Function, Functor, Node, Plan, Port, Sequence, Sink, View, ViewMut};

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

impl<T: Element, S: Sink, F: Functor<T, Output = S::Item>> Sink for TransformOutput<S, F, T> {}

impl<T: Element, S: Sink, F: Functor<T>> Bind for TransformOutput<S, F, T> {
    fn extent(&self, counts: Counts) -> Result<Extent> {
        self.sink.extent(counts)
    }

    fn bind(&self, args: &mut Args) -> Result<Plan> {
        let (sink, write) = (self.sink.bind(args)?, self.write.function(args)?);
        Ok(Plan::new(OutputNode { sink, item: T::LAYOUT, read: None, write }))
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

impl<M: ViewMut, R: Functor<M::Item>, W: Functor<R::Output>> Sink for TransformBoth<M, R, W> {}

impl<M: ViewMut, R: Functor<M::Item>, W: Functor<R::Output>> ViewMut for TransformBoth<M, R, W> {}

impl<M: ViewMut, R: Functor<M::Item>, W: Functor<R::Output>> Bind for TransformBoth<M, R, W> {
    fn extent(&self, counts: Counts) -> Result<Extent> {
        self.view.extent(counts)
    }

    fn bind(&self, args: &mut Args) -> Result<Plan> {
        args.lossy = true;
        let (read, write) = (Some(self.read.function(args)?), self.write.function(args)?);
        Ok(Plan::new(OutputNode {
            sink: self.view.bind(args)?,
            item: R::Output::LAYOUT,
            read,
            write,
        }))
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct OutputNode {
    sink: Plan,
    item: Layout,
    read: Option<Function>,
    write: Function,
}

impl Node for OutputNode {
    fn open(&self) -> Port {
        let (sink, write) = (self.sink.open(), self.write.open());
        let (view, mut port) = (sink.clone(), sink.clone());
        port.kinds = self.item.kinds();
        if let Some(read) = self.read.as_ref().map(Function::open) {
            port = port.reading(move |i| read(view.read(i)));
        }
        port.writing(move |i, item| sink.write(i, write(item)))
    }
}
