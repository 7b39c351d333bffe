//! A functor with its types erased: on the host, in a launch, and in a kernel.

use std::rc::Rc;
use std::sync::Arc;

use impel_core::trace::{Traced, Update, Val, Value, call_once_emitted};
use impel_core::{Args, Arithmetic, CacheKey, Element, Erased, Kind};

use super::Inline;
use crate::{AnyObject, ObjectPlan, Opened};

/// The device code of a functor, given its captures and its argument.
pub(super) type Body = fn(&[Opened], Value) -> Value;

/// A functor as algorithms take it.
#[derive(Clone)]
pub struct AnyFunctor {
    body: Body,
    captures: Vec<AnyObject>,
    output: Arc<[Kind]>,
    /// Whether the functor reads device memory through a capture.
    pub reads_memory: bool,
    is_sum: bool,
    /// Set for the built-in minimum and maximum.
    extreme: Option<Update>,
}

impl AnyFunctor {
    pub(super) fn new(body: Body, captures: Vec<AnyObject>, output: Vec<Kind>) -> Self {
        Self {
            body,
            captures,
            output: output.into(),
            reads_memory: false,
            is_sum: false,
            extreme: None,
        }
    }

    /// A functor that has no captures.
    pub fn of<F: Inline<A>, A: Element>() -> Self {
        let body: Body = |_, argument| F::lower(Val::from_value(argument)).value();
        Self::new(body, Vec::new(), F::Output::LAYOUT.kinds())
    }

    /// The sum, by component, of two numbers with these leaves.
    pub fn sum(kinds: Vec<Kind>) -> Self {
        let body: Body = |_, pair| {
            let operands = pair.parts(2);
            operands[0].calculate(Arithmetic::Add, operands[1])
        };
        Self { is_sum: true, ..Self::new(body, Vec::new(), kinds) }
    }

    /// Marks the functor as the built-in minimum or maximum.
    pub(super) fn marked_as(self, extreme: Update) -> Self {
        Self { extreme: Some(extreme), ..self }
    }

    /// The atomic operation with the same meaning, if it is the built-in sum, minimum or maximum.
    pub fn update(&self) -> Option<Update> {
        self.is_sum.then_some(Update::Add).or(self.extreme)
    }

    /// The operator that a fold by this functor runs. The items must be cast to that operator's
    /// [output](Self::output). It is the functor itself, except that the built-in sum accumulates
    /// `f16` and `bf16` in `f32`, since a long sum would stop growing in 16 bits.
    pub fn for_folding(&self) -> Self {
        let carried = |&kind: &Kind| if kind.is_float() { kind.promoted() } else { kind };
        if self.is_sum {
            Self::sum(self.output.iter().map(carried).collect())
        } else {
            self.clone()
        }
    }

    /// Whether it is the built-in sum.
    pub fn is_sum(&self) -> bool {
        self.is_sum
    }

    /// The leaves of the functor's result.
    pub fn output(&self) -> &[Kind] {
        &self.output
    }

    /// Adds the functor's captures to a launch.
    pub fn bind(&self, args: &mut Args) -> FunctorPlan {
        let captures = self.captures.iter().map(|capture| capture.bind(args)).collect();
        FunctorPlan { body: self.body, captures, output: self.output.clone() }
    }
}

/// A bound functor.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(
    unpredictable_function_pointer_comparisons,
    reason = "bodies at one address are the same code, and one body at two only compiles twice"
)]
pub struct FunctorPlan {
    body: Body,
    captures: Vec<ObjectPlan>,
    /// The leaves of the functor's result.
    pub output: Arc<[Kind]>,
}

/// Emits a call of a functor.
pub type OpenFunctor = Rc<dyn Fn(Value) -> Value>;

impl FunctorPlan {
    /// Loads the captures in the current kernel.
    pub fn open(&self) -> OpenFunctor {
        let plan = Arc::new(self.clone());
        let key = Erased::<dyn CacheKey>::new(plan.clone());
        let captures = self.open_captures();
        Rc::new(move |argument| {
            let inlined = |argument| (plan.body)(&captures, argument);
            let alone = |argument| (plan.body)(&plan.open_captures(), argument);
            call_once_emitted(&key, argument, &plan.output, inlined, alone)
        })
    }

    fn open_captures(&self) -> Vec<Opened> {
        self.captures.iter().map(ObjectPlan::open).collect()
    }
}
