//! Breadth-first search of a graph whose nodes have very different numbers of edges.

use impel::prelude::*;

const NODES: usize = 50_000;
const UNSEEN: u32 = u32::MAX;

fn main() -> impel::Result<()> {
    let gpu = Device::open()?;
    let degrees =
        counter(0u32, NODES + 1).transform(functor!(|node: u32| 2 + 500 / (1 + node % 1_000)));
    let starts = gpu.exclusive_scan(degrees, 0, Plus)?;
    let edges = gpu.reduce(degrees.slice(..NODES), 0, Plus)?.read()? as usize;
    let targets = gpu.collect(uniform(0..NODES as u32, edges, 1))?;

    let mut distances = gpu.collect(constant(0, 1).chain(constant(UNSEEN, NODES - 1)))?;
    let (mut frontier, mut distance) = (gpu.upload(&[0u32])?, 0u32);
    while !frontier.is_empty() {
        distance += 1;
        // Each edge that leaves the frontier gets a unit, however they are spread over its nodes.
        let (sources, ranks) = gpu.expand(degrees.permute(&frontier))?;
        let reached = gpu.gather(
            &targets,
            (starts.permute(frontier.permute(&sources)), &ranks).transform(Plus),
        )?;
        // Only the first to reach a node puts it in the next frontier.
        let mut is_first = gpu.collect(constant(false, reached.len()))?;
        let visit = functor!([distances: &mut [Atomic<u32>], is_first: &mut [bool], distance: u32] |i: u32, node: u32| {
            is_first[i] = distances[node].fetch_min(distance) == UNSEEN;
        });
        gpu.for_each(reached.enumerate(), visit)?;
        frontier = gpu.copy_if(&reached, &is_first)?;
    }
    println!("the farthest node is {} edges away", distance - 1);

    let (starts, targets) = (starts.to_vec()?, targets.to_vec()?);
    let (mut expected, mut queue) =
        (vec![UNSEEN; NODES], std::collections::VecDeque::from([(0, 0)]));
    while let Some((node, distance)) = queue.pop_front() {
        if expected[node] == UNSEEN {
            expected[node] = distance;
            queue.extend(
                targets[starts[node] as usize..starts[node + 1] as usize]
                    .iter()
                    .map(|&next| (next as usize, distance + 1)),
            );
        }
    }
    assert_eq!(distances.to_vec()?, expected);
    Ok(())
}
