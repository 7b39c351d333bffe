//! Moving a column's items to and from the host.

use std::sync::Arc;

use impel_core::{Element, Packing, Result, pack, unpack};

use crate::faults::FaultScope;
use crate::patch::patch;
use crate::{Column, Place, Readback, browser};

/// Items that need repacking are transferred in pieces of this many, to bound the host's temporary
/// copy.
const PIECE: usize = 1 << 18;

/// # Safety
///
/// `T` must be verbatim: see [`Packing::is_verbatim`].
unsafe fn bytes_of<T>(items: &mut [T]) -> &mut [u8] {
    // SAFETY: a verbatim element has no padding, and any bytes are a value of it.
    unsafe { std::slice::from_raw_parts_mut(items.as_mut_ptr().cast(), size_of_val(items)) }
}

/// The items of an asynchronous read. A device with no queue gives them at once, which saves a copy.
enum PendingRead<T> {
    Queued(Arc<dyn Readback>),
    Done(Vec<T>),
}

impl Column {
    fn at(&self, offset: u64) -> Place<'_> {
        Place { offset, ..self.block.start() }
    }

    fn holds<T: Element>(&self) -> bool {
        Packing::of_layout(T::LAYOUT) == *self.packing
    }

    /// Queues a write of the items from `first` on.
    pub(crate) fn write<T: Element>(&mut self, first: usize, items: &[T]) -> Result<()> {
        assert!(first + items.len() <= self.len() && self.holds::<T>());
        self.block.check_target()?;
        if self.packing.is_verbatim::<T>() {
            // SAFETY: a verbatim element has no padding.
            return self.write_bytes(self.bytes(first), unsafe {
                std::slice::from_raw_parts(items.as_ptr().cast(), size_of_val(items))
            });
        }
        items.chunks(PIECE).enumerate().try_for_each(|(n, piece)| {
            self.write_bytes(self.bytes(first + n * PIECE), &pack(piece))
        })
    }

    /// Writes `bytes` at `offset`. Backends copy only whole words, so a kernel writes the bytes at
    /// either end that share a word with other items.
    fn write_bytes(&self, offset: u64, bytes: &[u8]) -> Result<()> {
        let words_start = offset.next_multiple_of(4);
        let (head, aligned) = bytes.split_at(bytes.len().min((words_start - offset) as usize));
        let (words, tail) = aligned.split_at(aligned.len() & !3);
        let tail_start = words_start + words.len() as u64;

        // No item follows the column's last byte, so that word can be padded and copied whole.
        let ends_column = !self.is_lent && offset + bytes.len() as u64 == self.bytes(self.len());
        let shared_tail = if ends_column { &[] } else { tail };
        patch(self, [(offset, head), (tail_start, shared_tail)])?;
        if !words.is_empty() {
            self.context().write(&self.block, words_start, words)?;
        }
        if ends_column && !tail.is_empty() {
            self.context().write(&self.block, tail_start, &[tail, &[0; 3]].concat()[..4])?;
        }
        Ok(())
    }

    /// Waits, and reads the items from `first` on. It leaves faults for a later wait.
    pub(crate) fn peek<T: Element>(&self, first: usize, items: &mut [T]) -> Result<()> {
        assert!(first + items.len() <= self.len() && self.holds::<T>());
        self.block.check_source()?;
        browser::check_may_block()?;
        self.context().flush(FaultScope::Block(self.block.id()))?;
        let backend = self.context().backend();
        // Backends copy only whole words. So whole words go straight to `items`, and the rest goes
        // through a temporary buffer.
        let is_direct = self.packing.is_verbatim::<T>() && self.bytes(first).is_multiple_of(4);
        let group = 4 / self.packing.piece_bytes();
        let (direct, rest) =
            items.split_at_mut(if is_direct { items.len() / group * group } else { 0 });
        if is_direct {
            // SAFETY: the element is verbatim.
            backend.download(self.at(self.bytes(first)), unsafe { bytes_of(direct) })?;
        }
        rest.chunks_mut(PIECE).enumerate().try_for_each(|(n, piece)| {
            let start = self.bytes(first + direct.len() + n * PIECE);
            let mut bytes =
                vec![0; (start % 4 + self.bytes(piece.len())).next_multiple_of(4) as usize];
            backend.download(self.at(start & !3), &mut bytes)?;
            unpack(&bytes[start as usize % 4..], piece);
            Ok(())
        })
    }

    /// [`Self::peek`] of one item.
    pub(crate) fn peek_item<T: Element>(&self, index: usize) -> Result<T> {
        let mut item = [T::zeroed()];
        self.peek(index, &mut item).map(|()| item[0])
    }

    /// Waits, and returns a fault that this thread's calls raised or that the items depend on.
    pub(crate) fn take_fault(&self) -> Result<()> {
        self.context().take_fault(FaultScope::Block(self.block.id()))
    }

    /// Reads the items as they are now, without blocking. The future takes a fault only when it
    /// completes, so dropping it loses no fault.
    pub(crate) fn read_later<T: Element>(
        &self,
    ) -> impl Future<Output = Result<Vec<T>>> + Send + use<T> {
        let context = self.context().clone();
        let len = self.len();
        let size = self.bytes(len).next_multiple_of(4);
        let is_direct = self.packing.is_verbatim::<T>() && size == self.bytes(len);
        let start = || {
            self.block.check_source()?;
            let mut wait = context.begin_wait(FaultScope::Block(self.block.id()))?;
            let pending = if context.backend().has_queue() {
                let readback = match size {
                    0 => context.backend().fence()?,
                    _ => context.backend().read(self.at(0), size)?,
                };
                wait.readbacks.push(readback.clone());
                PendingRead::Queued(readback)
            } else {
                let mut items = vec![T::zeroed(); len];
                self.peek(0, &mut items)?;
                PendingRead::Done(items)
            };
            let arrival =
                context.shared_backend().watcher.watch(std::mem::take(&mut wait.readbacks))?;
            Result::<_>::Ok((wait, pending, arrival))
        };
        let started = start();
        async move {
            let (wait, pending, arrival) = started?;
            arrival.await?;
            context.journal().end_wait(&context, &wait)?;
            let readback = match pending {
                PendingRead::Queued(readback) => readback,
                PendingRead::Done(items) => return Ok(items),
            };
            let mut items = vec![T::zeroed(); len];
            if is_direct {
                // SAFETY: the element is verbatim.
                readback.copy_to(unsafe { bytes_of(&mut items) })?;
            } else {
                let mut bytes = vec![0; size as usize];
                readback.copy_to(&mut bytes)?;
                unpack(&bytes, &mut items);
            }
            Ok(items)
        }
    }
}
