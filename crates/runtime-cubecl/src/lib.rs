//! Impel's backend for an application's own CubeCL client. Depend on `impel`, not on this crate.
//!
//! Impel's kernels go through the client as the application's own kernels do, so both run in order
//! with no waiting. `impel-burn` has the [`Client`] of CubeCL 0.11.

mod backend;
mod client;
mod mover;
mod readback;
pub mod v10;

pub use backend::OnClient;
pub use client::{Client, failed};
