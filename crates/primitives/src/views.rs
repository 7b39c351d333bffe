//! The views that primitives make of their arguments.

use impel_core::{Args, Extent, Kind, Result};
use impel_kernels::views::{
    Adjacent, Bounded, Clipped, GatheredRows, Neighbours, RadixKeys, RowPieces, Stretched,
    Unnumbered, WriteIf,
};
use impel_views::{AnyFunctor, AnyOrder, AnyView, Plan};

use crate::Axis;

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

    /// The length of a view of `()`.
    pub(crate) fn of(units: AnyView) -> Self {
        Self(units)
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

    /// The count multiplied by `factor`. The product of the bound must not overflow.
    pub fn times(&self, factor: usize) -> Self {
        let most = self.bound() * factor;
        if let Extent::Exact(_) = self.0.extent() {
            return Self::exact(most);
        }
        let stretched = self.0.adapt(move |view, args| {
            args.reach(most);
            Plan::new(Stretched(view, Some(args.length(factor))))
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
    /// This sink, for a kernel that writes `len` items and does not look at its length. The two are
    /// checked as views that go side by side are, and a write past either is dropped.
    fn taking(&self, len: &ItemCount) -> Result<AnyView>;
    /// This sink of an item and its position, as a sink of an ordinal and the item. An *ordinal* is
    /// a position plus one, as a `u64`, or zero where there is no item.
    fn unnumbered(&self) -> AnyView;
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
            _ => ItemCount(self.adapt(|view, _| Plan::new(Stretched(view, None))).with_kinds([])),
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
        let rows = Axis::rows(&self.item_count(), width)?.slabs;
        let row_numbers = indices.repeat_each(width)?;
        let extent = row_numbers.extent();
        let gathered = self.adapt(move |items, args| {
            let width = args.length(width);
            Plan::new(GatheredRows {
                items,
                rows: rows.bind(args),
                width,
                row_numbers: row_numbers.bind(args),
            })
        });
        Ok(gathered.with_extent(extent))
    }

    fn write_if(&self) -> AnyView {
        self.adapt(|sink, _| Plan::new(WriteIf(sink)))
            .with_kinds([&[Kind::Bool], self.kinds()].concat())
    }

    fn taking(&self, len: &ItemCount) -> Result<AnyView> {
        let common = ItemCount::common([len.view(), self])?;
        if let Extent::Exact(_) = common.view().extent() {
            return Ok(self.clone());
        }
        let sink = self.adapt(move |sink, args| Plan::new(Bounded(sink, common.bind(args))));
        Ok(sink.with_extent(Extent::Endless(0)))
    }

    fn unnumbered(&self) -> AnyView {
        let item = &self.kinds()[..self.kinds().len() - 1];
        self.adapt(|sink, _| Plan::new(Unnumbered(sink))).with_kinds([&[Kind::U64], item].concat())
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

/// The view of the start and the end, as `u64`s, of each of `rows` rows of `width` items. Given a
/// `piece`, each row is cut into ranges of that many items and a last one.
pub(crate) fn row_ranges(rows: &ItemCount, width: &ItemCount, piece: Option<usize>) -> AnyView {
    let pieces = piece.map_or(1, |piece| width.bound().div_ceil(piece));
    let extent = match (piece, width.view().extent()) {
        (Some(_), Extent::Counted(_)) => Extent::Counted(rows.bound() * pieces),
        _ => rows.view().extent().map(|rows| rows * pieces),
    };
    let items = rows.bound() * width.bound();
    let width = width.clone();
    let ranges = rows.view().adapt(move |rows, args| {
        args.reach(items);
        let piece = piece.map(|piece| args.length(piece));
        Plan::new(RowPieces { rows, width: width.bind(args), piece })
    });
    ranges.with_extent(extent).with_kinds([Kind::U64; 2])
}

/// [`row_ranges`] of the pieces of one row of `len` items.
pub(crate) fn piece_ranges(len: &ItemCount, piece: usize) -> AnyView {
    row_ranges(&ItemCount::exact(1), len, Some(piece))
}

/// The leaves of the form in which `order` compares keys.
pub(crate) fn form_kinds(order: &AnyOrder) -> Vec<Kind> {
    order.live_bits().map_or_else(|| order.key_kinds().to_vec(), |_| order.radix_kinds())
}
