//! A scan of one value from each lane.

use impel_core::trace::{Val, Value, choose, lane, lit, plane_width, select, shuffle, shuffle_up};

use crate::unit::{Combine, Maybe, Scanned};

/// The inclusive scan of `value` over the lanes where `live` holds. The live lanes must be the
/// first of the plane, and at most `lanes` in number.
pub fn plane_scan(value: Value, live: Val<bool>, lanes: u32, op: Combine) -> Value {
    kogge_stone(value, lanes, |distance| live & lane().ge(distance), op)
}

/// The inclusive scan of `value` over the first lanes, where `live` holds. It starts again at each lane whose bit is set
/// in `heads`.
pub fn segmented_plane_scan(value: Value, heads: Val<u32>, live: Val<bool>, op: Combine) -> Value {
    // How many earlier lanes are in this lane's segment.
    let reach = select(live, ((heads | 1) << (lit(31) - lane())).leading_zeros(), lit(0));
    kogge_stone(value, plane_width(), |distance| reach.ge(distance), op)
}

/// A Kogge-Stone scan of up to `lanes` lanes. `reaches(distance)` says whether this lane takes the fold of the one that far before it.
fn kogge_stone(value: Value, lanes: u32, reaches: impl Fn(u32) -> Val<bool>, op: Combine) -> Value {
    doublings(lanes).fold(value, |fold, distance| {
        let earlier = shuffle_up(fold, distance);
        choose(reaches(distance), || op(earlier, fold), || fold)
    })
}

/// The powers of two below `limit`.
pub fn doublings(limit: u32) -> impl Iterator<Item = u32> {
    (0..u32::BITS).map(|power| 1 << power).take_while(move |&distance| distance < limit)
}

/// Scans the `value`s of the first `live` lanes, where `live` is at most the plane's width.
pub fn scan_lanes(value: Value, live: Val<u32>, op: Combine) -> Scanned {
    let has_value = lane().lt(live);
    let inclusive = plane_scan(value, has_value, plane_width(), op);
    Scanned {
        before: Maybe { present: has_value & lane().ne(0), value: shuffle_up(inclusive, 1) },
        total: shuffle(inclusive, live.saturating_sub(lit(1))),
    }
}
