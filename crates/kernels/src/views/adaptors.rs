//! Small views that give a primitive's arguments the types and the lengths that its kernel takes.

use impel_core::Kind;
use impel_core::trace::{Traced, Val, Value, when};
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

/// The view of `(position + 1, item)` pairs, where the first is an integer of this kind.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Ordinals(pub Plan, pub Kind);

impl Node for Ordinals {
    fn open(&self) -> Port {
        let view = self.0.open();
        let kind = self.1;
        Port::new(view.len, [&[kind], &view.kinds[..]].concat())
            .following(&view)
            .reading(move |i| Value::join([(i + 1).value().cast(kind), view.read(i)]))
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

/// A view of `()` items, whose length is the wrapped view's times this factor.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Stretched(pub Plan, pub u32);

impl Node for Stretched {
    fn open(&self) -> Port {
        Port::new(self.0.open().len * self.1, Vec::new()).counted(true).reading(|_| ().value())
    }
}
