//! Assignments.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Error, Expr, Result};

use super::{Local, Lowering};
use crate::syntax::hidden;

impl Lowering {
    /// The statements that assign `value` to `target`. A part is assigned by replacing its whole.
    pub(super) fn assign(&mut self, target: &Expr, value: TokenStream) -> Result<TokenStream> {
        match target {
            Expr::Infer(_) => Ok(TokenStream::new()),
            Expr::Paren(inner) => self.assign(&inner.expr, value),
            Expr::Group(inner) => self.assign(&inner.expr, value),
            Expr::Field(access) => {
                let (whole, member, it) = (self.expr(&access.base)?, &access.member, hidden("it"));
                self.assign(&access.base, quote!(#whole.with(|#it| &#it.#member, #value)))
            }
            Expr::Index(index) if matches!(self.named(&index.expr), Some(Local::Sink)) => {
                let (sink, position) = (&index.expr, self.expr(&index.index)?);
                Ok(quote!(#sink.set_at(#position, #value);))
            }
            Expr::Index(index) if self.is_array(&index.expr) => {
                let (whole, position) = (self.expr(&index.expr)?, self.expr(&index.index)?);
                self.assign(&index.expr, quote!(#whole.with_at(#position, #value)))
            }
            _ if matches!(self.named(target), Some(Local::Variable)) => {
                Ok(quote!(#target.set(#value);))
            }
            _ => Err(Error::new_spanned(
                target,
                "a functor can assign only to its own `mut` variables, and to the items of a capture such as `out: &mut [u32]`",
            )),
        }
    }
}
