//! A vector on the device, with its element type erased.

use std::sync::Arc;

use impel_core::{Args, Element, Error, Extent, Kind, Length, Packing, Result, Slot, pack, unpack};
use impel_views::{Bind, Counts, Node, Plan, Port};

use crate::pool::Block;
use crate::{Context, Memory};

/// Items that need converting cross to the device in pieces of this many, to bound the host's copy.
const PIECE: usize = 1 << 18;

/// `len` elements in device memory: the inside of a `DeviceVec`, and algorithms' scratch.
pub struct Column {
    context: Context,
    block: Arc<Block>,
    kinds: Vec<Kind>,
    packing: Packing,
    len: usize,
}

impl Column {
    /// Allocates `len` elements with these leaves. Their values are undefined.
    pub fn new(context: &Context, kinds: Vec<Kind>, len: usize) -> Result<Self> {
        let packing = Packing::of(&kinds);
        let bytes = (len as u64).saturating_mul(packing.bytes as u64);
        Ok(Self {
            context: context.unrecorded(),
            block: Arc::new(context.allocate(bytes)?),
            kinds,
            packing,
            len,
        })
    }

    /// As many elements as fit `bytes` of memory that the backend did not allocate.
    pub fn foreign(
        context: &Context,
        kinds: Vec<Kind>,
        memory: Memory,
        bytes: u64,
    ) -> Result<Self> {
        let packing = Packing::of(&kinds);
        Error::check_limit("bytes in one vector", bytes, context.capabilities().max_buffer_bytes)?;
        if packing.bytes == 0 || !bytes.is_multiple_of(packing.bytes as u64) {
            return Err(Error::InvalidArgument(format!(
                "{bytes} bytes are not whole items of {}",
                packing.bytes
            )));
        }
        let (len, block) =
            (bytes as usize / packing.bytes, Arc::new(Block::foreign(memory, bytes)));
        Ok(Self { context: context.unrecorded(), block, kinds, packing, len })
    }

    /// The backend's memory that it is in, and how many bytes of that its items take.
    pub fn memory(&self) -> (&Memory, u64) {
        (self.block.memory(), self.bytes(self.len))
    }

    /// Gives that memory up for good.
    pub fn into_memory(self) -> Memory {
        Arc::into_inner(self.block).expect("only a launch in progress shares a block").into_memory()
    }

    /// Reads a copy of the items as they are now, on another thread.
    pub(crate) fn read_later<T: Element>(
        &self,
    ) -> impl Future<Output = Result<Vec<T>>> + Send + use<T> {
        let ((sender, receiver), copy) =
            (futures_channel::oneshot::channel(), self.duplicate(self.len));
        let read = move || {
            let copy = copy?;
            let mut items = vec![T::zeroed(); copy.len];
            copy.read(0, &mut items).map(|()| items)
        };
        let thread = std::thread::Builder::new().spawn(move || _ = sender.send(read()));
        async move {
            thread.map_err(|error| Error::Backend(format!("a thread could not start: {error}")))?;
            receiver.await.expect("a read does not panic")
        }
    }

    /// Allocates `len` words that are zero.
    pub fn zeroed_words(context: &Context, len: usize) -> Result<Self> {
        Self::zeroed(context, vec![Kind::U32], len)
    }

    /// Allocates `len` elements whose bits are zero.
    pub fn zeroed(context: &Context, kinds: Vec<Kind>, len: usize) -> Result<Self> {
        let column = Self::new(context, kinds, len)?;
        context.backend().zero(column.block.memory(), column.bytes(len).next_multiple_of(4))?;
        Ok(column)
    }

    /// Adds its buffer to a launch, for a kernel that knows how it is laid out.
    pub fn slot(&self, args: &mut Args) -> Result<Slot> {
        args.reach(self.len * self.packing.pieces());
        args.buffer(self.context.id(), self.block.clone())
    }

