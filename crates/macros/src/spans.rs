//! `#[spans]`, which Impel puts on its own blocks of algorithms.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{ImplItem, ItemImpl, Result, Visibility, parse_quote};

/// Runs each public method in a `tracing` span that has its name.
pub fn expand(item: TokenStream) -> Result<TokenStream> {
    let mut block: ItemImpl = syn::parse2(item)?;
    for item in &mut block.items {
        if let ImplItem::Fn(method) = item
            && let Visibility::Public(_) = method.vis
        {
            let name = method.sig.ident.to_string();
            // A function of its own is compiled once, however many types the method is used with.
            method.block.stmts.splice(
                0..0,
                [
                    parse_quote!(
                        fn span() -> ::tracing::Span {
                            ::tracing::debug_span!(target: "impel", #name)
                        }
                    ),
                    parse_quote!(let _span = span().entered();),
                ],
            );
        }
    }
    Ok(block.into_token_stream())
}
