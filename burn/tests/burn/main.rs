//! Impel's calls beside Burn's own, on Burn's wgpu backend.

mod common;
mod errors;
mod gradients;
mod lending;
mod results;
mod types;
