use impel_core::{Error, Extent, Length, Result};

use crate::{AnyView, Counts, Erase, Node, Plan, Port, Sequence, Sink, View, ViewMut};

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

impl<V: Sink> Sink for StepBy<V> {
    const SEAL: crate::Seal<Self> = crate::Seal::ADAPTOR;
}

impl<V: ViewMut> ViewMut for StepBy<V> {}

impl<V: Erase> Erase for StepBy<V> {
    fn erase(&self, counts: Counts) -> Result<AnyView> {
        self.view.erase(counts)?.step_by(self.step)
    }
}

impl AnyView {
    /// See [`Sequence::step_by`].
    pub fn step_by(&self, step: usize) -> Result<Self> {
        if step == 0 {
            return Err(Error::InvalidArgument("`step_by` needs a step of at least 1".into()));
        }
        let whole = self.extent();
        let strided = self.adapt(move |view, args| {
            let endless = matches!(whole, Extent::Endless(_)).then(|| args.length(whole.known()));
            // Any step that passes the end gives the same view, so a huge one need not widen indices.
            let step = args.length(step.min(whole.known().max(1)));
            Plan::new(StepByNode { view, step, endless })
        });
        Ok(strided.with_extent(whole.map(|len| len.div_ceil(step))))
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct StepByNode {
    view: Plan,
    step: Length,
    /// For an endless sink, a position from which all writes are discarded.
    endless: Option<Length>,
}

impl Node for StepByNode {
    fn open(&self) -> Port {
        let view = self.view.open();
        let step = self.step.get();
        let len = view.len;
        match self.endless {
            None => view.remap(len.div_ceil(step), move |i| i * step),
            Some(stored) => {
                // Positions are clamped to the first discarded one, so that `i * step` cannot wrap.
                let last = stored.get().div_ceil(step);
                view.remap(len, move |i| i.min(last) * step)
            }
        }
    }
}
