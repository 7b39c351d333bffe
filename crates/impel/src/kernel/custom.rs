//! Views of your own.

use impel_core::{Element, Result};
use impel_views::View;

/// What a type of your own means as a view. With `#[derive(View)]`, every algorithm and adaptor
/// then takes it, and it fuses as Impel's own views do.
///
/// Any rule from a position to an item is a `counter` and a functor that captures the type's data:
///
/// ```
/// use impel::kernel::DefineView;
/// use impel::prelude::*;
///
/// #[derive(Clone, Copy, View)]
/// struct Diagonal<'a> {
///     matrix: &'a DeviceVec<f32>,
///     side: u32,
/// }
///
/// impl DefineView for Diagonal<'_> {
///     type Item = f32;
///
///     fn define(&self) -> impel::Result<impl View<Item = f32>> {
///         let Self { matrix, side } = *self;
///         let item = functor!([matrix: [f32], side: u32] |i: u32| matrix[i * side + i]);
///         Ok(counter(0, side as usize).transform(item))
///     }
/// }
///
/// let gpu = Device::open()?;
/// let matrix = gpu.upload(&[1.0, 2.0, 3.0, 4.0])?;
/// let trace = gpu.reduce(Diagonal { matrix: &matrix, side: 2 }, 0.0, Plus)?;
/// assert_eq!(trace.read()?, 5.0);
/// # Ok::<(), impel::Error>(())
/// ```
///
/// Such a type can only be read, since it may hold a shared borrow:
///
/// ```compile_fail,E0046
/// # use impel::kernel::DefineView;
/// # use impel::prelude::*;
/// #[derive(Clone, Copy, View)]
/// struct Shared<'a>(&'a DeviceVec<f32>);
/// # impl DefineView for Shared<'_> {
/// #     type Item = f32;
/// #     fn define(&self) -> impel::Result<impl View<Item = f32>> { Ok(self.0) }
/// # }
///
/// impl Sink for Shared<'_> {}
/// ```
pub trait DefineView {
    /// The type of each item.
    type Item: Element;

    /// The view that it stands for. A call that consumes it may run this more than once, and returns
    /// any error. If the runs differ, the call gives an error or unspecified items, and nothing worse.
    fn define(&self) -> Result<impl View<Item = Self::Item>>;
}
