//! Stream compaction and partition.

use impel_core::trace::{Index, SharedItems, Traced, Val, Value, Var, lit, when};
use impel_views::Port;

use super::chunk::{walk, with_carry};
use crate::Compact;
use crate::grid::write_count;
use crate::unit::Interval;

impl Compact {
    /// A branch on each flag would often be mispredicted. So a cube first lists the positions of its flagged items
    /// with no branch, and then copies those items.
    pub(crate) fn run_serially(&self) {
        with_carry(
            &self.carry,
            (self.len.open().len, self.shape.items),
            Value::zero(&[self.counter]),
            |chunk| self.count_flags(chunk, |_, _| {}).value().cast(self.counter),
            |chunk, prefix, is_last| {
                let first = Index::from_value(prefix.or_zero());
                let kept = self.copy(chunk, first);
                when(is_last, || write_count(&self.count, first + kept));
            },
        );
    }

    /// Counts the set flags of `chunk`. `visit` gets each position in it, and the count before that.
    fn count_flags(&self, chunk: Interval, visit: impl FnOnce(Val<u32>, Val<u32>)) -> Val<u32> {
        let flags = self.flags.open();
        let count = Var::new(lit(0u32));
        walk(chunk, |i| {
            visit((i - chunk.start).low(), count.get());
            count.set(count.get() + Val::<bool>::from_value(flags.read(i)).cast::<u32>());
        });
        count.get()
    }

    /// Copies the items of `chunk`, before which `first` items are flagged, and counts its flagged ones.
    fn copy(&self, chunk: Interval, first: Index) -> Val<u32> {
        let flagged = SharedItems::new(self.shape.items, 1);
        let others =
            self.rejected.as_ref().map(|sink| (sink, SharedItems::new(self.shape.items, 1)));
        // A position is written to both lists. The next overwrites it in the one that it does not belong to.
        let kept = self.count_flags(chunk, |position, kept| {
            flagged.set(kept, position);
            others.inspect(|(_, list)| list.set(position - kept, position));
        });
        let input = self.input.open();
        let gather = |list: SharedItems, len: Index, sink: Port, first: Index| {
            walk(Interval { start: 0.into(), len }, |n| {
                sink.write_if_room(first + n, input.read(chunk.start + list.word(n.low())));
            });
        };
        gather(flagged, kept.into(), self.output.open(), first);
        if let Some((sink, list)) = others {
            gather(list, chunk.len - kept, sink.open(), chunk.start - first);
        }
        kept
    }
}
