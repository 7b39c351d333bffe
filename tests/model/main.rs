//! The model test: seeded calls of every algorithm, compared with plain host models.
//! `docs/testing.md` says how to run it, repeat a failure and add a call.
//!
//! A seed gives a [`case::Case`], which names one of the [`calls`] and every choice for it. The call
//! draws its input from a [`trial::Trial`], runs on the device, and compares with [`host`].

mod calls;
mod case;
mod devices;
mod elements;
mod host;
mod long;
mod overlap;
mod quick;
mod random;
mod rules;
mod segments;
mod trial;
mod views;
