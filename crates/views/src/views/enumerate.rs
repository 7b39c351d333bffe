use impel_core::trace::{Traced, Value};
use impel_core::{Error, Kind, Result};

use crate::{AnyView, Counts, Erase, Node, Plan, Port, Sequence, View};

/// The view that [`Sequence::enumerate`] makes.
#[derive(Clone, Copy, Debug)]
#[must_use = "views are lazy"]
pub struct Enumerate<V>(pub(crate) V);

impl<V: View> Sequence for Enumerate<V> {
    type Item = (u32, V::Item);
}

impl<V: View> View for Enumerate<V> {
    fn fetch(&self, index: usize) -> Result<Self::Item> {
        Ok((index as u32, self.0.fetch(index)?))
    }
}

impl<V: Erase> Erase for Enumerate<V> {
    fn erase(&self, counts: Counts) -> Result<AnyView> {
        let view = self.0.erase(counts)?;
        Error::check_limit("items to number with `u32`", view.bound() as u64, 1 << 32)?;
        let kinds = [&[Kind::U32], view.kinds()].concat();
        Ok(view.adapt(|view, _| Plan::new(EnumerateNode(view))).with_kinds(kinds))
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct EnumerateNode(Plan);

impl Node for EnumerateNode {
    fn open(&self) -> Port {
        let view = self.0.open();
        Port::new(view.len, [&[Kind::U32], &view.kinds[..]].concat())
            .reading_from(&view, |i, item| Value::join([i.low().value(), item]))
    }
}
