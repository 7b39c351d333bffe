//! The captures of `functor!`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream};
use syn::{Error, Expr, Ident, Path, PathArguments, Result, Token, Type, TypeParamBound};

use crate::device::Local;
use crate::signature::{self, atomic_item, function_bound};
use crate::syntax::{bare, bundle, hidden, lower};

/// `name: Type`, or `name: Type = source`.
pub struct Capture {
    pub name: Ident,
    /// What the name stands for in the body.
    pub local: Local,
    /// For a value or an object, the type as it is written. For any other capture, the type of its
    /// items.
    ty: TokenStream,
    /// The expression that is captured, which is the name itself unless another is written.
    source: TokenStream,
    /// Whether `source` makes a value, as `v.slice_mut(1..)` does, and names no place.
    is_temporary: bool,
    /// For a functor, the types of its parameters. `ty` is then what it returns.
    inputs: Vec<Type>,
}

/// The `T` of a path that ends in `name<T>`.
fn argument_of(path: &Path, name: &str) -> Option<TokenStream> {
    match &path.segments.last().filter(|last| last.ident == name)?.arguments {
        PathArguments::AngleBracketed(arguments) => Some(arguments.args.to_token_stream()),
        _ => None,
    }
}

fn classify(ty: &Type) -> Result<(Local, TokenStream)> {
    match ty {
        Type::Slice(slice) => Ok((Local::Table, slice.elem.to_token_stream())),
        Type::ImplTrait(bounds) => {
            if let Some(TypeParamBound::Trait(bound)) = bounds.bounds.first()
                && let Some(item) = argument_of(&bound.path, "Order")
            {
                return Ok((Local::Order, item));
            }
            if let Some((_, output)) = function_bound(&bounds.bounds) {
                return Ok((Local::Functor, signature::output(output)?.to_token_stream()));
            }
            Err(Error::new_spanned(
                ty,
                "a functor can capture an order as `impl Order<T>`, and a functor as `impl Fn(T) -> U`",
            ))
        }
        Type::Reference(reference) if reference.mutability.is_some() => {
            let Type::Slice(slice) = &*reference.elem else {
                return Err(Error::new_spanned(
                    ty,
                    "a `&mut` capture is `&mut [T]` or `&mut [Atomic<T>]`",
                ));
            };
            if let Some(item) = atomic_item(&slice.elem) {
                return Ok((Local::Atomics, item.to_token_stream()));
            }
            Ok((Local::Sink, slice.elem.to_token_stream()))
        }
        Type::Reference(reference) if let Type::Slice(slice) = &*reference.elem => {
            Ok((Local::Table, slice.elem.to_token_stream()))
        }
        Type::Reference(_) => Ok((Local::Object, ty.to_token_stream())),
        _ => Ok((Local::Value, ty.to_token_stream())),
    }
}

fn is_place(expr: &Expr) -> bool {
    matches!(bare(expr), Expr::Path(_) | Expr::Field(_) | Expr::Index(_) | Expr::Unary(_))
}

impl Parse for Capture {
    fn parse(input: ParseStream) -> Result<Self> {
        let name: Ident = input.parse()?;
        if input.parse::<Token![:]>().is_err() {
            let help = format!(
                "write this capture's type: `{name}: f32`, `{name}: &Scalar<f32>` or `{name}: [f32]`"
            );
            return Err(Error::new_spanned(name, help));
        }
        let written: Type = input.parse()?;
        let (local, ty) = classify(&written)?;
        let expr =
            input.parse::<Option<Token![=]>>()?.map(|_| input.parse::<Expr>()).transpose()?;
        let is_temporary = expr.as_ref().is_some_and(|expr| !is_place(expr));
        let source = expr.map_or(name.to_token_stream(), |expr| quote!((#expr)));
        let inputs = match &written {
            Type::ImplTrait(it) if let Some((inputs, _)) = function_bound(&it.bounds) => inputs,
            _ => Vec::new(),
        };
        Ok(Self {
            name,
            local,
            ty,
            source,
            is_temporary,
            inputs: inputs.into_iter().cloned().collect(),
        })
    }
}

impl Capture {
    /// The expression that takes the capture from the scope around the macro. `is_read` says
    /// whether the body reads a captured sink.
    pub fn taken(&self, is_read: bool) -> TokenStream {
        let Self { source, ty, .. } = self;
        let private = quote!(::impel::__private);
        // A method call borrows a vector or an object, and copies or reborrows a reference or a view.
        let borrowed = quote!({ use #private::Table as _; #source.as_table() });
        let lent = match self.is_temporary {
            true => source.clone(),
            false => quote!({ use #private::AsSink as _; #source.as_sink() }),
        };
        match self.local {
            Local::Table => {
                quote!(#private::ByView::<#ty, _>(#borrowed, ::core::marker::PhantomData))
            }
            Local::Order => {
                quote!(#private::ByOrder::<#ty, _>(#source, ::core::marker::PhantomData))
            }
            Local::Functor => {
                let argument = bundle(&self.inputs);
                quote!(#private::ByFunctor::<#argument, #ty, _>(#source, ::core::marker::PhantomData))
            }
            Local::Sink if is_read => quote!(#private::BySink::<#ty, _>::read(#lent)),
            Local::Sink => quote!(#private::BySink::<#ty, _>::written(#lent)),
            Local::Atomics => quote!(#private::ByAtomics::<#ty, _>::new(#lent)),
            Local::Object => {
                quote!(#private::ByObject::<#ty>({ use #private::Object as _; #source.as_object() }))
            }
            _ => quote!(#private::ByValue::<#ty>(#source)),
        }
    }

    /// The statement that binds the capture's name in the host body.
    pub fn on_host(&self) -> TokenStream {
        let Self { name, ty, .. } = self;
        let private = quote!(::impel::__private);
        match self.local {
            Local::Table => quote!(let #name = *#name;),
            Local::Sink => {
                quote!(#[allow(unused_mut)] let mut #name = #private::Unreachable::<#ty>::capture(#name);)
            }
            Local::Atomics => {
                quote!(let #name = #private::Unreachable::<#private::HostAtomic<#ty>>::capture(#name);)
            }
            Local::Object => quote!(let #name = #private::Object::on_host(#name.0);),
            Local::Functor => {
                let inputs = &self.inputs;
                let values = self.values();
                let argument = bundle(&values);
                quote!(let #name = |#(#values: #inputs),*| ::impel::Functor::call(&#name.0, #argument);)
            }
            _ => quote!(let #name = #name.0;),
        }
    }

    /// For a functor, the statement that makes it a closure in the device body.
    pub fn on_device(&self) -> Option<TokenStream> {
        let Self { name, inputs, .. } = self;
        let lower = lower();
        let values = self.values();
        let argument = bundle(&values);
        (self.local == Local::Functor).then(|| {
            quote!(let #name = |#(#values: #lower::Val<#inputs>),*| #name(#lower::Bundle::bundle(#argument));)
        })
    }

    /// A hygienic name for each of a functor's parameters.
    fn values(&self) -> Vec<Ident> {
        (0..self.inputs.len()).map(|n| hidden(&format!("input{n}"))).collect()
    }
}
