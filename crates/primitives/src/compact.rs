//! Stream compaction: keeping the flagged items, in their order.

use impel_core::Result;
use impel_kernels::{Compact, ItemReads};
use impel_runtime::Count;
use impel_views::AnyView;

use crate::{Fold, InnerViews, ItemCount, Primitives, counter_kind};

/// The input of a compaction: items, and a flag for each.
pub struct Compaction {
    /// The number of items.
    pub len: ItemCount,
    /// The items.
    pub items: AnyView,
    /// Whether to keep each item.
    pub flags: AnyView,
    /// Whether computing a flag reads its item anyway. If not, only a partition runs a functor
    /// on an unflagged item.
    pub flags_read_items: bool,
}

impl Compaction {
    /// Checks that there is a flag for each item.
    pub fn new(items: AnyView, flags: AnyView, flags_read_items: bool) -> Result<Self> {
        Ok(Self { len: ItemCount::common([&items, &flags])?, items, flags, flags_read_items })
    }

    fn reads(&self) -> ItemReads {
        match self.items.is_stored() {
            _ if self.flags_read_items => ItemReads::All,
            false => ItemReads::Flagged,
            // Reading all the narrow items costs less than waiting for their flags.
            true if self.items.word_items() > 1 => ItemReads::All,
            true => ItemReads::FlaggedPackets,
        }
    }
}

pub fn compact(
    device: &Primitives,
    input: &Compaction,
    output: &AnyView,
    rejected: Option<&AnyView>,
) -> Result<Count> {
    let counter = counter_kind(input.len.bound());
    let count = Count::undefined(&device.context)?;
    let is_sink_narrow = output.word_items() > 1;
    let (shape, staging) =
        device.tuning.compact(input.items.kinds(), input.len.bound(), is_sink_narrow);
    device.launch_carrying(&input.len, shape, &Fold::sum(counter), |args, carry| Compact {
        shape,
        staging,
        carry,
        counter,
        len: input.len.bind(args),
        input: input.items.bind(args),
        flags: input.flags.bind(args),
        reads: input.reads(),
        output: output.bind(args),
        rejected: rejected.map(|rejected| rejected.bind(args)),
        count: count.any_view().bind(args),
    })?;
    Ok(count)
}

impl Primitives {
    /// Moves the flagged items to the start, and counts them. Positions past that count are not
    /// written.
    pub fn compact_in_place(&self, input: &Compaction) -> Result<Count> {
        let scratch = self.scratch(input.items.kinds(), input.len.bound())?;
        let count = self.compact(input, &scratch, None)?;
        let kept = scratch.slice(..&count)?.clip(input.len.view());
        self.map(&kept.item_count(), &scratch, &input.items)?;
        Ok(count)
    }

    /// Moves the flagged items before the others, and counts them.
    pub fn partition_in_place(&self, input: &Compaction) -> Result<Count> {
        let front = self.scratch(input.items.kinds(), input.len.bound())?;
        // The rejected items fill the same scratch from its end.
        let back = front.rev()?;
        let count = self.compact(input, &front, Some(&back))?;
        self.map(&input.len, &front.slice(..&count)?.chain(&back)?, &input.items)?;
        Ok(count)
    }
}
