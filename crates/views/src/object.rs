//! Objects: the values, views, orders and functors that a functor captures or a user's kernel
//! takes.
//!
//! A new sort of object needs only a plan that implements [`OpenObject`]. The code that declares
//! the capture or the parameter knows the object's opened type, and asks [`Opened::get`] for it.

use std::any::Any;
use std::sync::Arc;

use impel_core::{Args, CacheKey, Erased, UniformValue};

use crate::{Binder, FunctorPlan, OrderPlan, Plan};

/// A bound object. Its device code must depend on nothing but its fields.
pub trait OpenObject: CacheKey {
    /// Opens the object in the current kernel.
    fn open_object(&self) -> Opened;
}

/// A bound object of any sort.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ObjectPlan(Erased<dyn OpenObject>);

impl ObjectPlan {
    /// Opens the object in the current kernel.
    pub fn open(&self) -> Opened {
        self.0.open_object()
    }
}

/// An object of any sort that has yet to be bound.
pub type AnyObject = Binder<ObjectPlan>;

impl AnyObject {
    /// The object whose plan `bind` makes for each launch.
    pub fn object<P: OpenObject>(bind: impl Fn(&mut Args) -> P + 'static) -> Self {
        Self::new(move |args| ObjectPlan(Erased::new(Arc::new(bind(args)))))
    }
}

/// An object inside a kernel.
pub struct Opened(Box<dyn Any>);

impl Opened {
    /// Wraps an object's opened form.
    pub fn new(opened: impl Any) -> Self {
        Self(Box::new(opened))
    }

    /// The opened form. It panics unless that is a `T`.
    pub fn get<T: Any + Clone>(&self) -> T {
        self.0.downcast_ref::<T>().expect("an object opens as it was declared").clone()
    }
}

/// A value that the launch carries opens as a `Value`.
impl OpenObject for UniformValue {
    fn open_object(&self) -> Opened {
        Opened::new(self.get())
    }
}

/// A view opens as a `Port`.
impl OpenObject for Plan {
    fn open_object(&self) -> Opened {
        Opened::new(self.open())
    }
}

/// An order opens as a `Comparer`.
impl OpenObject for OrderPlan {
    fn open_object(&self) -> Opened {
        Opened::new(self.open())
    }
}

/// A functor opens as an `OpenFunctor`.
impl OpenObject for FunctorPlan {
    fn open_object(&self) -> Opened {
        Opened::new(self.open())
    }
}

/// A number that is built into the kernel opens as itself.
impl OpenObject for i128 {
    fn open_object(&self) -> Opened {
        Opened::new(*self)
    }
}
