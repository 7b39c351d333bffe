//! A functor's body for the device: Rust that emits the device code when it runs.
//!
//! An expression of type `T` becomes one of type `Val<T>`, and a `mut` local becomes a `Place`. The module
//! `impel_views::lower` has all that the generated code names, and calls it `__impel`.

mod call;
mod closure;
mod expr;
mod flow;
mod iterators;
mod matching;
mod pattern;
mod place;

use std::collections::BTreeSet;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Error, Expr, Ident, Path, Result};

use crate::signature::{DeviceSignature, Parameter};
use crate::syntax::lower;

/// What a name in the body stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Local {
    /// An element, or a shared reference to one, as a `Val`.
    Value,
    /// A `mut` local, as a `Place`.
    Variable,
    /// A parameter `&T`, as a `Place`.
    Shared,
    /// A `&mut T`, as a `Place`.
    Exclusive,
    /// A `&[T]` or a `&mut [T]`.
    Slice,
    /// A closure.
    Closure,
    /// A captured reference: a scalar, which stands for its value, or something with methods.
    Object,
    /// A captured view.
    Table,
    /// A captured sink.
    Sink,
    /// A vector of atomics.
    Atomics,
    /// A captured order.
    Order,
    /// A captured functor.
    Functor,
}

/// The function being translated, which must not call itself.
#[derive(Default)]
enum Own {
    #[default]
    Closure,
    Function(Ident),
    Method(Ident),
}

/// The state of one body's translation.
#[derive(Default)]
pub struct Lowering {
    /// The names in scope, innermost last. Once the body is translated, they are its captures.
    locals: Vec<(Ident, Local)>,
    /// The loops and labelled blocks around the current expression, innermost last.
    targets: Vec<flow::JumpTarget>,
    returns: bool,
    own: Own,
    /// The twins that the body calls, each of which needs a fallback.
    twins: BTreeSet<Ident>,
    /// The names of the closures that the body calls.
    called_closures: Vec<Ident>,
    /// The names of the functions that the blocks around the current expression have called so far.
    called_functions: Vec<Ident>,
    /// The captured sinks that the body reads.
    pub read_sinks: Vec<Ident>,
    /// The names that the body passes to helpers, and that can only be `#[functor]`s.
    pub named_functors: Vec<Ident>,
}

/// Silences the lints in the device body. The host body still gets them, so the user sees each lint
/// once.
pub fn allow_lints() -> TokenStream {
    quote!(#[allow(unused, non_snake_case, private_interfaces, private_bounds, clippy::all, clippy::pedantic)])
}

/// The statements that bind `values` to the arguments that `bundle` stands for.
pub fn unpack(bundle: &Ident, values: &[Ident]) -> TokenStream {
    if let [only] = values {
        return quote!(let #only = #bundle;);
    }
    let parts = (0..values.len()).map(|position| place::field(quote!(#bundle), &position.into()));
    quote!(#(let #values = #parts;)*)
}

fn unsupported<T>(at: impl ToTokens, what: &str) -> Result<T> {
    Err(Error::new_spanned(at, format!("a functor cannot use {what}")))
}

impl Lowering {
    pub fn for_function(name: &Ident) -> Self {
        Self { own: Own::Function(name.clone()), ..Self::default() }
    }

    pub fn for_method(name: &Ident) -> Self {
        Self { own: Own::Method(name.clone()), ..Self::default() }
    }

    pub fn declare(&mut self, name: &Ident, local: Local) {
        self.locals.push((name.clone(), local));
    }

    fn local(&self, name: &Ident) -> Option<Local> {
        self.locals.iter().rev().find(|local| local.0 == *name).map(|local| local.1)
    }

    /// After the translation, the capture that has this name.
    pub fn capture(&self, name: &Ident) -> Option<Local> {
        self.local(name)
    }

    /// After the translation, whether a call of `path` called a closure.
    pub fn is_closure(&self, path: &Path) -> bool {
        path.get_ident().is_some_and(|name| self.called_closures.contains(name))
    }

    /// Runs `f`, and then forgets the names that it declared and the functions that it called.
    fn scoped<T>(&mut self, f: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer_locals = self.locals.len();
        let outer_calls = self.called_functions.len();
        let result = f(self);
        self.locals.truncate(outer_locals);
        self.called_functions.truncate(outer_calls);
        result
    }

    /// The block of a whole `functor!`, whose `parameters` are given by the names `values`.
    pub fn outermost(
        &mut self,
        parameters: &[Parameter],
        values: &[Ident],
        body: &Expr,
    ) -> Result<TokenStream> {
        let body = self.body(parameters, values, body)?;
        let lower = lower();
        let twins = self.twins.iter();
        let fallbacks = (!self.twins.is_empty()).then(|| {
            quote! {
                trait __Fallbacks {
                    #(fn #twins<__A>(&self, _: __A) -> __impel::Unmarked { __impel::Unmarked })*
                }
                impl<__T> __Fallbacks for __T {}
            }
        });
        Ok(quote!({
            use #lower as __impel;
            use #lower::traits::*;
            #fallbacks
            #body
        }))
    }

    /// The block of a function or a method, which errors call `name`.
    pub fn function(
        &mut self,
        name: String,
        signature: &DeviceSignature,
        values: &[Ident],
        body: &Expr,
    ) -> Result<TokenStream> {
        let body = self.outermost(&signature.parameters, values, body)?;
        let lower = lower();
        let output = &signature.output;
        Ok(quote!(#lower::inline::<#output>(#name, || #body)))
    }
}
