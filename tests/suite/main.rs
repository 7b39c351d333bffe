//! The one suite that every backend runs. `IMPEL_BACKEND` picks the backend, and a missing one fails
//! every test. See `common::gpu` for running it as a weaker device.

mod blocks;
mod builtins;
mod common;
mod compact;
mod counts;
mod device;
mod distribution;
mod elements;
mod errors;
mod examples;
mod expand;
mod find;
mod histogram;
mod index;
mod language;
mod large;
mod merge;
mod nesting;
mod numbers;
mod partition;
mod random;
mod reduce;
mod runs;
mod scan;
mod search;
mod segmented;
mod select;
mod sort;
mod thrust;
mod vectors;
mod views;
mod writing;
