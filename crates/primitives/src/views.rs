//! The views that primitives make of their arguments.

use impel_core::{Args, Error, Extent, Kind, Result};
use impel_kernels::views::{
    Adjacent, Clipped, GatheredRows, Neighbours, RadixKeys, Stretched, WriteIf,
};
use impel_views::{AnyFunctor, AnyOrder, AnyView, Plan};

/// The number of items that a launch works on, which perhaps only the device knows. It is a view of
/// that many `()`. An exact count has the same plan whichever view it came from, so kernels are
/// shared.
#[derive(Clone)]
pub struct ItemCount(AnyView);

impl ItemCount {
    /// Exactly `len`.
    pub fn exact(len: usize) -> Self {
        Self(AnyView::constant((), len))
    }

    /// The length of the zip of `views`. It is an error if their exact lengths differ.
    pub fn common<const N: usize>(views: [&AnyView; N]) -> Result<Self> {
        match AnyView::zip_extents(views)? {
            Extent::Exact(len) => Ok(Self::exact(len)),
            _ => Ok(AnyView::zip(views)?.item_count()),
        }
    }

    /// An upper bound on the count.
    pub fn bound(&self) -> usize {
        self.0.bound()
    }

    /// A view of that many `()`.
    pub fn view(&self) -> &AnyView {
        &self.0
    }

    /// Adds the count to a launch.
    pub fn bind(&self, args: &mut Args) -> Plan {
        self.0.bind(args)
    }

    /// The count divided by `size`, rounded up.
    pub fn div_ceil(&self, size: usize) -> Result<Self> {
        Ok(self.0.step_by(size)?.item_count())
    }

    /// The count multiplied by `factor`.
    pub fn times(&self, factor: usize) -> Self {
        let most = self.bound() * factor;
        let stretched = self.0.adapt(move |view, args| {
            args.reach(most);
            Plan::new(Stretched(view, factor as u32))
        });
        Self(stretched.with_extent(Extent::Counted(most)))
    }

    /// The sum of the two counts.
    pub fn plus(&self, other: &Self) -> Result<Self> {
        Ok(self.0.chain(&other.0)?.item_count())
    }
}

/// The adaptors that only algorithms use.
pub trait InnerViews {
    /// The view's length.
    fn item_count(&self) -> ItemCount;
    /// The view, cut to the length of `other` if `other` is shorter.
    fn clip(&self, other: &AnyView) -> AnyView;
    /// The rows at `indices`, to be read, where the view is rows of `width` items.
    fn rows_at(&self, width: usize, indices: &AnyView) -> Result<AnyView>;
    /// A sink of `(flag, item)`, which writes the item to this view only if the flag is set.
    fn write_if(&self) -> AnyView;
    /// Head flags: whether each item starts a run. Without `equality`, items are equal as they are
    /// in a sort.
    fn heads(&self, equality: Option<AnyFunctor>) -> AnyView;
    /// Whether each item comes strictly before its predecessor in `order`.
    fn descents(&self, order: &AnyOrder) -> AnyView;
    /// Adjacent differences: the first item, and then `op` of each item and its predecessor.
    fn differences(&self, op: AnyFunctor) -> AnyView;
    /// The radix key of each item. Sorting these keys in ascending order sorts the items by
    /// `order`.
    fn radix_keys(&self, order: &AnyOrder) -> AnyView;
}

impl InnerViews for AnyView {
    fn item_count(&self) -> ItemCount {
        match self.extent() {
            Extent::Exact(len) => ItemCount::exact(len),
            _ => ItemCount(self.adapt(|view, _| Plan::new(Stretched(view, 1))).with_kinds([])),
        }
    }

    fn clip(&self, other: &AnyView) -> AnyView {
        match (self.extent(), other.extent()) {
            (Extent::Exact(own), Extent::Exact(limit)) if own <= limit => self.clone(),
            (Extent::Exact(_), Extent::Exact(limit)) => self.slice(..limit).expect("it is longer"),
            (own, limit) => {
                let len = other.item_count();
                self.adapt(move |view, args| Plan::new(Clipped(view, len.bind(args))))
                    .with_extent(Extent::Counted(own.bound().min(limit.bound())))
            }
        }
    }

    fn rows_at(&self, width: usize, indices: &AnyView) -> Result<AnyView> {
        if width == 0 {
            return Err(Error::InvalidArgument("rows need a width of at least 1".into()));
        }
        if let Extent::Exact(len) = self.extent()
            && !len.is_multiple_of(width)
        {
            return Err(Error::InvalidArgument(format!(
                "{len} items are not whole rows of {width}"
            )));
        }
        let row_numbers = indices.repeat_each(width)?;
        let extent = row_numbers.extent();
        let rows = self.adapt(move |items, args| {
            let width = args.length(width);
            Plan::new(GatheredRows { items, width, row_numbers: row_numbers.bind(args) })
        });
        Ok(rows.with_extent(extent))
    }

    fn write_if(&self) -> AnyView {
        self.adapt(|sink, _| Plan::new(WriteIf(sink)))
            .with_kinds([&[Kind::Bool], self.kinds()].concat())
    }

    fn heads(&self, equality: Option<AnyFunctor>) -> AnyView {
        let heads = self.adapt(move |view, args| {
            let equality = equality.as_ref().map(|equality| equality.bind(args));
            Plan::new(Adjacent(view, Neighbours::Head(equality)))
        });
        heads.with_kinds([Kind::Bool])
    }

    fn descents(&self, order: &AnyOrder) -> AnyView {
        let order = order.clone();
        self.adapt(move |view, args| {
            Plan::new(Adjacent(view, Neighbours::Descent(order.bind(args))))
        })
        .with_kinds([Kind::Bool])
    }

    fn differences(&self, op: AnyFunctor) -> AnyView {
        self.adapt(move |view, args| {
            Plan::new(Adjacent(view, Neighbours::Difference(op.bind(args))))
        })
    }

    fn radix_keys(&self, order: &AnyOrder) -> AnyView {
        let kinds = order.radix_kinds();
        let words = kinds.len();
        let order = order.clone();
        self.adapt(move |items, args| {
            Plan::new(RadixKeys { items, order: order.bind(args), words })
        })
        .with_kinds(kinds)
    }
}

/// The view of the positions below `len`, as integers of `kind`, which has 32 or 64 bits.
pub(crate) fn positions(kind: Kind, len: usize) -> AnyView {
    let unsigned =
        if kind.words() == 1 { AnyView::counter(0u32, len) } else { AnyView::counter(0u64, len) };
    unsigned.cast(&[kind])
}

/// The view of one item with these leaves, all zero.
pub(crate) fn zero(kinds: &[Kind]) -> AnyView {
    let plan = Plan::new(impel_kernels::views::Zero(kinds.to_vec()));
    AnyView::new(Extent::Exact(1), kinds, move |_| plan.clone())
}
