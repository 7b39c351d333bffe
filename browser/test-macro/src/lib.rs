//! A `#[test]` for the browser, which takes the place of Rust's own, so that the tests' files stay as they are.

use proc_macro::TokenStream;
use quote::quote;
use syn::{ItemFn, parse_macro_input};

/// Exports a test from the wasm module, as `test ` and its path. The page calls each such export.
///
/// A test that is ignored or should panic is left out, since a panic cannot be caught there.
#[proc_macro_attribute]
pub fn test(_: TokenStream, item: TokenStream) -> TokenStream {
    let test = parse_macro_input!(item as ItemFn);
    let has = |name: &str| test.attrs.iter().any(|attribute| attribute.path().is_ident(name));
    if has("ignore") || has("should_panic") {
        return TokenStream::new();
    }
    let name = &test.sig.ident;
    let run = match test.sig.asyncness {
        Some(_) => quote!(crate::harness::run_async(#name())),
        None => quote!(crate::harness::run_blocking(#name)),
    };
    quote! {
        #test

        const _: () = {
            #[unsafe(export_name = concat!("test ", module_path!(), "::", stringify!(#name)))]
            extern "C" fn export() {
                #run
            }
        };
    }
    .into()
}
