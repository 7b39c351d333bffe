//! The copy kernel. With lazy views as its input and output, it runs every elementwise algorithm.

use impel_core::trace::{Index, Traced, Val, Value, choose, cube_position, unit, when};
use impel_core::{Kind, Shape};
use impel_views::{Plan, Port};

use crate::cube::Tile;

/// Copies `input` to `output`. A unit writes only positions that it has read, so the two may be
/// the same memory.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct Map {
    pub shape: Shape,
    pub len: Plan,
    pub input: Plan,
    pub output: Plan,
}
super::kernel!(Map, "map", or serially);

impl Map {
    fn run(&self) {
        let input = self.input.open();
        let output = self.output.open();
        let len = self.len.open().len;
        let packet_items =
            self.shape.packet_items(output.footprint.beside(input.footprint).packet_items());
        if packet_items > 1 && output.mask.is_none() {
            return self.copy_packets(input, output, len, packet_items);
        }
        let tile = Tile::new(cube_position(), len, self.shape);
        let write = |position: Val<u32>, item| output.write(tile.start + position, item);
        match &output.mask {
            None => tile.read_then(|i| input.read(i), write),
            Some(mask) => tile.read_then(
                |i| choose(mask(i), || input.read(i), || Value::zero(&input.kinds)),
                write,
            ),
        }
    }

    /// Stores that are not aligned cost far more than such loads. So the tiles start at the output's
    /// first aligned packet, and the first cube also copies the items before it.
    fn copy_packets(&self, input: Port, output: Port, len: Index, items: u32) {
        let head = len.min(output.footprint.items_before_packet(0.into(), items));
        when(cube_position().eq(0) & unit().lt(head.low()), || {
            output.write(unit().into(), input.read(unit().into()))
        });
        let rest = len - head;
        let tile = Tile::new(cube_position(), rest, self.shape);
        tile.copy_packets(&input.slice(head, rest), &output.slice(head, rest), items);
    }
}

/// Writes the length of `len` to `count`.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct Measure {
    pub shape: Shape,
    pub len: Plan,
    pub count: Plan,
}
super::kernel!(Measure, "measure");

impl Measure {
    fn run(&self) {
        write_count(&self.count, self.len.open().len);
    }
}

/// Has the cube's first unit write `value` to `count`, as a `u64`.
pub fn write_count(count: &Plan, value: Index) {
    when(unit().eq(0), || count.open().write(0.into(), value.value().cast(Kind::U64)));
}
