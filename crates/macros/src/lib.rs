//! Impel's macros. Depend on `impel`, which exports and documents them.
//!
//! A functor's body is translated twice: by `host` into Rust that wraps on overflow, and by
//! `device` into Rust that emits device code.

mod built_in;
mod calls;
mod capture;
mod closure;
mod derive;
mod desugar;
mod device;
mod element;
mod function;
mod host;
mod methods;
mod places;
mod signature;
mod stand_in;
mod syntax;
#[cfg(test)]
mod tests;

use proc_macro::TokenStream;

fn finish(expansion: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    expansion.unwrap_or_else(syn::Error::into_compile_error).into()
}

#[proc_macro]
#[expect(missing_docs, reason = "`impel` documents it")]
pub fn functor(input: TokenStream) -> TokenStream {
    finish(closure::expand(input.into()))
}

#[proc_macro_attribute]
#[expect(missing_docs, reason = "`impel` documents it")]
pub fn named_functor(options: TokenStream, item: TokenStream) -> TokenStream {
    let expansion = expand_attribute(options.into(), item.clone().into());
    let with_item = |error: syn::Error| {
        let stand_in = stand_in::expand(item.clone().into()).unwrap_or_else(|_| item.into());
        [error.into_compile_error(), stand_in].into_iter().collect()
    };
    expansion.unwrap_or_else(with_item).into()
}

fn expand_attribute(
    options: proc_macro2::TokenStream,
    item: proc_macro2::TokenStream,
) -> syn::Result<proc_macro2::TokenStream> {
    if !options.is_empty() {
        return Err(syn::Error::new_spanned(options, "`#[functor]` takes no options"));
    }
    match syn::parse2(item)? {
        syn::Item::Fn(function) => function::expand(function),
        syn::Item::Impl(block) => methods::expand(block),
        _ => Err(syn::Error::new(
            proc_macro2::Span::call_site(),
            "`#[functor]` goes on a function or on an `impl` block",
        )),
    }
}

/// Makes the functions of an `impl` block, which are device code already, the twins of the methods that
/// have their names. Given a name, it puts them in a new trait.
#[proc_macro_attribute]
pub fn device_methods(name: TokenStream, item: TokenStream) -> TokenStream {
    finish(built_in::expand(name.into(), item.into()))
}

/// Gives each public method of an `impl` block a `tracing` span and a command list.
#[proc_macro_attribute]
pub fn calls(_: TokenStream, item: TokenStream) -> TokenStream {
    finish(calls::expand(item.into()))
}

macro_rules! derives {
    ($($Trait:ident $module:ident::$function:ident),*) => {$(
        #[proc_macro_derive($Trait)]
        #[expect(missing_docs, reason = "`impel` documents it")]
        pub fn $function(item: TokenStream) -> TokenStream {
            finish($module::$function(item.into()))
        }
    )*};
}
derives!(Element element::element, RadixKey derive::radix_key, View derive::view);
derives!(BitwiseComparable derive::bitwise_comparable, CubeValue derive::cube_value);
