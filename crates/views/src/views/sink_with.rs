use std::marker::PhantomData;

use impel_core::trace::{Traced, Value};
use impel_core::{Args, Element, Extent, Layout, Length, Result};

use crate::{Bind, Counts, Function, Node, Plan, Port, Procedure, Sequence, Sink};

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

impl<T: Element, P: Procedure<(usize, T)>> Sink for SinkWith<T, P> {}

impl<T: Element, P: Procedure<(usize, T)>> Bind for SinkWith<T, P> {
    fn extent(&self, _: Counts) -> Result<Extent> {
        Ok(Extent::Exact(self.len))
    }

    fn bind(&self, args: &mut Args) -> Result<Plan> {
        Ok(Plan::new(Calls {
            len: args.length(self.len),
            procedure: self.procedure.procedure(args)?,
            item: T::LAYOUT,
            numbered: true,
        }))
    }
}

/// The sink that calls a procedure.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Calls {
    /// How many items it takes.
    pub len: Length,
    /// What it calls.
    pub procedure: Function,
    /// The type of the items.
    pub item: Layout,
    /// Whether the procedure takes each item's position too.
    pub numbered: bool,
}

impl Node for Calls {
    fn open(&self) -> Port {
        let (call, numbered) = (self.procedure.open(), self.numbered);
        Port::new(self.len.get(), self.item.kinds()).writing(move |i, item| {
            call(if numbered { Value::join([i.to_usize().value(), item]) } else { item });
        })
    }
}
