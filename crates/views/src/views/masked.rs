use std::rc::Rc;

use impel_core::trace::{Traced, Val, when};
use impel_core::{Args, Extent, Result};

use super::zip::side_by_side;
use crate::{Bind, Counts, Node, Plan, Port, Sequence, Sink, View, zip_extents};

/// The sink that [`Sequence::masked`] makes.
#[derive(Clone, Copy, Debug)]
#[must_use = "views are lazy"]
pub struct Masked<S, F> {
    pub(crate) sink: S,
    pub(crate) flags: F,
}

impl<S: Sink, F: View<Item = bool>> Sequence for Masked<S, F> {
    type Item = S::Item;
}

impl<S: Sink, F: View<Item = bool>> Sink for Masked<S, F> {}

impl<S: Bind, F: Bind> Bind for Masked<S, F> {
    fn extent(&self, counts: Counts) -> Result<Extent> {
        zip_extents(&[&self.sink, &self.flags], counts)
    }

    fn bind(&self, args: &mut Args) -> Result<Plan> {
        Ok(Plan::new(MaskedNode { sink: self.sink.bind(args)?, flags: self.flags.bind(args)? }))
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct MaskedNode {
    sink: Plan,
    flags: Plan,
}

impl Node for MaskedNode {
    fn open(&self) -> Port {
        let (sink, flags) = (self.sink.open(), self.flags.open());
        let mut port = side_by_side(&[sink.clone(), flags.clone()]);
        let is_set = Rc::new(move |i| Val::from_value(flags.read(i)));
        (port.kinds, port.mask) = (sink.kinds.clone(), Some(is_set.clone() as _));
        port.writing(move |i, item| when(is_set(i), || sink.write(i, item)))
    }
}
