//! Folding the runs of equal keys in a tile that is read in packets.
//!
//! A lane walks its packet once. Each head lists its key and the fold that it ends, both at its rank. The fold at
//! a packet's first head lacks the items of earlier packets, so it is mended after a scan across the plane. The fold
//! at a plane's first head is mended likewise, once the tile has its prefix.
//!
//! Sums of 16-bit floats are `f32`s, and may be listed in 16 bits, so that a tile has more items. A sum must be rounded only
//! once, so one that is yet to be mended is then kept in a register too.

use impel_core::trace::{
    Index, Packets, Traced, Val, Value, Var, ballot, choose, lane, lit, select, shuffle,
    shuffle_up, when,
};
use impel_core::{Kind, Packing};
use impel_views::Port;

use super::{Loaded, PlaneList, PlaneRange, RankedPacket, Retain, Tile, rank_packets};
use crate::plane::segmented_plane_scan;
use crate::unit::{Combine, Maybe};

/// How many bytes of keys and values a unit loads as one batch, so that the loads are in flight together.
const BATCH_BYTES: u32 = 64;

/// The runs that start in one plane's range of a tile.
pub struct RunFolds {
    pub range: PlaneRange,
    /// Whether keys and folds are listed, and not only the range's total is wanted.
    lists: Val<bool>,
    keys: PlaneList,
    /// The folds, with the leaves of the values.
    folds: PlaneList,
    /// The leaves of the operator's operands.
    operand: Vec<Kind>,
    /// How many heads the range has.
    pub heads: Val<u32>,
    /// The fold of the range from its last head on, or of all of it.
    open_fold: Var<Maybe>,
    /// In the first lane, whether the range's first item is a head.
    starts_with_head: Var<Val<bool>>,
    /// If `folds` rounds its items, the lane that has the range's first head keeps here the fold of the range up to that head.
    unrounded_first: Option<Var<Maybe>>,
}

impl RunFolds {
    /// Reads the tile's `heads`, `keys` and `values` in packets of `packet_items`, for an `op` whose operands have
    /// the leaves `operand`. A barrier must come before [`Self::store`].
    pub fn load(
        tile: &Tile,
        [heads, keys, values]: [&Port; 3],
        retain: Retain,
        packet_items: u32,
        operand: &[Kind],
        op: Combine,
    ) -> Self {
        let room = if retain == Retain::Nothing { 0 } else { tile.shape.tile() };
        let no_fold = || Var::new(Maybe::none(Value::zero(operand)));
        let runs = Self {
            range: PlaneRange::of(tile),
            lists: lit(room > 0),
            keys: PlaneList::padded(room, &keys.kinds),
            folds: PlaneList::padded(room, &values.kinds),
            operand: operand.to_vec(),
            heads: lit(0),
            open_fold: no_fold(),
            starts_with_head: Var::new(lit(false)),
            unrounded_first: (values.kinds != operand).then(no_fold),
        };
        let read = |packets: &Packets| {
            let flags = heads.read_packets(packets).into_iter().map(Val::from_value).collect();
            let keys = Loaded::repacked(keys.read_packets(packets), packets);
            (flags, [keys, Loaded::untouched(values.read_packets(packets))])
        };
        let fold_row =
            |packet: &RankedPacket, loaded: &[Loaded; 2]| runs.fold_row(packet, loaded, op);
        let pair_bytes = Packing::of(&keys.kinds).bytes + Packing::of(&values.kinds).bytes;
        let batch_items = BATCH_BYTES / pair_bytes.max(1) as u32;
        Self { heads: rank_packets(&runs.range, packet_items, batch_items, read, fold_row), ..runs }
    }

    /// The fold of the range from its last head on, or of all of it. It is undefined if the range is empty.
    pub fn open_fold(&self) -> Value {
        self.open_fold.get().value
    }

