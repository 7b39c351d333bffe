use impel_core::trace::{Traced, Value};
use impel_core::{Args, Error, Extent, Kind, Result};

use crate::{Bind, Counts, Node, Plan, Port, Sequence, View};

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

impl<V: Bind> Bind for Enumerate<V> {
    fn extent(&self, counts: Counts) -> Result<Extent> {
        let extent = self.0.extent(counts)?;
        Error::check_limit("items to number with `u32`", extent.bound() as u64, 1 << 32)?;
        Ok(extent)
    }

    fn bind(&self, args: &mut Args) -> Result<Plan> {
        Ok(Plan::new(EnumerateNode(self.0.bind(args)?)))
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct EnumerateNode(Plan);

impl Node for EnumerateNode {
    fn open(&self) -> Port {
        let view = self.0.open();
        Port::new(view.len, [&[Kind::U32], &view.kinds[..]].concat())
            .following(&view)
            .reading(move |i| Value::join([i.low().value(), view.read(i)]))
    }
}
