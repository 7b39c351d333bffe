//! What a `for` loop runs over.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, RangeLimits, Result};

use super::{Local, Lowering, unsupported};
use crate::syntax::{bare, is_among};

/// Whether `expr` is a range, or an iterator that is made from one.
fn is_range(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Range(_) => true,
        Expr::MethodCall(call) => is_range(&call.receiver),
        _ => false,
    }
}

/// The methods that make an iterator, which only the head of a `for` may have.
pub(super) const ITERATOR_METHODS: &str = "iter iter_mut into_iter";

/// Whether `expr` is a chain of methods, of which one makes an iterator.
fn is_iterator(expr: &Expr) -> bool {
    let Expr::MethodCall(call) = bare(expr) else { return false };
    is_among(&call.method, ITERATOR_METHODS) || is_iterator(&call.receiver)
}

impl Lowering {
    /// The `Steps` or the `Items` for the head of a `for` loop.
    pub(super) fn iterator(&mut self, expr: &Expr) -> Result<TokenStream> {
        if is_range(expr) { self.steps(expr) } else { self.items(expr) }
    }

    fn steps(&mut self, expr: &Expr) -> Result<TokenStream> {
        match bare(expr) {
            Expr::MethodCall(call) if is_among(&call.method, "rev step_by") => {
                let method = &call.method;
                let steps = self.steps(&call.receiver)?;
                let args = self.exprs(&call.args)?;
                Ok(quote!(#steps.#method(#(#args),*)))
            }
            Expr::Range(syn::ExprRange { start: Some(start), end: Some(end), limits, .. }) => {
                let start = self.expr(start)?;
                let end = self.expr(end)?;
                Ok(match limits {
                    RangeLimits::HalfOpen(_) => quote!(__impel::Steps::exclusive(#start, #end)),
                    RangeLimits::Closed(_) => quote!(__impel::Steps::inclusive(#start, #end)),
                })
            }
            _ => unsupported(
                expr,
                "this iterator; a range is `a..b` or `a..=b`, with any `.rev()` and `.step_by(n)`",
            ),
        }
    }

    fn items(&mut self, expr: &Expr) -> Result<TokenStream> {
        let by_position = "a loop over `&mut` items; loop over their positions";
        let list = match bare(expr) {
            Expr::MethodCall(call) if is_among(&call.method, "copied cloned") => {
                return self.items(&call.receiver);
            }
            Expr::MethodCall(call) if is_among(&call.method, "rev enumerate zip") => {
                let method = &call.method;
                let items = self.items(&call.receiver)?;
                let others: Vec<_> =
                    call.args.iter().map(|it| self.items(it)).collect::<Result<_>>()?;
                return Ok(quote!(#items.#method(#(#others),*)));
            }
            Expr::MethodCall(call) if call.method == "iter_mut" => {
                return unsupported(&call.method, by_position);
            }
            Expr::MethodCall(call) if call.method == "into_iter" => {
                return self.items(&call.receiver);
            }
            Expr::MethodCall(call) if call.method == "iter" => match self.is_list(&call.receiver) {
                true => self.list(&call.receiver)?,
                false => self.locate(&call.receiver)?.into_argument(),
            },
            Expr::MethodCall(call) if is_iterator(&call.receiver) => {
                return unsupported(
                    &call.method,
                    "this iterator; a loop over items takes `rev`, `enumerate` and `zip`, and `&a[i..j]` for a part",
                );
            }
            Expr::Reference(it) if it.mutability.is_some() => return unsupported(it, by_position),
            _ if self.named(expr) == Some(Local::Exclusive) => {
                return unsupported(expr, by_position);
            }
            _ if is_range(expr) => return unsupported(expr, "a range in `zip`; use `enumerate`"),
            _ if self.is_list(expr) => self.list(expr)?,
            Expr::Reference(_) => self.locate(expr)?.into_argument(),
            _ if self.is_constant(expr) => self.locate(expr)?.into_argument(),
            _ => self.expr(expr)?,
        };
        Ok(quote_spanned!(expr.span()=> __impel::Items::of(#list)))
    }
}
