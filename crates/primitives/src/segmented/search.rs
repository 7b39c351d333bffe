//! Binary searches within segments.

use impel_core::{Kind, Result};
use impel_kernels::views::RanksInRanges;
use impel_views::{AnyOrder, AnyView, Plan};

use super::Segmentation;
use super::partition::Partition;
use crate::{InnerViews, ItemCount, Primitives};

impl Primitives {
    /// The view of each needle's lower bound, or upper bound if `is_upper`, as a `u64`. The needles of
    /// each of their segments search the segment of `sorted` that has the same number, and a needle
    /// in no segment gives zero.
    pub fn ranks_in_segments(
        &self,
        (sorted, segments): (&AnyView, &Segmentation),
        (needles, needle_segments): (&AnyView, &Segmentation),
        order: &AnyOrder,
        is_upper: bool,
    ) -> Result<AnyView> {
        let pairs = ItemCount::common([segments.count().view(), needle_segments.count().view()])?;
        let ranges = segments.ranges().clip(pairs.view());
        let (needles, owners) = match needle_segments {
            Segmentation::Equal(axis) => {
                (needles.clip(axis.items().view()), axis.owners(needles.bound())?)
            }
            _ => (needles.clone(), Partition::new(self, needle_segments, needles)?.owners()),
        };
        let sorted = segments.as_ranges(sorted);
        let order = order.clone();
        let ranks = needles.adapt(move |needles, args| {
            Plan::new(RanksInRanges {
                sorted: sorted.bind(args),
                ranges: ranges.bind(args),
                needles,
                owners: owners.bind(args),
                order: order.bind(args),
                is_upper,
            })
        });
        Ok(ranks.with_kinds([Kind::U64]))
    }
}
