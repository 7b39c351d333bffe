//! The loop over a cube's units, its barriers and its built-in variables.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I32, I64};
use cranelift_codegen::ir::{Block, InstBuilder, JumpTableData, MemFlagsData, Type, Value};
use cranelift_frontend::{FunctionBuilder, Variable as Local};
use cubecl::ir::{Builtin, OperationReflect, Plane, Variable};

use super::Lowering;
use super::numbers::{Number, U32};

/// The point at which a unit that has ended resumes. Point `n + 1` is `UnitLoop::resumptions[n]`.
const ENDED: i64 = 0;

pub struct UnitLoop {
    units: u32,
    /// The current unit's position and its frame.
    unit: Local,
    frame: Local,
    /// The block that starts or resumes the current unit.
    head: Block,
    /// The block that goes on to the next unit.
    next: Block,
    rounds: Option<Rounds>,
}

/// The state of a loop that is repeated. In each *round*, each unit runs up to a barrier or to its end.
struct Rounds {
    is_first: Local,
    /// Whether a unit has stopped at a barrier in this round.
    has_waiters: Local,
    /// The kernel's start, and the code after each barrier.
    resumptions: Vec<Block>,
}

fn set_integer(builder: &mut FunctionBuilder, local: Local, ty: Type, to: i64) {
    let value = builder.ins().iconst(ty, to);
    builder.def_var(local, value);
}

impl UnitLoop {
    /// Starts the loop, and leaves `builder` at the start of a unit's code.
    pub fn begin(
        builder: &mut FunctionBuilder,
        frames: Value,
        units: u32,
        has_barriers: bool,
    ) -> Self {
        let unit = builder.declare_var(I32);
        let frame = builder.declare_var(I64);
        set_integer(builder, unit, I32, 0);
        builder.def_var(frame, frames);
        let rounds = (has_barriers && units > 1).then(|| {
            let [is_first, has_waiters] = [(); 2].map(|()| builder.declare_var(I8));
            set_integer(builder, is_first, I8, 1);
            set_integer(builder, has_waiters, I8, 0);
            Rounds { is_first, has_waiters, resumptions: vec![builder.create_block()] }
        });
        let [head, next] = [(); 2].map(|()| builder.create_block());
        builder.ins().jump(head, &[]);
        builder.switch_to_block(rounds.as_ref().map_or(head, |rounds| rounds.resumptions[0]));
        Self { units, unit, frame, head, next, rounds }
    }
}

