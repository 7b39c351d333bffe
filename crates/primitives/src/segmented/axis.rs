//! Equal segments: the lines along one axis of a tensor.

use impel_core::{Error, Extent, Result};
use impel_kernels::views::{Slabs, Transposed};
use impel_macros::functor;
use impel_views::{AnyView, Plan};

use crate::ItemCount;
use crate::views::row_ranges;

/// The middle axis of a row-major tensor of the shape `[slabs, len, stride]`. A segment is the `len`
/// items that share the other two indices. Segments are *rows* if `stride` is 1, and else *columns*.
#[derive(Clone)]
pub struct Axis {
    /// How many slabs there are.
    pub slabs: ItemCount,
    /// The items in a segment, which is not zero.
    pub len: usize,
    /// The distance between a segment's items, which is not zero.
    pub stride: usize,
}

impl Axis {
    /// The rows of `width` of the `items`. Items that are not whole rows are an error now if the host
    /// knows their number, and otherwise a fault.
    pub(crate) fn rows(items: &ItemCount, width: usize) -> Result<Self> {
        if width == 0 {
            return Err(Error::InvalidArgument("rows need a width of at least 1".into()));
        }
        match items.view().extent() {
            Extent::Exact(len) if !len.is_multiple_of(width) => {
                Err(Error::InvalidArgument(format!("{len} items are not whole rows of {width}")))
            }
            // All widths past the number of items give no rows.
            _ => Ok(Self::of(items, width.min(items.bound() + 1), 1, None)),
        }
    }

    /// The axis of `items`, whose length the host has checked if it knows it. Otherwise the device
    /// checks that they are whole slabs, and as many as are `expected`.
    pub(crate) fn of(
        items: &ItemCount,
        len: usize,
        stride: usize,
        expected: Option<usize>,
    ) -> Self {
        let size = len * stride;
        let most = expected.unwrap_or(items.bound() / size);
        let slabs = match items.view().extent() {
            Extent::Exact(_) => ItemCount::exact(most),
            _ => {
                let slabs = items.view().adapt(move |items, args| {
                    let expected = expected.map(|slabs| args.length(slabs));
                    Plan::new(Slabs { items, size: args.length(size), expected })
                });
                ItemCount::of(slabs.with_extent(Extent::Counted(most)))
            }
        };
        Self { slabs, len, stride }
    }

    /// The same axis of a tensor that has `len` items along it.
    pub(crate) fn with_len(&self, len: usize) -> Self {
        Self { len, ..self.clone() }
    }

    /// How many segments there are.
    pub(crate) fn count(&self) -> ItemCount {
        self.slabs.times(self.stride)
    }

    /// How many items there are.
    pub(crate) fn items(&self) -> ItemCount {
        self.slabs.times(self.len * self.stride)
    }

    /// The tensor in `view`, with its segments as rows.
    pub(crate) fn as_rows(&self, view: &AnyView) -> AnyView {
        if self.stride == 1 {
            return view.clone();
        }
        let Self { slabs, len, stride } = self.clone();
        let items = self.items();
        let most = items.bound();
        let rows = view.adapt(move |view, args| {
            args.reach(most);
            let slabs = slabs.bind(args);
            Plan::new(Transposed {
                view,
                slabs,
                height: args.length(len),
                stride: args.length(stride),
            })
        });
        rows.with_extent(items.view().extent())
    }

    /// The start and the end of each segment in [`Self::as_rows`].
    pub(crate) fn ranges(&self) -> AnyView {
        row_ranges(&self.count(), &ItemCount::exact(self.len), None)
    }

    /// The position in the tensor of each segment's first item, as a `u64`.
    pub(crate) fn starts(&self) -> Result<AnyView> {
        let len = self.len as u64;
        let stride = self.stride as u64;
        let numbers = AnyView::counter(0u64, self.count().bound());
        match stride {
            1 => numbers.transform(functor!([len: u64] |row: u64| row * len)),
            _ => numbers.transform(functor!([len: u64, stride: u64] |column: u64| {
                column / stride * len * stride + column % stride
            })),
        }
    }

    /// The segment that each of the first `items` positions of the tensor is in, as a `u64`.
    pub(crate) fn owners(&self, items: usize) -> Result<AnyView> {
        let stride = self.stride as u64;
        let size = self.len as u64 * stride;
        let owner = functor!([size: u64, stride: u64] |i: u64| i / size * stride + i % stride);
        AnyView::counter(0u64, items).transform(owner)
    }
}
