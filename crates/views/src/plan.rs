//! A view's way from the host into a kernel, in three steps:
//!
//! 1. [`AnyView::bind`](crate::AnyView::bind) puts its buffers and values in a launch's arguments, and
//!    gives a [`Plan`].
//! 2. The plan holds their positions and nothing else, so it is the key of the kernel cache.
//! 3. When that kernel has to be built, [`Plan::open`] gives the [`Port`] that reads and writes.

use std::rc::Rc;
use std::sync::Arc;

use impel_core::trace::{
    Index, Packets, Traced, Val, Value, choose, lit, map_each, raise, reject, select, when,
    when_else,
};
use impel_core::{CacheKey, Erased, Error, Fault, Kind};

use crate::Footprint;

/// One kind of view in a plan. Its device code must depend on nothing but its fields.
pub trait Node: CacheKey {
    /// Emits what all accesses share, such as the length.
    fn open(&self) -> Port;
}

/// A bound view.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Plan(Erased<dyn Node>);

impl Plan {
    /// The plan with `node` at its root.
    pub fn new(node: impl Node) -> Self {
        Self(Erased::new(Arc::new(node)))
    }

    /// Opens the view in the current kernel.
    pub fn open(&self) -> Port {
        self.0.open()
    }
}

/// Items live in registers, and a kernel's compile time grows faster than linearly with their size.
const MAX_ITEM_WORDS: u64 = 256;

/// Writes the leaves of an item whose flags are set.
type WriteLeaves = Rc<dyn Fn(Index, Value, &[Val<bool>])>;

type ReadPackets = Rc<dyn Fn(&Packets) -> Vec<Value>>;
type WritePackets = Rc<dyn Fn(&Packets, &[Value])>;

/// [`map_each`] for pairs of an index and an item.
fn map_pairs(
    pairs: impl Iterator<Item = (Index, Value)>,
    f: impl Fn(Index, Value) -> Value,
) -> Vec<Value> {
    let joined: Vec<Value> =
        pairs.map(|(index, item)| Value::join([index.value(), item])).collect();
    map_each(&joined, |pair| {
        let (index, item) = pair.split(1);
        f(Index::from_value(index), item)
    })
}

/// A view inside a kernel: its length, and the code that reads and writes an item. It plays the
/// part of an iterator in CUB.
#[derive(Clone)]
pub struct Port {
    /// The number of items.
    pub len: Index,
    /// Whether `len` was computed on the device, so that the host could not check it.
    pub counted: bool,
    /// The leaves of an item.
    pub kinds: Vec<Kind>,
    /// Where this is false a write is dropped, so its item need not be computed.
    pub mask: Option<Rc<dyn Fn(Index) -> Val<bool>>>,
    /// How the items lie in memory.
    pub footprint: Footprint,
    read: Rc<dyn Fn(Index) -> Value>,
    read_packets: Option<ReadPackets>,
    write_packets: Option<WritePackets>,
    write: Rc<dyn Fn(Index, Value)>,
    write_leaves: Option<WriteLeaves>,
    prefetch: Rc<dyn Fn(Index)>,
}

impl Port {
    /// A port that can neither read nor write yet. The view traits ensure that an accessor which is
    /// never set is never called.
    pub fn new(len: Index, kinds: Vec<Kind>) -> Self {
        let words = Kind::total_words(&kinds) as u64;
        Error::check_limit("words in one item", words, MAX_ITEM_WORDS).unwrap_or_else(reject);
        Self {
            len,
            counted: false,
            footprint: Footprint::scattered(&kinds),
            kinds,
            read_packets: None,
            write_packets: None,
            mask: None,
            write_leaves: None,
            prefetch: Rc::new(|_| {}),
            read: Rc::new(|_| unreachable!("a sink was read")),
            write: Rc::new(|_, _| unreachable!("a read-only view was written")),
        }
    }

    /// Sets the code that reads an item.
    pub fn reading(self, read: impl Fn(Index) -> Value + 'static) -> Self {
        Self { read: Rc::new(read), read_packets: None, ..self }
    }

    /// Sets the code that writes an item.
    pub fn writing(self, write: impl Fn(Index, Value) + 'static) -> Self {
        Self { write: Rc::new(write), write_leaves: None, write_packets: None, ..self }
    }

    /// Sets the code that reads packets. Call it after [`Self::reading`], which resets it.
    pub fn reading_packets(self, read: impl Fn(&Packets) -> Vec<Value> + 'static) -> Self {
        Self { read_packets: Some(Rc::new(read)), ..self }
    }

    /// Sets the code that writes packets. Call it after [`Self::writing`], which resets it.
    pub fn writing_packets(self, write: impl Fn(&Packets, &[Value]) + 'static) -> Self {
        Self { write_packets: Some(Rc::new(write)), ..self }
    }

