//! Calls of functors. Most are inlined. A large functor that a kernel calls twice or more becomes a
//! *function*, whose code the kernel has once.
//!
//! CubeCL's IR has no functions. So a function's code stands between two comments at the kernel's start,
//! and a call is a third comment, all with the function's number. A backend that has `functions` moves that
//! text out with [`cut_functions`]. A function uses none of its caller's variables. Its argument and its result
//! pass through its *frame*, the local array that has the function's number.

use std::mem::take;

use cubecl::ir::{Branch, If, Instruction, NonSemantic, Variable};

use super::flow::{for_short_range, inside_apart};
use super::private::{Words, local_array};
use super::topology::unknown_zero;
use super::tracer::{capabilities, with};
use super::{Traced, Val, Value, ir, lit, reject};
use crate::{CacheKey, Element, Erased, Error, Kind};

/// The most instructions in a functor that is always inlined, unless it has a local array.
const MOST_INLINED_INSTRUCTIONS: usize = 1000;

/// The most instructions in a functor, with all the helpers and methods that it inlines.
const MOST_INSTRUCTIONS: usize = 200_000;

/// What tells one functor of a kernel from another.
pub(super) type FunctorKey = Erased<dyn CacheKey>;

/// What a kernel knows of the functors that it calls.
#[derive(Default)]
pub(super) struct Calls {
    /// The functors that are to be functions. A kernel that is traced again keeps these.
    pub outlined: Vec<FunctorKey>,
    /// The large functors that have been inlined once.
    large: Vec<FunctorKey>,
    /// The frames of the functions so far.
    frames: Vec<(FunctorKey, Variable)>,
    /// How many calls of functions there are so far.
    count: usize,
    /// The code of the functions so far, each after those that it calls.
    pub definitions: Vec<Instruction>,
    /// The names of the helpers and methods that are being inlined, the outermost first.
    stack: Vec<&'static str>,
    /// How many instructions the kernel had when the outermost began.
    first_instruction: usize,
}

fn comment(content: String) -> Instruction {
    Instruction::no_out(NonSemantic::Comment { content })
}

/// Runs `emit`, and returns how many instructions it has added to the kernel.
pub fn instructions_in(emit: impl FnOnce()) -> usize {
    let before = with(|tracer| tracer.instructions);
    emit();
    with(|tracer| tracer.instructions) - before
}

/// Emits the `body` of the helper or the method that has this `name`. It fails the kernel if that calls
/// itself, or makes too much code.
pub fn inline<R: Element>(name: &'static str, body: impl FnOnce() -> Val<R>) -> Val<R> {
    let (cycle, instructions) = with(|tracer| {
        let calls = &mut tracer.calls;
        if calls.stack.is_empty() {
            calls.first_instruction = tracer.instructions;
        }
        // A generic helper may rightly be inside itself, with another type or another closure.
        let is_cycle = calls.stack.iter().filter(|&&outer| outer == name).count() > 8;
        let last = calls.stack.iter().rposition(|&outer| outer == name).filter(|_| is_cycle);
        let cycle = last.map(|last| calls.stack[last..].join("` calls `"));
        (cycle, tracer.instructions - calls.first_instruction)
    });
    if let Some(cycle) = cycle {
        reject(Error::InvalidArgument(format!(
            "a functor cannot use recursion, and `{cycle}` calls `{name}`: use a loop with an array as its stack"
        )));
    }
    Error::check_limit(
        "instructions in one functor",
        instructions as u64,
        MOST_INSTRUCTIONS as u64,
    )
    .unwrap_or_else(reject);
    if with(|tracer| tracer.is_rejected()) {
        return lit(R::zeroed());
    }
    with(|tracer| tracer.calls.stack.push(name));
    let result = body();
    with(|tracer| tracer.calls.stack.pop());
    result
}

/// Emits a call of the functor that has this `key`, whose result has the leaves `output`.
///
/// `inlined` emits its code here. `alone` emits it too, and first loads all that it captures.
pub fn call_once_emitted(
    key: &Erased<dyn CacheKey>,
    argument: Value,
    output: &[Kind],
    inlined: impl FnOnce(Value) -> Value,
    alone: impl FnOnce(Value) -> Value,
) -> Value {
    if with(|tracer| tracer.calls.outlined.contains(key)) {
        return call(key, argument, output, alone);
    }
    if capabilities().functions && with(|tracer| tracer.calls.large.contains(key)) {
        with(|tracer| {
            tracer.calls.outlined.push(key.clone());
            tracer.stale = true;
        });
        return call(key, argument, output, alone);
    }
    let size = || with(|tracer| (tracer.instructions, tracer.local_arrays));
    let (instructions_before, arrays_before) = size();
    let result = inlined(argument);
    let (instructions, arrays) = size();
    if instructions - instructions_before > MOST_INLINED_INSTRUCTIONS || arrays > arrays_before {
        with(|tracer| tracer.calls.large.push(key.clone()));
    }
    result
}

