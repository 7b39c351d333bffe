//! Keeping some of the items, in their order.

use impel_core::{Element, RadixKey, Result};
use impel_primitives::Compaction;
use impel_runtime::{Columns, Count, Vecs};
use impel_views::{Condition, Sequence, Sink, View, ViewMut, erase};

use super::{equals, not};
use crate::Device;

/// The items, with a flag for each that says whether `condition` holds.
pub(super) fn flagged<V: View, M, C: Condition<V::Item, M>>(
    items: V,
    condition: C,
) -> Result<Compaction> {
    Compaction::new(erase(&items)?, erase(&condition.flags(&items))?, C::READS_ITEMS)
}

#[impel_macros::calls]
impl Device {
    /// The items for which `condition` holds, in their order. If that is a view of flags, no functor
    /// runs for the other items, and they raise no fault.
    ///
    /// It waits to learn the result's length. The result keeps the memory for all items, which a
    /// clone of it does not.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let x = gpu.upload(&[4, -1, 0, 7])?;
    /// let positive = functor!(|x: i32| x > 0);
    /// assert_eq!(gpu.copy_if(&x, positive)?.to_vec()?, [4, 7]);
    /// assert_eq!(gpu.copy_if(counter(0u32, 4), x.transform(positive))?.to_vec()?, [0, 3]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(
        alias = "filter",
        alias = "select",
        alias = "compact",
        alias = "remove_copy",
        alias = "remove_copy_if"
    )]
    pub fn copy_if<V: View, M, C: Condition<V::Item, M>>(
        &self,
        items: V,
        condition: C,
    ) -> Result<Vecs<V::Item>> {
        self.compacted::<V::Item>(&flagged(items, condition)?)
    }

    /// [`Self::copy_if`] to the start of `out`, without waiting. If `out` is too short, writes stop
    /// at its end, and the count still says how many items it holds for.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let x = gpu.upload(&[4, -1, 0, 7])?;
    /// let mut kept = x.try_clone()?;
    /// let count = gpu.copy_if_into(&x, functor!(|x: i32| x > 0), &mut kept)?;
    /// assert_eq!(gpu.reduce(kept.slice(..&count), 1, Multiplies)?.read()?, 28);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn copy_if_into<V: View, M, C: Condition<V::Item, M>>(
        &self,
        items: V,
        condition: C,
        out: impl Sink<Item = V::Item>,
    ) -> Result<Count> {
        self.primitives.compact(&flagged(items, condition)?, &erase(&out)?, None)
    }

    /// Moves the items for which `condition` does not hold to the start, in their order, and counts
    /// them, without waiting. The items after those stay as they were. Its scratch is as large as
    /// the items.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let mut x = gpu.upload(&[4, -1, 0, 7])?;
    /// let left = gpu.remove_if(&mut x, functor!(|x: i32| x <= 0))?;
    /// x.truncate(left.read()?);
    /// assert_eq!(x.to_vec()?, [4, 7]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "retain")]
    pub fn remove_if<V: ViewMut, M>(
        &self,
        inout: V,
        condition: impl Condition<V::Item, M>,
    ) -> Result<Count> {
        let stays = erase(&condition.flags(&inout).transform(not))?;
        self.primitives.compact_in_place(&Compaction::new(erase(&inout)?, stays, true)?)
    }

    /// [`Self::remove_if`] for the items that equal `value`, as in a sort.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let mut text = gpu.upload(b"a b c")?;
    /// let left = gpu.remove(&mut text, b' ')?.read()?;
    /// assert_eq!(text.to_vec()?[..left], *b"abc");
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn remove<T: RadixKey>(&self, inout: impl ViewMut<Item = T>, value: T) -> Result<Count> {
        self.remove_if(inout, equals(value))
    }

    /// The flagged items, in new vectors. It waits to learn their number.
    pub(super) fn compacted<T: Element>(&self, input: &Compaction) -> Result<Vecs<T>> {
        let out = Columns::new(self.context(), T::LAYOUT, input.len.bound())?;
        let count = self.primitives.compact(input, &out.view()?, None)?;
        Ok(out.finish::<T>(count.read()?))
    }
}
