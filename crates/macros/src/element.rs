//! `#[derive(Element)]`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{
    Attribute, Data, DataEnum, DeriveInput, Error, Fields, Meta, Result, Token, parse_quote,
};

use crate::syntax::{hidden, lower};

pub fn element(item: TokenStream) -> Result<TokenStream> {
    let mut input: DeriveInput = syn::parse2(item)?;
    if let Some(lifetime) = input.generics.lifetimes().next() {
        let why = "an element cannot borrow; keep a position in it, and pass the slice to a \
            functor as a parameter or a capture";
        return Err(Error::new_spanned(lifetime, why));
    }
    input.generics.type_params_mut().for_each(|ty| ty.bounds.push(parse_quote!(::impel::Element)));
    let name = &input.ident;
    let (generics, arguments, bounds) = input.generics.split_for_impl();
    let header = |path: TokenStream| quote!(impl #generics #path for #name #arguments #bounds);
    let (layout, others) = match &input.data {
        Data::Struct(data) => (struct_layout(&data.fields, &input.attrs)?, None),
        Data::Enum(data) if !data.variants.is_empty() => {
            (enum_layout(data), Some(enum_impls(data, header)))
        }
        _ => {
            let why = "only a struct, or an enum that has a variant, can derive `Element`";
            return Err(Error::new_spanned(name, why));
        }
    };
    let header = header(quote!(::impel::Element));
    let lower = lower();
    // The implementation is sound because it lists every field, and each must be an element.
    Ok(quote! {
        #[automatically_derived]
        unsafe #header {
            const LAYOUT: ::impel::__private::Layout = ::impel::__private::Layout::#layout;
            type Columns = ::impel::__private::OneColumn<Self>;

            const EQUALS: ::core::option::Option<#lower::Equals> = {
                #[allow(unused_imports)]
                use #lower::DerivedEquality as _;
                Self::__IMPEL_EQUALS
            };
        }
        #others
    })
}

fn field(field: &syn::Field, offset: TokenStream) -> TokenStream {
    let ty = &field.ty;
    quote_spanned!(ty.span()=> ::impel::__private::Field::of::<#ty>(#offset))
}

/// Whether `attributes` have a `repr(align(..))`.
fn has_explicit_alignment(attributes: &[Attribute]) -> Result<bool> {
    for repr in attributes.iter().filter(|attribute| attribute.path().is_ident("repr")) {
        let options = repr.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)?;
        if options.iter().any(|option| option.path().is_ident("align")) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn struct_layout(fields: &Fields, attributes: &[Attribute]) -> Result<TokenStream> {
    let placed = |(it, member)| field(it, quote!(::core::mem::offset_of!(Self, #member)));
    let fields = fields.iter().zip(fields.members()).map(placed);
    Ok(match has_explicit_alignment(attributes)? {
        true => quote!(Aligned {
            fields: &[#(#fields),*],
            size: ::core::mem::size_of::<Self>(),
            align: ::core::mem::align_of::<Self>(),
        }),
        false => quote!(Struct(&[#(#fields),*])),
    })
}

fn enum_layout(data: &DataEnum) -> TokenStream {
    let variants = data.variants.iter().map(|variant| {
        let fields = variant.fields.iter().map(|it| field(it, quote!(0)));
        quote!(&[#(#fields),*])
    });
    quote!(Enum(&::impel::__private::Variants::of::<Self>(&[#(#variants),*])))
}

/// The `impl Enum`, and for an enum with no fields, its casts. `header` gives the start of a trait's `impl`.
fn enum_impls(data: &DataEnum, header: impl Fn(TokenStream) -> TokenStream) -> TokenStream {
    let [number, position, part] = ["number", "position", "part"].map(hidden);
    let mut numbers = Vec::new();
    let mut addresses = Vec::new();
    let mut blanks = Vec::new();
    for (variant_number, variant) in data.variants.iter().enumerate() {
        let name = &variant.ident;
        let members: Vec<_> = variant.fields.members().collect();
        numbers.push(quote!(Self::#name { .. } => #variant_number));
        blanks.push(
            quote!(#variant_number => Self::#name { #(#members: ::impel::Element::zeroed()),* }),
        );
        addresses.extend(members.iter().enumerate().map(|(field_position, member)| {
            quote!((Self::#name { #member: #part, .. }, #field_position) => ::core::ptr::from_ref(#part).cast())
        }));
    }
    let casts = addresses.is_empty().then(|| {
        let lower = lower();
        let header = header(quote!(#lower::CastInFunctors));
        let source = hidden("source");
        let discriminants = data.variants.iter().map(|variant| {
            let name = &variant.ident;
            match variant.fields {
                Fields::Unit => Some(quote!(Self::#name as i64)),
                _ => None,
            }
        });
        let discriminants: Vec<_> = discriminants.collect::<Option<_>>()?;
        Some(quote! {
            #[automatically_derived]
            #header {
                fn widen(#source: Self) -> #lower::Widest {
                    #lower::Widest::Integer(#source as i128)
                }

                fn on_device<__T: #lower::Primitive>(#source: #lower::Val<Self>) -> #lower::Val<__T> {
                    #lower::discriminant(#source, &[#(#discriminants),*])
                }
            }
        })
    });
    let casts = casts.flatten();
    let header = header(quote!(::impel::__private::Enum));
    quote! {
        #[automatically_derived]
        #[allow(clippy::init_numbered_fields)]
        unsafe #header {
            fn variant(&self) -> usize {
                match self { #(#numbers),* }
            }

            fn field_address(&self, #position: usize) -> *const u8 {
                match (self, #position) { #(#addresses,)* _ => ::core::unreachable!() }
            }

            fn blank(#number: usize) -> Self {
                match #number { #(#blanks,)* _ => ::core::unreachable!() }
            }
        }
        #casts
    }
}
