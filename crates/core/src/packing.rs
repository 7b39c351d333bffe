//! How an element lies in device memory.

use crate::{Element, Kind};

/// An element's leaves in order, each aligned to its size or to four bytes, whichever is less.
#[derive(Clone, Debug)]
pub struct Packing {
    /// Each leaf's byte offset, and its kind.
    pub leaves: Vec<(usize, Kind)>,
    /// The bytes from one element to the next.
    pub bytes: usize,
}

impl Packing {
    /// The packing of an element with these leaves.
    pub fn of(kinds: &[Kind]) -> Self {
        let alignment = |kind: &Kind| kind.bytes().min(4);
        let mut end = 0usize;
        let place = |kind: &Kind| {
            end = end.next_multiple_of(alignment(kind)) + kind.bytes();
            (end - kind.bytes(), *kind)
        };
        let leaves = kinds.iter().map(place).collect();
        Self { leaves, bytes: end.next_multiple_of(kinds.iter().map(alignment).max().unwrap_or(1)) }
    }

    /// The bytes in each of the pieces that a kernel moves it by: 4, 2 or 1.
    pub fn piece_bytes(&self) -> usize {
        1 << self.bytes.trailing_zeros().min(2)
    }

    /// How many of those pieces it has.
    pub fn pieces(&self) -> usize {
        self.bytes / self.piece_bytes()
    }

    /// Whether `T` is the same bytes on the host, with no padding and every bit pattern a value.
    pub fn is_verbatim<T: Element>(&self) -> bool {
        T::LAYOUT.leaves() == self.leaves
            && [size_of::<T>(), T::LAYOUT.filled_bytes()] == [self.bytes; 2]
            && self.leaves.iter().all(|leaf| leaf.1 != Kind::Bool)
    }
}

/// Each leaf of `T` as its kind, its offset on the host and its offset on the device, and the size
/// of `T` on the device.
fn moves<T: Element>() -> (Vec<(Kind, usize, usize)>, usize) {
    let Packing { leaves, bytes } = Packing::of(&T::LAYOUT.kinds());
    let pairs = T::LAYOUT.leaves().into_iter().zip(leaves);
    (pairs.map(|((host, kind), (device, _))| (kind, host, device)).collect(), bytes)
}

/// The form of `items` in device memory.
pub fn pack<T: Element>(items: &[T]) -> Vec<u8> {
    let (moves, size) = moves::<T>();
    let mut bytes = vec![0; items.len() * size];
    for (item, packed) in items.iter().zip(bytes.chunks_mut(size.max(1))) {
        for &(kind, host, device) in &moves {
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
    let (moves, size) = moves::<T>();
    for (item, packed) in items.iter_mut().zip(bytes.chunks(size.max(1))) {
        for &(kind, host, device) in &moves {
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
