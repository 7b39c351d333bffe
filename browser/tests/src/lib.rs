//! The tests that run in a browser: its own, and those of the suite and the model test that are listed here.
//! `docs/testing.md` says how.

#![allow(dead_code, unused_imports, reason = "the files have more tests than run here")]

#[macro_use]
extern crate impel_browser_test_macro;

mod asynchronous;
mod harness;

#[path = "../../../tests/suite"]
mod suite {
    pub mod common;
    mod families;
}
use suite::common;

#[path = "../../../tests/model"]
mod model {
    pub mod calls;
    pub mod case;
    pub mod devices;
    pub mod elements;
    pub mod host;
    mod quick;
    pub mod random;
    pub mod rules;
    pub mod segments;
    pub mod trial;
    pub mod views;
}
use model::*;
