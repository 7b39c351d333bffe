//! `#[calls]`, which Impel puts on its own blocks of algorithms.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{ImplItem, ItemImpl, Result, Visibility, parse_quote};

/// Makes each public method one call: it has a `tracing` span with its name, and the commands that it
/// builds are submitted together if it returns `Ok`.
pub fn expand(item: TokenStream) -> Result<TokenStream> {
    let mut block: ItemImpl = syn::parse2(item)?;
    for item in &mut block.items {
        if let ImplItem::Fn(method) = item
            && let Visibility::Public(_) = method.vis
        {
            let name = method.sig.ident.to_string();
            let output = &method.sig.output;
            let body = &method.block;
            // `span` is a nested function, so it is compiled once and not for each instantiation of
            // a generic method.
            method.block = parse_quote!({
                fn span() -> ::tracing::Span {
                    ::tracing::debug_span!(target: "impel", #name)
                }
                let _span = span().entered();
                let call = self.context().begin_call();
                call.run(|| #output #body)
            });
        }
    }
    Ok(block.into_token_stream())
}
