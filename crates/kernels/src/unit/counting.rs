//! Views for counts and positions, which kernels keep in the narrowest integer that holds them.

use impel_core::Kind;
use impel_core::trace::{Traced, Value};
use impel_views::{Node, Plan, Port};

/// A view whose first leaf is cast to this kind when it is read, and back when it is written.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Recast(pub Plan, pub Kind);

fn cast_first(item: Value, kind: Kind) -> Value {
    let (first, rest) = item.split(1);
    Value::join([first.cast(kind), rest])
}

impl Node for Recast {
    fn open(&self) -> Port {
        let (view, kind) = (self.0.open(), self.1);
        let sink = view.clone();
        Port::new(view.len, [&[kind], &view.kinds[1..]].concat())
            .following(&view)
            .reading(move |i| cast_first(view.read(i), kind))
            .writing(move |i, item| sink.write(i, cast_first(item, sink.kinds[0])))
    }
}

/// The view of each item after its position plus one, as an integer of this kind.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Ordinals(pub Plan, pub Kind);

impl Node for Ordinals {
    fn open(&self) -> Port {
        let (view, kind) = (self.0.open(), self.1);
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

/// A view of nothing that is this many times as long as another.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Stretched(pub Plan, pub u32);

impl Node for Stretched {
    fn open(&self) -> Port {
        Port::new(self.0.open().len * self.1, Vec::new()).counted(true).reading(|_| ().value())
    }
}
