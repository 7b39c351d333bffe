use impel_core::{Args, Error, Extent, Length, Result};

use crate::{Bind, Counts, Node, Plan, Port, Sequence, Sink, View, ViewMut};

/// The view that [`Sequence::step_by`] makes.
#[derive(Clone, Copy, Debug)]
#[must_use = "views are lazy"]
pub struct StepBy<V> {
    pub(crate) view: V,
    pub(crate) step: usize,
}

impl<V: Sequence> Sequence for StepBy<V> {
    type Item = V::Item;
}

impl<V: View> View for StepBy<V> {
    fn fetch(&self, index: usize) -> Result<V::Item> {
        self.view.fetch(index * self.step)
    }
}

impl<V: Sink> Sink for StepBy<V> {}
impl<V: ViewMut> ViewMut for StepBy<V> {}

impl<V: Bind> Bind for StepBy<V> {
    fn extent(&self, counts: Counts) -> Result<Extent> {
        if self.step == 0 {
            return Err(Error::InvalidArgument("`step_by` needs a step of at least 1".into()));
        }
        Ok(self.view.extent(counts)?.map(|len| len.div_ceil(self.step)))
    }

    fn bind(&self, args: &mut Args) -> Result<Plan> {
        let extent = self.view.extent(Counts::Unread)?;
        let endless = matches!(extent, Extent::Endless(_)).then(|| args.length(extent.known()));
        // Any step that passes the end gives the same view, so a huge one need not widen indices.
        let step = args.length(self.step.min(extent.known().max(1)));
        Ok(Plan::new(StepByNode { view: self.view.bind(args)?, step, endless }))
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct StepByNode {
    view: Plan,
    step: Length,
    /// For an endless sink, a position from which on it discards.
    endless: Option<Length>,
}

impl Node for StepByNode {
    fn open(&self) -> Port {
        let (view, step) = (self.view.open(), self.step.get());
        let len = view.len;
        match self.endless {
            None => view.remap(len.div_ceil(step), move |i| i * step),
            Some(stored) => {
                // Positions stop at the first that discards, so that none wraps around.
                let last = stored.get().div_ceil(step);
                view.remap(len, move |i| i.min(last) * step)
            }
        }
    }
}
