//! Histograms, and expansions by counts.

use super::prelude::*;

fn bin_count(trial: &mut Trial) -> usize {
    1 + trial.random.magnitude(20_000)
}

/// The edges of some bins, and how many of `items` are in each bin.
fn bins_with_edges(trial: &mut Trial, items: &[Bits]) -> (Vec<Bits>, Vec<Bits>) {
    let mut counts = vec![0; bin_count(trial)];
    let unsorted: Vec<Bits> = (0..=counts.len()).map(|_| trial.one_of(items)).collect();
    let edges = trial.order.sorted(&unsorted);
    for ties in trial.order.equal_ranges(&edges, items) {
        if (1..edges.len()).contains(&ties.end) {
            counts[ties.end - 1] += 1;
        }
    }
    (edges, counts)
}

pub fn histogram_of_edges<T: Item, N: Nest>(trial: &mut Trial) -> Result<()> {
    let items = trial.items();
    let (bin_edges, counts) = bins_with_edges(trial, &items);
    let input = trial.input::<T>(&items);
    let edges_in = trial.side::<T>(&bin_edges);
    let mut out = trial.output::<u32>(counts.len());
    trial.gpu.histogram_into(
        N::read(&input),
        edges(N::Side::read(&edges_in)),
        N::Side::write(&mut out),
    )?;
    out.expect(&counts);
    Ok(())
}

/// The lowest and the highest integer of some even bins, and how many of `items` are in each bin.
fn even_integer_bins(trial: &mut Trial, items: &[Bits]) -> (Bits, Bits, Vec<Bits>) {
    let mut counts = vec![0; bin_count(trial)];
    let unsorted = [trial.one_of(items), trial.one_of(items)];
    let ends = trial.order.sorted(&unsorted);
    // The ranks of integers are as far apart as the integers are.
    let low = trial.order.rank(ends[0]);
    let high = trial.order.rank(ends[1]);
    for rank in trial.order.ranks(items) {
        if (low..=high).contains(&rank) {
            let bin = (rank - low) * counts.len() as Bits / (high - low + 1);
            counts[bin as usize] += 1;
        }
    }
    (ends[0], ends[1], counts)
}

pub fn even_histogram<T: IntegerItem, N: Nest>(trial: &mut Trial) -> Result<()> {
    let items = trial.items();
    let (low, high, counts) = even_integer_bins(trial, &items);
    let input = trial.input::<T>(&items);
    let mut out = trial.output::<u32>(counts.len());
    let bins = even_bins(T::unpack(low)..=T::unpack(high), counts.len());
    trial.gpu.histogram_into(N::read(&input), bins, N::Side::write(&mut out))?;
    out.expect(&counts);
    Ok(())
}

struct Expansion {
    counts: Vec<Bits>,
    sources: Vec<Bits>,
    ranks: Vec<Bits>,
}

impl Expansion {
    /// Uneven counts of at most `largest`, many of them zero, whose sum is about their number.
    fn draw(trial: &mut Trial, largest: usize) -> Self {
        let most = trial.random.pick(&[2, 30, 5_000]).min(largest);
        let mut expansion = Self { counts: Vec::new(), sources: Vec::new(), ranks: Vec::new() };
        for source in 0..trial.len {
            let expands = trial.random.one_in((most / 2).min(trial.len));
            let count = if expands { trial.random.between(0, most) } else { 0 };
            expansion.counts.push(count as Bits);
            expansion.sources.resize(expansion.sources.len() + count, source as Bits);
            expansion.ranks.extend(0..count as Bits);
        }
        expansion
    }
}

pub fn expand<T: IntegerItem, N: Nest>(trial: &mut Trial) -> Result<()> {
    let expansion =
        Expansion::draw(trial, usize::try_from(u64::MAX >> (65 - T::WIDTH)).unwrap_or(usize::MAX));
    let counts = trial.input::<T>(&expansion.counts);
    let (sources, ranks) = trial.gpu.expand(N::read(&counts))?;
    assert_same(&u32::download(sources), &expansion.sources);
    assert_same(&u32::download(ranks), &expansion.ranks);
    Ok(())
}

pub fn run_length_decode<T: Item, N: Nest>(trial: &mut Trial) -> Result<()> {
    let items = trial.items();
    let expansion = Expansion::draw(trial, usize::MAX);
    let mut expected = host::gather(&items, &expansion.sources);
    let input = trial.input::<T>(&items);
    let counts = trial.side::<u32>(&expansion.counts);
    let mut out = trial.output_for(&mut expected);
    let count = trial.gpu.run_length_decode_into(
        N::read(&input),
        N::Side::read(&counts),
        N::Side::write(&mut out),
    )?;
    assert_count(count, expansion.sources.len());
    out.expect(&expected);
    Ok(())
}
