//! The kernel that copies words between handles, or zeroes them. A client has no command for either.

use std::sync::Arc;

use impel_core::trace::{Index, Target, Value, cube_position, trace, unit, when};
use impel_core::{Args, Capabilities, Kind, Slot};
use impel_runtime::Retrace;

/// Units in a cube, each of which moves one word.
pub const UNITS: u32 = 64;

/// The kernel that `copies`, or else the one that zeroes. Its values are the first word of the source,
/// the first word of the target, and the number of words.
pub fn mover(capabilities: &Capabilities, copies: bool) -> Retrace {
    let mut args = Args::new(0);
    let values = [0u32; 3].map(|word| args.uniform(word));
    let mut target = Target { words: 3, ..Target::new(capabilities.clone(), UNITS) };
    // This kernel has no fault record, so it must not count its cubes.
    target.capabilities.reports_dropped_work = true;
    let body = move || {
        let [source, first, count] = values.map(|word| Index::from(word.get().words()[0]));
        let i = Index::from(cube_position()) * UNITS + unit();
        when(i.lt(count), || {
            let word = if copies {
                Slot(0).load(&[Kind::U32], source + i)
            } else {
                Value::zero(&[Kind::U32])
            };
            Slot(1).store(first + i, word);
        });
    };
    Arc::new(move || trace("move_words", &target, body))
}
