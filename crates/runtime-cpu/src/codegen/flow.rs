//! Branches and loops.

use cranelift_codegen::ir::{Block, InstBuilder, Value};
use cubecl::ir::{
    Arithmetic, BinaryOperator, Branch, Instruction, RangeLoop, Scope, Switch, Variable,
};
use impel_core::Result;

use super::Lowering;
use super::arithmetic::Relation;
use super::numbers::constant_bits;

impl Lowering<'_> {
    pub fn branch(&mut self, branch: &Branch) -> Result<()> {
        match branch {
            Branch::If(it) => self.choose(it.cond, &it.scope.instructions, &[]),
            Branch::IfElse(it) => {
                self.choose(it.cond, &it.scope_if.instructions, &it.scope_else.instructions)
            }
            Branch::Switch(switch) => self.switch(switch),
            Branch::RangeLoop(range) => self.range_loop(range),
            Branch::Loop(it) => self.repeat(|this| this.instructions(&it.scope.instructions)),
            Branch::Break => {
                let exit = self.loop_exit();
                self.builder.ins().jump(exit, &[]);
                self.begin_dead_code();
                Ok(())
            }
            Branch::Return | Branch::Unreachable => {
                self.end_unit();
                self.begin_dead_code();
                Ok(())
            }
        }
    }

    fn loop_exit(&self) -> Block {
        *self.loop_exits.last().expect("a break is in a loop")
    }

    /// Goes on in `block`, to which no more jumps will be added.
    fn enter(&mut self, block: Block) {
        self.builder.switch_to_block(block);
        self.builder.seal_block(block);
    }

    fn begin_dead_code(&mut self) {
        let block = self.builder.create_block();
        self.enter(block);
    }

    /// Fills `block` with `code`, and then jumps to `after`.
    fn arm(&mut self, block: Block, code: &[Instruction], after: Block) -> Result<()> {
        self.enter(block);
        self.instructions(code)?;
        self.builder.ins().jump(after, &[]);
        Ok(())
    }

    fn choose(
        &mut self,
        condition: Variable,
        yes: &[Instruction],
        no: &[Instruction],
    ) -> Result<()> {
        if let Some(known) = self.survey.resolve(condition).as_const() {
            return self.instructions(if known.as_bool() { yes } else { no });
        }
        let condition = self.read_flag(condition);
        let [if_yes, after] = [(); 2].map(|()| self.builder.create_block());
        let if_no = if no.is_empty() { after } else { self.builder.create_block() };
        self.builder.ins().brif(condition, if_yes, &[], if_no, &[]);
        self.arm(if_yes, yes, after)?;
        if if_no != after {
            self.arm(if_no, no, after)?;
        }
        self.enter(after);
        Ok(())
    }

    fn switch(&mut self, switch: &Switch) -> Result<()> {
        let [otherwise, after] = [(); 2].map(|()| self.builder.create_block());
        let number = self.read(switch.value)[0];
        let mut table = cranelift_frontend::Switch::new();
        let mut arms: Vec<(Block, &Scope)> = vec![(otherwise, &switch.scope_default)];
        for (label, scope) in &switch.cases {
            let label = label.as_const().expect("a case has a constant");
            let bits = constant_bits(label, number.ty).into();
            if !table.entries().contains_key(&bits) {
                arms.push((self.builder.create_block(), scope));
                table.set_entry(bits, arms[arms.len() - 1].0);
            }
        }
        table.emit(&mut self.builder, number.value, otherwise);
        for (block, scope) in arms {
            self.arm(block, &scope.instructions, after)?;
        }
        self.enter(after);
        Ok(())
    }

    fn repeat(&mut self, body: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let [head, exit] = [(); 2].map(|()| self.builder.create_block());
        self.builder.ins().jump(head, &[]);
        self.builder.switch_to_block(head);
        self.loop_exits.push(exit);
        body(self)?;
        self.loop_exits.pop();
        self.builder.ins().jump(head, &[]);
        self.builder.seal_block(head);
        self.enter(exit);
        Ok(())
    }

    fn break_unless(&mut self, condition: Value) {
        let rest = self.builder.create_block();
        let exit = self.loop_exit();
        self.builder.ins().brif(condition, rest, &[], exit, &[]);
        self.enter(rest);
    }

    fn range_loop(&mut self, range: &RangeLoop) -> Result<()> {
        let counter = range.i;
        let step = range.step.unwrap_or(counter.ty.constant(1u64.into()));
        let relation = if range.inclusive { Relation::AtMost } else { Relation::Less };
        self.copy(counter, range.start);
        self.repeat(|this| {
            let [current, end] = [counter, range.end].map(|it| this.read_like(it, counter)[0]);
            let is_inside = this.compare(relation, current, end);
            this.break_unless(is_inside);
            this.instructions(&range.scope.instructions)?;
            this.arithmetic(counter, &Arithmetic::Add(BinaryOperator { lhs: counter, rhs: step }));
            Ok(())
        })
    }
}
