//! Parallel algorithms over lazy views, on any GPU.
//!
//! ```
//! use impel::prelude::*;
//!
//! let gpu = Device::open()?; // CUDA, else a GPU through wgpu, else the CPU
//! let x = gpu.upload(&[3.0f32, 1.0, 2.0])?;
//! let y = gpu.upload(&[1.0f32, 1.0, 1.0])?;
//!
//! // One kernel reads `x` and `y`, transforms them and sums, with no temporary vector.
//! let a = 2.0f32;
//! let saxpy = functor!([a: f32] |(x, y): (f32, f32)| -> f32 { a * x + y });
//! let sum = gpu.reduce((&x, &y).transform(saxpy), 0.0, Plus)?;
//! assert_eq!(sum.read()?, 15.0);
//! # Ok::<(), impel::Error>(())
//! ```
//!
//! - The algorithms are the methods of [`Device`].
//! - They read [`View`]s and write [`Sink`]s. [`Sequence`] has the adaptors of both.
//! - They calculate with [`Functor`]s, made by [`functor!`](prelude::functor!) and
//!   [`#[impel::functor]`](macro@functor), and compare by [`Order`]s.
//! - [`kernel`] has the building blocks for kernels of your own.
//! - [`interop`] shares memory with CubeCL, wgpu and CUDA libraries.

// The macros name this crate by its path.
extern crate self as impel;

mod algorithms;
mod device;
mod discovery;
pub mod interop;
pub mod kernel;
mod random;

pub use algorithms::{
    Along, BinNumber, Bins, Edges, EvenBins, Offsets, Rank, Rows, SearchIndex, Segments, Spans,
    along, edges, even_bins, offsets, rows, spans,
};
pub use device::Device;
pub use discovery::DeviceInfo;
#[doc(no_inline)]
pub use half::{bf16, f16};
pub use impel_core::{
    Capabilities, Element, Error, Float, Integer, Key, Number, Numeric, RadixKey, Result,
};
pub use impel_kernels::IndexLayout;
pub use impel_runtime::{Count, DeviceVec, Found, KernelRun, Profile, Scalar, Statistics, Vecs};
pub use impel_views::{
    Ascending, By, ByKey, CastTo, Chain, Condition, Constant, Counter, Cycle, Descending, Discard,
    Divides, Enumerate, EqualBy, EqualTo, Functor, Greater, GreaterEqual, Identity, KeyOrder, Keys,
    Less, LessEqual, Masked, Maximum, Minimum, Minus, Modulus, Multiplies, Negate, NotEqualTo,
    Order, Permutation, Pitched, Plus, Procedure, RepeatEach, Reverse, Sequence, Sink, SinkWith,
    Slice, SliceRange, StepBy, Strided, Transform, TransformBoth, TransformOutput, View, ViewMut,
    constant, counter, discard, sink_with,
};
pub use random::{
    Normal, NormalFloat, RandomPermutation, Uniform, UniformNumber, normal, random_bits,
    random_permutation, uniform,
};

/// Makes a struct or an enum an [`Element`], which can live in a [`DeviceVec`] and in functors.
///
/// Its fields must be elements. It needs no `repr`, and a vector of it is one buffer.
///
/// ```
/// use impel::prelude::*;
///
/// #[derive(Clone, Copy, Debug, PartialEq, Element)]
/// struct Particle {
///     mass: f32,
///     alive: bool,
/// }
///
/// let particles = [Particle { mass: 2.0, alive: true }];
/// assert_eq!(Device::open()?.upload(&particles)?.to_vec()?, particles);
/// # Ok::<(), impel::Error>(())
/// ```
pub use impel_macros::Element;

/// Gives a struct a natural order: by its first field, then by its second, and so on.
///
/// ```
/// use impel::prelude::*;
///
/// #[derive(Clone, Copy, Debug, PartialEq, Element, RadixKey)]
/// struct Splat {
///     tile: u32,
///     depth: f32,
/// }
///
/// let gpu = Device::open()?;
/// let splats = gpu.upload(&[(1, 0.5), (0, 2.0), (1, -1.0)].map(|(tile, depth)| Splat { tile, depth }))?;
/// assert_eq!(gpu.argsort(&splats, Ascending)?.to_vec()?, [1, 2, 0]);
/// # Ok::<(), impel::Error>(())
/// ```
///
/// Every field needs one too:
///
/// ```compile_fail,E0277
/// use impel::prelude::*;
///
/// #[derive(Clone, Copy, Element)]
/// struct Unordered(u32);
///
/// #[derive(Clone, Copy, Element, RadixKey)]
/// struct Outer(Unordered);
/// ```
pub use impel_macros::RadixKey;

/// Makes a type a [`View`](trait@View), by its [`DefineView`](kernel::DefineView).
pub use impel_macros::View;

