//! A vector on the device, with its element type erased.

use std::rc::Rc;
use std::sync::Arc;

use impel_core::{Args, Error, Extent, Kind, Layout, Length, Packing, Result, Slot};
use impel_views::{AnyView, Binder, Footprint, Node, PlainWords, Plan, Port};

use crate::command_list::Step;
use crate::faults::FaultScope;
use crate::pool::Block;
use crate::{Context, Memory};

/// `len` elements in device memory: the inside of a `DeviceVec`, and algorithms' scratch.
pub struct Column {
    context: Context,
    pub(crate) block: Arc<Block>,
    pub(crate) packing: Arc<Packing>,
    len: usize,
    /// Whether the memory starts on a multiple of 16 bytes, as the pool's does.
    is_aligned: bool,
    /// Whether the application keeps using the memory, so that the items cannot move, and the bytes
    /// after them must stay as they are.
    pub(crate) is_lent: bool,
}

impl Column {
    /// Allocates `len` elements with these leaves. Their values are undefined.
    pub fn new(context: &Context, kinds: &[Kind], len: usize) -> Result<Self> {
        Self::allocate(context, Packing::of(kinds).into(), len)
    }

    /// Allocates `len` elements of this type. Their values are undefined.
    pub fn of_layout(context: &Context, layout: Layout, len: usize) -> Result<Self> {
        Self::allocate(context, Packing::of_layout(layout).into(), len)
    }

    fn allocate(context: &Context, packing: Arc<Packing>, len: usize) -> Result<Self> {
        let block = context.allocate((len as u64).saturating_mul(packing.bytes as u64))?;
        Ok(Self {
            context: context.unrecorded(),
            block,
            packing,
            len,
            is_aligned: true,
            is_lent: false,
        })
    }

    /// Wraps `bytes` bytes of an application's memory, which must hold a whole number of elements.
    pub fn foreign(context: &Context, layout: Layout, memory: Memory, bytes: u64) -> Result<Self> {
        let packing = Arc::new(Packing::of_layout(layout));
        Error::check_limit("bytes in one vector", bytes, context.capabilities().max_buffer_bytes)?;
        if packing.bytes == 0 || !bytes.is_multiple_of(packing.bytes as u64) {
            return Err(Error::InvalidArgument(format!(
                "{bytes} bytes are not whole items of {}",
                packing.bytes
            )));
        }
        let len = bytes as usize / packing.bytes;
        let copies = context.backend().copies(&memory);
        let block = Arc::new(Block::foreign(memory, bytes, copies));
        let is_aligned = context.backend().is_aligned(block.memory());
        Ok(Self { context: context.unrecorded(), block, packing, len, is_aligned, is_lent: false })
    }

    /// The same column, in memory that the application keeps using.
    pub fn lent(self) -> Self {
        Self { is_lent: true, ..self }
    }

    /// The backend's allocation, and how many of its bytes the items take.
    pub fn memory(&self) -> (&Memory, u64) {
        (self.block.memory(), self.bytes(self.len))
    }

    /// Takes the allocation out of the pool for good, once the calls on it are submitted.
    pub fn into_memory(self) -> Result<Memory> {
        self.context.flush(FaultScope::Block(self.block.id()))?;
        let block = Arc::into_inner(self.block).expect("only a call in progress shares a block");
        Ok(block.into_memory())
    }

    /// Allocates `len` elements whose bits are zero.
    pub fn zeroed(context: &Context, kinds: &[Kind], len: usize) -> Result<Self> {
        Self::new(context, kinds, len)?.cleared()
    }

    /// The same column, with all its bits set to zero.
    pub fn cleared(self) -> Result<Self> {
        let bytes = self.bytes(self.len).next_multiple_of(4);
        self.context.push(|list| Step::Zero { to: list.hold(&self.block), bytes })?;
        Ok(self)
    }

    /// Adds the column's buffer to a launch, for a kernel that knows the buffer's layout.
    pub fn slot(&self, args: &mut Args) -> Slot {
        args.reach(self.len * self.packing.pieces());
        args.buffer(self.context.id(), self.block.clone())
    }

    /// A deferred [`Self::slot`].
    pub fn slot_binder(&self) -> Binder<Slot> {
        let column = self.share();
        Binder::new(move |args| column.slot(args))
    }