    /// Makes item `i` read as `convert(i, item)` of item `i` of `source`.
    pub fn reading_from(
        self,
        source: &Self,
        convert: impl Fn(Index, Value) -> Value + 'static,
    ) -> Self {
        let convert = Rc::new(convert);
        let convert_each = convert.clone();
        let [one, several] = [(); 2].map(|()| source.clone());
        Self { footprint: source.footprint, ..self.following(source) }
            .reading(move |i| convert(i, one.read(i)))
            .reading_packets(move |packets| {
                let items = packets.positions().into_iter().zip(several.read_packets(packets));
                map_pairs(items, &*convert_each)
            })
    }

    /// Makes a write of item `i` store `convert(item)` to item `i` of `sink`.
    pub fn writing_to(self, sink: &Self, convert: impl Fn(Value) -> Value + 'static) -> Self {
        let convert = Rc::new(convert);
        let convert_each = convert.clone();
        let [one, several] = [(); 2].map(|()| sink.clone());
        Self { footprint: sink.footprint, ..self }
            .writing(move |i, item| one.write(i, convert(item)))
            .writing_packets(move |packets, items| {
                several.write_packets(packets, &map_each(items, &*convert_each));
            })
    }

    /// Sets the code that writes only some leaves of an item. Call it after [`Self::writing`],
    /// which resets it.
    pub fn writing_leaves(self, write: impl Fn(Index, Value, &[Val<bool>]) + 'static) -> Self {
        Self { write_leaves: Some(Rc::new(write)), ..self }
    }

    /// Sets the code that prefetches an item.
    pub fn prefetching(self, prefetch: impl Fn(Index) + 'static) -> Self {
        Self { prefetch: Rc::new(prefetch), ..self }
    }

    /// Inherits `counted` and prefetching from `source`, for a view whose item `i` is computed from
    /// item `i` of `source`.
    pub fn following(self, source: &Self) -> Self {
        Self { counted: source.counted, prefetch: source.prefetch.clone(), ..self }
    }

    /// Sets [`Self::counted`].
    pub fn counted(self, counted: bool) -> Self {
        Self { counted, ..self }
    }

    /// The view of `len` items whose item `i` is this one's item `position(i)`.
    pub fn remap(self, len: Index, position: impl Fn(Index) -> Index + Copy + 'static) -> Self {
        let [fetched, read, written, patched] = [(); 4].map(|()| self.clone());
        let mask = self.mask.clone().map(|mask| Rc::new(move |i| mask(position(i))) as _);
        Self { len, mask, footprint: Footprint::scattered(&self.kinds), ..self }
            .prefetching(move |i| fetched.prefetch(position(i)))
            .reading(move |i| read.read(position(i)))
            .writing(move |i, item| written.write(position(i), item))
            .writing_leaves(move |i, item, wanted| patched.write_leaves(position(i), item, wanted))
    }

    /// Lets narrow items move in packets, in a view that is made of runs of consecutive items of
    /// `source`. Call it after [`Self::reading`] and [`Self::writing`].
    ///
    /// `locate(i, count)` says whether the `count` items from `i` on lie in one run, and where the
    /// first is in `source`.
    pub fn in_runs_of(
        self,
        source: &Self,
        locate: impl Fn(Index, u32) -> (Val<bool>, Index) + 'static,
    ) -> Self {
        if source.footprint.packet_items() == 1 {
            return self;
        }
        let locate_all = Rc::new(move |packets: &Packets| {
            let (are_runs, starts): (Vec<Val<bool>>, Vec<Index>) =
                packets.starts.iter().map(|&start| locate(start, packets.items)).unzip();
            let all_are_runs = are_runs.into_iter().fold(lit(true), |all, is_run| is_run & all);
            (all_are_runs, Packets { starts, items: packets.items })
        });
        let [read, written] = [(); 2].map(|()| (self.clone(), source.clone(), locate_all.clone()));
        Self { footprint: source.footprint, ..self }
            .reading_packets(move |packets| {
                let (view, source, locate_all) = &read;
                let (are_runs, located) = locate_all(packets);
                let together = || Value::join(source.read_packets(&located));
                let apart = || Value::join(view.read_packets(packets));
                choose(are_runs, together, apart).parts(packets.len())
            })
            .writing_packets(move |packets, items| {
                let (view, source, locate_all) = &written;
                let (are_runs, located) = locate_all(packets);
                let together = || source.write_packets(&located, items);
                when_else(are_runs, together, || view.write_packets(packets, items));
            })
    }

