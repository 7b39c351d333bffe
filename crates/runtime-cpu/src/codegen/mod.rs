//! From CubeCL's IR to Cranelift's.
//!
//! A kernel becomes a function that runs one cube, as a loop over its units. If it has barriers, each turn
//! runs one unit up to its next barrier, and the loop is repeated until all have ended. A unit keeps what
//! outlives a barrier in its *frame*, where its local arrays are too. A vector is its components, and a plane
//! is one unit.

mod arithmetic;
mod flow;
mod library;
mod memory;
mod numbers;
mod survey;
mod units;
mod variables;

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{
    AbiParam, Block, Function, InstBuilder, Signature, Type, UserFuncName, Value,
};
use cranelift_codegen::isa::TargetIsa;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cubecl::ir::{Branch, Instruction, NonSemantic, Operation, Operator, VariableKind};
use foldhash::HashMap;
use impel_core::trace::{CASTS, FENCE, FunctionMarker, Trace};
use impel_core::{Error, Result};

use self::survey::Survey;
use self::units::UnitLoop;
use self::variables::Register;

/// A kernel, and each function of it. `cube` is the cube's column and row, and then the grid's columns and
/// rows. A kernel is given the first unit's frame, and a function that of its own unit.
pub type Entry = unsafe extern "C" fn(
    buffers: *const *mut u8,
    words: *const u32,
    cube: &[u32; 4],
    shared: *mut u8,
    frame: *mut u8,
);

/// The parameters of an [`Entry`].
#[derive(Clone, Copy)]
struct Parameters {
    buffers: Value,
    words: Value,
    cube: Value,
    shared: Value,
    frame: Value,
}

/// A translated kernel.
pub struct Translation {
    /// The address of its [`Entry`].
    pub entry: *const u8,
    /// The bytes of a cube's shared memory, a multiple of 8.
    pub shared_bytes: usize,
    /// The bytes of all its frames.
    pub frame_bytes: usize,
    /// The constant arrays, whose addresses are in the code.
    _tables: HashMap<VariableKind, Box<[u8]>>,
}

/// Translates a kernel. `define` is given each function, after those that it calls, and returns its address.
pub fn translate(
    isa: &dyn TargetIsa,
    trace: &Trace,
    mut define: impl FnMut(Function) -> Result<*const u8>,
) -> Result<Translation> {
    let survey = Survey::of(&trace.definition)?;
    let mut functions = HashMap::default();
    let mut rest = &trace.definition.body.instructions[..];
    while let [begin, code, _end, after @ ..] = rest
        && let Some(FunctionMarker::Begin(number)) = comment(begin).and_then(FunctionMarker::parse)
        && let Operation::Branch(Branch::If(code)) = &code.operation
    {
        let function = build(isa, &survey, &functions, 1, &code.scope.instructions)?;
        functions.insert(number, define(function)?);
        rest = after;
    }
    let entry = define(build(isa, &survey, &functions, survey.units, rest)?)?;
    let frames = if survey.has_barriers { survey.units } else { 1 };
    Ok(Translation {
        entry,
        shared_bytes: survey.shared_bytes,
        frame_bytes: frames as usize * survey.frame_bytes,
        _tables: survey.tables,
    })
}

fn comment(instruction: &Instruction) -> Option<&str> {
    match &instruction.operation {
        Operation::NonSemantic(NonSemantic::Comment { content }) => Some(content),
        _ => None,
    }
}

/// The function in which each of this many `units` runs `body`.
fn build(
    isa: &dyn TargetIsa,
    survey: &Survey,
    functions: &HashMap<u32, *const u8>,
    units: u32,
    body: &[Instruction],
) -> Result<Function> {
    let mut signature = Signature::new(isa.default_call_conv());
    signature.params = vec![AbiParam::new(I64); 5];
    let mut function = Function::with_name_signature(UserFuncName::default(), signature);
    let mut context = FunctionBuilderContext::new();
    let mut builder = FunctionBuilder::new(&mut function, &mut context);
    let entry = builder.create_block();
    builder.append_block_params_for_function_params(entry);
    builder.switch_to_block(entry);
    builder.seal_block(entry);
    let [buffers, words, cube, shared, frame] =
        [0, 1, 2, 3, 4].map(|n| builder.block_params(entry)[n]);
    let parameters = Parameters { buffers, words, cube, shared, frame };

    let unit_loop = UnitLoop::begin(&mut builder, frame, units, survey.has_barriers);
    let mut lowering = Lowering {
        builder,
        survey,
        functions,
        parameters,
        unit_loop,
        registers: HashMap::default(),
        loop_exits: Vec::new(),
        cast_bytes: None,
    };
    lowering.instructions(body)?;
    lowering.end_units();
    lowering.builder.seal_all_blocks();
    lowering.builder.finalize(isa.frontend_config());
    Ok(function)
}

