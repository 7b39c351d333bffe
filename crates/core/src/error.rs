//! What can go wrong.

/// The result of any call to Impel.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. The device keeps working after any of these but [`Self::DeviceLost`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No device could be opened. The text says what to install or change.
    #[error("no usable device: {0}")]
    NoDevice(String),

    /// Two views that must be equally long are not.
    #[error("lengths differ: expected {expected} items, found {found}")]
    #[non_exhaustive]
    LengthMismatch {
        /// The length of the first view.
        expected: usize,
        /// The length of the view that disagrees with it.
        found: usize,
    },

    /// A range of items or of key bits is reversed or passes the end.
    #[error("the range {start}..{end} does not lie within 0..{len}")]
    #[non_exhaustive]
    BadRange {
        /// Where the range starts.
        start: usize,
        /// Where the range ends.
        end: usize,
        /// How many items or bits there are.
        len: usize,
    },

    /// An argument makes no sense, such as a step of zero.
    #[error("{0}")]
    InvalidArgument(String),

    /// A vector, scalar or count belongs to another `Device`, or an imported buffer to another device.
    #[error("a vector, scalar or count belongs to another device")]
    WrongDevice,

    /// Something is past a limit of the device or of Impel.
    #[error("too many {what}: {size}, where the limit is {limit}")]
    #[non_exhaustive]
    TooLarge {
        /// What was counted, in the plural.
        what: &'static str,
        /// How many were needed.
        size: u64,
        /// How many there may be.
        limit: u64,
    },

    /// The device has too little free memory.
    #[error("the device has no room for {bytes} more bytes")]
    #[non_exhaustive]
    OutOfMemory {
        /// The size of the allocation that failed.
        bytes: u64,
    },

    /// The device lacks a feature that the call needs. The text names it.
    #[error("this device lacks {0}")]
    Unsupported(String),

    /// A kernel met an index or a count that was out of range. It read zero,
    /// dropped the write or stopped at the end.
    #[error("an index or a count was out of range on the device")]
    OutOfBounds,

    /// A kernel divided an integer by zero.
    #[error("an integer was divided by zero on the device")]
    DivisionByZero,

    /// A kernel called a function with an argument for which it has no value,
    /// such as the logarithm of zero or a quantile above 1.
    #[error("a function was given an argument outside its domain on the device")]
    OutOfDomain,

    /// A functor reached a `panic!`, a false `assert!` or the `unwrap` of `None`. It went on with zero.
    #[error("a functor panicked on the device")]
    Panicked,

    /// A kernel met segments that do not lie in order within their items. It
    /// cut them to fit.
    #[error(
        "segments end before they start, pass the end, overlap where they may not, or do not match the number of items"
    )]
    BadSegments,

    /// The driver ended a kernel's loops early, so its results are wrong. See
    /// [`Capabilities::max_loop_turns`](crate::Capabilities::max_loop_turns).
    #[error("a kernel's loops took more turns than this driver allows one unit")]
    LoopLimit,

    /// The driver dropped or stopped a kernel, as Metal's watchdog does with one that runs too long.
    /// What that call wrote is unspecified.
    #[error("the driver did not run a kernel to its end")]
    Interrupted,

    /// The device was reset, removed or destroyed, and its vectors are gone. Every later wait on it
    /// gives this too. Open a new device.
    #[error("the device was lost: {0}")]
    DeviceLost(String),

    /// The driver or a kernel compiler failed.
    #[error("the backend failed: {0}")]
    Backend(String),
}

// The inner crates build these variants, which `non_exhaustive` closes to them.
#[doc(hidden)]
impl Error {
    pub fn length_mismatch(expected: usize, found: usize) -> Self {
        Self::LengthMismatch { expected, found }
    }

    pub fn bad_range(start: usize, end: usize, len: usize) -> Self {
        Self::BadRange { start, end, len }
    }

    pub fn out_of_memory(bytes: u64) -> Self {
        Self::OutOfMemory { bytes }
    }

    pub fn check_limit(what: &'static str, size: u64, limit: u64) -> Result<()> {
        if size > limit { Err(Self::TooLarge { what, size, limit }) } else { Ok(()) }
    }

    pub fn check_u32_count(items: usize) -> Result<()> {
        Self::check_limit("items to count with `u32`", items as u64, u32::MAX.into())
    }
}

/// An error that only a kernel can see. Each has a word of its own in a call's fault record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    /// Becomes [`Error::Interrupted`]. Its word counts the cubes that ran, and the host compares
    /// that with the number that it launched.
    Interrupted,
    /// Becomes [`Error::LoopLimit`].
    LoopLimit,
    /// Becomes [`Error::BadSegments`].
    BadSegments,
    /// Becomes [`Error::OutOfBounds`].
    OutOfBounds,
    /// Becomes [`Error::DivisionByZero`].
    DivisionByZero,
    /// Becomes [`Error::OutOfDomain`].
    OutOfDomain,
    /// Becomes [`Error::Panicked`].
    Panicked,
}

impl Fault {
    /// Every fault, in the order of their words. A fault comes before any fault that it may cause.
    pub const ALL: [Self; 7] = [
        Self::Interrupted,
        Self::LoopLimit,
        Self::BadSegments,
        Self::OutOfBounds,
        Self::DivisionByZero,
        Self::OutOfDomain,
        Self::Panicked,
    ];
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Interrupted => Self::Interrupted,
            Fault::LoopLimit => Self::LoopLimit,
            Fault::BadSegments => Self::BadSegments,
            Fault::OutOfBounds => Self::OutOfBounds,
            Fault::DivisionByZero => Self::DivisionByZero,
            Fault::OutOfDomain => Self::OutOfDomain,
            Fault::Panicked => Self::Panicked,
        }
    }
}
