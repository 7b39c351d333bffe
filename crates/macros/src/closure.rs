//! `functor!`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::{
    Error, ExprClosure, Ident, Pat, PatType, PathArguments, Result, ReturnType, Token, Type,
    TypeImplTrait, TypeParamBound, bracketed, token,
};

use crate::device::{self, Local, Lowering};
use crate::host;
use crate::syntax::{bundle, hidden};

struct Input {
    captures: Vec<Capture>,
    closure: ExprClosure,
}

/// `name: T`, `name: &Scalar<T>`, `name: &Count`, `name: [T]` or `name: impl Order<T>`.
struct Capture {
    name: Ident,
    ty: Type,
}

impl Parse for Capture {
    fn parse(input: ParseStream) -> Result<Self> {
        let name: Ident = input.parse()?;
        if input.parse::<Token![:]>().is_err() {
            let help = format!(
                "write this capture's type: `{name}: f32`, `{name}: &Scalar<f32>` or `{name}: [f32]`"
            );
            return Err(Error::new_spanned(name, help));
        }
        Ok(Self { name, ty: input.parse()? })
    }
}

impl Parse for Input {
    fn parse(input: ParseStream) -> Result<Self> {
        let mut captures = Vec::new();
        if input.peek(token::Bracket) {
            let list;
            bracketed!(list in input);
            captures.extend(list.parse_terminated(Capture::parse, Token![,])?);
        }
        Ok(Self { captures, closure: input.parse()? })
    }
}

/// The three places where a capture shows.
struct Captured {
    /// The expression that takes it from around the macro.
    taken: TokenStream,
    /// Its value in the host's body.
    host: TokenStream,
    /// Its value in the device's body.
    device: TokenStream,
}

impl Capture {
    fn translate(&self, lowering: &mut Lowering, on_device: TokenStream) -> Result<Captured> {
        let Self { name, ty } = self;
        let private = quote!(::impel::__private);
        // A method call borrows a vector or a scalar, and copies a reference or a view.
        let borrowed = quote!({ use #private::Table as _; #name.as_table() });
        let (local, taken, host, device) = match ty {
            Type::Slice(slice) => {
                let item = &slice.elem;
                let taken =
                    quote!(#private::ByView::<#item, _>(#borrowed, ::core::marker::PhantomData));
                (Local::Table, taken, quote!(*#name), quote!(#on_device.view::<#item>()))
            }
            Type::ImplTrait(bounds) => {
                let item = ordered_item(bounds)?;
                let taken =
                    quote!(#private::ByOrder::<#item, _>(#name, ::core::marker::PhantomData));
                (Local::Order, taken, quote!(#name.0), quote!(#on_device.order()))
            }
            Type::Reference(_) => {
                let device = quote_spanned!(ty.span()=> #on_device.value::<<#ty as ::impel::Sequence>::Item>());
                (
                    Local::Value,
                    quote!(#private::ByScalar::<#ty>(#borrowed)),
                    quote!(#name.read()),
                    device,
                )
            }
            _ => {
                let taken = quote!(#private::ByValue::<#ty>(#name));
                (Local::Value, taken, quote!(#name.0), quote!(#on_device.value::<#ty>()))
            }
        };
        lowering.declare(name, local);
        Ok(Captured {
            taken,
            host: quote!(let #name = #host;),
            device: quote!(let #name = #device;),
        })
    }
}

/// The `T` of `impl Order<T>`.
fn ordered_item(ty: &TypeImplTrait) -> Result<TokenStream> {
    if let Some(TypeParamBound::Trait(bound)) = ty.bounds.first()
        && let Some(last) = bound.path.segments.last().filter(|last| last.ident == "Order")
        && let PathArguments::AngleBracketed(arguments) = &last.arguments
    {
        return Ok(arguments.args.to_token_stream());
    }
    Err(Error::new_spanned(ty, "the only `impl` that a functor can capture is `impl Order<T>`"))
}

fn typed(parameter: &Pat) -> Result<&PatType> {
    match parameter {
        Pat::Type(typed) => Ok(typed),
        _ => Err(Error::new_spanned(parameter, "write this parameter's type, as in `|x: f32|`")),
    }
}

pub fn expand(input: TokenStream) -> Result<TokenStream> {
    let Input { captures, closure } = syn::parse2(input)?;
    let parameters = closure.inputs.iter().map(typed).collect::<Result<Vec<_>>>()?;
    let (patterns, types): (Vec<&Pat>, Vec<&Type>) =
        parameters.iter().map(|parameter| (&*parameter.pat, &*parameter.ty)).unzip();
    let (pattern, argument_type) = (bundle(&patterns), bundle(&types));
    let output = match &closure.output {
        ReturnType::Default => quote!(_),
        ReturnType::Type(_, ty) => quote!(#ty),
    };

    let (list, argument) = (hidden("captures"), hidden("argument"));
    let mut lowering = Lowering::default();
    let captured: Vec<Captured> = (captures.iter().enumerate())
        .map(|(position, capture)| capture.translate(&mut lowering, quote!(#list[#position])))
        .collect::<Result<_>>()?;
    let taken = captured
        .iter()
        .map(|each| &each.taken)
        .rfold(quote!(()), |rest, one| quote!((#one, #rest)));
    let names =
        captures.iter().map(|each| &each.name).rfold(quote!(()), |rest, one| quote!((#one, #rest)));
    let host_captures = captured.iter().map(|each| &each.host);
    let device_captures = captured.iter().map(|each| &each.device);

    let device_body = lowering.functor(&patterns, &argument, &closure.body)?;
    let (host_body, imports) = (host::translate(&closure.body), device::imports());
    let (result, lints) = (hidden("result"), device::allow_lints());
    Ok(quote! {
        ::impel::__private::Closure::<_, #argument_type, #output>::new(
            #taken,
            |#names, #argument| {
                #(#host_captures)*
                let #pattern = #argument;
                #host_body
            },
            |#list, #argument| {
                #lints
                let #result = { #imports #(#device_captures)* #device_body };
                #result
            },
        )
    })
}
