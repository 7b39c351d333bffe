//! What must be known of a kernel before it is translated: where each variable lives.
//!
//! The code is numbered by *epochs*. A new one starts at each barrier, and at both ends of each loop that
//! has a barrier. So a variable that only one epoch mentions does not outlive a barrier.

use cubecl::ir::{
    AtomicOp, Branch, ElemType, FloatKind, Instruction, Operation, OperationReflect, Operator,
    Scope, StorageType, Synchronization, Variable, VariableKind,
};
use cubecl::prelude::KernelDefinition;
use foldhash::{HashMap, HashSet};
use impel_core::{Error, Result};

use super::numbers::constant_bits;
use super::unsupported;

/// The most bytes of local arrays and of variables that outlive a barrier, in all the units of a cube.
const MAX_FRAME_BYTES: u64 = 256 << 20;

/// The bytes at the start of a frame, which say where its unit resumes.
const RESUME_BYTES: usize = 8;

/// Where a variable lives.
#[derive(Clone, Copy)]
pub enum Home {
    /// Nowhere: it is always this constant, built-in or value of the launch.
    Alias(Variable),
    /// In registers, which are written once.
    Value,
    /// In registers.
    Mutable,
    /// At this offset in each unit's frame.
    Frame(usize),
    /// At this offset in shared memory.
    Shared(usize),
}

pub struct Survey {
    pub units: u32,
    /// Whether units must wait for each other.
    pub has_barriers: bool,
    /// The bytes of one frame.
    pub frame_bytes: usize,
    pub shared_bytes: usize,
    /// The home of each local and shared variable.
    pub homes: HashMap<VariableKind, Home>,
    /// The atomics that other threads may use at the same time.
    pub global_atomics: HashSet<VariableKind>,
    /// The bytes of each constant array.
    pub tables: HashMap<VariableKind, Box<[u8]>>,
}

/// How a kernel uses a variable.
struct Uses {
    variable: Variable,
    first_epoch: u32,
    outlives_barrier: bool,
    writes: u32,
    /// The variable that the last write copied.
    source: Option<Variable>,
}

#[derive(Default)]
struct Walk {
    epoch: u32,
    /// In the order of their first mentions.
    uses: Vec<Uses>,
    positions: HashMap<VariableKind, usize>,
    global_atomics: HashSet<VariableKind>,
    tables: HashMap<VariableKind, Box<[u8]>>,
}

/// Whether the units of a cube wait for each other. Those of a plane are one.
pub fn is_barrier(kind: &Synchronization) -> bool {
    matches!(kind, Synchronization::SyncCube | Synchronization::SyncStorage)
}

/// The bytes of a variable, or of one item of an array. An atomic variable is an address.
pub fn item_bytes(variable: Variable) -> usize {
    if is_pointer(variable) { 8 } else { variable.ty.size() }
}

/// Whether `variable` holds the address of an atomic.
pub fn is_pointer(variable: Variable) -> bool {
    let is_local =
        matches!(variable.kind, VariableKind::LocalConst { .. } | VariableKind::LocalMut { .. });
    is_local && variable.ty.is_atomic()
}

/// Whether `variable` is the same whenever one unit reads it, and needs no home.
fn is_given(variable: Variable) -> bool {
    use VariableKind::{Builtin, Constant, GlobalScalar};
    matches!(variable.kind, Constant(_) | Builtin(_) | GlobalScalar(_))
}

/// The variables that a branch reads, and its scopes.
fn parts(branch: &Branch) -> (Vec<Variable>, Vec<&Scope>) {
    match branch {
        Branch::If(it) => (vec![it.cond], vec![&it.scope]),
        Branch::IfElse(it) => (vec![it.cond], vec![&it.scope_if, &it.scope_else]),
        Branch::Switch(it) => {
            let cases = it.cases.iter().map(|case| &case.1);
            (vec![it.value], cases.chain([&it.scope_default]).collect())
        }
        Branch::RangeLoop(it) => {
            ([it.i, it.start, it.end].into_iter().chain(it.step).collect(), vec![&it.scope])
        }
        Branch::Loop(it) => (Vec::new(), vec![&it.scope]),
        Branch::Return | Branch::Break | Branch::Unreachable => (Vec::new(), Vec::new()),
    }
}

fn has_barrier(scope: &Scope) -> bool {
    scope.instructions.iter().any(|instruction| match &instruction.operation {
        Operation::Synchronization(kind) => is_barrier(kind),
        Operation::Branch(branch) => parts(branch).1.into_iter().any(has_barrier),
        _ => false,
    })
}

fn check_type(variable: Variable) -> Result<()> {
    use FloatKind::{BF16, F16, F32, F64, Flex32, TF32};
    match variable.storage_type() {
        StorageType::Scalar(element) | StorageType::Atomic(element) => match element {
            ElemType::Float(F16 | BF16 | Flex32 | TF32 | F32 | F64) => Ok(()),
            ElemType::Float(_) => Err(unsupported(element)),
            _ => Ok(()),
        },
        other => Err(unsupported(other)),
    }
}

impl Walk {
    fn scope(&mut self, scope: &Scope) {
        for (array, items) in &scope.const_arrays {
            let element = array.elem_type();
            let bytes = items.iter().filter_map(Variable::as_const).flat_map(|item| {
                let bits = constant_bits(item, element).to_le_bytes();
                bits[..element.size()].repeat(array.ty.vector_size())
            });
            self.tables.insert(array.kind, bytes.collect());
        }
        scope.instructions.iter().for_each(|instruction| self.instruction(instruction));
    }

