//! Safe `#[cube]` code stays within its memory, and its mistakes are errors.

use impel::kernel::prelude::*;
use impel::prelude::*;
use impel::{Error, Result};

use crate::common::*;

#[cube]
fn special_constants(x: &Input<f32>, plain: &mut Output<f32>, out: &mut Output<(f32, f32, f32)>) {
    let i = UNIT_POS as usize;
    let table = Array::<f32>::from_data(comptime![vec![1.5f32, f32::INFINITY]]);
    let mut shared = SharedMemory::<f32>::new(32usize);
    shared[i] = f32::NAN;
    let masked = select(i < 16, x[i], f32::NEG_INFINITY);
    plain[i] = f32::NEG_INFINITY;
    out[i] = (masked, table[i % 2], shared[i]);
}

#[test]
fn constants_may_be_infinite_or_nan() -> Result<()> {
    let gpu = gpu();
    let mut plain = zeros(&gpu, 32);
    let mut out = zeros(&gpu, 32);
    gpu.launch(1, 32, special_constants::expand, (counter(0f32, 32), &mut plain, &mut out))?;
    assert_eq!(plain.to_vec()?, [f32::NEG_INFINITY; 32]);
    for (i, (masked, listed, shared)) in out.to_vec()?.into_iter().enumerate() {
        let expected = if i < 16 { i as f32 } else { f32::NEG_INFINITY };
        assert_eq!(masked, expected);
        assert!(listed == [1.5, f32::INFINITY][i % 2] && shared.is_nan());
    }
    Ok(())
}

/// Reads at `at` in one of several ways. Each of them ends at 4.
#[cube]
fn reach(at: u32, #[comptime] way: u32, out: &mut Output<u32>) {
    let at = at as usize;
    let mut items = Array::<u32>::new(4usize);
    let mut copies = Array::<u32>::new(4usize);
    let mut vector = Vector::<u32, Const<4>>::empty();
    #[unroll]
    for n in 0..4usize {
        items[n] = 10 + n as u32;
        vector[n] = 10 + n as u32;
    }
    let mut last = 0u32;
    if comptime![way == 0] {
        copy_bulk(&items.slice(1, 4), at - 2, &mut copies.to_slice_mut(), 0, 2usize);
        last = copies[1];
    } else if comptime![way == 1] {
        copy_bulk(&items.to_slice(), 2, &mut copies.to_slice_mut(), at - 1, 2usize);
        last = copies[3];
    } else if comptime![way == 2] {
        for item in items.slice(0, at + 1) {
            last = item;
        }
    } else {
        last = vector[at];
    }
    out[UNIT_POS as usize] = last;
}

#[test]
fn copies_slices_and_vectors_stay_in_bounds() -> Result<()> {
    let gpu = gpu();
    for way in 0..4u32 {
        let run = |at: u32| {
            let mut out = zeros::<u32>(&gpu, 32);
            gpu.launch(1, 32, reach::expand, (at, way, &mut out))?;
            out.to_vec()
        };
        assert_eq!(run(3), Ok(vec![13; 32]), "way {way}");
        assert_eq!(run(4), Err(Error::OutOfBounds), "way {way}");
    }
    Ok(())
}

#[cube]
fn fill_matrix(value: f32) {
    let _matrix = cmma::Matrix::<f32>::from_value(
        cmma::MatrixIdent::Accumulator,
        16usize,
        16usize,
        16usize,
        cmma::MatrixLayout::Undefined,
        value,
    );
}

#[test]
fn what_cannot_be_checked_is_refused() {
    let refusal = gpu().launch(1, 32, fill_matrix::expand, (1f32,));
    assert!(
        matches!(&refusal, Err(Error::InvalidArgument(why)) if why.contains("matrices")),
        "{refusal:?}"
    );
}

#[cube]
fn divide(a: i32, b: i32, #[comptime] way: u32, out: &mut Output<i32>) {
    let mut result = a;
    if comptime![way == 0] {
        result /= b;
    } else if comptime![way == 1] {
        result %= b;
    } else {
        let quotients = Vector::<i32, Const<2>>::new(a) / Vector::<i32, Const<2>>::new(b);
        result = quotients[1];
    }
    out[UNIT_POS as usize] = result;
}

#[test]
fn division_is_checked_as_in_a_functor() {
    let gpu = gpu();
    for (way, expected) in (0u32..).zip([i32::wrapping_div, i32::wrapping_rem, i32::wrapping_div]) {
        let run = |a: i32, b: i32| {
            let mut out = zeros::<i32>(&gpu, 32);
            gpu.launch(1, 32, divide::expand, (a, b, way, &mut out))?;
            out.to_vec()
        };
        for (a, b) in [(-7, 2), (7, -2), (i32::MIN, -1)] {
            assert_eq!(run(a, b), Ok(vec![expected(a, b); 32]), "way {way}");
        }
        assert_eq!(run(7, 0), Err(Error::DivisionByZero), "way {way}");
    }
}

#[cube]
fn spin_and_terminate(turns: u32, out: &mut Output<u32>) {
    let mut state = 1u32;
    for _ in 0..turns {
        state = state * 3 + 1;
    }
    out[UNIT_POS as usize] = state;
    if turns > 0 {
        terminate!();
    }
}

#[test]
fn terminating_does_not_hide_loops_that_were_cut_short() -> Result<()> {
    let gpu = gpu();
    for turns in [1_000, 100_000u32] {
        let mut out = zeros::<u32>(&gpu, 32);
        gpu.launch(1, 32, spin_and_terminate::expand, (turns, &mut out))?;
        let expected = match gpu.capabilities().max_loop_turns {
            Some(limit) if turns > limit => Err(Error::LoopLimit),
            _ => Ok(vec![
                (0..turns).fold(1u32, |state, _| state.wrapping_mul(3).wrapping_add(1));
                32
            ]),
        };
        assert_eq!(out.to_vec(), expected);
    }
    Ok(())
}

#[cube]
fn compare_vectors(out: &mut Output<u32>, component: usize) {
    let threes = Vector::<u32, Const<4>>::new(3u32);
    let mut changed = Vector::<u32, Const<4>>::new(3u32);
    changed[component] = 9;
    if changed == threes {
        out[0] = 1;
    }
}

#[test]
fn a_branch_on_vectors_is_refused() {
    let gpu = gpu();
    let mut out = zeros::<u32>(&gpu, 1);
    let refusal = gpu.launch(1, 32, compare_vectors::expand, (&mut out, 2usize));
    assert!(
        matches!(&refusal, Err(Error::InvalidArgument(why)) if why.contains("comparison of vectors")),
        "{refusal:?}"
    );
}
