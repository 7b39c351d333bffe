//! Blocks, loops and jumps.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Block, Error, Expr, Ident, Item, Label, Lifetime, Macro, Result, Stmt, parse_quote};

use super::matching::has_let;
use super::pattern::Source;
use super::{Lowering, unsupported};
use crate::syntax::{hidden, is_among};

/// A loop or a labelled block.
pub struct JumpTarget {
    label: Option<Ident>,
    is_loop: bool,
    continued: bool,
}

pub fn function_exit() -> Ident {
    hidden("function")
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
    use Expr::{Block, Break, Continue, If, Loop, Macro, Match, Return};
    matches!(
        expr,
        Return(_) | Break(_) | Continue(_) | Loop(_) | If(_) | Match(_) | Block(_) | Macro(_)
    )
}

impl Lowering {
    pub(super) fn flow(&mut self, expr: &Expr) -> Result<TokenStream> {
        match expr {
            Expr::Block(block) if block.label.is_none() => self.block(&block.block),
            Expr::Block(block) => {
                let exit = break_exit(self.targets.len());
                let body = self.jump_target(&block.label, false, &block.block)?;
                Ok(quote!(__impel::block(|#exit| #body)))
            }
            Expr::If(branch) => self.branch(branch),
            Expr::Match(choice) => self.choice(choice),
            Expr::Try(attempt) => {
                let option = &attempt.expr;
                let item = hidden("item");
                self.choice(&parse_quote!(match (#option) {
                    ::core::option::Option::Some(#item) => #item,
                    _ => return ::core::option::Option::None,
                }))
            }
            Expr::Loop(repeat) => {
                let exit = break_exit(self.targets.len());
                let body = self.jump_target(&repeat.label, true, &repeat.body)?;
                Ok(quote!(__impel::repeat(|#exit| #body)))
            }
            Expr::While(syn::ExprWhile { label, cond, body, .. }) if has_let(cond) => {
                self.flow(&parse_quote!(#label loop { if #cond #body else { break } }))
            }
            Expr::While(repeat) => {
                let exit = break_exit(self.targets.len());
                let condition = self.expr(&repeat.cond)?;
                let body = self.jump_target(&repeat.label, true, &repeat.body)?;
                Ok(quote!(__impel::repeat::<()>(|#exit| { #exit.leave_unless(#condition); #body })))
            }
            Expr::ForLoop(repeat) => {
                let exit = break_exit(self.targets.len());
                let item = hidden("item");
                let iterator = self.iterator(&repeat.expr)?;
                self.scoped(|this| {
                    let names = this.bind(&repeat.pat, Source::Value(quote!(#item)), false)?;
                    let body = this.jump_target(&repeat.label, true, &repeat.body)?;
                    Ok(quote!(#iterator.for_each(|#exit, #item| { #names #body })))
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
                let value = self.optional(jump.expr.as_deref())?;
                Ok(self.leave_function(value))
            }
            Expr::Macro(call) => self.panic(&call.mac),
            _ => unsupported(expr, "this expression"),
        }
    }

    fn leave_function(&mut self, value: TokenStream) -> TokenStream {
        self.returns = true;
        let exit = function_exit();
        quote!(#exit.leave(#value))
    }

    /// A macro that panics raises a fault, and returns zero.
    fn panic(&mut self, call: &Macro) -> Result<TokenStream> {
        let name = &call.path.segments.last().expect("a path has a segment").ident;
        if !is_among(name, "panic unreachable todo unimplemented") {
            return unsupported(
                &call.path,
                "this macro; it has `matches!`, `panic!`, `unreachable!` and the assertions",
            );
        }
        let leave = self.leave_function(quote!(__impel::never()));
        Ok(quote!({ __impel::panic(); #leave }))
    }

    pub(super) fn optional(&mut self, expr: Option<&Expr>) -> Result<TokenStream> {
        expr.map_or_else(|| Ok(quote!(__impel::lit(()))), |expr| self.expr(expr))
    }

    pub(super) fn block(&mut self, block: &Block) -> Result<TokenStream> {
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
            Stmt::Local(local) => self.declaration(local),
            Stmt::Expr(expr, _) => {
                let ty = if may_jump(expr) { quote!(()) } else { quote!(_) };
                self.expr(expr).map(|value| quote!(let _: __impel::Val<#ty> = #value;))
            }
            Stmt::Item(item @ (Item::Const(_) | Item::Static(_) | Item::Use(_))) => {
                Ok(quote!(#item))
            }
            Stmt::Item(item) => unsupported(
                item,
                "items other than `const`, `static` and `use`; move it out of the body",
            ),
            Stmt::Macro(call) => self.panic(&call.mac),
        }
    }

    /// The body of a loop or a labelled block.
    fn jump_target(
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
}