    /// The items from the last to the first.
    pub fn rev(self) -> Self {
        let len = self.len;
        let reversed = self.clone().remap(len, move |i| len - 1 - i);
        if self.footprint.packet_items() == 1 {
            return reversed;
        }
        // The packets too are taken from the last, so that their items are simply reversed.
        let mirror = move |packets: &Packets| Packets {
            starts: packets
                .starts
                .iter()
                .rev()
                .map(|&at| (len - at - packets.items).opaque())
                .collect(),
            items: packets.items,
        };
        let [read, written] = [(); 2].map(|()| self.clone());
        Self { footprint: self.footprint.reversed(len), ..reversed }
            .reading_packets(move |packets| {
                read.read_packets(&mirror(packets)).into_iter().rev().collect()
            })
            .writing_packets(move |packets, items| {
                let backwards: Vec<Value> = items.iter().rev().copied().collect();
                written.write_packets(&mirror(packets), &backwards);
            })
    }

    /// The `len` items from `start` on, which are all within the view.
    pub fn slice(self, start: Index, len: Index) -> Self {
        let [read, written] = [(); 2].map(|()| self.clone());
        Self { footprint: self.footprint.shifted(start), ..self.remap(len, move |i| i + start) }
            .reading_packets(move |packets| read.read_packets(&packets.shifted(start)))
            .writing_packets(move |packets, items| {
                written.write_packets(&packets.shifted(start), items)
            })
    }

    /// The items from `start` to `end`. A range that is not within the view is clamped, and raises
    /// a fault.
    pub fn slice_checked(self, start: Index, end: Index) -> Self {
        raise(Fault::OutOfBounds, self.len.lt(end) | end.lt(start));
        let end = end.min(self.len);
        let start = start.min(end);
        self.slice(start, end - start).counted(true)
    }

    /// Item `index`, which is below the length.
    pub fn read(&self, index: Index) -> Value {
        (self.read)(index)
    }

    /// The items of `packets`, which are all below the length.
    pub fn read_packets(&self, packets: &Packets) -> Vec<Value> {
        match &self.read_packets {
            Some(read) if packets.items > 1 => read(packets),
            _ => map_each(&packets.positions(), |i| self.read(i)),
        }
    }

    /// Writes the items of `packets`, which are all below the length.
    pub fn write_packets(&self, packets: &Packets, items: &[Value]) {
        match &self.write_packets {
            Some(write) if packets.items > 1 => write(packets, items),
            _ => {
                let pairs = packets.positions().into_iter().zip(items.iter().copied());
                map_pairs(pairs, |i, item| {
                    self.write(i, item);
                    ().value()
                });
            }
        }
    }

    /// Prefetches the memory that a read of item `index`, which is below the length, would touch.
    pub fn prefetch(&self, index: Index) {
        (self.prefetch)(index);
    }

    /// Writes item `index`, which is below the length.
    pub fn write(&self, index: Index, item: Value) {
        (self.write)(index, item);
    }

    /// Writes the `wanted` leaves of item `index`, which is below the length. Where leaves have no
    /// memory of their own, as behind a functor, this is a read-modify-write of the whole item.
    pub fn write_leaves(&self, index: Index, item: Value, wanted: &[Val<bool>]) {
        if let Some(write) = &self.write_leaves {
            return write(index, item, wanted);
        }
        let count = wanted.len();
        when(wanted.iter().fold(false.into(), |any: Val<bool>, &flag| any | flag), || {
            let pairs = item.parts(count).into_iter().zip(self.read(index).parts(count));
            let leaves = pairs.zip(wanted).map(|((new, old), &flag)| select(flag, new, old));
            self.write(index, Value::join(leaves));
        });
    }

    /// [`Self::write_leaves`] with a bounds check. A write past the end is dropped, and raises a
    /// fault.
    pub fn write_leaves_checked(&self, index: Index, item: Value, wanted: &[Val<bool>]) {
        raise(Fault::OutOfBounds, !index.lt(self.len));
        when(index.lt(self.len), || self.write_leaves(index, item, wanted));
    }

    /// Reads item `index`. A read past the end gives zero, and raises a fault.
    pub fn read_checked(&self, index: Index) -> Value {
        let inside = index.lt(self.len);
        raise(Fault::OutOfBounds, !inside);
        choose(inside, || self.read(index), || Value::zero(&self.kinds))
    }

    /// Writes item `index`. A write past the end is dropped, and raises a fault.
    pub fn write_checked(&self, index: Index, item: Value) {
        raise(Fault::OutOfBounds, !index.lt(self.len));
        self.write_if_room(index, item);
    }

    /// Writes item `index`, unless that is past the end.
    pub fn write_if_room(&self, index: Index, item: Value) {
        when(index.lt(self.len), || self.write(index, item));
    }
}
