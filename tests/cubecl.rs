//! The building blocks that need no `Device`, in a kernel that CubeCL itself launches.

use cubecl_wgpu::WgpuRuntime;
use impel::Ascending;
use impel::kernel::prelude::*;

#[cube(launch)]
fn roots_and_ranks(out: &mut Array<u32>) {
    let mut squares = SharedMemory::<u32>::new(32usize);
    squares[UNIT_POS as usize] = int_pow::<u32>(UNIT_POS, 2u32);
    sync_cube();
    let x = 30 * UNIT_POS;
    out[2 * UNIT_POS as usize] = nth_root_floor::<u32>(x, 2u32);
    out[2 * UNIT_POS as usize + 1] = upper_bound::<u32>(&squares, x, Ascending) as u32;
}

#[test]
fn math_and_search_run_under_cubecl() {
    let client = WgpuRuntime::client(&Default::default());
    let out = client.empty(4 * 64);
    // SAFETY: the buffer has 64 words.
    let array = unsafe { ArrayArg::from_raw_parts(out.clone(), 64) };
    roots_and_ranks::launch::<WgpuRuntime>(
        &client,
        CubeCount::Static(1, 1, 1),
        CubeDim::new_1d(32),
        array,
    );
    let expected: Vec<u32> =
        (0..32u32).flat_map(|i| [(30 * i).isqrt(), (30 * i).isqrt() + 1]).collect();
    assert_eq!(u32::from_bytes(&client.read_one(out).unwrap()), expected);
}
