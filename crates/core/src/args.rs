//! The host's half of a launch. Views and functors put their buffers and values in [`Args`] and
//! get positions back. Only the positions shape the kernel, so a new value compiles nothing.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::{Element, Error, Layout, Result, encode};

/// Past this many items a kernel indexes in 64 bits. The margin below 2^32 lets a 32-bit index
/// run beyond the end by any number of tiles, or be doubled, without wrapping.
const NARROW_LIMIT: usize = 1 << 31;

/// The buffers and values of one launch.
pub struct Args {
    /// A number that no other launch has.
    pub launch: u64,
    device: u64,
    /// The distinct buffers, in the order of their [`Slot`]s.
    pub buffers: Vec<Arc<dyn Any + Send + Sync>>,
    /// The words of all values.
    pub words: Vec<u32>,
    /// Whether the kernel must index in 64 bits.
    pub wide: bool,
    /// Whether a buffer of another device has been added, which fails the launch.
    pub has_other_devices_buffer: bool,
}

/// The position of a buffer in [`Args`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot(pub usize);

/// The position in [`Args`] of a value that is the same in every unit: a kernel parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct UniformValue {
    pub(crate) first: usize,
    pub(crate) layout: Layout,
}

/// The position of a length or an offset in [`Args`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Length {
    first: usize,
}

impl Length {
    /// The length as a value, which is a `u64`.
    pub(crate) fn as_uniform(self) -> UniformValue {
        UniformValue { first: self.first, layout: u64::LAYOUT }
    }
}

impl Args {
    /// Starts a launch on the device with this id.
    pub fn new(device: u64) -> Self {
        static NEXT_LAUNCH: AtomicU64 = AtomicU64::new(0);
        Self {
            launch: NEXT_LAUNCH.fetch_add(1, Relaxed),
            device,
            buffers: Vec::with_capacity(8),
            words: Vec::with_capacity(64),
            wide: false,
            has_other_devices_buffer: false,
        }
    }

    /// Adds a buffer of the device `owner`. A buffer that is added twice is bound once, because
    /// CUDA assumes that a read-only binding has no alias.
    pub fn buffer(&mut self, owner: u64, buffer: Arc<dyn Any + Send + Sync>) -> Slot {
        self.has_other_devices_buffer |= owner != self.device;
        let known = self.buffers.iter().position(|other| Arc::ptr_eq(other, &buffer));
        Slot(known.unwrap_or_else(|| {
            self.buffers.push(buffer);
            self.buffers.len() - 1
        }))
    }

    /// Adds a value.
    pub fn uniform<T: Element>(&mut self, value: T) -> UniformValue {
        let first = self.words.len();
        encode(&[value], &mut self.words);
        UniformValue { first, layout: T::LAYOUT }
    }

    /// Adds a length or an offset, and switches the kernel to 64-bit indices if the value needs
    /// them.
    pub fn length(&mut self, len: usize) -> Length {
        self.reach(len);
        let first = self.words.len();
        self.words.extend([len as u32, (len as u64 >> 32) as u32]);
        Length { first }
    }

    /// Notes that the kernel computes indices up to `index`.
    pub fn reach(&mut self, index: usize) {
        self.wide |= index > NARROW_LIMIT;
    }
}

/// What the host knows of a view's length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// This many items.
    Exact(usize),
    /// A length that only the device knows, with this upper bound.
    Counted(usize),
    /// This many items, and then a `discard()` that takes any number.
    Endless(usize),
}

impl Extent {
    /// An upper bound on the length.
    pub fn bound(self) -> usize {
        match self {
            Self::Exact(len) | Self::Counted(len) => len,
            Self::Endless(_) => usize::MAX,
        }
    }

    /// The bound, leaving out an endless `discard()`.
    pub fn known(self) -> usize {
        let (Self::Exact(len) | Self::Counted(len) | Self::Endless(len)) = self;
        len
    }

    /// The same variant, with `f` applied to its length.
    pub fn map(self, f: impl FnOnce(usize) -> usize) -> Self {
        match self {
            Self::Exact(len) => Self::Exact(f(len)),
            Self::Counted(len) => Self::Counted(f(len)),
            Self::Endless(len) => Self::Endless(f(len)),
        }
    }

    /// The extent of the zip of two views. Exact lengths must be equal. If either length is
    /// counted, so is the result, and the device checks that the other view is long enough.
    pub fn zip(self, other: Self) -> Result<Self> {
        match (self, other) {
            (Self::Exact(a), Self::Exact(b)) if a != b => Err(Error::length_mismatch(a, b)),
            (Self::Endless(a), Self::Endless(b)) => Ok(Self::Endless(a.max(b))),
            (Self::Counted(_), _) | (_, Self::Counted(_)) => {
                Ok(Self::Counted(self.bound().min(other.bound())))
            }
            _ => Ok(Self::Exact(self.bound().min(other.bound()))),
        }
    }
}
