//! What takes the place of an item that `#[functor]` refuses, so that its uses add no errors of their own.

use proc_macro2::TokenStream;
use syn::{Attribute, Block, ImplItem, Item, Result, parse_quote};

/// The expansion of `item` with bodies that only panic. It fails if the fault lies outside the bodies.
pub fn expand(item: TokenStream) -> Result<TokenStream> {
    let mut item: Item = syn::parse2(item)?;
    match &mut item {
        Item::Fn(function) => {
            function.sig.constness = None;
            hollow_out(&mut function.attrs, &mut function.block);
        }
        Item::Impl(block) => {
            for item in &mut block.items {
                let ImplItem::Fn(method) = item else { continue };
                hollow_out(&mut method.attrs, &mut method.block);
            }
        }
        _ => {}
    }
    crate::expand_attribute(TokenStream::new(), parse_quote!(#item))
}

fn hollow_out(attributes: &mut Vec<Attribute>, body: &mut Block) {
    attributes.push(parse_quote!(#[allow(unused)]));
    *body = parse_quote!({ ::core::panic!() });
}
