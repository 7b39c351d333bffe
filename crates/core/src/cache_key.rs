//! Equality and hashing for trait objects, so that a tree of them can be a cache key.

use std::any::Any;
use std::fmt::Debug;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use foldhash::fast::FixedState;

/// `Eq` and `Hash` in a form that `dyn` traits can have as a supertrait.
pub trait CacheKey: Any + Debug + Send + Sync {
    /// Upcasts to `Any`, for [`Self::same_as`].
    fn as_any(&self) -> &dyn Any;
    /// Whether `other` has this type and an equal value.
    fn same_as(&self, other: &dyn Any) -> bool;
    /// Hashes the type and the value.
    fn hash_value(&self) -> u64;
}

impl<T: Any + Debug + Eq + Hash + Send + Sync> CacheKey for T {
    fn as_any(&self) -> &dyn Any {
        self
    }

    fn same_as(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }

    fn hash_value(&self) -> u64 {
        FixedState::default().hash_one((self.type_id(), self))
    }
}

/// A shared trait object that compares and hashes by its type and its value.
#[derive(Debug)]
pub struct Erased<T: ?Sized> {
    /// The value's hash, so that a tree hashes a shared branch only once.
    hash: u64,
    value: Arc<T>,
}

impl<T: CacheKey + ?Sized> Erased<T> {
    /// Wraps `value`, and hashes it.
    pub fn new(value: Arc<T>) -> Self {
        Self { hash: T::hash_value(&value), value }
    }
}

impl<T: ?Sized> Deref for Erased<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: ?Sized> Clone for Erased<T> {
    fn clone(&self) -> Self {
        Self { hash: self.hash, value: self.value.clone() }
    }
}

impl<T: CacheKey + ?Sized> PartialEq for Erased<T> {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash && T::same_as(self, T::as_any(other))
    }
}

impl<T: CacheKey + ?Sized> Eq for Erased<T> {}

impl<T: ?Sized> Hash for Erased<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash);
    }
}
