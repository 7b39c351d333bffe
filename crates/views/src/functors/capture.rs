//! What a functor takes from around it: on the host, in a launch, and in a kernel.

use std::marker::PhantomData;

use impel_core::trace::{Traced, Val};
use impel_core::{Element, Result};

use super::effect::TracedAtomics;
use super::{ByView, TracedView};
use crate::{AnyObject, Comparer, Counts, OpenObject, Opened, Order, Plan, View};

/// A captured value.
#[derive(Clone, Copy)]
pub struct ByValue<T>(pub T);

/// A captured `&Scalar` or `&Count`.
#[derive(Clone, Copy)]
pub struct ByScalar<S>(pub S);

impl<S: View> ByScalar<S> {
    /// Waits for its value.
    pub fn read(&self) -> S::Item {
        self.0.fetch(0).expect("a captured scalar could not be read")
    }
}

/// A captured order of `T`.
#[derive(Clone, Copy)]
pub struct ByOrder<T, O>(pub O, pub PhantomData<T>);

/// Something that a functor can take to a device.
pub trait Capture {
    /// Whether the functor reads device memory through it.
    const READS_MEMORY: bool = true;

    /// Checks it, and takes a snapshot of it.
    fn erase_capture(&self) -> Result<AnyObject>;
}

/// A list of [`Capture`]s, of the form `(first, (second, ()))`.
pub trait Captures {
    /// Whether the functor reads device memory through any.
    const READS_MEMORY: bool;

    /// Appends the erased form of each.
    fn erase_all(&self, objects: &mut Vec<AnyObject>) -> Result<()>;
}

impl Captures for () {
    const READS_MEMORY: bool = false;

    fn erase_all(&self, _: &mut Vec<AnyObject>) -> Result<()> {
        Ok(())
    }
}

impl<First: Capture, Rest: Captures> Captures for (First, Rest) {
    const READS_MEMORY: bool = First::READS_MEMORY || Rest::READS_MEMORY;

    fn erase_all(&self, objects: &mut Vec<AnyObject>) -> Result<()> {
        objects.push(self.0.erase_capture()?);
        self.1.erase_all(objects)
    }
}

impl<T: Element> Capture for ByValue<T> {
    const READS_MEMORY: bool = false;

    fn erase_capture(&self) -> Result<AnyObject> {
        let value = self.0;
        Ok(AnyObject::object(move |args| args.uniform(value)))
    }
}

/// The only item of a view, which opens as a `Value`.
#[derive(Debug, PartialEq, Eq, Hash)]
struct OnlyItem(Plan);

impl OpenObject for OnlyItem {
    fn open_object(&self) -> Opened {
        Opened::new(self.0.open().read(0.into()))
    }
}

impl<S: View + Copy> Capture for ByScalar<S> {
    fn erase_capture(&self) -> Result<AnyObject> {
        let view = self.0.erase(Counts::Unread)?;
        Ok(AnyObject::object(move |args| OnlyItem(view.bind(args))))
    }
}

impl<T: Copy, V: View<Item = T> + Copy> Capture for ByView<T, V> {
    fn erase_capture(&self) -> Result<AnyObject> {
        let view = self.0.erase(Counts::Unread)?;
        Ok(AnyObject::object(move |args| view.bind(args)))
    }
}

impl<T: Copy, O: Order<T>> Capture for ByOrder<T, O> {
    fn erase_capture(&self) -> Result<AnyObject> {
        let order = self.0.erase_order()?;
        Ok(AnyObject::object(move |args| order.bind(args)))
    }
}

/// The forms in which a functor's body takes its captures.
impl Opened {
    /// The captured value.
    pub fn value<T: Element>(&self) -> Val<T> {
        Val::from_value(self.get())
    }

    /// The captured view.
    pub fn view<T>(&self) -> TracedView<T> {
        TracedView(self.get(), PhantomData)
    }

    /// The captured atomics.
    pub fn atomics<T>(&self) -> TracedAtomics<T> {
        let (slot, len) = self.get();
        TracedAtomics(slot, len, PhantomData)
    }

    /// The captured order.
    pub fn order(&self) -> Comparer {
        self.get()
    }
}