fn call(
    key: &FunctorKey,
    argument: Value,
    output: &[Kind],
    body: impl FnOnce(Value) -> Value,
) -> Value {
    let known = with(|tracer| tracer.calls.frames.iter().find(|it| it.0 == *key).map(|it| it.1));
    let frame = known.unwrap_or_else(|| define(key, &argument.kinds(), output, body));
    // A function has no built-in variables, so it is given the zero that comes from one.
    Words::of(frame).store(Value::join([unknown_zero().value(), argument]));
    with(|tracer| tracer.scope().register(comment(format!("{CALL}{}", number(frame)))));
    with(|tracer| tracer.calls.count += 1);
    Words::of(frame).load(output)
}

/// `f` of each of `inputs`, which have one type. If `f` calls a function, that is done in a loop, since most
/// shader compilers inline every call.
pub fn map_each<I: Traced, O: Traced>(inputs: &[I], f: impl Fn(I) -> O) -> Vec<O> {
    let calls = || with(|tracer| tracer.calls.count);
    let calls_before = calls();
    // Only a kernel that has functions is worth a trial, whose code is dropped.
    let is_tried = inputs.len() > 1 && with(|tracer| !tracer.calls.outlined.is_empty());
    let try_first = || inside_apart(with(|tracer| tracer.scope().child()), || f(inputs[0])).1;
    let Some(tried) = is_tried.then(try_first).filter(|_| calls() > calls_before) else {
        return inputs.iter().map(|&input| f(input)).collect();
    };
    let input = inputs[0].value().kinds();
    let output = tried.value().kinds();
    let stride = Kind::total_words(&input).max(Kind::total_words(&output)) as u32;
    let slots = Words::of(local_array(stride as usize * inputs.len()));
    let slot = |n: Val<u32>| slots.after(n * stride);
    (0..).zip(inputs).for_each(|(n, it)| slot(lit(n)).store(it.value()));
    for_short_range(lit(0), unknown_zero() + inputs.len() as u32, 1, |n| {
        slot(n).store(f(I::from_value(slot(n).load(&input))).value())
    });
    (0..inputs.len() as u32).map(|n| O::from_value(slot(lit(n)).load(&output))).collect()
}

/// Emits a function, and returns its frame.
fn define(
    key: &FunctorKey,
    input: &[Kind],
    output: &[Kind],
    body: impl FnOnce(Value) -> Value,
) -> Variable {
    let frame = local_array(Kind::total_words(output).max(1 + Kind::total_words(input)));
    let words = Words::of(frame);
    let (scope, ()) = inside_apart(with(|tracer| tracer.scopes[0].child()), || {
        let zero = Val::from_value(words.load(&[Kind::U32]));
        let outer_zero = with(|tracer| tracer.unknown_zero.replace(zero));
        let outer_loops = with(|tracer| take(&mut tracer.frames));
        words.store(body(words.after(lit(1)).load(input)));
        with(|tracer| (tracer.unknown_zero, tracer.frames) = (outer_zero, outer_loops));
    });
    let code = Instruction::no_out(Branch::If(Box::new(If { cond: ir::flag(true), scope })));
    let [begin, end] = [BEGIN, END].map(|marker| comment(format!("{marker}{}", number(frame))));
    with(|tracer| {
        tracer.calls.definitions.extend([begin, code, end]);
        tracer.calls.frames.push((key.clone(), frame));
    });
    frame
}

fn number(frame: Variable) -> u32 {
    frame.index().expect("a local array has a number")
}

/// The comments, less their function's number.
const BEGIN: &str = "function ";
const END: &str = "end of function ";
const CALL: &str = "call of function ";

/// A comment of the IR that concerns the function with this number.
pub enum FunctionMarker {
    /// The next instruction is an `If` whose scope is the function's code, and one more comment follows.
    Begin(u32),
    /// A call.
    Call(u32),
}

impl FunctionMarker {
    /// The marker that `comment` is, if any.
    pub fn parse(comment: &str) -> Option<Self> {
        let number = |marker: &str| comment.strip_prefix(marker)?.parse().ok();
        number(BEGIN).map(Self::Begin).or_else(|| number(CALL).map(Self::Call))
    }
}

/// A function in a kernel's generated text.
pub struct FunctionText {
    /// Its number, which its frame has too.
    pub number: u32,
    /// Its statements.
    pub body: String,
}

/// The line of generated text that stands for a call of the function that has this `number`.
pub fn call_marker(number: u32) -> String {
    format!("// {CALL}{number}\n")
}

/// Takes the functions out of a kernel's generated `text`. Each comes after those that it calls.
pub fn cut_functions(text: &mut String) -> Vec<FunctionText> {
    let mut functions = Vec::new();
    while let Some((before, rest)) = text.split_once(&format!("// {BEGIN}")) {
        let (number, rest) = rest.split_once('\n').expect("a comment ends its line");
        let (body, after) =
            rest.split_once(&format!("// {END}{number}\n")).expect("a function ends");
        let number = number.parse().expect("it was written as a number");
        functions.push(FunctionText { number, body: body.into() });
        *text = [before, after].concat();
    }
    functions
}