    fn instruction(&mut self, instruction: &Instruction) {
        let operation = &instruction.operation;
        match operation {
            Operation::Branch(branch) => return self.branch(branch),
            Operation::Synchronization(kind) => self.epoch += u32::from(is_barrier(kind)),
            Operation::Operator(Operator::Index(access) | Operator::UncheckedIndex(access))
                if matches!(access.list.kind, VariableKind::GlobalOutputArray(_))
                    && access.list.ty.is_atomic() =>
            {
                self.global_atomics.insert(instruction.out().kind);
            }
            _ => {}
        }
        operation.args().into_iter().flatten().for_each(|operand| _ = self.mention(operand));
        if let Some(uses) = instruction.out.and_then(|out| self.mention(out)) {
            // The `out` of an atomic store is the address that it reads.
            uses.writes += u32::from(!matches!(operation, Operation::Atomic(AtomicOp::Store(_))));
            uses.source =
                if let Operation::Copy(source) = operation { Some(*source) } else { None };
        }
    }

    fn branch(&mut self, branch: &Branch) {
        let (operands, scopes) = parts(branch);
        let is_loop = matches!(branch, Branch::Loop(_) | Branch::RangeLoop(_));
        let ends_epoch = u32::from(is_loop && has_barrier(scopes[0]));
        operands.iter().for_each(|&operand| _ = self.mention(operand));
        self.epoch += ends_epoch;
        scopes.into_iter().for_each(|scope| self.scope(scope));
        if let Branch::RangeLoop(range) = branch {
            // Each turn reads the bounds again, and steps the counter.
            operands.iter().for_each(|&operand| _ = self.mention(operand));
            self.mention(range.i).into_iter().for_each(|counter| counter.writes += 2);
        }
        self.epoch += ends_epoch;
    }

    fn mention(&mut self, variable: Variable) -> Option<&mut Uses> {
        if is_given(variable) {
            return None;
        }
        let position = *self.positions.entry(variable.kind).or_insert_with(|| {
            let first_epoch = self.epoch;
            let outlives_barrier = false;
            self.uses.push(Uses {
                variable,
                first_epoch,
                outlives_barrier,
                writes: 0,
                source: None,
            });
            self.uses.len() - 1
        });
        let uses = &mut self.uses[position];
        uses.outlives_barrier |= uses.first_epoch != self.epoch;
        Some(uses)
    }
}

/// Takes `bytes` more after the `used` ones, and gives their offset.
fn reserve(used: &mut usize, bytes: usize) -> usize {
    let offset = used.next_multiple_of(bytes.next_power_of_two().min(8));
    *used = offset + bytes;
    offset
}

impl Survey {
    pub fn of(kernel: &KernelDefinition) -> Result<Self> {
        let mut walk = Walk::default();
        walk.scope(&kernel.body);
        let units = kernel.cube_dim.num_elems();
        let mut survey = Self {
            units,
            has_barriers: units > 1 && walk.epoch > 0,
            frame_bytes: RESUME_BYTES,
            shared_bytes: 0,
            homes: HashMap::default(),
            global_atomics: walk.global_atomics,
            tables: walk.tables,
        };
        for uses in &walk.uses {
            check_type(uses.variable)?;
            if let Some(home) = survey.choose_home(uses) {
                survey.homes.insert(uses.variable.kind, home);
            }
        }
        // Frames that are a large power of two apart would share a few sets of the cache.
        survey.frame_bytes = survey.frame_bytes.next_multiple_of(8) | 8;
        survey.shared_bytes = survey.shared_bytes.next_multiple_of(8);
        let all_frames = u64::from(units) * survey.frame_bytes as u64;
        Error::check_limit("bytes of local arrays in one cube", all_frames, MAX_FRAME_BYTES)?;
        Ok(survey)
    }

    /// The constant, built-in or value of the launch that `variable` always is, or else itself.
    pub fn resolve(&self, variable: Variable) -> Variable {
        match self.homes.get(&variable.kind) {
            Some(&Home::Alias(source)) => source,
            _ => variable,
        }
    }

    fn choose_home(&mut self, uses: &Uses) -> Option<Home> {
        let variable = uses.variable;
        let bytes = item_bytes(variable);
        let source = uses.source.filter(|_| uses.writes == 1).map(|source| self.resolve(source));
        let alias = source.filter(|&source| is_given(source) && source.ty == variable.ty);
        Some(match variable.kind {
            VariableKind::SharedArray { length, .. } => {
                Home::Shared(reserve(&mut self.shared_bytes, length * bytes))
            }
            VariableKind::Shared { .. } => Home::Shared(reserve(&mut self.shared_bytes, bytes)),
            VariableKind::LocalArray { length, .. } => {
                Home::Frame(reserve(&mut self.frame_bytes, length * bytes))
            }
            VariableKind::LocalConst { .. } | VariableKind::LocalMut { .. } => match alias {
                Some(source) => Home::Alias(source),
                None if self.has_barriers && uses.outlives_barrier => {
                    Home::Frame(reserve(&mut self.frame_bytes, bytes))
                }
                None if variable.is_immutable() && uses.writes == 1 => Home::Value,
                None => Home::Mutable,
            },
            _ => return None,
        })
    }
}
