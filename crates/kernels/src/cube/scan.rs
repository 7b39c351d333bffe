//! A cube-wide scan of one value from each unit, like CUB's `BlockScan`.

use impel_core::Kind;
use impel_core::trace::{
    SharedItems, Traced, Val, Value, choose, lane, lit, plane_width, shuffle, shuffle_up,
    sync_cube, unit, when,
};

use crate::plane::{doublings, plane_scan};
use crate::unit::{Combine, Maybe, Scanned, add};

/// Scans the `value`s of the first `live` units, where `live` is at most `units`. The order in
/// which `op` is applied depends only on `live`, `units` and the plane width, so floats are
/// reproducible.
pub fn cube_scan(value: Value, live: Val<u32>, units: u32, op: Combine) -> Scanned {
    let width = plane_width();
    let has_value = unit().lt(live);
    let inclusive = plane_scan(value, has_value, width, op);
    let has_total = has_value & (lane().eq(width - 1) | unit().eq(live - 1));
    let planes = scan_planes(inclusive, has_total, (live + (width - 1)) / width, units, op);

    let mut before = Maybe { present: has_value & unit().ge(width), value: planes.before.value };
    if width > 1 {
        let earlier_lanes =
            Maybe { present: has_value & lane().ne(0), value: shuffle_up(inclusive, 1) };
        before = before.then(earlier_lanes, op);
    }
    Scanned { before, total: planes.total }
}

/// Scans one value from each of the first `live` planes of a cube of `units` units. That is the `value` of the one
/// lane that `is_source`. It includes a barrier.
pub fn scan_planes(
    value: Value,
    is_source: Val<bool>,
    live: Val<u32>,
    units: u32,
    op: Combine,
) -> Scanned {
    let width = plane_width();
    let kinds = value.kinds();
    let planes = units.div_ceil(width);
    let plane = unit() / width;
    let totals = SharedItems::new(planes, Kind::total_words(&kinds));
    when(is_source, || totals.set(plane, value));
    sync_cube();

    // Positions are clamped, because a unit reads a prefix even where it has none.
    let clamp = |position: Val<u32>| position.min(lit(planes - 1));
    let (earlier, total) = if planes <= width {
        let scanned = plane_scan(totals.get(&kinds, clamp(lane())), lane().lt(live), planes, op);
        (shuffle(scanned, clamp(plane - 1)), shuffle(scanned, clamp(live - 1)))
    } else {
        scan_in_place(totals, &kinds, live, planes, op);
        (totals.get(&kinds, clamp(plane - 1)), totals.get(&kinds, clamp(live - 1)))
    };
    Scanned { before: Maybe { present: plane.lt(live) & plane.ne(0), value: earlier }, total }
}

/// The inclusive scan of the first `live` of `len` shared items. It scans the plane totals when
/// there are more of them than a plane has lanes.
fn scan_in_place(items: SharedItems, kinds: &[Kind], live: Val<u32>, len: u32, op: Combine) {
    for distance in doublings(len) {
        let changes = unit().ge(distance) & unit().lt(live);
        let combined = || op(items.get(kinds, unit() - distance), items.get(kinds, unit()));
        let fold = choose(changes, combined, || Value::zero(kinds));
        // The first barrier keeps the writes after all reads. The second keeps the next round's
        // reads after all writes.
        sync_cube();
        when(changes, || items.set(unit(), fold));
        sync_cube();
    }
}

/// The exclusive sum of `count` over the first `units` units, and the total.
pub fn cube_sum<V: Traced>(count: V, units: u32) -> (V, V) {
    let Scanned { before, total } = cube_scan(count.value(), lit(units), units, &add);
    (V::from_value(before.or_zero()), V::from_value(total))
}
