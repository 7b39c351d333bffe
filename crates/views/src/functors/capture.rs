//! A functor's captures, and how each sort of capture is erased.

use std::marker::PhantomData;

use impel_core::trace::{Traced, Val};
use impel_core::{Element, Extent, Result};

use super::{ByView, Functor};
use crate::{AnyObject, Counts, OpenObject, Opened, Order, Plan, Port, View};

/// A captured value.
#[derive(Clone, Copy)]
pub struct ByValue<T>(pub T);

/// A captured reference to something on a device.
#[derive(Clone, Copy)]
pub struct ByObject<O>(pub O);

/// What a functor can capture by shared reference.
#[diagnostic::on_unimplemented(
    message = "a functor cannot capture `{Self}`",
    note = "it can borrow a `Scalar`, a `Count`, a `Found` or a `SearchIndex`; a vector is `[T]`"
)]
pub trait Object: Copy {
    /// What the capture's name stands for in the functor's host body.
    type OnHost;
    /// What the capture's name stands for in the device body. It has the same methods as
    /// [`Self::OnHost`].
    type OnDevice;

    /// Checks the object, and takes a snapshot of it.
    fn erase_object(self) -> Result<AnyObject>;
    /// The object's form in the host body. Making it may wait for the device.
    fn on_host(self) -> Self::OnHost;
    /// The object's form in the device body, made from the opened result of [`Self::erase_object`].
    fn on_device(opened: &Opened) -> Self::OnDevice;

    /// Returns `self`. Called as a method, it borrows an object and copies a reference.
    fn as_object(self) -> Self {
        self
    }
}

/// A captured order of `T`.
#[derive(Clone, Copy)]
pub struct ByOrder<T, O>(pub O, pub PhantomData<T>);

/// A captured functor from `A` to `R`.
#[derive(Clone, Copy)]
pub struct ByFunctor<A, R, F>(pub F, pub PhantomData<(A, R)>);

/// Something that a functor can take to a device.
pub trait Capture {
    /// Whether the functor reads device memory through this capture.
    const READS_MEMORY: bool = true;

    /// Checks the capture, and takes a snapshot of it.
    fn erase_capture(&self) -> Result<AnyObject>;
}

/// A list of [`Capture`]s, of the form `(first, (second, ()))`.
pub trait Captures {
    /// Whether the functor reads device memory through any of the captures.
    const READS_MEMORY: bool;

    /// Appends the erased form of each capture to `objects`.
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

/// The first item of a view, which opens as a `Value`.
#[derive(Debug, PartialEq, Eq, Hash)]
struct FirstItem {
    view: Plan,
    may_be_empty: bool,
}

impl OpenObject for FirstItem {
    fn open_object(&self) -> Opened {
        let view = self.view.open();
        let read = if self.may_be_empty { Port::read_checked } else { Port::read };
        Opened::new(read(&view, 0.into()))
    }
}

/// A `&Scalar` or a `&Count` stands for its value.
impl<S: View + Copy> Object for S {
    type OnHost = S::Item;
    type OnDevice = Val<S::Item>;

    fn erase_object(self) -> Result<AnyObject> {
        let view = self.erase(Counts::Unread)?;
        let may_be_empty = !matches!(view.extent(), Extent::Exact(1..));
        Ok(AnyObject::object(move |args| FirstItem { view: view.bind(args), may_be_empty }))
    }

    fn on_host(self) -> S::Item {
        self.fetch(0).expect("a captured scalar could not be read")
    }

    fn on_device(opened: &Opened) -> Val<S::Item> {
        Val::from_value(opened.get())
    }
}

impl<O: Object> Capture for ByObject<O> {
    fn erase_capture(&self) -> Result<AnyObject> {
        self.0.erase_object()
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

impl<A, R, F: Functor<A, Output = R>> Capture for ByFunctor<A, R, F> {
    fn erase_capture(&self) -> Result<AnyObject> {
        let functor = self.0.erase_functor()?;
        Ok(AnyObject::object(move |args| functor.bind(args)))
    }
}
