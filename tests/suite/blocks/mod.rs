//! The building blocks of `impel::kernel`: on the host, in functors and in `#[cube]` kernels.

mod bitonic;
mod collective;
mod keys;
mod launch;
mod math;
mod search;
