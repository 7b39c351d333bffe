//! The kernel that this thread is building.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use cubecl::ir::{AddressType, ElemType, Scope, Type, UIntKind, Variable, VariableKind};
use cubecl::prelude::{CubeDim, KernelBuilder, KernelDefinition, KernelSettings};
use foldhash::HashMap;

use super::flow::{Frame, ScopeNotes};
use super::function::{Calls, FunctorKey};
use super::ir;
use super::leaf::Leaf;
use super::subwords::Origin;
use super::val::Val;
use crate::{Capabilities, Error, Kind, Result, Slot};

/// All that a kernel's code depends on, besides its body.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    /// What the device can do.
    pub capabilities: Capabilities,
    /// Units in a cube.
    pub units: u32,
    /// How many words of values the launch carries.
    pub words: usize,
    /// Whether indices have 64 bits.
    pub wide: bool,
    /// The buffers that have no binding of their own, because the kernel has too many.
    pub packed: Vec<Packed>,
}

impl Target {
    /// A kernel with cubes of `units` units, no values and 32-bit indices.
    pub fn new(capabilities: Capabilities, units: u32) -> Self {
        Self { capabilities, units, words: 0, wide: false, packed: Vec::new() }
    }

    /// The index of the launch word that holds the start of the call's fault record. The words
    /// before it are the values, and then the start of each packed buffer in its arena.
    pub fn fault_record_word(&self) -> usize {
        self.words + self.packed.len()
    }
}

/// A buffer that is copied into a shared arena, because the kernel has too many buffers to bind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Packed {
    /// The buffer.
    pub slot: Slot,
    /// Whether the kernel writes to it, so that it is copied back.
    pub written: bool,
}

/// Where the buffer for a binding comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BindingSource {
    /// The launch's arguments.
    Argument(Slot),
    /// One of the two arenas of [`Packed`] buffers.
    Arena {
        /// Whether it is the arena of the written buffers, or of the read-only buffers.
        written: bool,
    },
    /// The page that the call's fault record is in.
    Faults,
    /// The kernel's own [tables](Trace::tables).
    Tables,
}

/// A buffer that the kernel uses. Arguments that it never touches get no binding.
#[derive(Clone, Copy, Debug)]
pub struct Binding {
    /// Which buffer it is.
    pub source: BindingSource,
    /// Whether the kernel writes to it.
    pub written: bool,
    ty: Type,
}

impl Binding {
    /// Whether the kernel accesses the buffer as words, as an arena requires.
    pub fn can_be_packed(&self) -> bool {
        self.ty.elem_type() == ElemType::UInt(UIntKind::U32)
    }
}

/// A finished kernel, for a backend to compile.
pub struct Trace {
    /// Its IR.
    pub definition: KernelDefinition,
    /// Its buffers, in order.
    pub bindings: Vec<Binding>,
    /// How many words of values each launch carries.
    pub words: usize,
    /// The words of its constant tables.
    pub tables: Vec<u32>,
    /// Whether the kernel has a loop in user code that may never end.
    pub has_open_loops: bool,
}

pub(super) struct Tracer {
    pub target: Target,
    /// The open scopes, from the root to the scope that instructions are emitted into.
    pub scopes: Vec<Scope>,
    /// One for each of `scopes`.
    pub notes: Vec<ScopeNotes>,
    /// The loops around the current instruction.
    pub frames: Vec<Frame>,
    /// The leaves of all values.
    pub leaves: Vec<Leaf>,
    /// The words that subwords were taken from.
    pub origins: HashMap<Variable, Origin>,
    pub shared: Vec<Variable>,
    /// How many instructions and how many local arrays there are so far.
    pub instructions: usize,
    pub local_arrays: usize,
    /// See [`Trace::tables`].
    pub tables: Vec<u32>,
    /// Where each table starts.
    pub table_starts: HashMap<Vec<u32>, u32>,
    pub calls: Calls,
    /// Inside a function, the zero that it was given.
    pub unknown_zero: Option<Val<u32>>,
    /// Whether the kernel has a fence, so that all that it writes must be atomic.
    pub has_fence: bool,
    pub unit: Option<Val<u32>>,
    /// The position of the cube that this one stands in for.
    pub cube: Option<Val<u32>>,
    bindings: Vec<Binding>,
    /// The buffers that are written by parts of words, and so must be read as atomics too.
    pub atomic: Vec<Slot>,
    /// Whether the kernel must be traced again: a buffer was bound before it joined `atomic`, or a
    /// functor was inlined before it became a function.
    pub stale: bool,
    /// Whether the kernel may have a loop.
    pub has_loops: bool,
    /// See [`Trace::has_open_loops`].
    has_open_loops: bool,
    /// Whether the kernel counts its cubes already.
    pub counts_cubes: bool,
    /// The first reason why the kernel cannot run.
    error: Option<Error>,
    /// Whether CubeCL itself launches the kernel, which then has no fault record.
    pub launched_by_cubecl: bool,
}

thread_local! {
    pub(super) static TRACER: RefCell<Option<Tracer>> = const { RefCell::new(None) };
}

pub(super) fn with<R>(f: impl FnOnce(&mut Tracer) -> R) -> R {
    TRACER.with_borrow_mut(|tracer| f(tracer.as_mut().expect("device code ran outside a kernel")))
}

/// The capabilities of the device that the current kernel is for.
pub fn capabilities() -> Capabilities {
    with(|tracer| tracer.target.capabilities.clone())
}

/// Fails the kernel with [`Error::Unsupported`] unless the device `has` the `feature`.
pub(super) fn require(has: impl FnOnce(&Capabilities) -> bool, feature: &str) {
    if !with(|tracer| has(&tracer.target.capabilities)) {
        reject(Error::Unsupported(feature.to_owned()));
    }
}

