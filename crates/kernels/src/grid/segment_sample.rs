//! Weighted sampling within each segment.

use impel_core::trace::{
    Index, Traced, Val, Value, Var, cube_position, for_range, lit, raise, sync_cube, unit, when,
};
use impel_core::{Fault, Kind, Length, Shape};
use impel_views::{FunctorPlan, Plan, Port};

use crate::cube::{Group, PackedTile, Tile, cube_scan};
use crate::unit::{Interval, Maybe, Operator, add, partition_point};

/// Draws `count` positions from each of `ranges` of `weights`, and writes them to `output` as `u32`s,
/// range after range. A range is a start and an end, under 2^32 apart.
///
/// A cube takes one range and a draw for each unit, and reads the range three times: for the largest
/// weight by `maximum`, for the sum of the whole parts of `scale((weight, largest))`, and to scan
/// those. `draw((total - 1, n))` is the random integer below `total` that picks result `n`. The folds
/// have `fold_items` items for each unit.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct SegmentSample {
    pub shape: Shape,
    pub fold_items: u32,
    pub ranges: Plan,
    pub weights: Plan,
    pub maximum: Operator,
    pub scale: FunctorPlan,
    pub draw: FunctorPlan,
    pub count: Length,
    pub output: Plan,
}
super::kernel!(SegmentSample, "segment_sample", or serially);

impl SegmentSample {
    fn run(&self) {
        let ranges = self.ranges.open();
        let count = self.count.get();
        let units = self.shape.units;
        let (number, batch) = Index::from(cube_position()).div_rem(count.div_ceil(units));
        when(number.lt(ranges.len), || {
            let range = Interval::between(ranges.read(number));
            let weights = self.weights.open().slice(range.start, range.len);
            let cube = Group::consecutive(lit(units));
            let fold_shape = Shape { items: self.fold_items, ..self.shape };
            let largest = cube.fold(&weights, &self.maximum, fold_shape).or_zero();
            let scaled = self.scaled(&weights, largest);
            let total =
                Val::<u64>::from_value(cube.fold(&scaled, &Operator::Add, fold_shape).or_zero());
            raise(Fault::OutOfDomain, total.eq(0));

            let own_draw = batch * units + unit();
            let result = number * count + own_draw;
            let position = self.locate(&scaled, self.target(total, result));
            when(own_draw.lt(count), || self.output.open().write_checked(result, position.value()));
        });
    }

    /// The `weights` as `u64`s.
    pub(crate) fn scaled(&self, weights: &Port, largest: Value) -> Port {
        let scale = self.scale.open();
        Port::new(weights.len, vec![Kind::U64]).reading_from(weights, move |_, weight| {
            scale(Value::join([weight, largest])).cast(Kind::U64)
        })
    }

    /// The random integer below `total` that picks a `result`.
    pub(crate) fn target(&self, total: Val<u64>, result: Index) -> Val<u64> {
        let arguments = [(total.max(lit(1)) - 1).value(), result.to_u64().value()];
        Val::from_value(self.draw.open()(Value::join(arguments)))
    }

    /// The position of the first of `weights` whose inclusive sum passes this unit's `target`, or zero
    /// if there is none.
    fn locate(&self, weights: &Port, target: Val<u64>) -> Val<u32> {
        let position = Var::new(lit(0u32));
        let carry = Var::new(lit(0u64));
        for_range(lit(0), weights.len.div_ceil(self.shape.tile()).low(), 1, |number| {
            let tile = Tile::new(number, weights.len, self.shape);
            let sums = PackedTile::load(&tile, weights, &weights.kinds);
            let scanned = cube_scan(sums.fold_run(&add), tile.live_units(), self.shape.units, &add);
            let before = carry.get();
            let seed = Maybe::some(before.value()).then(scanned.before, &add).value;
            sums.rewrite_run(seed, None, |sum, _, weight| (add(sum, weight), add(sum, weight)));
            let through = before + Val::from_value(scanned.total);
            when(before.le(target) & target.lt(through), || {
                let is_before = |at: Index| Val::<u64>::from_value(sums.get(at.low())).le(target);
                position.set((tile.start + partition_point(tile.live.into(), is_before)).low());
            });
            carry.set(through);
            // The next iteration reuses shared memory.
            sync_cube();
        });
        position.get()
    }
}
