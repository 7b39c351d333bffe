//! `expand`, run lengths and weighted sampling.

use impel::Error;
use impel::prelude::*;

use crate::common::*;

fn check(gpu: &Device, counts: &[u32]) {
    let expected: Vec<(u32, u32)> = (0..)
        .zip(counts)
        .flat_map(|(source, &count)| (0..count).map(move |rank| (source, rank)))
        .collect();
    let n = gpu.upload(counts).unwrap();
    let (sources, ranks) = gpu.expand(&n).unwrap();
    assert_same(&items(gpu, (&sources, &ranks), sources.len()), &expected);

    let data = random(counts.len(), 1, affine);
    let decoded = gpu.run_length_decode(&gpu.upload(&data).unwrap(), &n).unwrap();
    assert_same(
        &decoded.to_vec().unwrap(),
        &expected.iter().map(|pair| data[pair.0 as usize]).collect::<Vec<_>>(),
    );
    let (firsts, lengths) = gpu
        .run_length_encode(decoded.equal_by(functor!(|a: Affine, b: Affine| a.shift == b.shift)))
        .unwrap();
    let runs: Vec<(Affine, u32)> =
        data.into_iter().zip(counts.iter().copied()).filter(|run| run.1 > 0).collect();
    assert_same(&items(gpu, (&firsts, &lengths), firsts.len()), &runs);
}

#[test]
fn even_empty_and_skewed_counts_match_the_host() {
    let gpu = gpu();
    for len in sizes(64) {
        [vec![1; len], vec![0; len], vec![len as u32], random(len, 2, |x| x as u32 % 4)]
            .iter()
            .for_each(|counts| check(&gpu, counts));
    }
    let skewed = [
        vec![0; 70_000],
        random(50_000, 3, |x| x.trailing_zeros().pow(2)),
        vec![300_001],
        vec![0; 70_000],
        vec![1, 0],
    ]
    .concat();
    check(&gpu, &skewed);
    check(&gpu_with_tiny_tiles(), &skewed);
}

#[test]
fn short_outputs_are_filled_and_the_count_says_what_was_needed() {
    let gpu = gpu();
    let (counts, waits) = (gpu.upload(&[2u64, 0, 1 << 40, 7]).unwrap(), gpu.statistics().waits);
    let (mut ranks, mut letters, mut lengths) =
        (zeros::<u64>(&gpu, 4), zeros::<u8>(&gpu, 3), zeros::<u64>(&gpu, 1));
    let three = gpu.count(constant(0, 3), 0).unwrap();
    let needed = [
        gpu.expand_into(counts.slice(..&three), discard(), &mut ranks),
        gpu.expand_into(&counts, discard::<u32>(), discard()),
        gpu.run_length_decode_into(counter(b'a', 4), &counts, &mut letters),
        gpu.run_length_encode_into(&letters, discard(), &mut lengths),
    ];
    assert_eq!(gpu.statistics().waits, waits);
    assert_eq!(
        needed.map(|count| count.unwrap().read().unwrap()),
        [(1 << 40) + 2, (1 << 40) + 9, (1 << 40) + 9, 2]
    );
    assert_eq!(
        (ranks.to_vec().unwrap(), letters.to_vec().unwrap(), lengths.to_vec().unwrap()),
        (vec![0, 1, 0, 1], b"aac".to_vec(), vec![2])
    );
}

#[test]
fn negative_and_overflowing_counts_are_errors() {
    let gpu = gpu();
    assert_eq!(gpu.expand(counter(-1i8, 3)).err(), Some(Error::OutOfDomain));
    assert!(matches!(gpu.expand(constant(1u64 << 63, 2)), Err(Error::TooLarge { .. })));
    assert!(matches!(
        gpu.run_length_decode(counter(0u8, 2), constant(1u64 << 63, 2)),
        Err(Error::TooLarge { .. })
    ));
    assert!(matches!(
        gpu.run_length_decode(counter(0u8, 2), constant(1, 3)),
        Err(Error::LengthMismatch { .. })
    ));
}

#[test]
fn a_weight_of_zero_is_never_drawn() {
    let gpu = gpu();
    let mut weights = random(1 << 22, 4, |x| if x & 1 == 0 { 0.0 } else { (x >> 40) as f32 });
    (weights[0], weights[(1 << 22) - 1]) = (0.0, -0.0);
    let drawn =
        gpu.sample_weighted(&gpu.upload(&weights).unwrap(), 1 << 20, 5).unwrap().to_vec().unwrap();
    assert!(drawn.len() == 1 << 20 && drawn.iter().all(|&i| weights[i as usize] > 0.0));
}

/// `weights` are in the ratio 1 : 0 : 6 : 3 : 0.
fn assert_frequencies<T: Number>(weights: [T; 5]) {
    let gpu = gpu();
    let (mut drawn, waits) = (zeros::<u64>(&gpu, 100_000), gpu.statistics().waits);
    gpu.sample_weighted_into(&gpu.upload(&weights).unwrap(), 6, &mut drawn).unwrap();
    assert_eq!(gpu.statistics().waits, waits);
    let drawn = drawn.to_vec().unwrap();
    for (i, share) in (0..).zip([0.1f64, 0.0, 0.6, 0.3, 0.0]) {
        let found = drawn.iter().filter(|&&drawn| drawn == i).count() as f64;
        assert!(
            (found - 1e5 * share).abs() <= 5.0 * (1e5 * share * (1.0 - share)).sqrt(),
            "{found} of {i}"
        );
    }
}

#[test]
fn draws_are_as_frequent_as_their_weights() {
    assert_frequencies([1u8, 0, 6, 3, 0]);
    assert_frequencies([1.0f32, 0.0, 6.0, 3.0, 0.0].map(|x| x * 5e37));
}

#[test]
fn draws_are_as_frequent_as_tiny_f64_weights() {
    assert_frequencies([1.0f64, 0.0, 6.0, 3.0, 0.0].map(|x| x * 1e-300));
}

#[test]
fn weights_that_give_no_distribution_are_errors() {
    let gpu = gpu();
    for weights in [[0.0, 0.0], [1.0, -1.0], [1.0, f32::NAN], [1.0, f32::INFINITY]] {
        assert_eq!(
            gpu.sample_weighted(&gpu.upload(&weights).unwrap(), 3, 0).unwrap().to_vec(),
            Err(Error::OutOfDomain)
        );
    }
    assert!(matches!(gpu.sample_weighted(constant(1, 0), 3, 0), Err(Error::InvalidArgument(_))));
    assert!(gpu.sample_weighted(constant(1, 0), 0, 0).unwrap().is_empty());
}
