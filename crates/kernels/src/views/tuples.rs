//! The rows of a thin matrix, as items.

use impel_core::trace::{Index, Packets, Value};
use impel_views::{Node, Plan, Port};

/// The view whose item `i` is the tuple of the `width` items of `view` from `i * width` on.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct Tuples {
    pub view: Plan,
    pub width: u32,
}

impl Node for Tuples {
    fn open(&self) -> Port {
        let view = self.view.open();
        let width = self.width;
        let len = view.len.div_rem(width.into()).0;
        let mut port = Port::new(len, view.kinds.repeat(width as usize)).counted(view.counted);
        port.footprint = view.footprint.in_tuples(width);

        let [fetched, source, sink] = [(); 3].map(|()| view.clone());
        let read = move |packets: &Packets| -> Vec<Value> {
            let items = source.read_packets(&flatten(packets, width));
            items.chunks(width as usize).map(|tuple| Value::join(tuple.iter().copied())).collect()
        };
        let write = move |packets: &Packets, tuples: &[Value]| {
            let items: Vec<Value> = tuples.iter().flat_map(|it| it.parts(width as usize)).collect();
            sink.write_packets(&flatten(packets, width), &items);
        };
        let read_one = read.clone();
        let write_one = write.clone();
        let alone = |i: Index| Packets { starts: vec![i], items: 1 };
        port.prefetching(move |i| fetched.prefetch(i * width))
            .reading(move |i| read_one(&alone(i))[0])
            .writing(move |i, tuple| write_one(&alone(i), &[tuple]))
            .reading_packets(read)
            .writing_packets(write)
    }
}

/// The items of `packets` of tuples of `width`, in the longest packets that divide each of those.
fn flatten(packets: &Packets, width: u32) -> Packets {
    let len = packets.items * width;
    let items = 1 << len.trailing_zeros();
    let starts_of = |&start: &Index| (0..len).step_by(items).map(move |n| start * width + n);
    Packets { starts: packets.starts.iter().flat_map(starts_of).collect(), items: items as u32 }
}
