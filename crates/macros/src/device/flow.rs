//! Blocks, branches, loops and jumps.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Arm, Block, Error, Expr, Ident, Item, Label, Lifetime, Pat, RangeLimits, Result, Stmt};

use super::pattern::{alternatives, test};
use super::{Lowering, unsupported};
use crate::syntax::{has_effects, hidden};

/// A loop or a labelled block.
pub struct JumpTarget {
    label: Option<Ident>,
    is_loop: bool,
    continued: bool,
}

fn break_exit(depth: usize) -> Ident {
    hidden(&format!("break{depth}"))
}

fn continue_exit(depth: usize) -> Ident {
    hidden(&format!("continue{depth}"))
}

/// Whether this expression, as the last statement of a block, may leave the block by a jump. Rust
/// lets such a block have any type. If the block is used as a value, rustc checks in the host body
/// that it really does jump.
fn may_jump(expr: &Expr) -> bool {
    use Expr::{Block, Break, Continue, If, Loop, Match, Return};
    matches!(expr, Return(_) | Break(_) | Continue(_) | Loop(_) | If(_) | Match(_) | Block(_))
}

/// Whether `expr` is a range, or an iterator that is made from one.
fn is_range(expr: &Expr) -> bool {
    match expr {
        Expr::Range(_) => true,
        Expr::Paren(inner) => is_range(&inner.expr),
        Expr::MethodCall(call) => is_range(&call.receiver),
        _ => false,
    }
}

