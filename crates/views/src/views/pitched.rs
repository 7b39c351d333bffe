use impel_core::trace::Index;
use impel_core::{Error, Extent, Length, Result};

use crate::{AnyView, Counts, Erase, Node, Plan, Port, Sequence, Sink, View, ViewMut};

/// The view that [`Sequence::pitched`] makes.
#[derive(Clone, Copy, Debug)]
#[must_use = "views are lazy"]
pub struct Pitched<V> {
    pub(crate) view: V,
    pub(crate) width: usize,
    pub(crate) pitch: usize,
}

impl<V: Sequence> Sequence for Pitched<V> {
    type Item = V::Item;
}

impl<V: View> View for Pitched<V> {
    fn fetch(&self, index: usize) -> Result<V::Item> {
        self.view.fetch(index / self.width * self.pitch + index % self.width)
    }
}

impl<V: Sink> Sink for Pitched<V> {
    const SEAL: crate::Seal<Self> = crate::Seal::ADAPTOR;
}

impl<V: ViewMut> ViewMut for Pitched<V> {}

impl<V: Erase> Erase for Pitched<V> {
    fn erase(&self, counts: Counts) -> Result<AnyView> {
        let Self { width, pitch, .. } = *self;
        let view = self.view.erase(counts)?;
        if width == 0 || width > pitch || matches!(view.extent(), Extent::Endless(_)) {
            return Err(Error::InvalidArgument(
                "`pitched` needs a width from 1 up to the pitch, and a view that has an end".into(),
            ));
        }
        let extent = view.extent().map(|len| len / pitch * width + (len % pitch).min(width));
        let rows = view.adapt(move |view, args| {
            Plan::new(PitchedNode { view, width: args.length(width), pitch: args.length(pitch) })
        });
        Ok(rows.with_extent(extent))
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct PitchedNode {
    view: Plan,
    width: Length,
    pitch: Length,
}

impl Node for PitchedNode {
    fn open(&self) -> Port {
        let view = self.view.open();
        let width = self.width.get();
        let pitch = self.pitch.get();
        let (rows, rest) = view.len.div_rem(pitch);
        let position = move |i: Index| {
            let (row, column) = i.div_rem(width);
            row * pitch + column
        };
        let pitched = view.clone().remap(rows * width + rest.min(width), position);
        pitched.in_runs_of(&view, move |i, count| {
            ((i.div_rem(width).1 + (count - 1)).lt(width), position(i))
        })
    }
}