    /// The device that it is on.
    pub fn context(&self) -> &Context {
        &self.context
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    fn bytes(&self, items: usize) -> u64 {
        (items * self.packing.bytes) as u64
    }

    /// Whether `len` items fit its memory.
    pub(crate) fn can_hold(&self, len: usize) -> bool {
        (len as u64).saturating_mul(self.bytes(1)) <= self.block.bytes
    }

    pub(crate) fn set_len(&mut self, len: usize) {
        assert!(self.can_hold(len), "a column grew past its memory");
        self.len = len;
    }

    /// A copy in new memory, which has room for `capacity` items.
    pub(crate) fn duplicate(&self, capacity: usize) -> Result<Self> {
        let mut copy = Self::new(&self.context, self.kinds.clone(), capacity)?;
        copy.set_len(self.len);
        self.context.backend().copy(
            self.block.memory(),
            copy.block.memory(),
            self.bytes(self.len).next_multiple_of(4),
        )?;
        Ok(copy)
    }

    /// Queues a write of all items.
    pub(crate) fn write<T: Element>(&mut self, items: &[T]) -> Result<()> {
        assert!(items.len() == self.len && T::LAYOUT.kinds() == self.kinds);
        if self.packing.is_verbatim::<T>() {
            // SAFETY: a verbatim element has no padding.
            return self.write_end(0, unsafe {
                std::slice::from_raw_parts(items.as_ptr().cast(), size_of_val(items))
            });
        }
        let mut pieces = items.chunks(PIECE).enumerate();
        pieces.try_for_each(|(n, piece)| self.write_end(self.bytes(n * PIECE), &pack(piece)))
    }

    /// Writes from the start of a word. The rest of the last word becomes zero.
    fn write_end(&self, offset: u64, bytes: &[u8]) -> Result<()> {
        let (backend, memory) = (self.context.backend(), self.block.memory());
        let (words, rest) = bytes.split_at(bytes.len() & !3);
        backend.upload(memory, offset, words)?;
        if rest.is_empty() {
            return Ok(());
        }
        backend.upload(memory, offset + words.len() as u64, &[rest, &[0; 3]].concat()[..4])
    }

    /// Waits, and reads the items from `first` on. It leaves deferred errors for a later wait.
    pub(crate) fn peek<T: Element>(&self, first: usize, items: &mut [T]) -> Result<()> {
        assert!(first + items.len() <= self.len && T::LAYOUT.kinds() == self.kinds);
        let (backend, memory) = (self.context.backend(), self.block.memory());
        // Backends move whole words.
        let is_direct = self.packing.is_verbatim::<T>() && self.bytes(first).is_multiple_of(4);
        let group = 4 / self.packing.piece_bytes();
        let (direct, rest) =
            items.split_at_mut(if is_direct { items.len() / group * group } else { 0 });
        if is_direct {
            // SAFETY: a verbatim element has no padding, and any bytes are a value of it.
            let bytes = unsafe {
                std::slice::from_raw_parts_mut(direct.as_mut_ptr().cast(), size_of_val(direct))
            };
            backend.download(memory, self.bytes(first), bytes)?;
        }
        rest.chunks_mut(PIECE).enumerate().try_for_each(|(n, piece)| {
            let start = self.bytes(first + direct.len() + n * PIECE);
            let mut bytes =
                vec![0; (start % 4 + self.bytes(piece.len())).next_multiple_of(4) as usize];
            backend.download(memory, start & !3, &mut bytes)?;
            unpack(&bytes[start as usize % 4..], piece);
            Ok(())
        })
    }

    /// Waits, and reads the items from `first` on, unless there is a deferred error.
    pub(crate) fn read<T: Element>(&self, first: usize, items: &mut [T]) -> Result<()> {
        self.context.begin_wait()?;
        self.peek(first, items)
    }

    /// [`Self::read`] of one item.
    pub(crate) fn item<T: Element>(&self, index: usize) -> Result<T> {
        let mut item = [T::zeroed()];
        self.read(index, &mut item).map(|()| item[0])
    }
}

impl Bind for Column {
    fn extent(&self, _: Counts) -> Result<Extent> {
        Ok(Extent::Exact(self.len))
    }

    fn bind(&self, args: &mut Args) -> Result<Plan> {
        let (slot, len) = (self.slot(args)?, args.length(self.len));
        Ok(Plan::new(ColumnNode { slot, len, kinds: self.kinds.clone() }))
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct ColumnNode {
    slot: Slot,
    len: Length,
    kinds: Vec<Kind>,
}

impl Node for ColumnNode {
    fn open(&self) -> Port {
        let (slot, kinds, fetched) = (self.slot, self.kinds.clone(), self.kinds.clone());
        Port::new(self.len.get(), self.kinds.clone())
            .prefetching(move |i| slot.prefetch(&fetched, i))
            .reading(move |i| slot.load(&kinds, i))
            .writing(move |i, item| slot.store(i, item))
    }
}

/// Makes `$Reference` a view of the column that `$column` gives.
macro_rules! column_view {
    ([$($T:ident)?] $Reference:ty, $Item:ty, |$this:ident| $column:expr) => {
        impl<$($T: impel_core::Element)?> impel_views::Bind for $Reference {
            fn extent(&self, counts: impel_views::Counts) -> impel_core::Result<impel_core::Extent> {
                let $this = self;
                $column.extent(counts)
            }

            fn bind(&self, args: &mut impel_core::Args) -> impel_core::Result<impel_views::Plan> {
                let $this = self;
                $column.bind(args)
            }
        }

        impl<$($T: impel_core::Element)?> impel_views::Sequence for $Reference {
            type Item = $Item;
        }

        impl<$($T: impel_core::Element)?> impel_views::View for $Reference {
            fn fetch(&self, index: usize) -> impel_core::Result<$Item> {
                let $this = self;
                $column.item(index)
            }
        }
    };
}
pub(crate) use column_view;