/// The function that is being built.
struct Lowering<'a> {
    builder: FunctionBuilder<'a>,
    survey: &'a Survey,
    /// The addresses of the kernel's functions so far, by their numbers.
    functions: &'a HashMap<u32, *const u8>,
    parameters: Parameters,
    unit_loop: UnitLoop,
    /// The components of the variables that are not in memory.
    registers: HashMap<VariableKind, Vec<Register>>,
    /// The block after each open loop.
    loop_exits: Vec<Block>,
    /// The width of the next access, if a comment has set it: see [`CASTS`].
    cast_bytes: Option<usize>,
}

impl Lowering<'_> {
    fn instructions(&mut self, instructions: &[Instruction]) -> Result<()> {
        instructions.iter().try_for_each(|instruction| self.instruction(instruction))
    }

    fn instruction(&mut self, instruction: &Instruction) -> Result<()> {
        let out = || instruction.out();
        match &instruction.operation {
            Operation::Copy(input) => self.copy(out(), *input),
            Operation::Arithmetic(op) => self.arithmetic(out(), op),
            Operation::Comparison(op) => self.comparison(out(), op),
            Operation::Bitwise(op) => self.bitwise(out(), op),
            Operation::Operator(Operator::Index(access) | Operator::UncheckedIndex(access)) => {
                self.index(out(), access);
            }
            Operation::Operator(
                Operator::IndexAssign(access) | Operator::UncheckedIndexAssign(access),
            ) => self.index_assign(out(), access),
            Operation::Operator(op) => self.operator(out(), op)?,
            Operation::Atomic(op) => self.atomic(out(), op),
            Operation::Branch(branch) => self.branch(branch)?,
            Operation::Synchronization(kind) if survey::is_barrier(kind) => self.barrier(),
            Operation::Plane(op) => self.plane(out(), op),
            Operation::NonSemantic(NonSemantic::Comment { content }) => self.marker(content),
            Operation::Synchronization(_) | Operation::NonSemantic(_) | Operation::Marker(_) => {}
            other => return Err(unsupported(other)),
        }
        Ok(())
    }

    /// Does what a comment stands for.
    fn marker(&mut self, content: &str) {
        self.cast_bytes = CASTS.iter().find(|cast| cast.1 == content).map(|cast| cast.0);
        if content == FENCE {
            self.builder.ins().fence();
        }
        if let Some(FunctionMarker::Call(number)) = FunctionMarker::parse(content) {
            let Parameters { buffers, words, cube, shared, .. } = self.parameters;
            let frame = self.frame();
            self.call(self.functions[&number], &[buffers, words, cube, shared, frame], None);
        }
    }

    /// Calls the `extern "C"` function at `address`, and gives its results.
    fn call(&mut self, address: *const u8, arguments: &[Value], result: Option<Type>) -> &[Value] {
        let mut signature = Signature::new(self.builder.func.signature.call_conv);
        signature.params = arguments.iter().map(|&it| AbiParam::new(self.type_of(it))).collect();
        signature.returns.extend(result.map(AbiParam::new));
        let signature = self.builder.import_signature(signature);
        let callee = self.builder.ins().iconst(I64, address as i64);
        let call = self.builder.ins().call_indirect(signature, callee, arguments);
        self.builder.inst_results(call)
    }

    fn type_of(&self, value: Value) -> Type {
        self.builder.func.dfg.value_type(value)
    }
}

fn unsupported(what: impl std::fmt::Display) -> Error {
    Error::Unsupported(format!("`{what}`"))
}
