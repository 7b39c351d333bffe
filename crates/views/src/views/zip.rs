//! A tuple of views is their zip.

use impel_core::trace::{Index, Value, raise};
use impel_core::{Args, Extent, Fault, Result, for_each_tuple};

use crate::{Bind, Counts, Node, Plan, Port, Sequence, Sink, View, ViewMut};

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

        impl<$($V: Sink),*> Sink for ($($V,)*) {}
        impl<$($V: ViewMut),*> ViewMut for ($($V,)*) {}

        impl<$($V: Bind),*> Bind for ($($V,)*) {
            fn extent(&self, counts: Counts) -> Result<Extent> {
                zip_extents(&[$(&self.$n),*], counts)
            }

            fn bind(&self, args: &mut Args) -> Result<Plan> {
                zip_plans(&[$(&self.$n),*], args)
            }
        }
    };
}
for_each_tuple!(zip);

/// The extent of `views` side by side.
pub fn zip_extents(views: &[&dyn Bind], counts: Counts) -> Result<Extent> {
    let (mut all, mut exact) = (Extent::Endless(0), Extent::Endless(0));
    for view in views {
        let extent = view.extent(Counts::Unread)?;
        if let Extent::Exact(_) = extent {
            exact = exact.zip(extent)?;
        }
        all = all.zip(match (extent, counts) {
            (Extent::Counted(_), Counts::Read) => Extent::Counted(view.extent(counts)?.bound()),
            _ => extent,
        })?;
    }
    Ok(all)
}

/// The plan of `views` side by side.
pub fn zip_plans(views: &[&dyn Bind], args: &mut Args) -> Result<Plan> {
    let mut plans = views.iter().map(|view| view.bind(args)).collect::<Result<Vec<_>>>()?;
    Ok(if plans.len() == 1 { plans.remove(0) } else { Plan::new(ZipNode(plans)) })
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct ZipNode(Vec<Plan>);

impl Node for ZipNode {
    fn open(&self) -> Port {
        let views: Vec<Port> = self.0.iter().map(Plan::open).collect();
        let (sinks, sources) = (views.clone(), views.clone());
        side_by_side(&views)
            .prefetching(move |i| sources.iter().for_each(|view| view.prefetch(i)))
            .reading(move |i| Value::join(views.iter().map(|view| view.read(i))))
            .writing(move |i, item| {
                sinks.iter().fold(item, |rest, sink| {
                    let (part, rest) = rest.split(sink.kinds.len());
                    sink.write(i, part);
                    rest
                });
            })
    }
}

/// A port with the length and the leaves of `views` side by side.
pub(super) fn side_by_side(views: &[Port]) -> Port {
    let len = views.iter().map(|view| view.len).reduce(Index::min).unwrap_or(Index::endless());
    for view in views.iter().filter(|view| view.counted) {
        raise(Fault::OutOfBounds, len.lt(view.len));
    }
    Port::new(len, views.iter().flat_map(|view| view.kinds.clone()).collect())
        .counted(views.iter().any(|view| view.counted))
}
