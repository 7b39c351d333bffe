//! The first call with each of some large functors, which is nearly all compiling.

use std::time::Instant;

use impel::prelude::*;

use crate::Result;

const LEN: usize = 1 << 14;

static SQUARES: [u32; 65_536] = {
    let mut table = [0; 65_536];
    let mut n = 0;
    while n < 65_536 {
        table[n] = (n * n) as u32;
        n += 1;
    }
    table
};

/// A node of a BVH.
#[derive(Clone, Copy, Element)]
struct Node {
    low: [f32; 3],
    high: [f32; 3],
    children: [u32; 2],
}

/// How many leaves a ray from the origin may meet. A child past the last node is a leaf.
#[impel::functor]
fn traverse(nodes: &[Node], direction: [f32; 3]) -> u32 {
    let mut stack = [0u32; 64];
    let mut len = 1;
    let mut leaves = 0;
    while len > 0 {
        len -= 1;
        let Some(node) = nodes.get(stack[len] as usize) else {
            leaves += 1;
            continue;
        };
        let (mut entry, mut exit) = (0.0f32, f32::INFINITY);
        for (axis, step) in direction.iter().enumerate() {
            let (low, high) = (node.low[axis] / step, node.high[axis] / step);
            (entry, exit) = (entry.max(low.min(high)), exit.min(low.max(high)));
        }
        if entry <= exit {
            for child in node.children {
                stack[len] = child;
                len += 1;
            }
        }
    }
    leaves
}

/// A functor whose `match` has an arm for each pair of a row and a column.
macro_rules! long_match {
    ($x:ident [] $columns:tt $($arms:tt)*) => {
        functor!(|$x: u32| match ($x / 25, $x % 25) { $($arms)* _ => 0 })
    };
    ($x:ident [$row:literal $($rows:literal)*] [$($column:literal)*] $($arms:tt)*) => {
        long_match!($x [$($rows)*] [$($column)*] $($arms)* $(($row, $column) => $x.rotate_left($row) ^ $column,)*)
    };
}

/// Prints the time of `call`, whose result must be `expected`.
fn report(name: &str, expected: u32, call: impl FnOnce() -> impel::Result<u32>) -> Result<()> {
    let start = Instant::now();
    let found = call()?;
    let seconds = start.elapsed().as_secs_f64();
    if found != expected {
        return Err(format!("{name} differs from the host's result").into());
    }
    println!("{name},{seconds:.2}");
    Ok(())
}

/// Runs the cases. The caller has emptied the caches.
pub fn cases() -> Result<()> {
    let gpu = &crate::open()?;
    let numbers = gpu.collect(counter(0u32, LEN))?;
    let all = || 0..LEN as u32;
    let sum = |items: Vec<u32>| items.into_iter().fold(0, u32::wrapping_add);
    println!("case,seconds");

    let node = |n: u32| Node { low: [1.0; 3], high: [2.0; 3], children: [2 * n + 1, 2 * n + 2] };
    let on_host = [0, 1, 2].map(node);
    let nodes = gpu.upload(&on_host)?;
    let direction = functor!(|x: u32| [1.0, 1.0, x as f32 / 1000.0 + 0.0005]);
    let hits = functor!([nodes: [Node], direction: impl Fn(u32) -> [f32; 3]] |x: u32| traverse(nodes, direction(x)) > 0);
    let hitting = all().filter(|&x| traverse(&on_host, direction.call(x)) > 0).sum();
    report("traversal_in_copy_if", hitting, || gpu.copy_if(&numbers, hits)?.to_vec().map(sum))?;

    let look_up = functor!(|x: u32| SQUARES[4 * x as usize]);
    let expected = sum(all().map(|x| look_up.call(x)).collect());
    report("table_of_65536", expected, || {
        gpu.collect(numbers.transform(look_up))?.to_vec().map(sum)
    })?;

    let choose = long_match!(x
        [1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20]
        [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24]
    );
    let expected = sum(all().map(|x| choose.call(x)).collect());
    report("match_of_500_arms", expected, || {
        gpu.collect(numbers.transform(choose))?.to_vec().map(sum)
    })?;

    let keys = gpu.collect(numbers.transform(functor!(|x: u32| x / 8)))?;
    let values = gpu.upload(&vec![[1.0f32; 24]; LEN])?;
    report("reduce_by_key_of_24_words", LEN as u32, || {
        let (_, sums) = gpu.reduce_by_key(&keys, &values, Plus)?;
        Ok(sums.to_vec()?.iter().map(|sum| sum[23] as u32).sum())
    })
}