    fn fold_row(&self, packet: &RankedPacket, loaded: &[Loaded; 2], op: Combine) {
        let earlier_rows = self.open_fold.get();
        let first_slot = self.range.start + packet.rank;
        let has_head = packet.flags.ne(0);
        when(packet.offset.eq(0), || self.starts_with_head.set(packet.has(0)));

        // The fold up to the packet's first head, if the list would round it.
        let unrounded = self.unrounded_first.map(|_| Var::new(earlier_rows.value));
        let walk = || self.walk(packet, loaded, unrounded, op);
        let own = choose(packet.is_live, walk, || earlier_rows.value);
        let continues_rows = lane().eq(0) & packet.is_live & !has_head & earlier_rows.present;
        let own = choose(continues_rows, || op(earlier_rows.value, own), || own);
        let inclusive = segmented_plane_scan(own, ballot(has_head), packet.is_live, op);

        let before = select(lane().eq(0), earlier_rows, Maybe::some(shuffle_up(inclusive, 1)));
        when(self.lists & has_head & before.present, || {
            let rest = || unrounded.map_or_else(|| self.folds.get(first_slot), Var::get);
            let fold = mended(before.value, packet.has(0), rest, op);
            self.list_fold(first_slot, fold);
            unrounded.inspect(|unrounded| unrounded.set(fold));
        });
        if let Some((of_range, of_packet)) = self.unrounded_first.zip(unrounded) {
            when(has_head & packet.rank.eq(0), || of_range.set(Maybe::some(of_packet.get())));
        }
        self.open_fold.set(Maybe::some(shuffle(inclusive, packet.live_lanes - 1)));
    }

    /// Lists the keys and the folds at the heads of `packet`, and returns its fold from the last head on. The fold at its
    /// first head also goes to `unrounded`.
    fn walk(
        &self,
        packet: &RankedPacket,
        [keys, values]: &[Loaded; 2],
        unrounded: Option<Var<Value>>,
        op: Combine,
    ) -> Value {
        let slot = Var::new(self.range.start + packet.rank);
        let first_flag = (packet.flags & -packet.flags).opaque();
        let step = |fold: Option<Value>, (n, (key, value)): (u32, (Value, Value))| {
            when(self.lists & packet.has(n), || {
                self.keys.set(slot.get(), key);
                fold.inspect(|&fold| self.list_fold(slot.get(), fold));
                slot.set(slot.get() + 1);
            });
            if let Some((unrounded, fold)) = unrounded.zip(fold) {
                let is_first_head = (first_flag & (1 << n)).ne(0);
                unrounded.set(select(is_first_head, fold, unrounded.get()));
            }
            let operand = value.cast_leaves(&self.operand);
            let extended = |fold| choose(packet.has(n), || operand, || op(fold, operand));
            Some(fold.map_or(operand, extended))
        };
        let pairs = keys.of(packet).into_iter().zip(values.of(packet));
        (0..).zip(pairs).fold(None, step).expect("a packet has items")
    }

    fn list_fold(&self, slot: Val<u32>, fold: Value) {
        self.folds.set(slot, fold.cast_leaves(&self.folds.kinds));
    }

    /// Has the plane write the key of each run that starts in its range, and the fold of each that ends there, as far as
    /// the sinks have room. `first` heads come before the range, and `before` is the open fold there.
    pub fn store(&self, sinks: [&Port; 2], first: Index, before: Maybe, op: Combine) {
        let [run_keys, run_values] = sinks;
        let start = self.range.start;
        self.keys.store(start, self.heads, run_keys, first);
        self.folds.store(start + 1, self.heads.saturating_sub(lit(1)), run_values, first);

        let unrounded = self.unrounded_first.map(Var::get);
        let mends = unrounded.map_or_else(|| lane().eq(0) & self.heads.ne(0), |it| it.present);
        // Only the input's first item has no fold before it, and that head ends no run.
        when(mends & before.present, || {
            let rest = || unrounded.map_or_else(|| self.folds.get(start), |it| it.value);
            let fold = mended(before.value, self.starts_with_head.get(), rest, op);
            run_values.write_if_room((first - 1).opaque(), fold.cast_leaves(&run_values.kinds));
        });
    }
}

/// The whole fold that the first head of some items ends. `before` is the open fold before those items, and `rest` gives
/// the fold of the items up to that head, unless the head `is_first` of them.
fn mended(before: Value, is_first: Val<bool>, rest: impl Fn() -> Value, op: Combine) -> Value {
    choose(is_first, || before, || op(before, rest()))
}