/// Lets functors use a function, or the methods and the operators of an `impl` block.
///
/// A function of elements is a [`Functor`], which algorithms take too. One that also takes references,
/// slices or closures is a helper, which only other bodies call. An `impl` block stays plain Rust on the host.
///
/// A function's body is that of a [`functor!`](prelude::functor!). It may be generic, with [`Number`],
/// [`Integer`], [`Float`], [`Key`] or [`Element`](trait@Element) as bounds. Its name becomes a unit
/// struct, so no variable in its scope can have that name. On the host, run it with
/// [`Functor::call`] or, if it is not generic, as a function.
///
/// Write it with its path, `#[impel::functor]`: Rust cannot import an attribute and a macro under
/// one name, and the prelude's `functor` is the macro.
///
/// ```
/// use impel::prelude::*;
///
/// #[impel::functor]
/// fn square<T: Number>(x: T) -> T {
///     x * x
/// }
///
/// #[impel::functor]
/// fn norm(x: f32, y: f32) -> f32 {
///     (square(x) + square(y)).sqrt()
/// }
///
/// let gpu = Device::open()?;
/// assert_eq!(gpu.collect(counter(1u32, 3).transform(square))?.to_vec()?, [1, 4, 9]);
/// assert_eq!(square.call(-3), 9);
/// assert_eq!(norm(3.0, 4.0), 5.0);
/// # Ok::<(), impel::Error>(())
/// ```
///
/// ```
/// use impel::prelude::*;
///
/// #[derive(Clone, Copy, Debug, PartialEq, Element)]
/// struct Metres(f32);
///
/// #[impel::functor]
/// impl std::ops::Add for Metres {
///     type Output = Self;
///
///     fn add(self, other: Self) -> Self {
///         Self(self.0 + other.0)
///     }
/// }
///
/// let add = functor!(|a: Metres, b: Metres| a + b);
/// let total = Device::open()?.reduce(constant(Metres(0.5), 4), Metres(0.0), add)?;
/// assert_eq!(total.read()?, Metres(2.0));
/// # Ok::<(), impel::Error>(())
/// ```
pub use impel_macros::named_functor as functor;

/// What most programs need: `use impel::prelude::*`.
pub mod prelude {
    /// Makes a closure a [`Functor`]: `functor!([captures] |parameters| -> Output { body })`.
    ///
    /// The body is ordinary Rust over [`Element`](trait@Element)s, and means on the device what it
    /// means on the host, where integers wrap too. Whatever it cannot translate is a compile error.
    /// `docs/functors.md` lists the language.
    ///
    /// Parameters need types. Captures are listed with theirs, and a new value compiles nothing:
    ///
    /// | Capture | In the body |
    /// |---|---|
    /// | `a: f32`, or any element | its value |
    /// | `total: &Scalar<f32>`, `n: &Count` | its value, read on the device with no wait |
    /// | `best: &Found<f32>` | `best.is_some()`, `best.position()` and `best.item()`, with no wait |
    /// | `index: &SearchIndex<u32>` | `index.lower_bound(x)`, `upper_bound`, `equal_range`, `binary_search` and `len` |
    /// | `table: [u32]`, for a vector or any view | a slice |
    /// | `f: impl Fn(u32) -> u32`, for any functor | `f(x)` |
    /// | `order: impl Order<u32>` | the order of a search such as [`lower_bound`](crate::kernel::lower_bound()) |
    /// | `out: &mut [u32]`, `counts: &mut [Atomic<u32>]` | what [`for_each`](crate::Device::for_each) writes |
    ///
    /// ```
    /// use impel::prelude::*;
    ///
    /// let gpu = Device::open()?;
    /// let weights = gpu.upload(&[1.0f32, 3.0, 4.0])?;
    /// let total = gpu.reduce(&weights, 0.0, Plus)?;
    /// let scale = 100.0f32;
    /// let percent = functor!([weights: [f32], total: &Scalar<f32>, scale: f32] |i: u32| -> f32 {
    ///     scale * weights[i] / total
    /// });
    /// assert_eq!(gpu.collect(counter(0u32, 3).transform(percent))?.to_vec()?, [12.5, 37.5, 50.0]);
    /// assert_eq!(percent.call(2), 50.0);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(inline)]
    pub use impel_macros::functor;

    // CubeCL's prelude has a `Sequence` too. This keeps the adaptors in scope beside it.
    pub use crate::Sequence as _;
    pub use crate::{
        Ascending, By, ByKey, Count, Descending, Device, DeviceVec, Divides, Element, EqualTo,
        Float, Found, Functor, Greater, GreaterEqual, Identity, Integer, Key, Less, LessEqual,
        Maximum, Minimum, Minus, Modulus, Multiplies, Negate, NotEqualTo, Number, Order, Plus,
        RadixKey, Scalar, SearchIndex, Sequence, Sink, View, ViewMut, along, constant, counter,
        discard, edges, even_bins, normal, offsets, random_permutation, rows, sink_with, spans,
        uniform,
    };
}

/// What the macros' output, the tests and the benchmark name. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use impel_core::trace::Value;
    pub use impel_core::{Enum, Field, Kind, Layout, OneColumn, Variants};
    pub use impel_kernels::{Row, Staging, Tuning, Waiting};
    pub use impel_primitives::{Division, Fold, ItemCount, Kernels, Methods, Primitives};
    pub use impel_runtime::SUSPEND;
    pub use impel_views::{
        AnyFunctor, AnyView, AsSink, ByAtomics, ByFunctor, ByObject, ByOrder, BySink, ByValue,
        ByView, Closure, Counts, Erase, HostAtomic, Inline, Object, Seal, Table, Unreachable, host,
        lower,
    };
}
