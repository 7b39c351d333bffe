//! The likeliest tokens in each row of logits that a CubeCL program, such as Burn, has on the GPU.

use std::error::Error;

use impel::interop::cubecl::{device, export, import};
use impel::kernel::cubecl::prelude::{ComputeClient, Runtime};
use impel::prelude::*;

const ROWS: usize = 16;
const WIDTH: usize = 1_000;
/// CubeCL pads the rows of a tensor.
const PITCH: usize = 1_024;
const K: usize = 5;

fn run<R: Runtime>(client: ComputeClient<R>) -> Result<(), Box<dyn Error>> {
    let logit = |i: usize| if i % PITCH < WIDTH { (i * i % 9_973) as f32 } else { f32::INFINITY };
    let logits: Vec<f32> = (0..ROWS * PITCH).map(logit).collect();
    let handle = client.create_from_slice(bytemuck::cast_slice(&logits));

    let gpu = device(&client);
    let matrix = import::<f32>(&gpu, &handle)?;
    let (_, tokens) =
        gpu.segmented_top_k(matrix.pitched(WIDTH, PITCH), rows(WIDTH), K, Descending)?;
    let tokens = export(tokens)?;

    let tokens = client.read_one(tokens)?;
    let tokens: &[u32] = bytemuck::cast_slice(&tokens);
    println!("the first row's best tokens are {:?}", &tokens[..K]);
    let best = |row: &[f32]| {
        let mut order: Vec<u32> = (0..WIDTH as u32).collect();
        order.sort_by(|&a, &b| row[b as usize].total_cmp(&row[a as usize]));
        order[..K].to_vec()
    };
    assert_eq!(tokens, logits.chunks(PITCH).flat_map(best).collect::<Vec<_>>());
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    match Device::open()?.info().backend() {
        "cuda" => run(cubecl_cuda::CudaRuntime::client(&Default::default())),
        _ => run(cubecl_wgpu::WgpuRuntime::client(&Default::default())),
    }
}
