//! The state of a selection by sampling, as in Floyd and Rivest's: the wanted rank lies between two
//! pivots, which a sorted sample of the items between them draws closer in each round.

use impel_core::trace::{Traced, Val, Value, lit, select};

use super::math::scramble;

/// The items of a segment that come after the one with the ordinal `low`, up to and including the one
/// with the ordinal `high`, in a stable sort. An ordinal of zero is no bound.
#[derive(Clone, Copy)]
pub(crate) struct Bracket {
    pub low: Val<u32>,
    pub high: Val<u32>,
}

/// What a round has counted: the items before its bracket, and those inside.
#[derive(Clone, Copy)]
pub(crate) struct Census {
    pub before: Val<u32>,
    pub inside: Val<u32>,
}

/// The progress of one segment's selection. It starts as zeros.
#[derive(Clone, Copy)]
pub struct Goal {
    /// The ordinal of the item at the wanted rank, or zero until that is known.
    pub(crate) found: Val<u32>,
    /// The bracket that the next round counts and samples. It probably holds the rank.
    pub(crate) tried: Bracket,
    /// About how many items are in `tried`, or zero if it is `known`.
    expected: Val<u32>,
    /// A bracket that certainly holds the rank, and how many items come before it and after it.
    known: Bracket,
    before: Val<u32>,
    after: Val<u32>,
    /// How many rounds in a row have left `known` as large as it was.
    stalls: Val<u32>,
}

impl Traced for Goal {
    fn value(self) -> Value {
        let Self { found, tried, expected, known, before, after, stalls } = self;
        let words =
            [found, tried.low, tried.high, expected, known.low, known.high, before, after, stalls];
        Value::join(words.map(Val::value))
    }

    fn from_value(value: Value) -> Self {
        let words = value.words();
        Self {
            found: words[0],
            tried: Bracket { low: words[1], high: words[2] },
            expected: words[3],
            known: Bracket { low: words[4], high: words[5] },
            before: words[6],
            after: words[7],
            stalls: words[8],
        }
    }
}

impl Goal {
    /// The words in a goal, of which the first is `found`.
    pub const WORDS: usize = 9;

    /// A consistent order stalls at most twice: with a sample too small to trim, and with the next.
    const MOST_STALLS: u32 = 2;

    /// The pivots lie this many square roots of the sample's size from the rank's place in it. That is at
    /// least 2.5 standard deviations.
    const MARGIN: f32 = 1.25;

    /// How many items a round aims to sample, if it has room for `capacity`.
    fn wanted(capacity: u32) -> u32 {
        capacity / 4 * 3
    }

    /// How many rounds a segment of `len` items usually takes, with samples of up to `capacity`.
    pub fn rounds(len: usize, capacity: u32) -> usize {
        let wanted = Self::wanted(capacity) as f32;
        let shrinkage = wanted.sqrt() / (2.0 * Self::MARGIN);
        (len as f32 / wanted).log(shrinkage).ceil() as usize + 1
    }

    fn known_len(self, len: Val<u32>) -> Val<u32> {
        len - self.before - self.after
    }

    /// The function that says whether the item at a position in `tried` joins this round's sample. The
    /// segment has `len` items.
    pub(crate) fn sampler(self, len: Val<u32>, capacity: u32) -> impl Fn(Val<u32>) -> Val<bool> {
        let wanted = Self::wanted(capacity);
        let expected = select(self.expected.eq(0), self.known_len(len), self.expected);
        let share = (lit(u32::MAX as f32) / expected.cast::<f32>() * wanted as f32).cast::<u32>();
        let threshold = select(expected.le(wanted), lit(u32::MAX), share);
        let seed = scramble(scramble(self.tried.low) + self.tried.high);
        move |position| scramble(position + seed).le(threshold)
    }

    /// The goal after a round. `ordinal(n)` is that of item `n` of the round's sorted sample, which has
    /// `samples` items.
    pub(crate) fn narrowed(
        self,
        rank: Val<u32>,
        len: Val<u32>,
        census: Census,
        samples: Val<u32>,
        ordinal: impl Fn(Val<u32>) -> Val<u32>,
    ) -> Self {
        let through = census.before + census.inside;
        let retry = |known: Bracket, before: Val<u32>, after: Val<u32>| Self {
            tried: known,
            expected: lit(0),
            known,
            before,
            after,
            ..self
        };
        let below = Bracket { high: self.tried.low, ..self.known };
        let above = Bracket { low: self.tried.high, ..self.known };
        let missed = select(
            rank.lt(census.before),
            retry(below, self.before, len - census.before),
            retry(above, through, self.after),
        );
        let hit = retry(self.tried, census.before, len - through);
        let trimmed = hit.trimmed(rank - census.before, census.inside, samples, ordinal);
        let next = select((rank - census.before).lt(census.inside), trimmed, missed);

        // A comparator that is no order, or keys that change, must not keep the rounds going.
        let old_len = self.known_len(len);
        let new_len = next.known_len(len);
        let stalls = select(new_len.lt(old_len), lit(0), self.stalls + 1);
        let gives_up = new_len.gt(old_len) | stalls.gt(Self::MOST_STALLS);
        Self { found: select(gives_up & next.found.eq(0), lit(1), next.found), stalls, ..next }
    }

    /// Tries the pivots on both sides of `rank` among the `inside` items of `known`, or finds the item if
    /// the sample is all of them.
    fn trimmed(
        self,
        rank: Val<u32>,
        inside: Val<u32>,
        samples: Val<u32>,
        ordinal: impl Fn(Val<u32>) -> Val<u32>,
    ) -> Self {
        let per_sample = inside.cast::<f32>() / samples.max(lit(1)).cast::<f32>();
        let last = samples.saturating_sub(lit(1));
        let centre = (rank.cast::<f32>() / per_sample).cast::<u32>().min(last);
        let margin = (samples.cast::<f32>().sqrt() * Self::MARGIN).cast::<u32>() + 1;
        let trims_low = centre.ge(margin);
        let trims_high = (centre + margin).lt(last);
        let low = centre.saturating_sub(margin);
        let high = (centre + margin).min(last);
        let tried = Bracket {
            low: select(trims_low, ordinal(low), self.known.low),
            high: select(trims_high, ordinal(high), self.known.high),
        };
        // After a sample too small to trim, the next takes all that it has room for.
        let estimate = ((high - low).cast::<f32>() * per_sample).cast::<u32>().max(lit(1));
        let expected = select(trims_low | trims_high, estimate, lit(1));
        let found = select(samples.eq(inside), ordinal(rank.min(last)), lit(0));
        Self { found, tried, expected, ..self }
    }
}
