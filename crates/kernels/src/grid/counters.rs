//! A cube's private counters, which keep most atomic operations out of device memory.

use std::cmp::Ordering;

use impel_core::trace::{
    SharedAtomics, Update, Val, Value, Var, choose, for_range, lit, sync_cube, unit, when,
    when_else,
};
use impel_core::{Args, Arithmetic, Kind, Length, Shape};

/// Shared memory has 32 banks, so more copies of a counter would avoid no more bank conflicts.
const MAX_COPIES: u32 = 32;

/// How a cube keeps its private counters in shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Counters {
    /// Each bin has `1 << n` counters, where `n` is this value, to reduce bank conflicts.
    Copies(Length),
    /// A direct-mapped cache of counters: the first bin that hashes to a line keeps it, and other
    /// bins count in device memory. A frequent bin is likely to claim its line early, and so avoids
    /// contention on a global atomic.
    Cache,
}

impl Counters {
    /// The best use of `words` words for `bins` bins.
    pub fn new(words: u32, bins: usize, args: &mut Args) -> Self {
        match (words as usize / bins.max(1)).checked_ilog2() {
            Some(log) => Self::Copies(args.length(log.min(MAX_COPIES.ilog2()) as usize)),
            None => Self::Cache,
        }
    }
}

/// A commutative operator that atomics have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AtomicOperator {
    kind: Kind,
    pub(super) update: Update,
}

impl AtomicOperator {
    pub(super) const COUNT: Self = Self { kind: Kind::U32, update: Update::Add };

    /// `update` of items with these leaves, if it is a sum, a minimum or a maximum that atomics
    /// have.
    pub fn new(kinds: &[Kind], update: Update) -> Option<Self> {
        match (kinds, update) {
            (&[kind @ (Kind::U32 | Kind::I32)], Update::Add | Update::Min | Update::Max)
            | (&[kind @ Kind::F32], Update::Add) => Some(Self { kind, update }),
            _ => None,
        }
    }

    /// Whether the order of the operands can change the result.
    pub fn rounds(self) -> bool {
        self.kind.is_float()
    }

    pub(super) fn kind(self) -> Kind {
        self.kind
    }

    /// The operand that changes nothing. For floats that is -0.0, since 0.0 would change a -0.0.
    pub(super) fn identity(self) -> Value {
        let bits = match (self.update, self.kind) {
            (Update::Min, Kind::U32) => u32::MAX,
            (Update::Min, _) => i32::MAX.cast_unsigned(),
            (Update::Max, Kind::I32) | (_, Kind::F32) => 1 << 31,
            _ => 0,
        };
        Value::from_words(&[self.kind], [lit(bits)])
    }

    pub(super) fn apply(self, a: Value, b: Value) -> Value {
        match self.update {
            Update::Min => a.extreme(b, Ordering::Less),
            Update::Max => a.extreme(b, Ordering::Greater),
            _ => a.calculate(Arithmetic::Add, b),
        }
    }
}

/// Folds an operand into a bin.
pub(super) type FoldInto<'a> = &'a dyn Fn(Val<u32>, Value);

/// A cube's counters for `bins` bins, in `words` words of shared memory, a power of two.
pub(super) struct PrivateBins<'a> {
    pub shape: Shape,
    pub words: u32,
    pub counters: Counters,
    pub bins: Val<u32>,
    pub op: AtomicOperator,
    /// Folds an operand into a bin in device memory.
    pub global: FoldInto<'a>,
}

impl PrivateBins<'_> {
    /// Runs `produce`, and folds each operand that it gives into its bin, which must be below
    /// `bins`. Bins that get no operand are not touched. The whole cube must call this.
    pub fn fold(&self, produce: impl FnOnce(FoldInto)) {
        match self.counters {
            Counters::Copies(log) => self.fold_in_copies(log.get().low(), produce),
            Counters::Cache => self.fold_in_cache(produce),
        }
    }

    fn fold_in_copies(&self, log: Val<u32>, produce: impl FnOnce(FoldInto)) {
        let shared = self.filled(self.words, self.op.identity());
        sync_cube();
        let copies = lit(1) << log;
        let counter = |bin: Val<u32>, copy: Val<u32>| shared.at(bin << log | copy & (copies - 1));
        produce(&|bin, operand| counter(bin, unit()).fold(self.op.update, operand));
        sync_cube();
        for_range(unit(), self.bins, self.shape.units, |bin| {
            let total = Var::new(self.op.identity());
            for_range(unit(), unit() + copies, 1, |copy| {
                total.set(self.op.apply(total.get(), counter(bin, copy).get(self.op.kind)));
            });
            self.flush(bin, total.get());
        });
    }

    fn fold_in_cache(&self, produce: impl FnOnce(FoldInto)) {
        let lines = self.words / 2;
        // A tag is its line's bin plus one, or zero while the line is free.
        let tags = self.filled(lines, Value::zero(&[Kind::U32]));
        let totals = self.filled(lines, self.op.identity());
        sync_cube();
        produce(&|bin, operand| {
            let line = (bin * 0x9e37_79b9) >> (32 - lines.ilog2());
            let seen = tags.at(line).load();
            let claim = || {
                tags.at(line).try_replace(lit(0), bin + 1);
                tags.at(line).load()
            };
            when_else(
                choose(seen.eq(0), claim, || seen).eq(bin + 1),
                || totals.at(line).fold(self.op.update, operand),
                || (self.global)(bin, operand),
            );
        });
        sync_cube();
        for_range(unit(), lit(lines), self.shape.units, |line| {
            self.flush(tags.at(line).load() - 1, totals.at(line).get(self.op.kind));
        });
    }

    /// New shared atomics, which all hold `value` after the next barrier.
    fn filled(&self, len: u32, value: Value) -> SharedAtomics {
        let shared = SharedAtomics::of(value.kinds()[0], len);
        for_range(unit(), lit(len), self.shape.units, |n| shared.at(n).set(value));
        shared
    }

    /// An unused counter holds the identity, and its `bin` need not exist.
    fn flush(&self, bin: Val<u32>, total: Value) {
        when(!total.same_bits(self.op.identity()), || (self.global)(bin, total));
    }
}
