//! Lengths that only the device knows.

use impel::Error;
use impel::prelude::*;

use crate::common::*;

fn count(gpu: &Device, n: usize) -> Count {
    gpu.copy_if_into(constant(0u32, n), constant(true, n), discard()).unwrap()
}

#[test]
fn every_algorithm_stops_at_a_count_and_none_waits() {
    let data = random(70_000, 1, |x| x as u32 % 1_000);
    for (n, gpu) in
        [(0, gpu()), (1, gpu()), (33_333, gpu()), (70_000, gpu()), (9_000, gpu_with_tiny_tiles())]
    {
        let (count, mut x) = (count(&gpu, n), gpu.upload(&data).unwrap());
        let [mut scanned, mut odd, mut order, mut ranks, mut keys, mut sizes] =
            [(); 6].map(|()| gpu.collect(constant(7u32, data.len())).unwrap());

        let live = x.slice(..&count);
        let sum = gpu.reduce(live, 0, Plus).unwrap();
        gpu.exclusive_scan_into(live.rev(), 0, Plus, &mut scanned).unwrap();
        let odds = gpu
            .copy_if_into(live, live.transform(functor!(|x: u32| x % 2 == 1)), &mut odd)
            .unwrap();
        gpu.argsort_into(live, Ascending, &mut order).unwrap();
        gpu.sort(x.slice_mut(..&count), Ascending.on(Identity)).unwrap();
        let live = x.slice(..&count);
        let runs = gpu
            .reduce_by_key_into(live, constant(1, data.len()), Plus, &mut keys, &mut sizes)
            .unwrap();
        gpu.upper_bound_into(live, keys.slice(..&runs), Ascending, &mut ranks).unwrap();
        assert_eq!(gpu.statistics().waits, 0);

        let padded = |mut items: Vec<u32>| {
            items.resize(data.len(), 7);
            items
        };
        let sums = |items: Vec<u32>| {
            items
                .into_iter()
                .scan(0, |sum, x| Some(std::mem::replace(sum, *sum + x)))
                .collect::<Vec<u32>>()
        };
        let (head, mut sorted, mut positions) =
            (&data[..n], data.clone(), (0..n as u32).collect::<Vec<_>>());
        sorted[..n].sort_unstable();
        positions.sort_by_key(|&i| data[i as usize]);
        let run_sizes: Vec<u32> =
            sorted[..n].chunk_by(u32::eq).map(|run| run.len() as u32).collect();
        let expected_odd: Vec<u32> = head.iter().copied().filter(|x| x % 2 == 1).collect();

        assert_eq!(sum.read().unwrap(), head.iter().sum::<u32>());
        assert_same(
            &scanned.to_vec().unwrap(),
            &padded(sums(head.iter().rev().copied().collect())),
        );
        assert_eq!(
            (odds.read().unwrap(), runs.read().unwrap()),
            (expected_odd.len(), run_sizes.len())
        );
        assert_same(&odd.to_vec().unwrap(), &padded(expected_odd));
        assert_same(&order.to_vec().unwrap(), &padded(positions));
        assert_same(&x.to_vec().unwrap(), &sorted);
        assert_same(&sizes.to_vec().unwrap(), &padded(run_sizes.clone()));
        assert_same(
            &ranks.to_vec().unwrap(),
            &padded(sums([run_sizes, vec![0]].concat())[1..].to_vec()),
        );
    }
}

#[test]
fn plain_calls_give_vectors_of_the_counted_length() {
    let gpu = gpu();
    let (two, five, x) = (count(&gpu, 2), count(&gpu, 5), counter(10u32, 9));
    assert_eq!(gpu.collect(x.slice(&two..&five)).unwrap().to_vec().unwrap(), [12, 13, 14]);
    assert_eq!(
        gpu.inclusive_scan(x.slice(&five..).step_by(3), Plus).unwrap().to_vec().unwrap(),
        [15, 33]
    );
    assert_eq!(gpu.argsort(x.slice(..&two), Descending).unwrap().to_vec().unwrap(), [1, 0]);
}

#[test]
fn a_count_past_the_end_stops_there_and_is_reported() {
    let gpu = gpu();
    let (three, five) = (count(&gpu, 3), count(&gpu, 5));
    let mut out = gpu.upload(&[0u32; 6]).unwrap();
    gpu.copy(counter(1, 4).slice(..&five), &mut out).unwrap();
    assert_eq!(
        (gpu.sync(), out.to_vec().unwrap()),
        (Err(Error::OutOfBounds), vec![1, 2, 3, 4, 0, 0])
    );

    gpu.copy(counter(7, 9).slice(..&five), out.slice_mut(..2)).unwrap();
    assert_eq!(
        (gpu.sync(), out.to_vec().unwrap()),
        (Err(Error::OutOfBounds), vec![7, 8, 3, 4, 0, 0])
    );

    let x = counter(0u32, 9);
    assert_eq!(gpu.collect((x.slice(..&three), x.slice(..&five))).unwrap_err(), Error::OutOfBounds);
    assert_eq!(gpu.collect(x.slice(..&three).slice(4..)).unwrap_err(), Error::OutOfBounds);
    assert_eq!(
        gpu.collect(x.slice(..&three).permute(counter(3u32, 1))).unwrap().to_vec(),
        Err(Error::OutOfBounds)
    );
}

#[test]
fn three_live_items_do_not_launch_a_grid_for_the_whole_vector() -> impel::Result<()> {
    const ROOM: usize = 1 << 22;
    // With tiny tiles, a grid for the whole vector would have 65,536 cubes.
    let gpu = gpu_with_tiny_tiles().retuned(|tuning| tuning.hybrid_work = usize::MAX);
    let mut x = gpu.zeros::<u32>(ROOM)?;
    let mut y = gpu.zeros::<u32>(ROOM)?;
    x.write_at(0, &[7, 5, 6, 1])?;
    let live = gpu.scalar(3u32)?;
    let ((total, kept), profile) = gpu.profile(|gpu| {
        gpu.sort(x.slice_mut(..&live), Ascending)?;
        gpu.inclusive_scan_into(x.slice(..&live), Plus, &mut y)?;
        gpu.reverse(y.slice_mut(..&live))?;
        let kept = gpu.copy_if_into(y.slice(..&live), functor!(|y: u32| y > 5), &mut x)?;
        Ok((gpu.reduce(x.slice(..&kept), 0, Plus)?, kept))
    })?;
    assert_eq!((total.read()?, kept.read()?, x.get(3)?, y.get(3)?), (18 + 11, 2, 1, 0));
    let most_cubes = profile.kernels.iter().map(|kernel| kernel.cubes).max();
    assert!(most_cubes <= Some(gpu.tuning().most_idle_cubes.max(100)), "{profile}");
    Ok(())
}
