//! Keeping some of the items, in their order.

use impel_core::{Element, Layout, RadixKey, Result};
use impel_kernels::{Compact, Operator};
use impel_runtime::{Column, Columns, Count, Vecs};
use impel_views::{Bind, Condition, Sequence, Sink, View, ViewMut};

use super::carry::{Fold, counter_kind};
use super::{Span, bound, equals, not, untyped};
use crate::Device;

/// Items, their type, and a flag for each.
#[derive(Clone, Copy)]
pub struct Flagged<'a> {
    items: &'a dyn Bind,
    item: Layout,
    flags: &'a dyn Bind,
    flags_read_items: bool,
}

impl<'a> Flagged<'a> {
    /// Any of the items may be read.
    pub fn new<V: View>(items: &'a V, flags: &'a dyn Bind) -> Self {
        Self { items, item: V::Item::LAYOUT, flags, flags_read_items: true }
    }

    /// Only those that are flagged, unless the flags read the items.
    pub fn sparing(self, flags_read_items: bool) -> Self {
        Self { flags_read_items, ..self }
    }

    /// Checks the views, and gives the most items that there can be.
    pub fn bound(&self) -> Result<usize> {
        bound(&(self.items, self.flags))
    }
}

#[impel_macros::spans]
impl Device {
    /// The items for which `condition` holds, in their order. If that is a view of flags, the other
    /// items are not read.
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
        self.compacted::<V::Item>(
            Flagged::new(&items, &condition.flags(&items)).sparing(C::READS_ITEMS),
        )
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
        self.compact(
            Flagged::new(&items, &condition.flags(&items)).sparing(C::READS_ITEMS),
            &out,
            None,
        )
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
        self.compact_in_place(Flagged::new(&inout, &condition.flags(&inout).transform(not)))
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

    pub(super) fn compacted<T: Element>(&self, input: Flagged) -> Result<Vecs<T>> {
        let out = Columns::new(&self.context, input.item, input.bound()?)?;
        let count = self.compact(input, &out, None)?;
        Ok(out.finish::<T>(count.read()?))
    }

    pub(super) fn compact_in_place(&self, input: Flagged) -> Result<Count> {
        let scratch = Column::new(&self.context, input.item.kinds(), input.bound()?)?;
        let count = self.compact(input, &scratch, None)?;
        self.copy_first(
            Span(&untyped(&scratch).slice(..&count)),
            &scratch,
            input.items,
            input.item.words(),
        )?;
        Ok(count)
    }

    /// Copies the flagged items to `output`, and the others to `rejected` if there is one.
    pub(super) fn compact(
        &self,
        input: Flagged,
        output: &dyn Bind,
        rejected: Option<&dyn Bind>,
    ) -> Result<Count> {
        let (len, counter) = (Span(&(input.items, input.flags)), counter_kind(input.bound()?));
        bound(output).and(rejected.map(bound).transpose())?;
        let count = Count::undefined(&self.context)?;
        let shape = self.tuning.compact(input.item.words());
        let fold = Fold { kinds: &[counter], op: &|_| Ok(Operator::Add) };
        self.launch_carrying(len, shape, fold, |args, carry| {
            Ok(Compact {
                shape,
                carry,
                counter,
                len: len.bind(args)?,
                input: input.items.bind(args)?,
                flags: input.flags.bind(args)?,
                flags_read_items: input.flags_read_items,
                output: output.bind(args)?,
                rejected: rejected.map(|rejected| rejected.bind(args)).transpose()?,
                count: (&count).bind(args)?,
            })
        })?;
        Ok(count)
    }
}
