//! A merge sort: each tile is sorted, and then each pass merges neighbouring runs.

use impel_core::{Result, Shape};
use impel_kernels::{Runs, SortTiles};
use impel_views::{AnyOrder, AnyView, Binder};

use super::{RangeSort, Route};
use crate::merge::Merging;
use crate::views::piece_ranges;
use crate::{ItemCount, Primitives};

/// The shape and the number of merging passes of a sort of `len` items of `words` words.
fn plan(device: &Primitives, len: usize, words: usize) -> (Shape, usize) {
    let shape = device.tuning.merge_sort(words);
    (shape, shape.tiles(len).next_power_of_two().ilog2() as usize)
}

/// The launches of that sort. Each pass cuts and then merges.
pub fn launches(device: &Primitives, len: usize, words: usize) -> usize {
    1 + 2 * plan(device, len, words).1
}

pub fn merge_sort(
    device: &Primitives,
    len: &ItemCount,
    order: &AnyOrder,
    route: Route,
) -> Result<()> {
    let (shape, passes) = plan(device, len.bound(), route.from.words());
    let scratch = device.scratch(route.from.kinds(), len.bound())?;
    // A flag for each pass: see `Runs::Neighbours`.
    let crossed = device.zeroed_words(passes.max(1))?;
    // The buffer that holds the items before `pass`. The buffers alternate, counted back from the
    // end, so that the last pass writes to `route.to`.
    let before = |pass: usize| match passes - pass {
        0 => route.to,
        left if left % 2 == 1 => &scratch,
        _ => route.spare,
    };
    sort_tiles(device, shape, len, route.from, order, before(0))?;
    for pass in 0..passes {
        let items = before(pass).clone();
        let count = len.clone();
        let crossed = crossed.slot_binder();
        let runs = Binder::new(move |args| Runs::Neighbours {
            items: items.bind(args),
            len: count.bind(args),
            pass: args.length(pass),
            crossed: crossed.bind(args),
        });
        Merging { len, runs, order, shape }.merge(device, before(pass + 1))?;
    }
    Ok(())
}

fn sort_tiles(
    device: &Primitives,
    shape: Shape,
    len: &ItemCount,
    input: &AnyView,
    order: &AnyOrder,
    output: &AnyView,
) -> Result<()> {
    if let Some(chunks) = &device.tuning.chunks {
        let longest = shape.tile() as usize;
        let ranges = &piece_ranges(len, longest);
        return RangeSort { ranges, longest, input, order, output }.launch(device, chunks);
    }
    device.launch_tiles(len, shape, |args| SortTiles {
        shape,
        len: len.bind(args),
        input: input.bind(args),
        order: order.bind(args),
        output: output.bind(args),
    })
}
