use std::rc::Rc;

use impel_core::Result;
use impel_core::trace::{Traced, Val, when};

use super::zip::side_by_side;
use crate::{AnyView, Counts, Erase, Node, Plan, Port, Sequence, Sink, View};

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

impl<S: Sink, F: View<Item = bool>> Sink for Masked<S, F> {
    const SEAL: crate::Seal<Self> = crate::Seal::ADAPTOR;
}

impl<S: Erase, F: Erase> Erase for Masked<S, F> {
    fn erase(&self, counts: Counts) -> Result<AnyView> {
        self.sink.erase(counts)?.masked(&self.flags.erase(counts)?)
    }
}

impl AnyView {
    /// See [`Sequence::masked`].
    pub fn masked(&self, flags: &Self) -> Result<Self> {
        let extent = Self::zip_extents([self, flags])?;
        let flags = flags.clone();
        let masked =
            self.adapt(move |sink, args| Plan::new(MaskedNode { sink, flags: flags.bind(args) }));
        Ok(masked.with_extent(extent))
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct MaskedNode {
    sink: Plan,
    flags: Plan,
}

impl Node for MaskedNode {
    fn open(&self) -> Port {
        let sink = self.sink.open();
        let flags = self.flags.open();
        let mut port = side_by_side(&[sink.clone(), flags.clone()]);
        let is_set = Rc::new(move |i| Val::from_value(flags.read(i)));
        port.kinds = sink.kinds.clone();
        port.mask = Some(is_set.clone());
        port.writing(move |i, item| when(is_set(i), || sink.write(i, item)))
    }
}
