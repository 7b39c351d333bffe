//! The captures of `functor!`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream};
use syn::{Error, Expr, Ident, Path, PathArguments, Result, Token, Type, TypeParamBound};

use crate::device::Local;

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
            Err(Error::new_spanned(
                ty,
                "the only `impl` that a functor can capture is `impl Order<T>`",
            ))
        }
        Type::Reference(reference) if reference.mutability.is_some() => {
            let Type::Slice(slice) = &*reference.elem else {
                return Err(Error::new_spanned(
                    ty,
                    "a `&mut` capture is `&mut [T]` or `&mut [Atomic<T>]`",
                ));
            };
            if let Type::Path(path) = &*slice.elem
                && let Some(item) = argument_of(&path.path, "Atomic")
            {
                return Ok((Local::Atomics, item));
            }
            Ok((Local::Sink, slice.elem.to_token_stream()))
        }
        Type::Reference(_) => Ok((Local::Object, ty.to_token_stream())),
        _ => Ok((Local::Value, ty.to_token_stream())),
    }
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
        let source = match input.parse::<Option<Token![=]>>()? {
            Some(_) => input.parse::<Expr>().map(|source| quote!((#source)))?,
            None => name.to_token_stream(),
        };
        Ok(Self { name, local, ty, source })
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
        let lent = quote!({ use #private::AsSink as _; #source.as_sink() });
        match self.local {
            Local::Table => {
                quote!(#private::ByView::<#ty, _>(#borrowed, ::core::marker::PhantomData))
            }
            Local::Order => {
                quote!(#private::ByOrder::<#ty, _>(#source, ::core::marker::PhantomData))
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
            _ => quote!(let #name = #name.0;),
        }
    }
}
