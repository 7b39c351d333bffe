//! `#[derive(Element)]`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Result, parse_quote};

pub fn expand(item: TokenStream) -> Result<TokenStream> {
    let DeriveInput { ident: name, mut generics, data, .. } = syn::parse2(item)?;
    let Data::Struct(data) = data else {
        return Err(Error::new_spanned(name, "only a struct can derive `Element`"));
    };
    for parameter in generics.type_params_mut() {
        parameter.bounds.push(parse_quote!(::impel::Element));
    }
    let (generics, arguments, bounds) = generics.split_for_impl();
    let fields = data.fields.iter().zip(data.fields.members()).map(|(field, member)| {
        let ty = &field.ty;
        let layout = quote_spanned!(ty.span()=> <#ty as ::impel::Element>::LAYOUT);
        quote!(::impel::__private::Field { offset: ::core::mem::offset_of!(Self, #member), layout: #layout })
    });
    // The implementation is sound because it lists every field, and each must be an element.
    Ok(quote! {
        #[automatically_derived]
        unsafe impl #generics ::impel::Element for #name #arguments #bounds {
            const LAYOUT: ::impel::__private::Layout = ::impel::__private::Layout::Struct(&[#(#fields),*]);
            type Columns<__Family: ::impel::__private::Family> = __Family::Of<Self>;

            fn columns<__Family: ::impel::__private::Family>(family: &mut __Family) -> __Family::Of<Self> {
                family.next()
            }
        }
    })
}
