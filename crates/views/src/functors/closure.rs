//! What `functor!` makes: two translations of one body, and the captures that both take.

use std::fmt;
use std::marker::PhantomData;

use impel_core::trace::{Index, Traced, Val, Value};
use impel_core::{Args, Element, Integer, Primitive, Result};

use super::{Body, Capture, Function, Functor};
use crate::sequence::read_len;
use crate::{Counts, Port, View};

/// A closure with the captures `C`, a list of the form `(first, (second, ()))`.
pub struct Closure<C, A, R> {
    captures: C,
    host: fn(&C, A) -> R,
    device: fn(&[Captured], Val<A>) -> Val<R>,
}

impl<C, A, R> Closure<C, A, R> {
    /// Joins the parts.
    pub fn new(
        captures: C,
        host: fn(&C, A) -> R,
        device: fn(&[Captured], Val<A>) -> Val<R>,
    ) -> Self {
        Self { captures, host, device }
    }

    /// [`Functor::call`], for closures too that have captured a host slice in place of a view.
    pub fn call(&self, argument: A) -> R {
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

impl<C: Captures, A: Element, R: Element> Functor<A> for Closure<C, A, R> {
    type Output = R;

    fn call(&self, argument: A) -> R {
        Self::call(self, argument)
    }

    fn function(&self, args: &mut Args) -> Result<Function> {
        let mut captures = Vec::new();
        self.captures.bind(args, &mut captures)?;
        // SAFETY: a `Val` is a transparent `Value`, so the two signatures have one ABI.
        let body =
            unsafe { std::mem::transmute::<fn(&[Captured], Val<A>) -> Val<R>, Body>(self.device) };
        Ok(Function { body, captures, output: R::LAYOUT })
    }
}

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

/// A captured view or host slice of `T`.
#[derive(Clone, Copy)]
pub struct ByView<T, V>(pub V, pub PhantomData<T>);

impl<T, V: Table<Item = T>> ByView<T, V> {
    /// `table[index]` on the host.
    #[track_caller]
    pub fn at(&self, index: impl Integer) -> T {
        let position = index.to_position(self.0.table_len());
        self.0.table_item(position.expect("a functor's index is out of range"))
    }

    /// `table.len()` on the host.
    pub fn length(&self) -> usize {
        self.0.table_len()
    }
}

/// What a functor can capture as `[T]`. Only views also work on the device.
pub trait Table: Copy {
    /// The `T`.
    type Item;
    /// How many there are.
    fn table_len(&self) -> usize;
    /// Item `index`, which is below the length.
    fn table_item(&self, index: usize) -> Self::Item;

    /// Returns `self`. Called as a method, it borrows a vector and copies a view.
    fn as_table(self) -> Self {
        self
    }
}

impl<V: View + Copy> Table for V {
    type Item = V::Item;

    fn table_len(&self) -> usize {
        read_len(self).expect("a captured view has no length")
    }

    fn table_item(&self, index: usize) -> V::Item {
        self.fetch(index).expect("a captured view could not be read")
    }
}

impl<T: Element> Table for &[T] {
    type Item = T;

    fn table_len(&self) -> usize {
        self.len()
    }

    fn table_item(&self, index: usize) -> T {
        self[index]
    }
}

/// A list of captures that a device can take.
pub trait Captures: Copy {
    /// Adds each to a launch.
    fn bind(&self, args: &mut Args, bound: &mut Vec<Capture>) -> Result<()>;
}

impl Captures for () {
    fn bind(&self, _: &mut Args, _: &mut Vec<Capture>) -> Result<()> {
        Ok(())
    }
}

impl<T: Element, Rest: Captures> Captures for (ByValue<T>, Rest) {
    fn bind(&self, args: &mut Args, bound: &mut Vec<Capture>) -> Result<()> {
        bound.push(Capture::Value(args.uniform(self.0.0)));
        self.1.bind(args, bound)
    }
}

impl<S: View + Copy, Rest: Captures> Captures for (ByScalar<S>, Rest) {
    fn bind(&self, args: &mut Args, bound: &mut Vec<Capture>) -> Result<()> {
        bound.push(Capture::Scalar(self.0.0.bind(args)?));
        self.1.bind(args, bound)
    }
}

impl<T: Copy, V: View<Item = T> + Copy, Rest: Captures> Captures for (ByView<T, V>, Rest) {
    fn bind(&self, args: &mut Args, bound: &mut Vec<Capture>) -> Result<()> {
        self.0.0.extent(Counts::Unread)?;
        bound.push(Capture::View(self.0.0.bind(args)?));
        self.1.bind(args, bound)
    }
}

/// A capture inside a kernel.
pub enum Captured {
    /// A value or a scalar.
    Value(Value),
    /// A view.
    View(Port),
}

impl Captured {
    /// The captured value.
    pub fn value<T: Element>(&self) -> Val<T> {
        let Self::Value(value) = self else { unreachable!("the macro declared a value") };
        Val::from_value(*value)
    }

    fn port(&self) -> &Port {
        let Self::View(port) = self else { unreachable!("the macro declared a view") };
        port
    }

    /// `table[index]` on the device.
    pub fn at<T: Element>(&self, index: Val<impl Integer>) -> Val<T> {
        Val::from_value(self.port().read_checked(Index::saturating_from(index.value())))
    }

    /// `table.len()` on the device.
    pub fn length(&self) -> Val<usize> {
        Val::from_value(self.port().len.value().cast(usize::KIND))
    }
}
