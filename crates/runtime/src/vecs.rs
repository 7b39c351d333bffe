//! Results of tuples, which take one vector for each field.

use impel_core::{ColumnTree, Element, Family, Layout, Result};
use impel_views::AnyView;

use crate::{Column, Context, DeviceVec};

/// What a view of `T` collects to: `DeviceVec<T>`, or a tuple of vectors if `T` is a tuple.
///
/// In code that is generic over `T: Number`, it is known to be `DeviceVec<T>`.
pub type Vecs<T> = <<T as Element>::Columns as ColumnTree>::Of<Columns>;

/// The columns of a result while it is being written.
pub struct Columns {
    /// In reverse order, so that [`Family::next`] can pop them.
    columns: Vec<Column>,
    len: usize,
}

impl Columns {
    /// Allocates room for `len` items of this layout.
    pub fn new(context: &Context, layout: Layout, len: usize) -> Result<Self> {
        let column = |layout: &Layout| Column::of_layout(context, *layout, len);
        Ok(Self { columns: layout.columns().iter().rev().map(column).collect::<Result<_>>()?, len })
    }

    /// The sink of whole items.
    pub fn view(&self) -> Result<AnyView> {
        AnyView::zip(self.columns.iter().rev().map(Column::view))
    }

    /// Turns the columns into vectors of at most `len` items. `T` must have the layout that was
    /// given to [`Self::new`].
    pub fn finish<T: Element>(mut self, len: usize) -> Vecs<T> {
        self.columns.iter_mut().for_each(|column| column.set_len(len.min(self.len)));
        T::Columns::build(&mut self)
    }
}

impl Family for Columns {
    type Of<T: Element> = DeviceVec<T>;

    fn next<T: Element>(&mut self) -> DeviceVec<T> {
        DeviceVec::from_column(self.columns.pop().expect("a layout has one column for each vector"))
    }
}
