//! Small views that give a primitive's arguments the types and the lengths that its kernel takes.

use impel_core::trace::{Index, Traced, Val, Value, when};
use impel_core::{Kind, Length};
use impel_views::{Node, Plan, Port};

/// A sink of `(flag, item)` pairs, which writes the item to the wrapped sink only if the flag is
/// set.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct WriteIf(pub Plan);

impl Node for WriteIf {
    fn open(&self) -> Port {
        let sink = self.0.open();
        Port::new(sink.len, [&[Kind::Bool], &sink.kinds[..]].concat()).following(&sink).writing(
            move |i, flagged| {
                let (flag, item) = flagged.split(1);
                when(Val::from_value(flag), || sink.write(i, item));
            },
        )
    }
}

/// A sink of an ordinal and an item. An *ordinal* is a `u64` that is a position plus one, or zero for
/// no item. It writes the item and then the position to the wrapped sink. Where there is no item, all
/// the position's bits are set.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Unnumbered(pub Plan);

impl Node for Unnumbered {
    fn open(&self) -> Port {
        let sink = self.0.open();
        let (&kind, item) = sink.kinds.split_last().expect("the last leaf is a position");
        Port::new(sink.len, [&[Kind::U64], item].concat()).counted(sink.counted).writing(
            move |i, numbered| {
                let (ordinal, item) = numbered.split(1);
                let position = Val::<u64>::from_value(ordinal) - 1;
                sink.write(i, Value::join([item, position.value().cast(kind)]));
            },
        )
    }
}

/// A sink with no end. It writes to the first view at the positions that the second has, and drops
/// all other writes.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Bounded(pub Plan, pub Plan);

impl Node for Bounded {
    fn open(&self) -> Port {
        let sink = self.0.open();
        let len = self.1.open().len;
        let written = sink.clone();
        Port::new(Index::endless(), sink.kinds.clone())
            .writing(move |i, item| when(i.lt(len), || written.write(i, item)))
            .in_runs_of(&sink, move |i, count| ((i + (count - 1)).lt(len), i))
    }
}

/// The view of one item with these leaves, all zero.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Zero(pub Vec<Kind>);

impl Node for Zero {
    fn open(&self) -> Port {
        let zero = Value::zero(&self.0);
        Port::new(1.into(), self.0.clone()).reading(move |_| zero)
    }
}

/// The first view, cut to the length of the second if that is shorter.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Clipped(pub Plan, pub Plan);

impl Node for Clipped {
    fn open(&self) -> Port {
        let mut view = self.0.open().counted(true);
        view.len = view.len.min(self.1.open().len);
        view
    }
}

/// A view of `()` items, whose length is the wrapped view's times this factor, if there is one.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Stretched(pub Plan, pub Option<Length>);

impl Node for Stretched {
    fn open(&self) -> Port {
        let factor = self.1.map_or(Index::from(1), Length::get);
        Port::new(self.0.open().len * factor, Vec::new()).counted(true).reading(|_| ().value())
    }
}
