use std::marker::PhantomData;

use impel_core::trace::{Traced, Value};
use impel_core::{Element, Extent, Layout, Length, Result};

use crate::{
    AnyFunctor, AnyView, Counts, Erase, FunctorPlan, Node, Plan, Port, Procedure, Sequence, Sink,
};

/// The sink that [`sink_with`] makes.
#[derive(Debug)]
#[must_use = "views are lazy"]
pub struct SinkWith<T, P> {
    len: usize,
    procedure: P,
    item: PhantomData<T>,
}

/// A sink that takes `len` items, and runs `procedure` with the position and the value of each that
/// is written, in no set order.
#[doc(alias = "tabulate_output_iterator")]
pub fn sink_with<T: Element, P: Procedure<(usize, T)>>(len: usize, procedure: P) -> SinkWith<T, P> {
    SinkWith { len, procedure, item: PhantomData }
}

impl<T: Element, P: Procedure<(usize, T)>> Sequence for SinkWith<T, P> {
    type Item = T;
}

impl<T: Element, P: Procedure<(usize, T)>> Sink for SinkWith<T, P> {
    const SEAL: crate::Seal<Self> = crate::Seal::ADAPTOR;
}

impl<T: Element, P: Procedure<(usize, T)>> Erase for SinkWith<T, P> {
    fn erase(&self, _: Counts) -> Result<AnyView> {
        Ok(AnyView::calls(self.len, self.procedure.erase_procedure()?, T::LAYOUT, true))
    }
}

impl AnyView {
    /// The sink of `len` items that calls `procedure` with each item, or with `(position, item)` if
    /// `numbered`.
    pub fn calls(len: usize, procedure: AnyFunctor, item: Layout, numbered: bool) -> Self {
        Self::new(Extent::Exact(len), item.kinds(), move |args| {
            Plan::new(CallsNode {
                len: args.length(len),
                procedure: procedure.bind(args),
                item,
                numbered,
            })
        })
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct CallsNode {
    len: Length,
    procedure: FunctorPlan,
    item: Layout,
    numbered: bool,
}

impl Node for CallsNode {
    fn open(&self) -> Port {
        let call = self.procedure.open();
        let numbered = self.numbered;
        Port::new(self.len.get(), self.item.kinds()).writing(move |i, item| {
            call(if numbered { Value::join([i.to_usize().value(), item]) } else { item });
        })
    }
}
