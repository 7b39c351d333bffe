//! A tuple of views is their zip.

use std::borrow::Borrow;

use impel_core::trace::{Index, Value, raise};
use impel_core::{Extent, Fault, Kind, Result, for_each_tuple};

use crate::{AnyView, Counts, Erase, Footprint, Node, Plan, Port, Sequence, Sink, View, ViewMut};

macro_rules! zip {
    ($($V:ident $n:tt),*) => {
        impl<$($V: Sequence),*> Sequence for ($($V,)*) {
            type Item = ($($V::Item,)*);
        }

        impl<$($V: View),*> View for ($($V,)*) {
            fn fetch(&self, index: usize) -> Result<Self::Item> {
                Ok(($(self.$n.fetch(index)?,)*))
            }
        }

        impl<$($V: Sink),*> Sink for ($($V,)*) {
            const SEAL: crate::Seal<Self> = crate::Seal::ADAPTOR;
        }

        impl<$($V: ViewMut),*> ViewMut for ($($V,)*) {}

        impl<$($V: Erase),*> Erase for ($($V,)*) {
            fn erase(&self, counts: Counts) -> Result<AnyView> {
                AnyView::zip([$(self.$n.erase(counts)?),*])
            }
        }
    };
}
for_each_tuple!(zip);

impl AnyView {
    /// The extent of `views` side by side. All the exact lengths among them must be equal.
    pub fn zip_extents<'a>(views: impl IntoIterator<Item = &'a Self>) -> Result<Extent> {
        let mut all = Extent::Endless(0);
        let mut exact = Extent::Endless(0);
        for extent in views.into_iter().map(Self::extent) {
            if let Extent::Exact(_) = extent {
                exact = exact.zip(extent)?;
            }
            all = all.zip(extent)?;
        }
        Ok(all)
    }

    /// The view of `views` side by side.
    pub fn zip(views: impl IntoIterator<Item = impl Borrow<Self>>) -> Result<Self> {
        let mut views: Vec<Self> = views.into_iter().map(|view| view.borrow().clone()).collect();
        if views.len() == 1 {
            return Ok(views.remove(0));
        }
        let extent = Self::zip_extents(&views)?;
        let kinds: Vec<Kind> = views.iter().flat_map(Self::kinds).copied().collect();
        let is_stored = views.iter().all(Self::is_stored);
        let is_lossy = views.iter().any(Self::is_lossy);
        let word_items = views.iter().map(Self::word_items).max().unwrap_or(1);
        let zipped = Self::new(extent, kinds, move |args| {
            Plan::new(ZipNode(views.iter().map(|view| view.bind(args)).collect()))
        });
        Ok(zipped.or_lossy(is_lossy).stored(is_stored).with_word_items(word_items))
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct ZipNode(Vec<Plan>);

impl Node for ZipNode {
    fn open(&self) -> Port {
        let views: Vec<Port> = self.0.iter().map(Plan::open).collect();
        let [sinks, patched, sources, packet_sources, packet_sinks] =
            [(); 5].map(|()| views.clone());
        let mut port = side_by_side(&views);
        let footprints = views.iter().map(|view| view.footprint);
        port.footprint = footprints.reduce(Footprint::beside).unwrap_or(port.footprint);
        port.prefetching(move |i| sources.iter().for_each(|view| view.prefetch(i)))
            .reading(move |i| Value::join(views.iter().map(|view| view.read(i))))
            .writing(move |i, item| {
                sinks.iter().fold(item, |rest, sink| {
                    let (part, rest) = rest.split(sink.kinds.len());
                    sink.write(i, part);
                    rest
                });
            })
            .reading_packets(move |packets| {
                let fields: Vec<Vec<Value>> =
                    packet_sources.iter().map(|view| view.read_packets(packets)).collect();
                (0..packets.len())
                    .map(|n| Value::join(fields.iter().map(|field| field[n])))
                    .collect()
            })
            .writing_packets(move |packets, items| {
                packet_sinks.iter().fold(items.to_vec(), |rest, sink| {
                    let (field, rest): (Vec<Value>, _) =
                        rest.iter().map(|item| item.split(sink.kinds.len())).unzip();
                    sink.write_packets(packets, &field);
                    rest
                });
            })
            .writing_leaves(move |i, item, wanted| {
                let mut first = 0;
                for sink in &patched {
                    let end = first + sink.kinds.len();
                    sink.write_leaves(i, item.split(end).0.split(first).1, &wanted[first..end]);
                    first = end;
                }
            })
    }
}

/// A port with the length and the leaves of the zip of `views`, and no accessors yet. It raises a
/// fault if a length that only the device knows exceeds the length of another view.
pub(super) fn side_by_side(views: &[Port]) -> Port {
    let len = views.iter().map(|view| view.len).reduce(Index::min).unwrap_or(Index::endless());
    for view in views.iter().filter(|view| view.counted) {
        raise(Fault::OutOfBounds, len.lt(view.len));
    }
    Port::new(len, views.iter().flat_map(|view| view.kinds.clone()).collect())
        .counted(views.iter().any(|view| view.counted))
}
