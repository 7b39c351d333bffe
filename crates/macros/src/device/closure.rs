//! The parameters and the body of a function or a closure.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Expr, ExprClosure, Ident, Pat, PatIdent, Result, ReturnType, parse_quote};

use super::flow::function_exit;
use super::pattern::Source;
use super::{Local, Lowering, unsupported};
use crate::signature::{self, Parameter, Passing};
use crate::syntax::{hidden, mentions};

impl Lowering {
    /// The statements of a function or a closure, whose `parameters` are given by the names `values`. A
    /// `return` ends it, and no `break` leaves it.
    pub(super) fn body(
        &mut self,
        parameters: &[Parameter],
        values: &[Ident],
        body: &Expr,
    ) -> Result<TokenStream> {
        let outer_targets = std::mem::take(&mut self.targets);
        let outer_returns = std::mem::take(&mut self.returns);
        let code = self.scoped(|this| {
            let bindings =
                parameters.iter().zip(values).map(|(it, value)| this.parameter(it, quote!(#value)));
            let bindings: TokenStream = bindings.collect::<Result<_>>()?;
            let body = this.expr(body)?;
            let exit = function_exit();
            Ok(if this.returns {
                quote!(#bindings __impel::block(|#exit| #body))
            } else {
                quote!(#bindings #body)
            })
        });
        self.targets = outer_targets;
        self.returns = outer_returns;
        code
    }

    /// The statements that bind a parameter, or a `let` that has a type, to `value`.
    pub(super) fn parameter(
        &mut self,
        Parameter { pattern, passing }: &Parameter,
        value: TokenStream,
    ) -> Result<TokenStream> {
        let name = plain_name(pattern);
        let (local, form) = match passing {
            Passing::Shared(ty) if name.is_some() => {
                (Local::Shared, quote!(__impel::Argument::<#ty>::shared(#value)))
            }
            Passing::Value(ty) | Passing::Shared(ty) => {
                return self.bind(
                    pattern,
                    Source::Value(quote!(__impel::Argument::<#ty>::value(#value))),
                    false,
                );
            }
            Passing::Exclusive(ty) => {
                let place = quote!(__impel::Argument::<#ty>::exclusive(#value));
                return self.bind(pattern, Source::Place { place, is_borrowed: true }, false);
            }
            Passing::Slice(ty) => {
                (Local::Slice, quote!(__impel::SliceArgument::<#ty>::slice(#value)))
            }
            Passing::Atomics(_) => (Local::Atomics, value),
            Passing::Function(_) => (Local::Closure, value),
        };
        self.bind_name(pattern, local, form)
    }

    /// The statement that binds `pattern`, which must be a name that stays as it is, to `form`.
    pub(super) fn bind_name(
        &mut self,
        pattern: &Pat,
        local: Local,
        form: TokenStream,
    ) -> Result<TokenStream> {
        let name = match pattern {
            Pat::Wild(_) => return Ok(quote!(let _ = #form;)),
            // An `FnMut` is called through a `mut` name.
            Pat::Ident(name) if local == Local::Closure => &name.ident,
            _ if let Some(name) = plain_name(pattern) => name,
            _ => {
                return unsupported(
                    pattern,
                    "this pattern for a slice or a closure; give it a name, with no `mut`",
                );
            }
        };
        self.declare(name, local);
        Ok(quote!(let #name = #form;))
    }

    /// A closure, which is inlined wherever it is called.
    pub(super) fn closure(&mut self, closure: &ExprClosure) -> Result<TokenStream> {
        let is_moved = |(name, local): &(Ident, Local)| {
            *local == Local::Variable && mentions(closure.body.to_token_stream(), name)
        };
        if closure.capture.is_some() && self.locals.iter().any(is_moved) {
            return unsupported(
                closure.capture,
                "`move` on a closure that names a `mut` variable; leave it out",
            );
        }
        let parameters = closure.inputs.iter().map(|input| {
            Ok(match input {
                Pat::Type(typed) => Parameter {
                    pattern: (*typed.pat).clone(),
                    passing: Passing::of(&typed.ty, &[])?,
                },
                _ => Parameter { pattern: input.clone(), passing: Passing::Value(parse_quote!(_)) },
            })
        });
        let parameters: Vec<Parameter> = parameters.collect::<Result<_>>()?;
        let values: Vec<Ident> =
            (0..parameters.len()).map(|n| hidden(&format!("given{n}"))).collect();
        let types = parameters.iter().map(|parameter| parameter.passing.exact_type());
        let output = match &closure.output {
            ReturnType::Default => parse_quote!(_),
            written => signature::output(written)?,
        };
        let body = self.body(&parameters, &values, &closure.body)?;
        Ok(quote!(|#(#values: #types),*| -> __impel::Val<#output> { #body }))
    }
}

/// The name that `pattern` is, if it is only that.
fn plain_name(pattern: &Pat) -> Option<&Ident> {
    match pattern {
        Pat::Ident(PatIdent { by_ref: None, mutability: None, subpat: None, ident, .. }) => {
            Some(ident)
        }
        _ => None,
    }
}
