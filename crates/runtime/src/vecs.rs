//! Results of tuples, which take one vector for each field.

use impel_core::{Args, Element, Extent, Family, Layout, Result};
use impel_views::{Bind, Counts, Plan, zip_plans};

use crate::{Column, Context, DeviceVec};

/// What a view of `T` collects to: `DeviceVec<T>`, or a tuple of vectors if `T` is a tuple.
pub type Vecs<T> = <T as Element>::Columns<Columns>;

/// The columns of a result while it is being written. It is a sink of whole items.
pub struct Columns {
    /// The last column first.
    columns: Vec<Column>,
    len: usize,
}

impl Columns {
    /// Allocates room for `len` items of this layout.
    pub fn new(context: &Context, layout: Layout, len: usize) -> Result<Self> {
        let column = |layout: &Layout| Column::new(context, layout.kinds(), len);
        Ok(Self { columns: layout.columns().iter().rev().map(column).collect::<Result<_>>()?, len })
    }

    /// The first `len` items, as vectors. `T` is the type that it was made for.
    pub fn finish<T: Element>(mut self, len: usize) -> Vecs<T> {
        self.columns.iter_mut().for_each(|column| column.set_len(len));
        T::columns(&mut self)
    }
}

impl Family for Columns {
    type Of<T: Element> = DeviceVec<T>;

    fn next<T: Element>(&mut self) -> DeviceVec<T> {
        DeviceVec::from_column(self.columns.pop().expect("a layout has one column for each vector"))
    }
}

impl Bind for Columns {
    fn extent(&self, _: Counts) -> Result<Extent> {
        Ok(Extent::Exact(self.len))
    }

    fn bind(&self, args: &mut Args) -> Result<Plan> {
        let columns: Vec<&dyn Bind> = self.columns.iter().rev().map(|column| column as _).collect();
        zip_plans(&columns, args)
    }
}
