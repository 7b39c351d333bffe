//! Impel's macros. Depend on `impel`, which exports and documents them.
//!
//! A functor's body is translated twice: by `host` into Rust that wraps on overflow, and by
//! `device` into Rust that emits device code.

mod calls;
mod capture;
mod closure;
mod derive;
mod device;
mod function;
mod host;
mod places;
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
    finish(function::expand(options.into(), item.into()))
}

/// Gives each public method of an `impl` block a `tracing` span and a command list.
#[proc_macro_attribute]
pub fn calls(_: TokenStream, item: TokenStream) -> TokenStream {
    finish(calls::expand(item.into()))
}

macro_rules! derives {
    ($($Trait:ident $function:ident),*) => {$(
        #[proc_macro_derive($Trait)]
        #[expect(missing_docs, reason = "`impel` documents it")]
        pub fn $function(item: TokenStream) -> TokenStream {
            finish(derive::$function(item.into()))
        }
    )*};
}
derives!(Element element, RadixKey radix_key, View view);
derives!(BitwiseComparable bitwise_comparable, CubeValue cube_value);
