//! From a seed to every choice of one call.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use impel::Device;

use crate::calls::{Call, FAMILIES, Family, Instance};
use crate::devices::{with_full_tiles, with_tiny_tiles};
use crate::random::Random;
use crate::rules::Rule;
use crate::trial::Trial;

/// This many consecutive seeds form a block, and share the choices that compile new kernels.
pub const BLOCK: u64 = 16;

/// The most items in a call, unless `IMPEL_MODEL_LARGEST` says otherwise.
pub const LARGEST: usize = 1 << 26;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tiles {
    Normal,
    Tiny,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Size {
    /// No item or one.
    Trivial,
    /// Up to 300 items.
    Small,
    /// A power of two up to 4,096, or one more or fewer.
    Edge,
    /// From 5,000 to 20,000 items.
    Medium,
    /// From 2^15 to 2^20 items.
    Large,
    /// More than that.
    Huge,
}

impl Size {
    /// The sizes of the quick set.
    pub const QUICK: [Self; 4] = [Self::Trivial, Self::Small, Self::Edge, Self::Medium];

    fn draw(random: &mut Random) -> Self {
        match random.below(400) {
            0 => Self::Huge,
            1..20 => Self::Large,
            20..60 => Self::Trivial,
            _ => random.pick(&[Self::Small, Self::Edge, Self::Medium]),
        }
    }

    fn len(self, random: &mut Random) -> usize {
        let mut up_to_a_power = |lowest, highest| {
            let power = 1 << random.between(lowest, highest);
            if random.one_in(3) { power } else { random.between(power / 2, power) }
        };
        match self {
            Self::Huge => up_to_a_power(21, 26),
            Self::Large => up_to_a_power(16, 20),
            Self::Medium => random.between(5_000, 20_000),
            Self::Edge => (1 << random.between(5, 12)) + random.below(3) - 1,
            Self::Small => 2 + random.magnitude(298),
            Self::Trivial => random.below(2),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Data {
    /// Any bits.
    Random,
    /// A few values, at times only one.
    Ties,
    /// The ends of each field's range, zeros of both signs, subnormals, infinities and NaNs.
    Extremes,
    /// Runs of equal items, some of them longer than a tile.
    Runs,
}

impl Data {
    pub const ALL: [Self; 4] = [Self::Random, Self::Ties, Self::Extremes, Self::Runs];
}

/// The lengths of a call's segments.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lengths {
    /// Up to four.
    Few,
    /// Short ones.
    Many,
    /// Mostly empty ones.
    Empty,
    /// Thousands of items in most, with short ones between.
    Long,
}

impl Lengths {
    pub const ALL: [Self; 4] = [Self::Few, Self::Many, Self::Empty, Self::Long];
}

/// How a call is given its segments.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spelling {
    Offsets,
    Spans,
    Rows,
    /// `along` an axis that is not the last.
    Columns,
}

impl Spelling {
    pub const ALL: [Self; 4] = [Self::Offsets, Self::Spans, Self::Rows, Self::Columns];
}

#[derive(Clone, Copy)]
pub struct Case {
    pub seed: u64,
    pub family: &'static Family,
    pub call: &'static Call,
    pub instance: &'static Instance,
    pub tiles: Tiles,
    /// The direction of [`Rule::Bits`] and [`Rule::On`].
    pub descending: bool,
    /// Whether [`Rule::On`] compares only some bits of its key.
    pub windowed: bool,
    pub size: Size,
    pub len: usize,
    pub data: Data,
    pub spelling: Spelling,
    pub lengths: Lengths,
}

impl Case {
    /// The case of `seed`, on a device with or without `f64` arithmetic.
    pub fn draw(seed: u64, float64: bool) -> Self {
        let block = seed / BLOCK;
        let mut compiled = Random::new(block, "kernels");
        let family = &FAMILIES[block as usize % FAMILIES.len()];
        let call = &family.calls[compiled.below(family.calls.len())];
        let tiles = compiled.pick(&[Tiles::Normal, Tiles::Tiny]);
        let descending = compiled.one_in(2);
        let windowed = compiled.one_in(3);
        let instance = loop {
            let instance = &call.instances[compiled.below(call.instances.len())];
            if float64 || !instance.needs_float64() {
                break instance;
            }
        };

        let spelling = compiled.pick(&Spelling::ALL);

        let mut values = Random::new(seed, "choices");
        let size = Size::draw(&mut values);
        let len = size.len(&mut values);
        let data = values.pick(&Data::ALL);
        let lengths = values.pick(&Lengths::ALL);
        Self {
            seed,
            family,
            call,
            instance,
            tiles,
            descending,
            windowed,
            size,
            len,
            data,
            spelling,
            lengths,
        }
    }

    /// Makes the call with at most `largest` items. A failure gives a report, with the command that
    /// repeats it.
    pub fn run(mut self, gpu: &Device, largest: usize) -> Result<(), String> {
        // Scratch holds 64-bit positions beside the items, and a merge's output holds both inputs.
        let widest = 2 * self.instance.element.bytes.max(4);
        let fitting = gpu.capabilities().max_buffer_bytes as usize / widest * 3 / 4;
        self.len = self.len.min(largest).min(fitting);
        let tuned = match self.tiles {
            // Millions of tiny tiles would only be slow, so the largest calls have normal ones.
            Tiles::Tiny if self.size != Size::Huge => with_tiny_tiles(gpu),
            Tiles::Normal if self.seed / BLOCK % 2 == 1 => with_full_tiles(gpu),
            _ => gpu.clone(),
        };
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let is_batched = self.seed % 2 == 1;
            let call = |gpu: &Device| (self.instance.run)(&mut Trial::new(gpu.clone(), self));
            if is_batched { tuned.batch(call) } else { call(&tuned) }?;
            gpu.sync()
        }));
        let reason = match outcome {
            Ok(Ok(())) => return Ok(()),
            Ok(Err(error)) => format!("{error:?}"),
            Err(panic) => match panic.downcast::<String>() {
                Ok(message) => *message,
                Err(panic) => panic.downcast_ref::<&str>().unwrap_or(&"a panic").to_string(),
            },
        };
        // An error that the failed call left pending must not reach the next one.
        let _ = gpu.sync();
        Err(format!("FAILED {self}\n  {reason}\n  repeat: {}", self.command(gpu, largest)))
    }

    fn command(&self, gpu: &Device, largest: usize) -> String {
        let mut variables = format!("IMPEL_BACKEND={}", gpu.info().backend());
        if let Ok(path) = std::env::var("IMPEL_TEST_AS") {
            variables += &format!(" IMPEL_TEST_AS={path}");
        }
        if largest != LARGEST {
            variables += &format!(" IMPEL_MODEL_LARGEST={largest}");
        }
        format!("{variables} IMPEL_MODEL_SEED={} IMPEL_MODEL_CALLS=1 just test-model", self.seed)
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Instance { element, nesting, rule, .. } = self.instance;
        write!(
            f,
            "seed {}: {} of {} {}, {rule:?}",
            self.seed, self.call.name, self.len, element.name
        )?;
        if matches!(rule, Rule::Bits | Rule::On) {
            write!(f, " {}", if self.descending { "descending" } else { "ascending" })?;
        }
        write!(f, ", {nesting:?} views, {:?} tiles, {:?} data", self.tiles, self.data)?;
        if self.family.segmented {
            write!(f, ", {:?} segments as {:?}", self.lengths, self.spelling)?;
        }
        Ok(())
    }
}
