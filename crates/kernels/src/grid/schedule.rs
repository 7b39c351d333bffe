//! Skipping the passes of a radix sort whose digit is the same in every key, without a wait on the
//! host.
//!
//! The host has already queued every pass, each with a fixed input and output buffer. Passes can
//! therefore be skipped only in pairs, which leave the items in the same buffer. If an odd number
//! of passes have no work, the last pass copies.

use impel_core::trace::{
    SharedAtomics, Traced, Update, Val, Var, for_range, lit, select, sync_cube, unit, when,
    when_else,
};
use impel_core::{Shape, UniformValue};
use impel_views::Plan;

use super::{DigitLookBack, HybridState};

/// A pass's assignment is 0 to sort by its own digit, `n + 1` to sort by digit `n`, `COPY` or
/// `IDLE`.
pub(super) const COPY: u32 = u32::MAX - 1;
pub(super) const IDLE: u32 = u32::MAX;

/// Sets the assignment of each pass of `look_back` from the digit histograms of `len` items. It runs as
/// one cube, with a unit for each digit value. `last_must_run` is a `bool` that says that only the last
/// pass writes the output.
///
/// If the verdict of a `hybrid` sort skips low digits, the first passes take the others, and the rest are
/// idle, whichever buffer that leaves the items in.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct Schedule {
    pub shape: Shape,
    pub len: Plan,
    pub last_must_run: UniformValue,
    pub look_back: DigitLookBack,
    pub hybrid: Option<HybridState>,
}

super::kernel!(Schedule, "schedule");

impl Schedule {
    /// The most passes that can be scheduled: each has one bit of a word.
    pub const MAX_PASSES: usize = u32::BITS as usize;

    fn run(&self) {
        let len = self.len.open().len;
        let passes = self.look_back.passes.get().low();
        let varying = SharedAtomics::new(1);
        when(unit().eq(0), || varying.at(lit(0)).store(lit(0)));
        sync_cube();
        for_range(lit(0), passes, 1, |pass| {
            let count = self.look_back.histogram(lit(0), pass, unit());
            when(!count.eq(0) & count.lt(len), || {
                _ = varying.at(lit(0)).update(Update::Or, lit(1u32) << pass)
            });
        });
        sync_cube();
        when(unit().eq(0), || {
            let varying = varying.at(lit(0)).load();
            let Some(hybrid) = self.hybrid else { return self.assign(varying, passes) };
            let skipped = hybrid.skipped_digits().load();
            when_else(
                skipped.eq(0) | len.eq(0),
                || self.assign(varying, passes),
                || self.assign_top(varying >> skipped << skipped, passes, hybrid),
            );
        });
    }

    fn assign_top(&self, varying: Val<u32>, passes: Val<u32>, hybrid: HybridState) {
        let busy = varying.count_ones().max(lit(1));
        hybrid.ends_in_scratch().store(busy & 1);
        self.assign_in_order(varying, passes, |pass| pass.ge(busy));
    }

    /// `varying` has a bit for each pass whose digit differs among the keys. The first pass always
    /// runs, because only it reads the sort's input.
    fn assign(&self, varying: Val<u32>, passes: Val<u32>) {
        let last_must_run = Val::<bool>::from_value(self.last_must_run.get());
        let idle = (passes - varying.count_ones().max(last_must_run.cast::<u32>() + 1)) & !1;
        self.assign_in_order(varying, passes, |pass| (pass - 1).lt(idle));
    }

    /// Gives the `varying` digits to the passes that are not idle. Any that are left over copy.
    fn assign_in_order(
        &self,
        varying: Val<u32>,
        passes: Val<u32>,
        is_idle: impl Fn(Val<u32>) -> Val<bool>,
    ) {
        let left = Var::new(varying);
        for_range(lit(0), passes, 1, |pass| {
            let digits = left.get();
            let is_idle = is_idle(pass);
            let work = select(digits.eq(0), lit(COPY), digits.trailing_zeros() + 1);
            self.look_back.assignment(pass).store(select(is_idle, lit(IDLE), work));
            left.set(select(is_idle, digits, digits & (digits - 1)));
        });
    }
}
