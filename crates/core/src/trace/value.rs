//! An element on the device, whose type is known only while the kernel is built. Kernels work on
//! these, so each is compiled by rustc once and not once for each element type.

use std::cmp::Ordering;
use std::ops::Range;

use super::leaf::{Comparison, Leaf};
use super::tracer::with;
use super::val::Val;
use crate::{Arithmetic, Kind, UniformValue};

/// An element of any type on the device: a list of leaves. It never changes, and it is valid in
/// the block of device code that made it.
#[derive(Clone, Copy, Debug)]
pub struct Value {
    first: usize,
    len: usize,
}

/// A [`Value`], or a typed wrapper of one.
pub trait Traced: Copy {
    /// Forgets the type.
    fn value(self) -> Value;
    /// Takes `value` to be of this type.
    fn from_value(value: Value) -> Self;
}

impl Traced for Value {
    fn value(self) -> Value {
        self
    }

    fn from_value(value: Value) -> Self {
        value
    }
}

impl Traced for () {
    fn value(self) -> Value {
        Value::new([])
    }

    fn from_value(_: Value) {}
}

impl Traced for Leaf {
    fn value(self) -> Value {
        Value::new([self])
    }

    fn from_value(value: Value) -> Self {
        assert_eq!(value.len, 1, "a number has one leaf");
        with(|tracer| tracer.leaves[value.first])
    }
}

impl Value {
    pub(super) fn new(leaves: impl IntoIterator<Item = Leaf>) -> Self {
        let leaves: Vec<Leaf> = leaves.into_iter().collect();
        with(|tracer| {
            tracer.leaves.extend(&leaves);
            Self { first: tracer.leaves.len() - leaves.len(), len: leaves.len() }
        })
    }

    pub(super) fn leaves(self) -> Vec<Leaf> {
        with(|tracer| tracer.leaves[self.first..][..self.len].to_vec())
    }

    pub(super) fn zip(self, other: Self, f: impl Fn(Leaf, Leaf) -> Leaf) -> Self {
        assert_eq!(self.kinds(), other.kinds(), "two values differ in type");
        Self::new(self.leaves().into_iter().zip(other.leaves()).map(|(a, b)| f(a, b)))
    }

    /// The type of each leaf.
    pub fn kinds(self) -> Vec<Kind> {
        self.leaves().iter().map(|leaf| leaf.kind).collect()
    }

    /// The value whose bits are all zero.
    pub fn zero(kinds: &[Kind]) -> Self {
        Self::new(kinds.iter().map(|&kind| Leaf::from_bits(kind, 0)))
    }

    /// The tuple of `parts`.
    pub fn join(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::new(parts.into_iter().flat_map(Self::leaves))
    }

    /// The first `leaves` leaves, and the rest.
    pub fn split(self, leaves: usize) -> (Self, Self) {
        assert!(leaves <= self.len, "a value is split past its end");
        (Self { len: leaves, ..self }, Self { first: self.first + leaves, len: self.len - leaves })
    }

    /// Some consecutive leaves.
    pub fn range(self, leaves: Range<usize>) -> Self {
        self.split(leaves.end).0.split(leaves.start).1
    }

    /// A copy in which the leaves from `first` on are those of `part`.
    pub fn with_leaves(self, first: usize, part: Self) -> Self {
        Self::join([self.split(first).0, part, self.split(first + part.len).1])
    }

    /// How many leaves it has.
    pub fn leaf_count(self) -> usize {
        self.len
    }

    /// Where its leaves are among all that the kernel has made, the oldest first.
    pub(super) fn identity(self) -> Range<usize> {
        self.first..self.first + self.len
    }

    /// The parts of a tuple of `count` values of one type.
    pub fn parts(self, count: usize) -> Vec<Self> {
        let len = self.len / count;
        (0..count).map(|n| Self { first: self.first + n * len, len }).collect()
    }

    /// Its leaves as words, each leaf in words of its own.
    pub fn words(self) -> Vec<Val<u32>> {
        self.leaves().into_iter().flat_map(Leaf::words).map(Val::from_leaf).collect()
    }

    /// The inverse of [`Self::words`].
    pub fn from_words(kinds: &[Kind], words: impl IntoIterator<Item = Val<u32>>) -> Self {
        let mut words = words.into_iter().map(Val::leaf);
        Self::new(kinds.iter().map(|&kind| {
            Leaf::from_words(kind, &words.by_ref().take(kind.words()).collect::<Vec<_>>())
        }))
    }