/// Fails the kernel, and so its launch, with `error`.
pub fn reject(error: Error) {
    with(|tracer| _ = tracer.error.get_or_insert(error));
}

/// Notes that the kernel has a loop in user code that may never end.
pub fn note_open_loop() {
    with(|tracer| tracer.has_open_loops = true);
}

/// Loads word `position` of the launch's values.
pub(super) fn launch_word(position: usize) -> Val<u32> {
    let ty = ir::ty(Kind::U32).storage_type();
    let scalar = with(|tracer| *tracer.scope().scalar(position as u32, ty));
    super::memory::word(ir::copy(scalar))
}

impl Tracer {
    pub fn new(target: Target, root: Scope, launched_by_cubecl: bool) -> Self {
        Self {
            target,
            scopes: vec![root],
            notes: vec![ScopeNotes::default()],
            frames: Vec::new(),
            leaves: Vec::new(),
            origins: HashMap::default(),
            shared: Vec::new(),
            instructions: 0,
            local_arrays: 0,
            tables: Vec::new(),
            table_starts: HashMap::default(),
            calls: Calls::default(),
            unknown_zero: None,
            has_fence: false,
            unit: None,
            cube: None,
            bindings: Vec::new(),
            atomic: Vec::new(),
            stale: false,
            has_loops: false,
            has_open_loops: false,
            counts_cubes: false,
            error: None,
            launched_by_cubecl,
        }
    }

    pub fn scope(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("the root scope is never left")
    }

    pub fn is_rejected(&self) -> bool {
        self.error.is_some()
    }

    /// Makes every buffer atomic that the kernel writes as plain words.
    fn make_writes_atomic(&mut self) {
        for binding in self.bindings.clone() {
            if let BindingSource::Argument(slot) = binding.source
                && binding.written
                && !binding.ty.is_atomic()
            {
                self.make_atomic(slot);
            }
        }
    }

    pub fn make_atomic(&mut self, slot: Slot) {
        if !self.atomic.contains(&slot) {
            self.atomic.push(slot);
            self.stale |=
                self.bindings.iter().any(|binding| binding.source == BindingSource::Argument(slot));
        }
    }

    /// The array of `ty` that `source` is bound as.
    pub fn binding(&mut self, source: BindingSource, ty: Type, written: bool) -> Variable {
        let known = self.bindings.iter().position(|binding| binding.source == source);
        let id = known.unwrap_or_else(|| {
            self.bindings.push(Binding { source, written, ty });
            self.bindings.len() - 1
        });
        assert!(self.stale || self.bindings[id].ty == ty, "one buffer is used as two types");
        self.bindings[id].written |= written;
        Variable::new(VariableKind::GlobalOutputArray(id as u32), ty)
    }

    fn check_limits(&mut self) -> Result<()> {
        self.error.take().map_or(Ok(()), Err)?;
        let limits = &self.target.capabilities;
        let shared = self.shared.iter().map(|array| match array.kind {
            VariableKind::SharedArray { length, .. } => {
                (length * array.ty.size()).next_multiple_of(16) as u64
            }
            _ => 0,
        });
        Error::check_limit("bytes of shared memory", shared.sum(), limits.max_shared_bytes.into())?;
        Error::check_limit("units in a cube", self.target.units.into(), limits.max_units.into())
    }
}

/// Runs `body`, and returns the kernel that it describes.
pub fn trace(name: &str, target: &Target, body: impl Fn()) -> Result<Trace> {
    trace_with(name, target, &body, Vec::new(), Vec::new())
}

/// [`trace`], with the `atomic` buffers and the `outlined` functors that earlier tries have found.
fn trace_with(
    name: &str,
    target: &Target,
    body: &dyn Fn(),
    atomic: Vec<Slot>,
    outlined: Vec<FunctorKey>,
) -> Result<Trace> {
    let mut builder = KernelBuilder::default();
    AddressType::U32.register(&mut builder.scope);
    let mut tracer = Tracer { atomic, ..Tracer::new(target.clone(), builder.scope.clone(), false) };
    tracer.calls.outlined = outlined;
    TRACER.set(Some(tracer));
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        super::topology::locate_unit();
        body();
        if target.capabilities.max_loop_turns.is_some() && with(|tracer| tracer.has_loops) {
            super::flow::check_loops_ran();
        }
        super::atomic::count_cube();
        super::shared::touch_shared_arrays();
        for _ in 0..=target.fault_record_word() {
            builder.scalar(ir::ty(Kind::U32).storage_type());
        }
    }));
    let mut tracer = TRACER.take().expect("it was set above");
    outcome.map_err(|_| Error::Backend(format!("building the kernel `{name}` panicked")))?;
    if tracer.has_fence {
        tracer.make_writes_atomic();
    }
    if tracer.stale && !tracer.is_rejected() {
        return trace_with(name, target, body, tracer.atomic, tracer.calls.outlined);
    }
    tracer.check_limits()?;

    builder.scope = tracer.scopes.swap_remove(0);
    builder.scope.instructions.splice(..0, tracer.calls.definitions);
    for binding in &tracer.bindings {
        match binding.written {
            true => builder.output_array(binding.ty),
            false => builder.input_array(binding.ty),
        };
    }
    let settings = KernelSettings::default().cube_dim(CubeDim::new_1d(target.units));
    Ok(Trace {
        definition: builder.build(settings.kernel_name(name)),
        bindings: tracer.bindings,
        words: target.fault_record_word() + 1,
        tables: tracer.tables,
        has_open_loops: tracer.has_open_loops,
    })
}
