//! Finding the first flag that is set, with an early exit.

use impel_core::{Args, Error, Extent, Result};
use impel_kernels::{Find, FindState, Finding, First};
use impel_views::{AnyView, Plan};

use crate::{ItemCount, Primitives};

/// What a find writes.
#[derive(Clone)]
pub enum Report {
    /// This value if any flag is set, and its negation if none is.
    Verdict(bool),
    /// The position of the first set flag as a `u64`, or the number of flags if none is set.
    Position,
    /// The position of the first set flag plus one, as a `u64`, and this view's item at that
    /// position. If no flag is set, both are zero.
    Item(AnyView),
}

pub fn find(
    device: &Primitives,
    len: &ItemCount,
    flags: &AnyView,
    report: &Report,
    output: &AnyView,
) -> Result<()> {
    let tuning = &device.tuning;
    let shape = tuning.in_registers(tuning.find, 1);
    let most = len.bound();
    Error::check_limit("items to search", most as u64, shape.most_items())?;
    let tiles = shape.tiles(most);
    let cubes = tiles.min(tuning.cubes_to_fill_device).max(tiles.div_ceil(tuning.find_rounds));
    let scratch = device.zeroed_words(1 + cubes)?;
    let state = move |args: &mut Args| {
        args.reach(most);
        FindState { state: scratch.slot(args), cubes: args.length(cubes), tile: shape.tile() }
    };
    device.context.launch(cubes, |args| Find {
        shape,
        len: len.bind(args),
        flags: flags.bind(args),
        state: state(args),
    })?;

    let report = report.clone();
    let len = len.clone();
    let result = AnyView::new(Extent::Exact(1), output.kinds(), move |args| {
        let finding = match &report {
            Report::Verdict(if_any) => Finding::Verdict(*if_any),
            Report::Position => Finding::Position(len.bind(args)),
            Report::Item(items) => Finding::Item(items.bind(args)),
        };
        Plan::new(First(state(args), finding))
    });
    device.copy(&result, output)
}
