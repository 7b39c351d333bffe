//! A functor's body for the device: Rust that emits the device code when it runs.
//!
//! An expression of type `T` becomes one of type `Val<T>`, and a `mut` local becomes a `Var`. The
//! generated code expects [`imports`] to be in scope.

mod assign;
mod call;
mod expr;
mod flow;
mod pattern;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Error, Expr, Ident, Pat, Result};

use crate::syntax::hidden;

/// What a name in the body stands for.
#[derive(Clone)]
pub enum Local {
    Value,
    Variable,
    /// A captured reference: a scalar, which stands for its value, or something with methods.
    Object,
    /// A captured view.
    Table,
    /// A captured sink.
    Sink,
    /// A captured vector of atomics.
    Atomics,
    /// A captured order.
    Order,
}

/// The state of one body's translation.
#[derive(Default)]
pub struct Lowering {
    /// The names in scope, innermost last.
    locals: Vec<(Ident, Local)>,
    /// The loops and labelled blocks around the current expression, innermost last.
    targets: Vec<flow::JumpTarget>,
    returns: bool,
    /// The captured sinks that the body reads.
    pub read_sinks: Vec<Ident>,
    /// The function being translated, which must not call itself.
    own_name: Option<Ident>,
}

/// The `use` that generated code needs.
pub fn imports() -> TokenStream {
    quote!(
        use ::impel::__private::lower as __impel;
    )
}

/// Silences the lints in the device body. The host body still gets them, so the user sees each lint
/// once.
pub fn allow_lints() -> TokenStream {
    quote!(#[allow(unused, non_snake_case, clippy::all, clippy::pedantic)])
}

/// The one `Val` that stands for a call's arguments.
pub fn pack(arguments: &[impl ToTokens]) -> TokenStream {
    match arguments {
        [] => quote!(__impel::lit(())),
        [only] => quote!(#only),
        _ => quote!(__impel::Pack::pack((#(#arguments),*))),
    }
}

fn unsupported<T>(at: impl ToTokens, what: &str) -> Result<T> {
    Err(Error::new_spanned(at, format!("a functor cannot use {what}")))
}

impl Lowering {
    pub fn for_function(name: &Ident) -> Self {
        Self { own_name: Some(name.clone()), ..Self::default() }
    }

    pub fn declare(&mut self, name: &Ident, local: Local) {
        self.locals.push((name.clone(), local));
    }

    fn local(&self, name: &Ident) -> Option<&Local> {
        self.locals.iter().rev().find(|local| local.0 == *name).map(|local| &local.1)
    }

    /// Runs `f`, and then forgets the names that it declared.
    fn scoped<T>(&mut self, f: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.locals.len();
        let result = f(self);
        self.locals.truncate(outer);
        result
    }

    /// The statements of a whole functor, whose `parameters` come bundled as `argument`.
    pub fn functor(
        &mut self,
        parameters: &[&Pat],
        argument: &Ident,
        body: &Expr,
    ) -> Result<TokenStream> {
        let mut code = TokenStream::new();
        for (position, parameter) in parameters.iter().enumerate() {
            let value = match parameters.len() {
                1 => quote!(#argument),
                _ => expr::field(quote!(#argument), &position.into()),
            };
            code.extend(self.bind(parameter, value, false)?);
        }
        let body = self.expr(body)?;
        let exit = hidden("function");
        Ok(if self.returns {
            quote!(#code __impel::block(|#exit| #body))
        } else {
            quote!(#code #body)
        })
    }
}