impl Lowering {
    pub(super) fn flow(&mut self, expr: &Expr) -> Result<TokenStream> {
        match expr {
            Expr::Block(block) if block.label.is_none() => self.block(&block.block),
            Expr::Block(block) => {
                let exit = break_exit(self.targets.len());
                let body = self.target(&block.label, false, &block.block)?;
                Ok(quote!(__impel::block(|#exit| #body)))
            }
            Expr::If(branch) => {
                let condition = self.expr(&branch.cond)?;
                let yes = self.block(&branch.then_branch)?;
                let no = self.optional(branch.else_branch.as_ref().map(|other| &*other.1))?;
                Ok(quote!(__impel::choose(#condition, || #yes, || #no)))
            }
            Expr::Match(choice) => {
                let mut steps = Vec::new();
                let read = self.place(&choice.expr, &mut steps)?;
                let matched = hidden("matched");
                let read = quote!(let #matched = #read;);
                let arms = self.arms(&choice.arms, &read)?;
                Ok(quote!({ #(#steps)* #read #arms }))
            }
            Expr::Loop(repeat) => {
                let exit = break_exit(self.targets.len());
                let body = self.target(&repeat.label, true, &repeat.body)?;
                Ok(quote!(__impel::repeat(|#exit| #body)))
            }
            Expr::While(repeat) => {
                let exit = break_exit(self.targets.len());
                let condition = self.expr(&repeat.cond)?;
                let body = self.target(&repeat.label, true, &repeat.body)?;
                Ok(quote!(__impel::repeat::<()>(|#exit| { #exit.leave_unless(#condition); #body })))
            }
            Expr::ForLoop(repeat) => {
                let exit = break_exit(self.targets.len());
                let number = hidden("number");
                let steps = self.steps(&repeat.expr)?;
                self.scoped(|this| {
                    let names = this.bind(&repeat.pat, quote!(#number), false)?;
                    let body = this.target(&repeat.label, true, &repeat.body)?;
                    Ok(quote!(#steps.for_each(|#exit, #number| { #names #body })))
                })
            }
            Expr::Break(jump) => {
                let exit = break_exit(self.find_target(expr, jump.label.as_ref())?);
                let value = self.optional(jump.expr.as_deref())?;
                Ok(quote!(#exit.leave(#value)))
            }
            Expr::Continue(jump) => {
                let depth = self.find_target(expr, jump.label.as_ref())?;
                self.targets[depth].continued = true;
                let exit = continue_exit(depth);
                Ok(quote!(#exit.leave(__impel::lit(()))))
            }
            Expr::Return(jump) => {
                self.returns = true;
                let exit = hidden("function");
                let value = self.optional(jump.expr.as_deref())?;
                Ok(quote!(#exit.leave(#value)))
            }
            _ => unsupported(expr, "this expression"),
        }
    }

    fn optional(&mut self, expr: Option<&Expr>) -> Result<TokenStream> {
        expr.map_or_else(|| Ok(quote!(__impel::lit(()))), |expr| self.expr(expr))
    }

    fn block(&mut self, block: &Block) -> Result<TokenStream> {
        self.scoped(|this| {
            let (statements, value) = match &block.stmts[..] {
                [rest @ .., Stmt::Expr(value, None)] => (rest, Some(value)),
                all => (all, None),
            };
            let code = statements.iter().map(|statement| this.statement(statement));
            let code: TokenStream = code.collect::<Result<_>>()?;
            let value = match (value, statements.last()) {
                (None, Some(Stmt::Expr(last, _))) if may_jump(last) => quote!(__impel::never()),
                _ => this.optional(value)?,
            };
            Ok(quote!({ #code #value }))
        })
    }

    fn statement(&mut self, statement: &Stmt) -> Result<TokenStream> {
        match statement {
            Stmt::Local(local) => match &local.init {
                Some(init) if init.diverge.is_some() => {
                    unsupported(local, "`let … else`; use `match`")
                }
                Some(init) => {
                    let value = self.expr(&init.expr)?;
                    self.bind(&local.pat, value, false)
                }
                None => self.bind(&assigned_later(&local.pat)?, quote!(__impel::never()), false),
            },
            Stmt::Expr(expr, _) => {
                let ty = if may_jump(expr) { quote!(()) } else { quote!(_) };
                self.expr(expr).map(|value| quote!(let _: __impel::Val<#ty> = #value;))
            }
            Stmt::Item(item @ (Item::Const(_) | Item::Use(_))) => Ok(quote!(#item)),
            Stmt::Item(item) => unsupported(item, "items other than `const` and `use`"),
            Stmt::Macro(call) => unsupported(&call.mac.path, "macros"),
        }
    }

    /// The arms of a `match`. The statement `read` reads the matched value, which a guard may change.
    fn arms(&mut self, arms: &[Arm], read: &TokenStream) -> Result<TokenStream> {
        let Some((arm, rest)) = arms.split_first() else { return Ok(quote!(__impel::never())) };
        let value = hidden("matched").into_token_stream();
        let guard = arm.guard.as_ref().map(|guard| &*guard.1);
        let guard_has_effects = guard.is_some_and(has_effects);
        let mut condition = test(&arm.pat, &value)?;
        let taken = self.scoped(|this| {
            let names = this.bind(&arm.pat, value.clone(), true)?;
            if let Some(guard) = guard {
                // Rust runs a guard for each alternative that matches, until it holds.
                let tests = match guard_has_effects {
                    true => alternatives(&arm.pat, &value)?,
                    false => vec![condition.clone()],
                };
                let guard = this.expr(guard)?;
                let no = quote!(__impel::lit(false));
                condition = tests.iter().fold(no.clone(), |earlier, test| {
                    let holds = quote!(__impel::choose(#test, || { #names #guard }, || #no));
                    quote!(__impel::choose(#earlier, || __impel::lit(true), || #holds))
                });
            }
            this.expr(&arm.body).map(|body| quote!({ #names #body }))
        })?;
        // rustc checks in the host body that the arms are exhaustive, so the last arm needs no
        // test. The test is still emitted, in a closure that never runs, because its pattern may
        // decide a type.
        if rest.is_empty() {
            return Ok(quote!({ let _ = || #condition; #taken }));
        }
        let rest = self.arms(rest, read)?;
        let read_again = guard_has_effects.then_some(read);
        Ok(quote!(__impel::choose(#condition, || #taken, || { #read_again #rest })))
    }

    /// The body of a loop or a labelled block.
    fn target(
        &mut self,
        label: &Option<Label>,
        is_loop: bool,
        body: &Block,
    ) -> Result<TokenStream> {
        let exit = continue_exit(self.targets.len());
        let label = label.as_ref().map(|label| label.name.ident.clone());
        self.targets.push(JumpTarget { label, is_loop, continued: false });
        let body = self.block(body)?;
        let continued = self.targets.pop().is_some_and(|target| target.continued);
        Ok(if continued { quote!(__impel::block(|#exit| #body)) } else { body })
    }

    fn find_target(&self, jump: &Expr, label: Option<&Lifetime>) -> Result<usize> {
        let found = self.targets.iter().rposition(|target| match label {
            Some(label) => target.label.as_ref() == Some(&label.ident),
            None => target.is_loop,
        });
        found.ok_or_else(|| Error::new_spanned(jump, "this jump is not in the body of its loop"))
    }

    fn steps(&mut self, range: &Expr) -> Result<TokenStream> {
        match range {
            Expr::Paren(inner) => return self.steps(&inner.expr),
            Expr::MethodCall(call) if call.method == "rev" => {
                return self.steps(&call.receiver).map(|steps| quote!(#steps.rev()));
            }
            Expr::MethodCall(call) if call.method == "step_by" => {
                let steps = self.steps(&call.receiver)?;
                let step = self.exprs(&call.args)?;
                return Ok(quote!(#steps.step_by(#(#step),*)));
            }
            Expr::MethodCall(call) if call.method == "map" && !is_range(&call.receiver) => {
                return self.expr(range).map(|array| quote!(__impel::Items(#array)));
            }
            Expr::Range(range) => {
                if let (Some(start), Some(end)) = (&range.start, &range.end) {
                    let start = self.expr(start)?;
                    let end = self.expr(end)?;
                    return Ok(match range.limits {
                        RangeLimits::HalfOpen(_) => quote!(__impel::Steps::exclusive(#start, #end)),
                        RangeLimits::Closed(_) => quote!(__impel::Steps::inclusive(#start, #end)),
                    });
                }
            }
            Expr::MethodCall(_) | Expr::Reference(_) => {}
            _ => return self.expr(range).map(|array| quote!(__impel::Items(#array))),
        }
        unsupported(
            range,
            "this iterator; `for` takes an array, and `a..b` and `a..=b` with any `.rev()` and `.step_by(n)`",
        )
    }
}

/// The pattern of `let name;`, made `mut`, because on the device a later assignment needs a
/// variable.
fn assigned_later(pattern: &Pat) -> Result<Pat> {
    let mut pattern = pattern.clone();
    let untyped = match &mut pattern {
        Pat::Type(typed) => &mut *typed.pat,
        other => other,
    };
    let Pat::Ident(name) = untyped else {
        return unsupported(untyped, "this pattern with no value");
    };
    name.mutability = Some(Default::default());
    Ok(pattern)
}