    /// The items, as a view that can be read and written.
    pub fn view(&self) -> AnyView {
        let column = self.share();
        let kinds: Rc<[Kind]> = self.packing.leaves.iter().map(|leaf| leaf.1).collect();
        AnyView::new(Extent::Exact(self.len), kinds, move |args| {
            let slot = column.slot(args);
            Plan::new(ColumnNode {
                slot,
                len: args.length(column.len),
                packing: column.packing.clone(),
                is_aligned: column.is_aligned,
            })
        })
        .stored(true)
        .with_plain_words(self.plain_words())
        .with_word_items(4 / self.packing.piece_bytes() as u32)
    }

    fn plain_words(&self) -> Option<PlainWords> {
        (self.packing.bytes == 4).then(|| PlainWords { slot: self.slot_binder(), start: 0 })
    }

    /// Another handle to the same memory.
    fn share(&self) -> Self {
        Self {
            context: self.context.clone(),
            block: self.block.clone(),
            packing: self.packing.clone(),
            len: self.len,
            is_aligned: self.is_aligned,
            is_lent: self.is_lent,
        }
    }

    /// The device that the column is on.
    pub fn context(&self) -> &Context {
        &self.context
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn bytes(&self, items: usize) -> u64 {
        (items * self.packing.bytes) as u64
    }

    /// Whether the allocation has room for `len` items.
    pub(crate) fn can_hold(&self, len: usize) -> bool {
        (len as u64).saturating_mul(self.bytes(1)) <= self.block.bytes
    }

    pub(crate) fn set_len(&mut self, len: usize) {
        assert!(self.can_hold(len), "a column grew past its memory");
        self.len = len;
    }

    /// A copy in new memory, which has room for `capacity` items.
    pub(crate) fn duplicate(&self, capacity: usize) -> Result<Self> {
        self.block.check_source()?;
        let mut copy = Self::allocate(&self.context, self.packing.clone(), capacity)?;
        copy.set_len(self.len);
        let bytes = self.bytes(self.len).next_multiple_of(4);
        self.context.push(|list| Step::Copy {
            from: list.hold(&self.block),
            to: list.hold(&copy.block),
            offset: 0,
            bytes,
        })?;
        Ok(copy)
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct ColumnNode {
    slot: Slot,
    len: Length,
    packing: Arc<Packing>,
    is_aligned: bool,
}

impl Node for ColumnNode {
    fn open(&self) -> Port {
        let slot = self.slot;
        let [fetched, read, written, patched, loaded, stored] =
            [(); 6].map(|()| self.packing.clone());
        let mut port = Port::new(self.len.get(), self.packing.kinds())
            .prefetching(move |i| slot.prefetch(&fetched, i))
            .reading(move |i| slot.load_packed(&read, i))
            .writing(move |i, item| slot.store_packed(&written, i, item))
            .writing_leaves(move |i, item, wanted| slot.store_leaves(&patched, i, item, wanted));
        if !self.is_aligned {
            return port;
        }
        port.footprint = Footprint::contiguous(&self.packing);
        port.reading_packets(move |packets| slot.load_packets(&loaded, packets))
            .writing_packets(move |packets, items| slot.store_packets(&stored, packets, items))
    }
}

/// Makes `$Reference` a view of the column that `$column` gives.
macro_rules! column_view {
    ([$($T:ident)?] $Reference:ty, $Item:ty, |$this:ident| $column:expr) => {
        impl<$($T: impel_core::Element)?> impel_views::Erase for $Reference {
            fn erase(&self, _: impel_views::Counts) -> impel_core::Result<impel_views::AnyView> {
                let $this = self;
                Ok($column.view())
            }
        }

        impl<$($T: impel_core::Element)?> impel_views::Sequence for $Reference {
            type Item = $Item;
        }

        impl<$($T: impel_core::Element)?> impel_views::View for $Reference {
            fn fetch(&self, index: usize) -> impel_core::Result<$Item> {
                let $this = self;
                $column.peek_item(index)
            }

            fn fetch_range(&self, range: std::ops::Range<usize>) -> impel_core::Result<Vec<$Item>> {
                let $this = self;
                let mut items = vec![<$Item as impel_core::Element>::zeroed(); range.len()];
                $column.peek(range.start, &mut items).map(|()| items)
            }
        }
    };
}
pub(crate) use column_view;
