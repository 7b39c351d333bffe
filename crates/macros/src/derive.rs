//! The derives that only structs have.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Generics, Ident, Member, Result, Type, parse_quote};

/// The struct that a derive is for.
struct Struct {
    name: Ident,
    generics: Generics,
    members: Vec<Member>,
    types: Vec<Type>,
}

impl Struct {
    /// Parses the struct, and adds `bound` to each of its type parameters. `derived` names the
    /// trait in errors.
    fn parse(item: TokenStream, derived: &str, bound: TokenStream) -> Result<Self> {
        let DeriveInput { ident: name, mut generics, data, .. } = syn::parse2(item)?;
        let Data::Struct(data) = data else {
            return Err(Error::new_spanned(name, format!("only a struct can derive `{derived}`")));
        };
        generics.type_params_mut().for_each(|ty| ty.bounds.push(parse_quote!(#bound)));
        let members = data.fields.members().collect();
        let types = data.fields.into_iter().map(|field| field.ty).collect();
        Ok(Self { name, generics, members, types })
    }

    /// `impl<..> Trait for Name<..> where ..`.
    fn header(&self, path: TokenStream) -> TokenStream {
        let name = &self.name;
        let (generics, arguments, bounds) = self.generics.split_for_impl();
        quote!(impl #generics #path for #name #arguments #bounds)
    }
}

/// The tuple of `parts`. An element tuple has at most eight fields, so with more parts the eighth
/// field is a nested tuple of the rest.
fn nested_tuple(parts: &[TokenStream]) -> TokenStream {
    let (first, rest) = parts.split_at(if parts.len() > 8 { 7 } else { parts.len() });
    let rest = (!rest.is_empty()).then(|| nested_tuple(rest));
    quote!((#(#first,)* #rest))
}

pub fn radix_key(item: TokenStream) -> Result<TokenStream> {
    let path = quote!(::impel::RadixKey);
    let it = Struct::parse(item, "RadixKey", path.clone())?;
    if it.members.is_empty() {
        return Err(Error::new_spanned(it.name, "a key needs a field"));
    }
    let radix = |ty: &Type| quote_spanned!(ty.span()=> <#ty as ::impel::RadixKey>::Radix);
    let radices = nested_tuple(&it.types.iter().map(radix).collect::<Vec<_>>());
    let values = it.members.iter().map(|member| quote!(#path::to_radix(self.#member)));
    let values = nested_tuple(&values.collect::<Vec<_>>());
    let header = it.header(path);
    Ok(quote! {
        #[automatically_derived]
        #header {
            type Radix = #radices;

            fn to_radix(self) -> Self::Radix {
                #values
            }
        }
    })
}

pub fn bitwise_comparable(item: TokenStream) -> Result<TokenStream> {
    let path = quote!(::impel::kernel::BitwiseComparable<__FLOATS>);
    let Struct { name, generics, types, .. } =
        Struct::parse(item, "BitwiseComparable", quote!(::impel::Element))?;
    let mut extended = generics.clone();
    extended.params.push(parse_quote!(const __FLOATS: bool));
    let predicates = &mut extended.make_where_clause().predicates;
    types.iter().for_each(|ty| predicates.push(parse_quote!(#ty: #path)));
    let (parameters, _, bounds) = extended.split_for_impl();
    let (_, arguments, _) = generics.split_for_impl();
    let why = format!(
        "`{name}` has padding, whose bytes are undefined, so it cannot be compared by its bits: \
         add or widen fields to fill it"
    );
    // A generic struct's padding depends on its arguments, so it is checked where it is compared.
    let check_now = generics.params.is_empty().then(
        || quote!(const _: () = <#name as ::impel::kernel::BitwiseComparable<true>>::UNPADDED;),
    );
    Ok(quote_spanned! {name.span()=>
        #[automatically_derived]
        impl #parameters #path for #name #arguments #bounds {
            const UNPADDED: () = {
                #(let () = <#types as #path>::UNPADDED;)*
                let filled = <Self as ::impel::Element>::LAYOUT.filled_bytes();
                ::core::assert!(filled == ::core::mem::size_of::<Self>(), #why);
            };
        }
        #check_now
    })
}

pub fn cube_value(item: TokenStream) -> Result<TokenStream> {
    let path = quote!(::impel::kernel::CubeValue);
    let it = Struct::parse(item, "CubeValue", path.clone())?;
    let header = it.header(path.clone());
    let Struct { members, types, .. } = &it;
    Ok(quote! {
        #[automatically_derived]
        #header {
            fn enter(foreign: Self::ExpandType) -> ::impel::__private::Value {
                ::impel::__private::Value::join([#(<#types as #path>::enter(foreign.#members)),*])
            }

            fn leave(mut rest: ::impel::__private::Value) -> Self::ExpandType {
                Self::ExpandType { #(#members: <#types as #path>::leave_first(&mut rest)),* }
            }
        }
    })
}

pub fn view(item: TokenStream) -> Result<TokenStream> {
    let DeriveInput { ident: name, generics, .. } = syn::parse2(item)?;
    let it = Struct { name, generics, members: Vec::new(), types: Vec::new() };
    let private = quote!(::impel::__private);
    let define = quote!(::impel::kernel::DefineView);
    let [erase, sequence, view] =
        [quote!(#private::Erase), quote!(::impel::Sequence), quote!(::impel::View)]
            .map(|path| it.header(path));
    Ok(quote! {
        #erase {
            fn erase(&self, counts: #private::Counts) -> ::impel::Result<#private::AnyView> {
                #private::Erase::erase(&#define::define(self)?, counts)
            }
        }

        #sequence {
            type Item = <Self as #define>::Item;
        }

        #view {
            fn fetch(&self, index: usize) -> ::impel::Result<<Self as #define>::Item> {
                ::impel::View::fetch(&#define::define(self)?, index)
            }
        }
    })
}
