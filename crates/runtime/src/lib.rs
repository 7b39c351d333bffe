//! Impel's device memory and kernel launching, over any backend. Depend on `impel`, not on this
//! crate.

mod adoptions;
mod backend;
mod blocking;
mod browser;
mod column;
mod command_list;
mod context;
mod deferral;
mod faults;
mod fill;
mod found;
mod patch;
mod pool;
mod prepare;
mod profile;
mod read_only;
mod ready_list;
mod recordings;
mod scalar;
mod shared_backend;
mod submit;
mod taint;
mod transfer;
mod vec;
mod vecs;
mod watcher;

pub use adoptions::Adoptions;
pub use backend::{
    Adapter, Backend, Class, Command, Copies, Memory, Place, Program, Readback, Recording, Retrace,
    info_words,
};
pub use browser::{IN_BROWSER, SUSPEND};
pub use column::Column;
pub use command_list::Call;
pub use context::{Context, Statistics};
pub use found::Found;
pub use profile::{KernelRun, Profile};
pub use read_only::ReadOnly;
pub use scalar::{Count, Scalar};
pub use shared_backend::KernelCache;
pub use vec::DeviceVec;
pub use vecs::{Columns, Vecs};

/// Locks a mutex and ignores poisoning, for data that a panic cannot leave inconsistent.
pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
