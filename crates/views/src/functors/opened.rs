//! The form that each capture takes in a functor's device body.

use std::marker::PhantomData;

use impel_core::Element;
use impel_core::trace::{Traced, Val};

use super::effect::TracedAtomics;
use super::{ByAtomics, ByFunctor, ByObject, ByOrder, BySink, ByValue, ByView, Object, TracedView};
use crate::{Comparer, OpenFunctor, Opened};

/// The captures `C` inside a kernel.
#[repr(transparent)]
pub struct OpenedCaptures<'a, C>(&'a [Opened], PhantomData<C>);

impl<C: OnDevice> OpenedCaptures<'_, C> {
    /// The captures' typed forms, as a nested list with the shape of `C`.
    pub fn typed(self) -> C::Form {
        C::typed(self.0)
    }
}

/// A capture, or a list of captures. Unlike `Capture`, it covers host slices too, so that a closure
/// which runs only on the host still compiles.
pub trait OnDevice {
    /// What the capture's name stands for in the device body.
    type Form;

    /// Makes the typed form from the start of `opened`.
    fn typed(opened: &[Opened]) -> Self::Form;
}

impl OnDevice for () {
    type Form = ();

    fn typed(_: &[Opened]) {}
}

impl<First: OnDevice, Rest: OnDevice> OnDevice for (First, Rest) {
    type Form = (First::Form, Rest::Form);

    fn typed(opened: &[Opened]) -> Self::Form {
        (First::typed(opened), Rest::typed(&opened[1..]))
    }
}

impl<T: Element> OnDevice for ByValue<T> {
    type Form = Val<T>;

    fn typed(opened: &[Opened]) -> Val<T> {
        Val::from_value(opened[0].get())
    }
}

impl<O: Object> OnDevice for ByObject<O> {
    type Form = O::OnDevice;

    fn typed(opened: &[Opened]) -> O::OnDevice {
        O::on_device(&opened[0])
    }
}

impl<T, V> OnDevice for ByView<T, V> {
    type Form = TracedView<T>;

    fn typed(opened: &[Opened]) -> TracedView<T> {
        TracedView(opened[0].get(), PhantomData)
    }
}

impl<T, S> OnDevice for BySink<T, S> {
    type Form = TracedView<T>;

    fn typed(opened: &[Opened]) -> TracedView<T> {
        TracedView(opened[0].get(), PhantomData)
    }
}

impl<T, S> OnDevice for ByAtomics<T, S> {
    type Form = TracedAtomics<T>;

    fn typed(opened: &[Opened]) -> TracedAtomics<T> {
        let (slot, len) = opened[0].get();
        TracedAtomics(slot, len, PhantomData)
    }
}

impl<T, O> OnDevice for ByOrder<T, O> {
    type Form = Comparer;

    fn typed(opened: &[Opened]) -> Comparer {
        opened[0].get()
    }
}

impl<A: Element, R: Element, F> OnDevice for ByFunctor<A, R, F> {
    type Form = Box<dyn Fn(Val<A>) -> Val<R>>;

    fn typed(opened: &[Opened]) -> Self::Form {
        let functor: OpenFunctor = opened[0].get();
        Box::new(move |argument| Val::from_value(functor(argument.value())))
    }
}
