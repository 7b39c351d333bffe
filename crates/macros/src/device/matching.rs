//! `if`, `match` and `let`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Arm, BinOp, Expr, ExprIf, ExprMatch, LocalInit, Pat, Result, parse_quote};

use super::pattern::{Source, alternatives, binds_in_choice, has_ref_mut, test};
use super::{Local, Lowering, unsupported};
use crate::signature::{Parameter, Passing};
use crate::syntax::{bare, has_effects, hidden, is_literal};

/// The most arms or `else if`s that become branches inside one another.
const MOST_NESTED_ARMS: usize = 12;

/// The subject of a `match`, with its subscripts run.
struct Subject {
    /// The statement that names it.
    setup: TokenStream,
    /// That name, which a pattern's names are taken from.
    source: Source,
    /// The statement that reads it, which a guard may change, as `value`.
    read: TokenStream,
    value: TokenStream,
}

/// An arm of a `match`, or a branch of an `if`.
struct Branch {
    test: TokenStream,
    /// Whether `test` has no effects and raises no faults.
    is_pure: bool,
    body: TokenStream,
    is_constant: bool,
}

/// The terms of `a && b && c`.
fn terms(condition: &Expr) -> Vec<&Expr> {
    match condition {
        Expr::Binary(it) if matches!(it.op, BinOp::And(_)) => {
            [terms(&it.left), terms(&it.right)].concat()
        }
        _ => vec![condition],
    }
}

pub fn has_let(condition: &Expr) -> bool {
    terms(condition).into_iter().any(|term| matches!(term, Expr::Let(_)))
}

