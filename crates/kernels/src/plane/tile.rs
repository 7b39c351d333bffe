//! A tile in the registers of one plane.

use impel_core::trace::{
    Traced, Val, Value, Var, choose, lane, lit, plane_width, raise, select, when,
};
use impel_core::{Fault, Kind};
use impel_views::{Comparer, Port};

use super::{BitonicNetwork, exchange_in_plane};

/// A tile in registers, in the blocked arrangement: each lane holds consecutive items.
#[derive(Clone)]
pub struct Registers {
    rows: Vec<Var<Value>>,
    /// How many items there are.
    pub len: Val<u32>,
    /// The most items that the tile can hold.
    pub capacity: u32,
}

impl Registers {
    /// `len` items that are zero, where `len` is at most `capacity`.
    pub fn new(kinds: &[Kind], len: Val<u32>, capacity: u32) -> Self {
        let height = capacity.div_ceil(plane_width()).next_power_of_two();
        Self { rows: (0..height).map(|_| Var::new(Value::zero(kinds))).collect(), len, capacity }
    }

    /// How many items a lane has room for.
    pub fn height(&self) -> u32 {
        self.rows.len() as u32
    }

    /// The position of this lane's item in `row`.
    pub fn position(&self, row: Val<u32>) -> Val<u32> {
        lane() * self.height() + row
    }

    fn for_each_item(&self, visit: impl Fn(Val<u32>, Var<Value>)) {
        for (row, &item) in (0..).zip(&self.rows) {
            let position = self.position(lit(row));
            when(position.lt(self.len), || visit(position, item));
        }
    }

    /// Loads the tile from the start of `input`, which must have at least `len` items.
    pub fn load(&self, input: &Port) {
        self.for_each_item(|position, item| item.set(input.read(position.into())));
    }

    /// Stores the tile to the start of `output`. An item past the end of `output` raises a fault.
    pub fn store(&self, output: &Port) {
        self.for_each_item(|position, item| output.write_checked(position.into(), item.get()));
    }

    /// This lane's item in `row`.
    pub fn get(&self, row: Val<u32>) -> Value {
        raise(Fault::OutOfBounds, row.ge(self.height()));
        let zero = Value::zero(&self.rows[0].get().kinds());
        (0..).zip(&self.rows).fold(zero, |rest, (n, item)| select(row.eq(n), item.get(), rest))
    }

    /// Replaces this lane's item in `row`.
    pub fn set(&self, row: Val<u32>, value: Value) {
        raise(Fault::OutOfBounds, row.ge(self.height()));
        (0..).zip(&self.rows).for_each(|(n, item)| when(row.eq(n), || item.set(value)));
    }

    /// Sorts the items stably, and permutes each tile of `values` in the same way.
    pub fn sort(&self, order: &Comparer, values: &[&Self]) {
        let tiles = [&[self], values].concat();
        let form_kinds = order.form_kinds(&self.rows[0].get().kinds());
        let entries = (0..self.rows.len()).map(|row| {
            let position = self.position(lit(row as u32));
            let form = || order.form(self.rows[row].get());
            let form = choose(position.lt(self.len), form, || Value::zero(&form_kinds));
            let items = tiles.iter().map(|tile| tile.rows[row].get());
            Value::join([position.value(), form].into_iter().chain(items))
        });
        let network = BitonicNetwork {
            member: lane(),
            members: lit(self.capacity.div_ceil(self.height())),
            count: self.len,
            order,
            form_leaves: form_kinds.len(),
            exchange: &exchange_in_plane,
        };
        for (row, entry) in network.sort(entries.collect()).into_iter().enumerate() {
            tiles.iter().fold(entry.split(1 + form_kinds.len()).1, |rest, tile| {
                let (item, rest) = rest.split(tile.rows[row].get().kinds().len());
                tile.rows[row].set(item);
                rest
            });
        }
    }
}
