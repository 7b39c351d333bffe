//! How an element lies in device memory.

use std::ops::Range;

use crate::{Element, Kind, Layout, decode, encode};

/// An element's leaves in order, each aligned to its size or to four bytes, whichever is less. A
/// struct with a `repr(align)` keeps the host's offsets, size and alignment, unless it holds an enum.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Packing {
    /// Each leaf's byte offset, and its kind.
    pub leaves: Vec<(usize, Kind)>,
    /// The bytes from one element to the next.
    pub bytes: usize,
}

impl Packing {
    /// The packing of an element with these leaves.
    pub fn of(kinds: &[Kind]) -> Self {
        Self::of_parts(kinds.iter().map(|&kind| Layout::Leaf(kind)))
    }

    /// The packing of an element of this type.
    pub fn of_layout(layout: Layout) -> Self {
        Self::of_parts([layout].into_iter())
    }

    fn of_parts(parts: impl Iterator<Item = Layout>) -> Self {
        let mut packing = Self { leaves: Vec::new(), bytes: 0 };
        let align = parts.map(|part| packing.append(part)).max().unwrap_or(1);
        packing.bytes = packing.bytes.next_multiple_of(align);
        packing
    }

    /// Places `part` after the leaves so far, and returns the alignment that it needs.
    fn append(&mut self, part: Layout) -> usize {
        let (size, align) = match part {
            Layout::Leaf(kind) => (kind.bytes(), kind.bytes().min(4)),
            Layout::Aligned { size, align, .. } if !part.has_enum() => (size, align),
            Layout::Enum(variants) => {
                let leaves = variants.kinds().into_iter().map(Layout::Leaf);
                return leaves.map(|leaf| self.append(leaf)).max().unwrap_or(1);
            }
            _ => return part.fields().iter().map(|it| self.append(it.layout)).max().unwrap_or(1),
        };
        let start = self.bytes.next_multiple_of(align);
        match part {
            Layout::Leaf(kind) => self.leaves.push((start, kind)),
            _ => self.leaves.extend(part.leaves().iter().map(|&(at, kind)| (start + at, kind))),
        }
        self.bytes = start + size;
        align
    }

    /// Each leaf's kind.
    pub fn kinds(&self) -> Vec<Kind> {
        self.leaves.iter().map(|leaf| leaf.1).collect()
    }

    /// The size in bytes of the *pieces* in which a kernel loads and stores an element: 4, 2 or 1.
    pub fn piece_bytes(&self) -> usize {
        1 << self.bytes.trailing_zeros().min(2)
    }

    /// How many pieces an element has.
    pub fn pieces(&self) -> usize {
        self.bytes / self.piece_bytes()
    }

    /// How many whole elements fill a word. It is 1 unless an element has one or two bytes.
    pub fn word_items(&self) -> u32 {
        if let 1 | 2 = self.bytes { 4 / self.bytes as u32 } else { 1 }
    }

    /// Whether `T` has the same bytes on the host and on the device, with no padding and no invalid
    /// bit patterns, so that it can be copied as it is.
    pub fn is_verbatim<T: Element>(&self) -> bool {
        !T::LAYOUT.has_enum()
            && T::LAYOUT.leaves() == self.leaves
            && [size_of::<T>(), T::LAYOUT.filled_bytes()] == [self.bytes; 2]
            && self.leaves.iter().all(|leaf| leaf.1 != Kind::Bool)
    }

    /// For each word of an element in a kernel, the bytes of the element in memory that hold it.
    fn word_ranges(&self) -> Vec<Range<usize>> {
        let ranges = |&(offset, kind): &(usize, Kind)| {
            let starts = (offset..).step_by(4).take(kind.words());
            starts.map(move |start| start..start + kind.bytes().min(4))
        };
        self.leaves.iter().flat_map(ranges).collect()
    }
}

/// Each leaf of `T` as its kind, its offset on the host and its offset on the device, and the size
/// of `T` on the device.
fn leaf_offsets<T: Element>() -> (Vec<(Kind, usize, usize)>, usize) {
    let Packing { leaves, bytes } = Packing::of_layout(T::LAYOUT);
    let pairs = T::LAYOUT.leaves().into_iter().zip(leaves);
    (pairs.map(|((host, kind), (device, _))| (kind, host, device)).collect(), bytes)
}

/// The form of `items` in device memory.
pub fn pack<T: Element>(items: &[T]) -> Vec<u8> {
    if T::LAYOUT.has_enum() {
        return pack_by_words(items);
    }
    let (leaf_offsets, size) = leaf_offsets::<T>();
    let mut bytes = vec![0; items.len() * size];
    for (item, packed) in items.iter().zip(bytes.chunks_mut(size.max(1))) {
        for &(kind, host, device) in &leaf_offsets {
            // SAFETY: `Element` promises an initialised leaf of this kind at this offset.
            let leaf = unsafe {
                std::slice::from_raw_parts(
                    std::ptr::from_ref(item).cast::<u8>().add(host),
                    kind.bytes(),
                )
            };
            packed[device..][..leaf.len()].copy_from_slice(leaf);
        }
    }
    bytes
}

/// Overwrites `items` with the elements whose form in device memory is `bytes`.
pub fn unpack<T: Element>(bytes: &[u8], items: &mut [T]) {
    if T::LAYOUT.has_enum() {
        return unpack_by_words(bytes, items);
    }
    let (leaf_offsets, size) = leaf_offsets::<T>();
    for (item, packed) in items.iter_mut().zip(bytes.chunks(size.max(1))) {
        for &(kind, host, device) in &leaf_offsets {
            let flag = [u8::from(packed[device] != 0)];
            let leaf = if kind == Kind::Bool { &flag } else { &packed[device..][..kind.bytes()] };
            // SAFETY: `Element` promises a leaf of this kind at this offset. Any bits are a valid
            // number, and a `bool` gets 0 or 1.
            unsafe {
                let to = std::ptr::from_mut(item).cast::<u8>().add(host);
                to.copy_from_nonoverlapping(leaf.as_ptr(), leaf.len());
            }
        }
    }
}

/// [`pack`] for elements whose leaves have no fixed offsets on the host.
fn pack_by_words<T: Element>(items: &[T]) -> Vec<u8> {
    let packing = Packing::of_layout(T::LAYOUT);
    let ranges = packing.word_ranges();
    let mut bytes = vec![0; items.len() * packing.bytes];
    let mut words = Vec::new();
    for (item, packed) in items.iter().zip(bytes.chunks_mut(packing.bytes.max(1))) {
        encode(std::slice::from_ref(item), &mut words);
        for (range, word) in ranges.iter().zip(words.drain(..)) {
            packed[range.clone()].copy_from_slice(&word.to_le_bytes()[..range.len()]);
        }
    }
    bytes
}

/// The inverse of [`pack_by_words`].
fn unpack_by_words<T: Element>(bytes: &[u8], items: &mut [T]) {
    let packing = Packing::of_layout(T::LAYOUT);
    let ranges = packing.word_ranges();
    let mut words = vec![0; ranges.len()];
    for (item, packed) in items.iter_mut().zip(bytes.chunks(packing.bytes.max(1))) {
        for (range, word) in ranges.iter().zip(&mut words) {
            *word = packed[range.clone()].iter().rfold(0, |high, &low| high << 8 | u32::from(low));
        }
        *item = decode(&words);
    }
}