    /// Its words, if they are all known while the kernel is built.
    pub(super) fn constant_words(self) -> Option<Vec<u32>> {
        let words = |leaf: Leaf| {
            let bits = leaf.constant()?;
            Some([bits as u32, (bits >> 32) as u32].into_iter().take(leaf.kind.words()))
        };
        let all: Option<Vec<_>> = self.leaves().into_iter().map(words).collect();
        Some(all?.into_iter().flatten().collect())
    }

    /// Moves a value of any type by moving each of its words.
    pub fn map_words(self, f: impl FnMut(Val<u32>) -> Val<u32>) -> Self {
        Self::from_words(&self.kinds(), self.words().into_iter().map(f))
    }

    /// `self as kind`, for a single number.
    pub fn cast(self, kind: Kind) -> Self {
        Leaf::from_value(self).cast(kind).value()
    }

    /// Converts each leaf to the one of `kinds` in its place.
    pub fn cast_leaves(self, kinds: &[Kind]) -> Self {
        Self::new(self.leaves().into_iter().zip(kinds).map(|(leaf, &kind)| leaf.cast(kind)))
    }

    /// Applies `op` to each pair of leaves.
    pub fn calculate(self, op: Arithmetic, other: Self) -> Self {
        self.zip(other, |a, b| a.calculate(op, b))
    }

    /// Negates each leaf.
    pub fn negated(self) -> Self {
        Self::new(self.leaves().into_iter().map(|leaf| -leaf))
    }

    /// Compares as Rust compares tuples.
    pub fn compare(self, op: Comparison, other: Self) -> Val<bool> {
        let a = self.leaves();
        let b = other.leaves();
        Val::from_leaf(match op {
            Comparison::Eq => Leaf::all_equal(&a, &b),
            Comparison::Ne => !Leaf::all_equal(&a, &b),
            Comparison::Lt => Leaf::lexicographic_less(&a, &b, false),
            Comparison::Le => Leaf::lexicographic_less(&a, &b, true),
            Comparison::Gt => Leaf::lexicographic_less(&b, &a, false),
            Comparison::Ge => Leaf::lexicographic_less(&b, &a, true),
        })
    }

    /// A tuple of `u32`s, most significant first, that orders as this value does in a sort.
    pub fn radix(self) -> Self {
        Self::new(self.leaves().into_iter().flat_map(|leaf| leaf.radix_words().into_iter().rev()))
    }

    /// Whether two values have the same [`Self::radix`].
    pub fn ties_with(self, other: Self) -> Val<bool> {
        let ties = self.leaves().into_iter().zip(other.leaves()).map(|(a, b)| a.ties_with(b));
        Val::from_leaf(ties.fold(Leaf::flag(true), |all, tie| all & tie))
    }

    /// The device's side of `RadixKey::to_radix`.
    pub fn to_radix(self) -> Self {
        let radix = |leaf: Leaf| Leaf::from_words(leaf.kind.unsigned(), &leaf.radix_words());
        Self::new(self.leaves().into_iter().map(radix))
    }

    /// Whether two values have the same bits, in one comparison.
    pub fn same_bits(self, other: Self) -> Val<bool> {
        let differences = self.words().into_iter().zip(other.words()).map(|(a, b)| a ^ b);
        differences.fold(super::lit(0), |any, word| word | any).eq(0)
    }

    /// The device's side of `Key::extreme`.
    pub fn extreme(self, other: Self, wanted: Ordering) -> Self {
        let beats = if wanted == Ordering::Less { Comparison::Lt } else { Comparison::Gt };
        self.zip(other, |a, b| {
            b.value().radix().compare(beats, a.value().radix()).leaf().select(b, a)
        })
    }
}

impl UniformValue {
    /// Loads the value from the launch's arguments.
    pub fn get(self) -> Value {
        let ty = super::ir::ty(Kind::U32).storage_type();
        let words = (self.first..).map(|position| {
            let scalar = with(|tracer| *tracer.scope().scalar(position as u32, ty));
            Val::from_leaf(Leaf::new(Kind::U32, super::ir::copy(scalar)))
        });
        Value::from_words(&self.layout.kinds(), words)
    }
}
