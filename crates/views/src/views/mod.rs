//! One view to a file: its type, its checks on the host, and its device code.

mod chain;
mod constant;
mod counter;
mod discard;
mod enumerate;
mod masked;
mod permutation;
mod pitched;
mod reverse;
mod sink_with;
mod slice;
mod step_by;
mod transform;
mod transform_output;
mod zip;

pub use chain::Chain;
pub use constant::{Constant, constant};
pub use counter::{Counter, counter};
pub use discard::{Discard, discard};
pub use enumerate::Enumerate;
pub use masked::Masked;
pub use permutation::Permutation;
pub use pitched::Pitched;
pub use reverse::Reverse;
pub use sink_with::{SinkWith, sink_with};
pub use slice::{AnyEndpoint, Endpoint, Slice, SliceRange};
pub use step_by::StepBy;
pub use transform::Transform;
pub use transform_output::{TransformBoth, TransformOutput};
