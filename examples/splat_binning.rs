//! The binning step of a Gaussian-splat renderer: for each tile of the screen, the splats that touch
//! it, from near to far.
//!
//! How many pairs of a tile and a splat there are changes with each frame, and only the device ever
//! knows it. So a frame queues its work and never waits, and all frames use the same memory.

use impel::prelude::*;

const SPLATS: usize = 5_000;
const FRAMES: u32 = 60;
/// The screen's side, in tiles.
const SIDE: u32 = 32;
/// A splat touches at most five tiles each way.
const MOST_PAIRS: usize = 25 * SPLATS;

#[derive(Clone, Copy, Element)]
struct Splat {
    /// The first tile that it touches, and how many across and down.
    corner: (u32, u32),
    size: (u32, u32),
    depth: f32,
}

/// Stands for the projection of a scene that drifts across the screen.
#[impel::functor]
fn project(id: u32, frame: u32) -> Splat {
    let bits = impel::random_bits(1, u64::from(id));
    let corner = ((bits as u32 + frame) % SIDE, ((bits >> 8) as u32 + frame / 2) % SIDE);
    let side = ((bits >> 16) as u32 + frame / 8) % 6;
    let size = (side.min(SIDE - corner.0), side.min(SIDE - corner.1));
    Splat { corner, size, depth: (bits >> 48) as f32 }
}

#[impel::functor]
fn tile_and_depth(splat: Splat, rank: u32) -> (u32, f32) {
    (
        (splat.corner.1 + rank / splat.size.0) * SIDE + splat.corner.0 + rank % splat.size.0,
        splat.depth,
    )
}

struct Bins {
    splats: DeviceVec<u32>,
    ranks: DeviceVec<u32>,
    keys: DeviceVec<(u32, f32)>,
    /// Where each tile's splats start, and where the last tile's end.
    starts: DeviceVec<u32>,
}

fn bin(
    gpu: &Device,
    frame: u32,
    Bins { splats, ranks, keys, starts }: &mut Bins,
) -> impel::Result<()> {
    let scene = (counter(0, SPLATS), constant(frame, SPLATS)).transform(project);
    let touched = scene.transform(functor!(|splat: Splat| splat.size.0 * splat.size.1));
    let pairs = gpu.expand_into(touched, &mut *splats, &mut *ranks)?;

    let each_pair = (scene.permute((&*splats).slice(..&pairs)), &*ranks);
    gpu.copy(each_pair.transform(tile_and_depth), &mut *keys)?;
    let tile_bits = (SIDE * SIDE).ilog2();
    gpu.sort_by_key(keys.slice_mut(..&pairs), splats, Ascending.bits(..32 + tile_bits))?;

    let tiles = (&*keys).slice(..&pairs).transform(functor!(|(tile, _): (u32, f32)| tile));
    gpu.lower_bound_into(tiles, counter(0, starts.len()), Ascending, starts)
}

fn check(bins: &Bins, frame: u32) -> impel::Result<()> {
    let mut expected = vec![Vec::new(); (SIDE * SIDE) as usize];
    for (id, splat) in (0..SPLATS as u32).map(|id| (id, project(id, frame))) {
        (0..splat.size.0 * splat.size.1)
            .for_each(|rank| expected[tile_and_depth(splat, rank).0 as usize].push(id));
    }
    let (splats, starts) = (bins.splats.to_vec()?, bins.starts.to_vec()?);
    for (range, mut expected) in starts.windows(2).zip(expected) {
        expected.sort_by(|&a, &b| project(a, frame).depth.total_cmp(&project(b, frame).depth));
        assert_eq!(splats[range[0] as usize..range[1] as usize], expected);
    }
    Ok(())
}

fn main() -> impel::Result<()> {
    let gpu = Device::open()?;
    let zeros = |len: usize| gpu.collect(constant(0u32, len));
    let mut bins = Bins {
        splats: zeros(MOST_PAIRS)?,
        ranks: zeros(MOST_PAIRS)?,
        keys: gpu.upload(&vec![(0, 0.0); MOST_PAIRS])?,
        starts: zeros((SIDE * SIDE) as usize + 1)?,
    };
    bin(&gpu, 0, &mut bins)?;
    let first = gpu.statistics();
    (1..FRAMES).try_for_each(|frame| bin(&gpu, frame, &mut bins))?;
    let last = gpu.statistics();
    let (waits, allocations, compiles) = (
        last.waits - first.waits,
        last.allocations - first.allocations,
        last.compiles - first.compiles,
    );
    println!(
        "{} more frames: {waits} waits, {allocations} allocations, {compiles} compiles",
        FRAMES - 1
    );

    check(&bins, FRAMES - 1)?;
    println!("the last frame's bins match the host");
    Ok(())
}