impl Lowering<'_> {
    /// The current unit's frame. Without barriers, the units use the same one in turn.
    pub fn frame(&mut self) -> Value {
        match self.unit_loop.rounds {
            Some(_) => self.builder.use_var(self.unit_loop.frame),
            None => self.parameters.frame,
        }
    }

    /// Goes on to the next unit. The current one will resume at `point`.
    fn suspend(&mut self, point: i64) {
        if self.unit_loop.rounds.is_some() {
            let frame = self.frame();
            let point = self.builder.ins().iconst(I32, point);
            self.builder.ins().store(MemFlagsData::trusted(), point, frame, 0);
        }
        self.builder.ins().jump(self.unit_loop.next, &[]);
    }

    /// Ends the current unit.
    pub fn end_unit(&mut self) {
        self.suspend(ENDED);
    }

    pub fn barrier(&mut self) {
        let Some(rounds) = &mut self.unit_loop.rounds else { return };
        let after = self.builder.create_block();
        rounds.resumptions.push(after);
        let point = rounds.resumptions.len() as i64;
        set_integer(&mut self.builder, rounds.has_waiters, I8, 1);
        self.suspend(point);
        self.builder.switch_to_block(after);
    }

    /// Ends a unit's code, the loop and the function.
    pub fn end_units(&mut self) {
        self.end_unit();
        let UnitLoop { units, unit, head, next, .. } = self.unit_loop;
        self.builder.switch_to_block(next);
        if units > 1 {
            if self.unit_loop.rounds.is_some() {
                let frame = self.frame();
                let next_frame = self.add_offset(frame, self.survey.frame_bytes);
                self.builder.def_var(self.unit_loop.frame, next_frame);
            }
            let current = self.builder.use_var(unit);
            let [one, count] = [1, units].map(|n| self.builder.ins().iconst(I32, i64::from(n)));
            let following = self.builder.ins().iadd(current, one);
            self.builder.def_var(unit, following);
            let has_more = self.builder.ins().icmp(IntCC::UnsignedLessThan, following, count);
            let after = self.builder.create_block();
            self.builder.ins().brif(has_more, head, &[], after, &[]);
            self.builder.switch_to_block(after);
        }
        if let Some(rounds) = self.unit_loop.rounds.take() {
            self.repeat_rounds(&rounds);
        }
        self.builder.ins().return_(&[]);
    }

    /// Starts another round if a unit waits, and fills the loop's head. It leaves the builder after the last round.
    fn repeat_rounds(&mut self, rounds: &Rounds) {
        let UnitLoop { unit, frame, head, next, .. } = self.unit_loop;
        let builder = &mut self.builder;
        let has_waiters = builder.use_var(rounds.has_waiters);
        set_integer(builder, rounds.has_waiters, I8, 0);
        set_integer(builder, rounds.is_first, I8, 0);
        set_integer(builder, unit, I32, 0);
        builder.def_var(frame, self.parameters.frame);
        let after = builder.create_block();
        builder.ins().brif(has_waiters, head, &[], after, &[]);

        builder.switch_to_block(head);
        let own_frame = builder.use_var(frame);
        let stored = builder.ins().load(I32, MemFlagsData::trusted(), own_frame, 0);
        let is_first = builder.use_var(rounds.is_first);
        let start = builder.ins().iconst(I32, ENDED + 1);
        let point = builder.ins().select(is_first, start, stored);
        let targets = [&next].into_iter().chain(&rounds.resumptions);
        let calls: Vec<_> = targets.map(|&block| builder.func.dfg.block_call(block, &[])).collect();
        let otherwise = builder.func.dfg.block_call(next, &[]);
        let table = builder.create_jump_table(JumpTableData::new(otherwise, &calls));
        builder.ins().br_table(point, table);
        builder.switch_to_block(after);
    }

    /// A built-in variable. Units lie along the first axis, and cubes along the first two.
    pub fn builtin(&mut self, builtin: Builtin) -> Number {
        use Builtin::*;
        let units = self.survey.units;
        let of_cube = |this: &mut Self, n: usize| this.load_fixed(I32, this.parameters.cube, 4 * n);
        let multiply_add = |this: &mut Self, operands: [Builtin; 3]| {
            let [a, b, c] = operands.map(|operand| this.builtin(operand).value);
            let product = this.builder.ins().imul(a, b);
            this.builder.ins().iadd(product, c)
        };
        let value = match builtin {
            UnitPos | UnitPosX | PlanePos if units > 1 => self.builder.use_var(self.unit_loop.unit),
            CubePosX => of_cube(self, 0),
            CubePosY | AbsolutePosY => of_cube(self, 1),
            CubeCountX => of_cube(self, 2),
            CubeCountY => of_cube(self, 3),
            CubePos => multiply_add(self, [CubePosY, CubeCountX, CubePosX]),
            CubeCount => multiply_add(self, [CubeCountY, CubeCountX, CubePosZ]),
            AbsolutePos => multiply_add(self, [CubePos, CubeDim, UnitPos]),
            AbsolutePosX => multiply_add(self, [CubePosX, CubeDim, UnitPos]),
            CubeDim | CubeDimX => self.builder.ins().iconst(I32, i64::from(units)),
            CubeDimY | CubeDimZ | CubeCountZ | PlaneDim | CubeClusterDim | CubeClusterDimX
            | CubeClusterDimY | CubeClusterDimZ => self.builder.ins().iconst(I32, 1),
            UnitPos | UnitPosX | UnitPosY | UnitPosZ | PlanePos | UnitPosPlane | CubePosZ
            | AbsolutePosZ | CubePosCluster | CubePosClusterX | CubePosClusterY
            | CubePosClusterZ => self.builder.ins().iconst(I32, 0),
        };
        Number { value, ty: U32 }
    }

    /// An operation of a plane of one unit.
    pub fn plane(&mut self, out: Variable, op: &Plane) {
        let constant = |value: u64| out.ty.constant(value.into());
        let operands = op.args().unwrap_or_default();
        match op {
            Plane::Elect | Plane::ExclusiveProd(_) => self.copy(out, constant(1)),
            Plane::ExclusiveSum(_) => self.copy(out, constant(0)),
            Plane::Ballot(ballot) => {
                let mut words = self.read_like(constant(0), out);
                words[0] = self.read_like(ballot.input, out)[0];
                self.write(out, words);
            }
            _ => self.copy(out, operands[0]),
        }
    }
}
