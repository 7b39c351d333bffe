//! `#[device_methods]`, by which Impel gives types that it cannot mark their methods' twins.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{FnArg, GenericParam, Ident, ImplItem, ImplItemFn, ItemImpl, Result, Type, parse_quote};

use crate::syntax::{bundle, twin};

/// Each function's parameters become one bundle. A parameter `this: Val<T>` takes any form of receiver.
pub fn expand(name: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let name: Option<Ident> = syn::parse2(name)?;
    let ItemImpl { generics, self_ty, items, .. } = syn::parse2(item)?;
    let functions = items.into_iter().filter_map(|item| match item {
        ImplItem::Fn(function) => Some(as_twin(function)),
        _ => None,
    });
    let (declarations, definitions): (Vec<_>, Vec<_>) = functions.unzip();
    let Some(name) = name else {
        return Ok(quote!(#[doc(hidden)] impl #generics #self_ty { #(pub #definitions)* }));
    };
    let arguments = generics.params.iter().map(|parameter| match parameter {
        GenericParam::Type(it) => &it.ident,
        GenericParam::Const(it) => &it.ident,
        GenericParam::Lifetime(it) => &it.lifetime.ident,
    });
    Ok(quote! {
        #[doc(hidden)]
        pub trait #name #generics: Sized { #(#declarations;)* }

        impl #generics #name<#(#arguments),*> for #self_ty { #(#definitions)* }
    })
}

/// The twin's declaration and its definition.
fn as_twin(ImplItemFn { sig, block, .. }: ImplItemFn) -> (TokenStream, TokenStream) {
    let mut patterns = Vec::new();
    let mut types: Vec<Type> = Vec::new();
    let mut prologue = None;
    for parameter in &sig.inputs {
        let FnArg::Typed(parameter) = parameter else { continue };
        let pattern = &parameter.pat;
        let is_this = quote!(#pattern).to_string() == "this";
        types.push(match &*parameter.ty {
            Type::Path(path) if is_this => {
                let element = &path.path.segments[0].arguments;
                prologue = Some(quote!(let #pattern = Argument::value(#pattern);));
                parse_quote!(impl Argument #element)
            }
            other => other.clone(),
        });
        patterns.push(pattern);
    }
    let name = twin(&sig.ident);
    let [pattern, ty] = [bundle(&patterns), bundle(&types)];
    let generics = &sig.generics;
    let bounds = &generics.where_clause;
    let output = &sig.output;
    let statements = &block.stmts;
    (
        quote!(fn #name #generics(self, _: #ty) #output #bounds),
        quote!(fn #name #generics(self, #pattern: #ty) #output #bounds { #prologue #(#statements)* }),
    )
}
