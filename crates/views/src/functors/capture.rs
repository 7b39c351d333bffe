//! What a functor takes from around it: on the host, in a launch, and in a kernel.

use std::marker::PhantomData;

use impel_core::trace::{Index, Traced, Val, Value};
use impel_core::{Args, Element, Length, Result, Slot, Uniform};

use super::effect::TracedAtomics;
use super::{ByView, TracedView};
use crate::{Comparer, Counts, Order, OrderPlan, Plan, Port, View};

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

/// A list of captures that a device can take.
pub trait Captures {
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

impl<T: Copy, O: Order<T>, Rest: Captures> Captures for (ByOrder<T, O>, Rest) {
    fn bind(&self, args: &mut Args, bound: &mut Vec<Capture>) -> Result<()> {
        bound.push(Capture::Order(self.0.0.plan(args)?));
        self.1.bind(args, bound)
    }
}

/// A bound capture.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Capture {
    /// A value that the launch carries.
    Value(Uniform),
    /// The only item of a view.
    Scalar(Plan),
    /// A view to index.
    View(Plan),
    /// An order.
    Order(OrderPlan),
    /// A vector of atomics.
    Atomics(Slot, Length),
}

impl Capture {
    /// Loads it in the current kernel.
    pub fn open(&self) -> Captured {
        match self {
            Self::Value(uniform) => Captured::Value(uniform.get()),
            Self::Scalar(plan) => Captured::Value(plan.open().read(0.into())),
            Self::View(plan) => Captured::View(plan.open()),
            Self::Order(plan) => Captured::Order(plan.open()),
            Self::Atomics(slot, len) => Captured::Atomics(*slot, len.get()),
        }
    }
}

/// A capture inside a kernel.
pub enum Captured {
    /// A value or a scalar.
    Value(Value),
    /// A view.
    View(Port),
    /// An order.
    Order(Comparer),
    /// A vector of atomics.
    Atomics(Slot, Index),
}

impl Captured {
    /// The captured value.
    pub fn value<T: Element>(&self) -> Val<T> {
        let Self::Value(value) = self else { unreachable!("the macro declared a value") };
        Val::from_value(*value)
    }

    /// The captured view.
    pub fn view<T>(&self) -> TracedView<T> {
        let Self::View(port) = self else { unreachable!("the macro declared a view") };
        TracedView(port.clone(), PhantomData)
    }

    /// The captured atomics.
    pub fn atomics<T>(&self) -> TracedAtomics<T> {
        let Self::Atomics(slot, len) = *self else { unreachable!("the macro declared atomics") };
        TracedAtomics(slot, len, PhantomData)
    }

    /// The captured order.
    pub fn order(&self) -> Comparer {
        let Self::Order(order) = self else { unreachable!("the macro declared an order") };
        order.clone()
    }
}
