//! The kernel that writes parts of words, which a backend's transfers cannot do.

use impel_core::trace::{Traced, Val, unit, when};
use impel_core::{Kernel, Kind, Length, Result, Shape, Slot, UniformValue};

use crate::Column;

const SHAPE: Shape = Shape { units: 64, items: 1, residents: 1, ahead: 0 };

#[derive(Debug, PartialEq, Eq, Hash)]
struct Patch {
    words: Slot,
    /// For each patched word: its position, the mask of the bits that stay, and the new bits.
    changes: [(Length, UniformValue, UniformValue); 2],
}

impl Kernel for Patch {
    fn name(&self) -> &'static str {
        "patch_words"
    }

    fn shape(&self) -> Shape {
        SHAPE
    }

    fn emit(&self) {
        when(unit().eq(0), || {
            for (position, kept, new) in self.changes {
                let old = self.words.load(&[Kind::U32], position.get());
                let [old, kept, new] = [old, kept.get(), new.get()].map(Val::<u32>::from_value);
                self.words.store(position.get(), (old & kept | new).value());
            }
        });
    }
}

/// Writes two runs of bytes, each at its offset and within one word, and keeps the other bytes of
/// those words. Either run may be empty.
pub fn patch(column: &Column, runs: [(u64, &[u8]); 2]) -> Result<()> {
    // An empty run may lie past the last word, so it repeats the other run.
    let runs = match runs {
        [(_, []), (_, [])] => return Ok(()),
        [(_, []), only] | [only, (_, [])] => [only; 2],
        both => both,
    };
    column.context().launch(1, |args| Patch {
        words: column.slot(args),
        changes: runs.map(|(offset, bytes)| {
            let place = offset as usize % 4..offset as usize % 4 + bytes.len();
            let mut kept = [u8::MAX; 4];
            kept[place.clone()].fill(0);
            let mut new = [0; 4];
            new[place].copy_from_slice(bytes);
            let [kept, new] = [kept, new].map(|word| args.uniform(u32::from_le_bytes(word)));
            (args.length(offset as usize / 4), kept, new)
        }),
    })
}
