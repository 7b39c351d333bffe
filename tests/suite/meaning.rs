//! A functor or a kernel means on the device what it means on the host.

mod floats;
mod functors;
mod kernels;
