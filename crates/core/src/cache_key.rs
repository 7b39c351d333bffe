//! Equality and hashing for trait objects, so that a tree of them can be a cache key.

use std::any::Any;
use std::fmt::Debug;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// `Eq` and `Hash` in a form that `dyn` traits can have as a supertrait.
pub trait CacheKey: Any + Debug + Send + Sync {
    /// Upcasts to `Any`, for [`Self::same_as`].
    fn as_any(&self) -> &dyn Any;
    /// Whether `other` has this type and an equal value.
    fn same_as(&self, other: &dyn Any) -> bool;
    /// Hashes the type and the value.
    fn hash_into(&self, state: &mut dyn Hasher);
}

impl<T: Any + Debug + Eq + Hash + Send + Sync> CacheKey for T {
    fn as_any(&self) -> &dyn Any {
        self
    }

    fn same_as(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }

    fn hash_into(&self, mut state: &mut dyn Hasher) {
        (self.type_id(), self).hash(&mut state);
    }
}

/// A shared trait object that compares and hashes by its type and its value.
#[derive(Debug)]
pub struct Erased<T: ?Sized>(pub Arc<T>);

impl<T: ?Sized> Clone for Erased<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: CacheKey + ?Sized> PartialEq for Erased<T> {
    fn eq(&self, other: &Self) -> bool {
        T::same_as(&self.0, T::as_any(&other.0))
    }
}

impl<T: CacheKey + ?Sized> Eq for Erased<T> {}

impl<T: CacheKey + ?Sized> Hash for Erased<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        T::hash_into(&self.0, state);
    }
}
