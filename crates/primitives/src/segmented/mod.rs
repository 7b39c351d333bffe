//! Primitives that treat each segment of the items alone. Each chooses its method by how the items are
//! divided: equal segments have direct kernels, and uneven ones share their work out by items.

mod axis;
mod columns;
mod fold;
mod partition;
mod queued;
mod sample;
mod sample_select;
mod scan;
mod search;
mod segmentation;
mod select;
mod sort;
mod sort_by_class;
mod staged_columns;
mod thin;

pub use axis::Axis;
pub use fold::fold;
pub use sample::sample;
pub use scan::scan;
pub use segmentation::{Division, Segmentation};
pub(crate) use select::select_as_segment;
pub use select::{Ranks, Total, select};
pub(crate) use sort::ShortRows;
pub use sort::{argsort, sort};