/// The value of the first of `branches` whose test holds, or else of the last.
fn first_of(branches: Vec<Branch>) -> TokenStream {
    if branches.len() > MOST_NESTED_ARMS {
        let are_constants = branches.iter().all(|branch| branch.is_constant);
        let arms = branches.iter().map(|Branch { test, is_pure, body, .. }| {
            quote!(__impel::Arm { test: &|| #test, is_pure: #is_pure, body: &|| #body })
        });
        return quote!(__impel::choose_among(&[#(#arms),*], #are_constants));
    }
    let mut branches = branches.into_iter().rev();
    let Some(Branch { test, body, .. }) = branches.next() else { return quote!(__impel::never()) };
    // rustc checks in the host body that the arms are exhaustive, so the last needs no test. The test is
    // still emitted, in a closure that never runs, because its pattern may decide a type.
    let last = quote!({ let _ = || #test; #body });
    branches.fold(
        last,
        |rest, Branch { test, body, .. }| quote!(__impel::choose(#test, || #body, || #rest)),
    )
}

impl Lowering {
    /// Translates `expr` as the subject of these `patterns`.
    fn subject<'a>(
        &mut self,
        expr: &Expr,
        mut patterns: impl Iterator<Item = &'a Pat>,
    ) -> Result<Subject> {
        let is_borrowed = matches!(bare(expr), Expr::Reference(it) if it.mutability.is_some())
            || self.named(expr) == Some(Local::Exclusive);
        let [name, value] = ["subject", "matched"].map(hidden);
        let value = quote!(#value);
        let (start, source, reading) = match () {
            () if self.is_list(expr) => {
                return unsupported(expr, "a pattern on a slice; test its `len()`, and index it");
            }
            () if is_borrowed || patterns.any(has_ref_mut) => {
                let place = self.locate(expr)?.exclusive();
                (place, Source::Place { place: quote!(#name), is_borrowed }, quote!(#name.get()))
            }
            () if self.is_constant(expr) => {
                (self.expr(expr)?, Source::Value(value.clone()), quote!(#name))
            }
            () => {
                let argument = self.locate(expr)?.into_argument();
                (
                    argument,
                    Source::Value(value.clone()),
                    quote!(__impel::Argument::value(#name.clone())),
                )
            }
        };
        Ok(Subject {
            setup: quote!(let #name = #start;),
            source,
            read: quote!(let #value = #reading;),
            value,
        })
    }

    pub(super) fn choice(&mut self, choice: &ExprMatch) -> Result<TokenStream> {
        let subject = self.subject(&choice.expr, choice.arms.iter().map(|arm| &arm.pat))?;
        let mut branches = Vec::new();
        let mut may_have_changed = false;
        for arm in &choice.arms {
            // A guard, and a mutable reference, must know which side of a `|` a name came from.
            let needs_sides = arm.guard.is_some() || matches!(subject.source, Source::Place { .. });
            let patterns = if needs_sides && binds_in_choice(&arm.pat) {
                alternatives(&arm.pat)
            } else {
                vec![arm.pat.clone()]
            };
            for pattern in patterns {
                branches
                    .push(self.scoped(|this| this.arm(arm, &pattern, &subject, may_have_changed))?);
                may_have_changed |= arm.guard.as_ref().is_some_and(|guard| has_effects(&guard.1));
            }
        }
        let Subject { setup, read, .. } = &subject;
        let arms = first_of(branches);
        Ok(quote!({ #setup #read #arms }))
    }

    /// An arm, with one `pattern`. If the subject `may_have_changed`, it is read again.
    fn arm(
        &mut self,
        arm: &Arm,
        pattern: &Pat,
        subject: &Subject,
        may_have_changed: bool,
    ) -> Result<Branch> {
        let read_again = may_have_changed.then_some(&subject.read);
        let mut condition = test(pattern, &subject.value)?;
        let names = self.bind(pattern, subject.source.clone(), true)?;
        if let Some((_, guard)) = &arm.guard {
            if has_let(guard) {
                return unsupported(guard, "`if let` as a guard; put it in the arm");
            }
            // Rust runs a guard for each alternative that matches, until it holds.
            let tests = match has_effects(guard) {
                true => alternatives(pattern)
                    .iter()
                    .map(|it| test(it, &subject.value))
                    .collect::<Result<_>>()?,
                false => vec![condition],
            };
            let guard = self.expr(guard)?;
            let no = quote!(__impel::lit(false));
            condition = tests.iter().fold(no.clone(), |earlier, test| {
                let holds = quote!(__impel::choose(#test, || { #names #guard }, || #no));
                quote!(__impel::choose(#earlier, || __impel::lit(true), || #holds))
            });
        }
        let body = self.expr(&arm.body)?;
        Ok(Branch {
            test: quote!({ #read_again #condition }),
            is_pure: arm.guard.is_none(),
            body: quote!({ #read_again #names #body }),
            is_constant: is_literal(&arm.body) || self.is_constant(&arm.body),
        })
    }

    pub(super) fn branch(&mut self, first: &ExprIf) -> Result<TokenStream> {
        let mut branches = Vec::new();
        let mut branch = first;
        let last = loop {
            if has_let(&branch.cond) {
                break self.branch_with_let(branch)?;
            }
            let test = self.expr(&branch.cond)?;
            branches.push(Branch {
                test,
                is_pure: false,
                body: self.block(&branch.then_branch)?,
                is_constant: false,
            });
            match branch.else_branch.as_ref().map(|other| &*other.1) {
                Some(Expr::If(next)) => branch = next,
                other => break self.optional(other)?,
            }
        };
        branches.push(Branch {
            test: quote!(__impel::lit(true)),
            is_pure: true,
            body: last,
            is_constant: false,
        });
        Ok(first_of(branches))
    }

    fn branch_with_let(&mut self, branch: &ExprIf) -> Result<TokenStream> {
        let yes = &branch.then_branch;
        let no = branch.else_branch.as_ref().map(|other| &*other.1);
        if let Expr::Let(syn::ExprLet { pat, expr, .. }) = &*branch.cond {
            let no = no.cloned().unwrap_or_else(|| parse_quote!(()));
            return self.choice(&parse_quote!(match (#expr) { #pat => #yes, _ => #no }));
        }
        let taken = hidden("taken");
        let first = self.scoped(|this| {
            let tests = terms(&branch.cond).into_iter().map(|term| this.condition(term));
            let tests: Vec<[TokenStream; 3]> = tests.collect::<Result<_>>()?;
            let yes = this.block(yes)?;
            Ok(tests.iter().rfold(quote!(#taken.give(#yes)), |inner, [setup, test, names]| {
                quote!({ #setup __impel::when(#test, || { #names #inner }) })
            }))
        })?;
        let no = self.optional(no)?;
        Ok(quote!(__impel::first_or(|#taken| #first, || #no)))
    }

    /// For one term of a condition: the statements before its test, the test, and the statements that bind
    /// its names.
    fn condition(&mut self, term: &Expr) -> Result<[TokenStream; 3]> {
        match term {
            Expr::Let(it) => self.refutable(&it.pat, &it.expr),
            _ => Ok([TokenStream::new(), self.expr(term)?, TokenStream::new()]),
        }
    }

    /// [`Self::condition`] for `let pattern = expr`.
    fn refutable(&mut self, pattern: &Pat, expr: &Expr) -> Result<[TokenStream; 3]> {
        let Subject { setup, source, read, value } = self.subject(expr, [pattern].into_iter())?;
        Ok([quote!(#setup #read), test(pattern, &value)?, self.bind(pattern, source, true)?])
    }

    pub(super) fn declaration(&mut self, local: &syn::Local) -> Result<TokenStream> {
        let (pattern, passing) = match &local.pat {
            Pat::Type(typed) => (&*typed.pat, Some(Passing::of(&typed.ty, &[])?)),
            untyped => (untyped, None),
        };
        let typed = |value: TokenStream| match &passing {
            Some(passing) => {
                let ty = passing.element();
                quote!(::core::convert::identity::<__impel::Val<#ty>>(#value))
            }
            None => value,
        };
        let Some(LocalInit { expr, diverge, .. }) = &local.init else {
            return self.bind(
                &assigned_later(pattern)?,
                Source::Value(typed(quote!(__impel::never()))),
                false,
            );
        };
        if let Some((_, otherwise)) = diverge {
            // The block must not see the pattern's names.
            let otherwise = self.expr(otherwise)?;
            let [setup, test, names] = self.refutable(pattern, expr)?;
            return Ok(
                quote!(#setup __impel::when(!#test, || { let _: __impel::Val<()> = #otherwise; }); #names),
            );
        }
        match bare(expr) {
            Expr::Closure(closure) => {
                let closure = self.closure(closure)?;
                self.bind_name(pattern, Local::Closure, closure)
            }
            _ if let Some(passing @ Passing::Slice(_)) = passing => {
                let list = self.argument(expr)?;
                self.parameter(&Parameter { pattern: pattern.clone(), passing }, list)
            }
            _ if self.is_list(expr) => {
                let slice = self.slice(expr)?;
                self.bind_name(pattern, Local::Slice, slice)
            }
            _ => {
                let Subject { setup, source, read, .. } =
                    self.subject(expr, [pattern].into_iter())?;
                match source {
                    Source::Value(value) => self.bind(
                        pattern,
                        Source::Value(typed(quote!({ #setup #read #value }))),
                        false,
                    ),
                    place => self.bind(pattern, place, false).map(|names| quote!(#setup #names)),
                }
            }
        }
    }
}

/// The pattern of `let name;`, made `mut`, because on the device a later assignment needs a variable.
fn assigned_later(pattern: &Pat) -> Result<Pat> {
    let mut pattern = pattern.clone();
    let Pat::Ident(name) = &mut pattern else {
        return unsupported(pattern, "this pattern with no value");
    };
    name.mutability = Some(Default::default());
    Ok(pattern)
}
