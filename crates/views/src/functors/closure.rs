//! What `functor!` makes: two translations of one body, and the captures that both take.

use std::fmt;

use impel_core::trace::Val;
use impel_core::{Element, Result};

use super::any_functor::Body;
use super::capture::Captures;
use super::opened::OpenedCaptures;
use super::{AnyFunctor, Functor, Procedure};

type DeviceBody<C, A, R> = fn(OpenedCaptures<'_, C>, Val<A>) -> Val<R>;

/// A closure with the captures `C`, a list of the form `(first, (second, ()))`.
pub struct Closure<C, A, R> {
    captures: C,
    host: fn(&C, A) -> R,
    device: DeviceBody<C, A, R>,
}

impl<C, A, R> Closure<C, A, R> {
    /// Makes a closure from its captures and its two bodies, which must capture nothing else.
    ///
    /// It does not take function pointers, because a variable that the user forgot to list would then be
    /// reported in rustc's words too.
    pub fn new<H, D>(captures: C, _host: H, _device: D) -> Self
    where
        H: Fn(&C, A) -> R + Copy,
        D: Fn(OpenedCaptures<'_, C>, Val<A>) -> Val<R> + Copy,
    {
        const { assert!(size_of::<(H, D)>() == 0, "a functor uses a variable that it does not list") }
        Self {
            captures,
            // SAFETY: `H` has no bytes and is `Copy`, so this is a copy of `_host`.
            host: |captures, argument| unsafe { std::mem::zeroed::<H>() }(captures, argument),
            // SAFETY: likewise.
            device: |captures, argument| unsafe { std::mem::zeroed::<D>() }(captures, argument),
        }
    }

    /// Like [`Functor::call`], but it also works for a closure that captured a host slice in place
    /// of a view.
    pub fn call(&self, argument: A) -> R
    where
        C: Copy,
    {
        (self.host)(&self.captures, argument)
    }
}

impl<C: Copy, A, R> Copy for Closure<C, A, R> {}

impl<C: Copy, A, R> Clone for Closure<C, A, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C, A, R> fmt::Debug for Closure<C, A, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("functor!")
    }
}

/// Captures of which none is `&mut`.
#[diagnostic::on_unimplemented(
    message = "a closure with a `&mut` capture is a procedure, which only `for_each` and `sink_with` take",
    label = "this call may run its functor any number of times"
)]
pub trait SharedCaptures: Copy {}

#[diagnostic::do_not_recommend]
impl<C: Copy> SharedCaptures for C {}

impl<C: Captures + SharedCaptures, A: Element, R: Element> Functor<A> for Closure<C, A, R> {
    type Output = R;

    fn call(&self, argument: A) -> R {
        Self::call(self, argument)
    }

    fn erase_functor(&self) -> Result<AnyFunctor> {
        self.erase()
    }
}

impl<C: Captures, A: Element> Procedure<A> for Closure<C, A, ()> {
    fn erase_procedure(&self) -> Result<AnyFunctor> {
        self.erase()
    }
}

impl<C: Captures, A: Element, R: Element> Closure<C, A, R> {
    fn erase(&self) -> Result<AnyFunctor> {
        let mut captures = Vec::new();
        self.captures.erase_all(&mut captures)?;
        // SAFETY: a `Val` is a transparent `Value`, and `OpenedCaptures` a transparent slice, so the
        // two signatures have one ABI.
        let body = unsafe { std::mem::transmute::<DeviceBody<C, A, R>, Body>(self.device) };
        let mut functor = AnyFunctor::new(body, captures, R::LAYOUT.kinds());
        functor.reads_memory = C::READS_MEMORY;
        Ok(functor)
    }
}
