//! The one suite that every backend runs. `IMPEL_BACKEND` picks the backend, and a missing one fails
//! every test. See `common::gpu` for running it as a weaker device.

mod blocks;
mod builtins;
mod common;
mod compact;
mod counts;
mod device;
mod distribution;
mod errors;
mod examples;
mod index;
mod language;
mod large;
mod nesting;
mod numbers;
mod reduce;
mod scan;
mod search;
mod sort;
mod vectors;
mod views;
