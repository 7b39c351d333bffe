//! What the units of a plane do together.

use impel_core::trace::{Val, Value, choose, lane, shuffle_up};

use crate::unit::Combine;

/// The inclusive scan of `value` over the lanes where `live` holds. They come first in the plane,
/// and there are at most `lanes` of them.
pub fn plane_scan(value: Value, live: Val<bool>, lanes: u32, op: Combine) -> Value {
    doublings(lanes).fold(value, |fold, distance| {
        let earlier = shuffle_up(fold, distance);
        choose(live & lane().ge(distance), || op(earlier, fold), || fold)
    })
}

/// The powers of two below `limit`.
pub fn doublings(limit: u32) -> impl Iterator<Item = u32> {
    (0..u32::BITS).map(|power| 1 << power).take_while(move |&distance| distance < limit)
}
