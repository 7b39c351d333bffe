//! `#[functor]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Error, Expr, FnArg, ItemFn, Pat, Result, ReturnType, Type, parse_quote};

use crate::device::{self, Lowering};
use crate::host;
use crate::places::hoist_subscripts;
use crate::syntax::{bundle, hidden, is_library};

pub fn expand(options: TokenStream, item: TokenStream) -> Result<TokenStream> {
    if !options.is_empty() {
        return Err(Error::new_spanned(options, "`#[functor]` takes no options"));
    }
    let ItemFn { attrs, vis, sig, block } = syn::parse2(item)?;
    if sig.asyncness.is_some() || sig.unsafety.is_some() || sig.constness.is_some() {
        return Err(Error::new_spanned(&sig, "a functor cannot be `const`, `async` or `unsafe`"));
    }
    let parameters = sig.inputs.iter().map(|parameter| match parameter {
        FnArg::Typed(typed) => Ok((&*typed.pat, &*typed.ty)),
        FnArg::Receiver(_) => Err(Error::new_spanned(parameter, "a functor cannot be a method")),
    });
    let (patterns, types): (Vec<&Pat>, Vec<&Type>) = parameters.collect::<Result<_>>()?;
    let name = &sig.ident;
    let pattern = bundle(&patterns);
    let argument_type = bundle(&types);
    let output: Type = match &sig.output {
        ReturnType::Default => parse_quote!(()),
        ReturnType::Type(_, ty) => (**ty).clone(),
    };

    let body: Expr = hoist_subscripts(&parse_quote!(#block));
    let argument = hidden("argument");
    let device_body = Lowering::for_function(name).functor(&patterns, &argument, &body)?;
    let host_body = host::translate(&body, &[]);
    let imports = device::imports();
    let lints = device::allow_lints();
    let (generics, _, bounds) = sig.generics.split_for_impl();
    let (docs, others): (Vec<_>, Vec<_>) =
        attrs.iter().partition(|attr| attr.path().is_ident("doc"));

    let values: Vec<_> = (0..types.len()).map(|n| hidden(&format!("value{n}"))).collect();
    let bundled = bundle(&values);
    let library = is_library(name).then(|| {
        let packed = device::pack(&values);
        quote! {
            #[doc(hidden)]
            #[allow(dead_code)]
            impl #name {
                pub fn on_host #generics(#(#values: #types),*) -> #output #bounds {
                    ::impel::Functor::call(&Self, #bundled)
                }

                pub fn on_device #generics(
                    #(#values: ::impel::__private::lower::Val<#types>),*
                ) -> ::impel::__private::lower::Val<#output> #bounds {
                    #imports
                    ::impel::__private::Inline::inline(&Self, #packed)
                }
            }
        }
    });

    // A function pointer cannot be generic, so only a non-generic functor can be called as
    // `name(a, b)`.
    let callable = sig.generics.params.is_empty().then(|| {
        quote! {
            impl ::core::ops::Deref for #name {
                type Target = fn(#(#types),*) -> #output;

                fn deref(&self) -> &Self::Target {
                    const POINTER: fn(#(#types),*) -> #output =
                        |#(#values),*| ::impel::Functor::call(&#name, #bundled);
                    &POINTER
                }
            }
        }
    });

    Ok(quote! {
        #(#docs)*
        #[derive(Clone, Copy, Debug)]
        #[allow(non_camel_case_types)]
        #vis struct #name;

        impl #generics ::impel::Functor<#argument_type> for #name #bounds {
            type Output = #output;

            #(#others)*
            fn call(&self, #pattern: #argument_type) -> #output { #host_body }

            fn erase_functor(&self) -> ::impel::Result<::impel::__private::AnyFunctor> {
                Ok(::impel::__private::AnyFunctor::of::<Self, #argument_type>())
            }
        }

        impl #generics ::impel::__private::Inline<#argument_type> for #name #bounds {
            #lints
            fn lower(
                #argument: ::impel::__private::lower::Val<#argument_type>,
            ) -> ::impel::__private::lower::Val<#output> {
                #imports
                #device_body
            }
        }

        #callable
        #library
    })
}
