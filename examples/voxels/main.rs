//! Downsamples a PCD point cloud to one point for each occupied cell of a grid.
//!
//!     cargo run --release --example voxels -- FILE SIZE
//!
//! It prints `points N voxels M`, where N counts the points whose coordinates are all finite. Then
//! each occupied cell has a line `ix iy iz count cx cy cz`, in ascending `(ix, iy, iz)`. A point's
//! cell is `floor(coordinate / SIZE)` in `f32`, and the centroid is summed in `f64`.

mod cloud;

use std::error::Error;
use std::io::{BufWriter, ErrorKind, Write};
use std::path::Path;
use std::process::ExitCode;

use impel::prelude::*;

#[derive(Clone, Copy, Element)]
struct Point {
    x: f32,
    y: f32,
    z: f32,
}

#[derive(Clone, Copy, Element)]
struct Voxel {
    cell: (i32, i32, i32),
    points: u32,
    centroid: (f64, f64, f64),
}

/// How many points are finite, and their voxels.
fn downsample(
    gpu: &Device,
    cloud: &[Point],
    size: f32,
) -> Result<(usize, Vec<Voxel>), Box<dyn Error>> {
    let cloud = gpu.upload(cloud)?;
    let is_finite = functor!(|p: Point| p.x.is_finite() && p.y.is_finite() && p.z.is_finite());
    let mut points = gpu.copy_if(&cloud, cloud.transform(is_finite))?;

    let reach = functor!([size: f32] |p: Point| p.x.abs().max(p.y.abs()).max(p.z.abs()) / size);
    if gpu.reduce(points.transform(reach), 0.0, Maximum)?.read()? >= i32::MAX as f32 {
        return Err(format!("a SIZE of {size:e} gives this cloud cell numbers past 32 bits").into());
    }

    let cell = functor!([size: f32] |p: Point| {
        ((p.x / size).floor() as i32, (p.y / size).floor() as i32, (p.z / size).floor() as i32)
    });
    gpu.sort(&mut points, Ascending.on(cell))?;

    let term = functor!(|p: Point| (1u32, p.x as f64, p.y as f64, p.z as f64));
    let ((ix, iy, iz), (count, x, y, z)) =
        gpu.reduce_by_key(points.transform(cell), points.transform(term), Plus)?;

    let voxel = functor!(|cell: (i32, i32, i32), points: u32, (x, y, z): (f64, f64, f64)| {
        let n = points as f64;
        Voxel { cell, points, centroid: (x / n, y / n, z / n) }
    });
    let voxels = gpu.collect(((&ix, &iy, &iz), &count, (&x, &y, &z)).transform(voxel))?;
    Ok((points.len(), voxels.to_vec()?))
}

fn print(points: usize, voxels: &[Voxel]) -> std::io::Result<()> {
    let mut out = BufWriter::new(std::io::stdout().lock());
    writeln!(out, "points {points} voxels {}", voxels.len())?;
    for Voxel { cell: (ix, iy, iz), points, centroid: (x, y, z) } in voxels {
        writeln!(out, "{ix} {iy} {iz} {points} {x:.4} {y:.4} {z:.4}")?;
    }
    out.flush()
}

fn run() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [file, size] = &arguments[..] else { return Err("usage: voxels FILE SIZE".into()) };
    let parsed = size.to_str().and_then(|size| size.parse::<f32>().ok());
    let size = parsed
        .filter(|size| size.is_normal() && *size > 0.0)
        .ok_or(format!("SIZE must be a positive number, not {size:?}"))?;
    let file = Path::new(file);
    let cloud = cloud::read(file).map_err(|error| format!("{}: {error}", file.display()))?;

    let (points, voxels) = downsample(&Device::open()?, &cloud, size)?;
    match print(points, &voxels) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        printed => Ok(printed?),
    }
}

fn main() -> ExitCode {
    let Err(error) = run() else { return ExitCode::SUCCESS };
    eprintln!("voxels: {error}");
    ExitCode::FAILURE
}
