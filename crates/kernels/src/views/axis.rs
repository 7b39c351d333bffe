//! Views that arrange items as equal segments.

use impel_core::trace::{Index, Traced, Value, raise, select, when};
use impel_core::{Fault, Kind, Length};
use impel_views::{Node, Plan, Port};

/// A view of `()` for each whole *slab* of `size` of the `items`. It raises a fault if items are left
/// over, or if the number of slabs is not the `expected` one. With an `expected` number, a fault leaves it empty, so
/// that a call writes nothing to a tensor of the wrong shape.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct Slabs {
    pub items: Plan,
    pub size: Length,
    pub expected: Option<Length>,
}

impl Node for Slabs {
    fn open(&self) -> Port {
        let (slabs, rest) = self.items.open().len.div_rem(self.size.get());
        let expected = self.expected.map_or(slabs, Length::get);
        let is_bad = !rest.eq(0) | !slabs.eq(expected);
        raise(Fault::BadSegments, is_bad);
        let len = if self.expected.is_some() { select(is_bad, 0.into(), slabs) } else { slabs };
        Port::new(len, Vec::new()).counted(true).reading(|_| ().value())
    }
}

/// The `sink`, which drops every write unless there are `size` of the `items`.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct IfSized {
    pub sink: Plan,
    pub items: Plan,
    pub size: Length,
}

impl Node for IfSized {
    fn open(&self) -> Port {
        let sink = self.sink.open();
        let has_size = self.items.open().len.eq(self.size.get());
        let written = sink.clone();
        Port::new(sink.len, sink.kinds.clone())
            .following(&sink)
            .writing(move |i, item| when(has_size, || written.write(i, item)))
            .in_runs_of(&sink, move |i, _| (has_size, i))
    }
}

/// The view of the start and the end, as `u64`s, of each row, or of each piece of each row. `rows` has
/// the length of their number, and `width` that of a row. All but a row's last piece have `piece`
/// items.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct RowPieces {
    pub rows: Plan,
    pub width: Plan,
    pub piece: Option<Length>,
}

impl Node for RowPieces {
    fn open(&self) -> Port {
        let rows = self.rows.open();
        let width = self.width.open().len;
        let piece = self.piece.map(Length::get);
        let pieces = piece.map_or(1.into(), |piece| width.div_ceil(piece));
        Port::new(rows.len * pieces, vec![Kind::U64; 2]).counted(rows.counted).reading(move |i| {
            let (row, start, end) = piece.map_or((i, 0.into(), width), |piece| {
                let (row, number) = i.div_rem(pieces);
                (row, number * piece, ((number + 1) * piece).min(width))
            });
            Value::join([start, end].map(|column| (row * width + column).to_u64().value()))
        })
    }
}

/// A tensor of the shape `[slabs, height, stride]`, with its last two axes exchanged, so that each of
/// its columns is a row. `slabs` has the length of their number. Writes past the end of `view` are
/// dropped.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct Transposed {
    pub view: Plan,
    pub slabs: Plan,
    pub height: Length,
    pub stride: Length,
}

impl Node for Transposed {
    fn open(&self) -> Port {
        let view = self.view.open();
        let sink = view.clone();
        let slabs = self.slabs.open();
        let height = self.height.get();
        let stride = self.stride.get();
        let position = move |i: Index| {
            let (column, row) = i.div_rem(height);
            let (slab, inner) = column.div_rem(stride);
            (slab * height + row) * stride + inner
        };
        Port::new(slabs.len * height * stride, view.kinds.clone())
            .counted(slabs.counted)
            .reading(move |i| view.read(position(i)))
            .writing(move |i, item| sink.write_if_room(position(i), item))
    }
}
