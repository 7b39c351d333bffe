//! Assignments.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Error, Expr, Result};

use super::expr::field;
use super::{Local, Lowering};
use crate::syntax::hidden;

impl Lowering {
    /// The statements that assign `value` to `target`. A part of a variable is assigned by replacing
    /// the whole variable, and a part of a sink's item is written alone.
    pub(super) fn assign(&mut self, target: &Expr, value: TokenStream) -> Result<TokenStream> {
        match target {
            Expr::Infer(_) => Ok(TokenStream::new()),
            Expr::Paren(inner) => self.assign(&inner.expr, value),
            Expr::Group(inner) => self.assign(&inner.expr, value),
            Expr::Index(index) if matches!(self.named(&index.expr), Some(Local::Sink)) => {
                let sink = &index.expr;
                let position = self.expr(&index.index)?;
                Ok(quote!(#sink.set_at(#position, #value);))
            }
            _ if let Some(part) = self.item_part(target)? => Ok(quote!(#part.set(#value);)),
            Expr::Field(access) => {
                let whole = self.expr(&access.base)?;
                let member = &access.member;
                let it = hidden("it");
                self.assign(&access.base, quote!(#whole.with(|#it| &#it.#member, #value)))
            }
            Expr::Index(index) if self.is_array(&index.expr) => {
                let whole = self.expr(&index.expr)?;
                let position = self.expr(&index.index)?;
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

    /// The `ItemPart` that `place` names, if it lies in an item of a captured sink.
    fn item_part(&mut self, place: &Expr) -> Result<Option<TokenStream>> {
        Ok(match place {
            Expr::Paren(inner) => self.item_part(&inner.expr)?,
            Expr::Group(inner) => self.item_part(&inner.expr)?,
            Expr::Field(access) => {
                self.item_part(&access.base)?.map(|whole| field(whole, &access.member))
            }
            Expr::Index(index) if matches!(self.named(&index.expr), Some(Local::Sink)) => {
                let sink = &index.expr;
                // A sink behind a functor cannot write part of an item, so it reads the whole item
                // and writes it back.
                self.read_sinks.push(syn::parse_quote!(#sink));
                let position = self.expr(&index.index)?;
                Some(quote!(#sink.item(#position)))
            }
            Expr::Index(index) => {
                let Some(array) = self.item_part(&index.expr)? else { return Ok(None) };
                let position = self.expr(&index.index)?;
                Some(quote!(#array.at(#position)))
            }
            _ => None,
        })
    }
}
