//! `functor!`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::{Error, ExprClosure, Pat, PatType, Result, ReturnType, Token, Type, bracketed, token};

use crate::capture::Capture;
use crate::desugar::desugar;
use crate::device::{self, Lowering};
use crate::host::Translation;
use crate::signature::{Parameter, Passing};
use crate::syntax::{bundle, hidden, value_names};

struct Input {
    captures: Vec<Capture>,
    closure: ExprClosure,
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

fn typed(parameter: &Pat) -> Result<&PatType> {
    match parameter {
        Pat::Type(typed) if matches!(*typed.ty, Type::Reference(_)) => Err(Error::new_spanned(
            &typed.ty,
            "a functor takes its arguments by value: leave out the `&`",
        )),
        Pat::Type(typed) => Ok(typed),
        _ => Err(Error::new_spanned(parameter, "write this parameter's type, as in `|x: f32|`")),
    }
}

pub fn expand(input: TokenStream) -> Result<TokenStream> {
    let Input { captures, closure } = syn::parse2(input)?;
    let parameters = closure.inputs.iter().map(typed).collect::<Result<Vec<_>>>()?;
    let (patterns, types): (Vec<&Pat>, Vec<&Type>) =
        parameters.iter().map(|parameter| (&*parameter.pat, &*parameter.ty)).unzip();
    let pattern = bundle(&patterns);
    let argument_type = bundle(&types);
    let output = match &closure.output {
        ReturnType::Default => quote!(_),
        ReturnType::Type(_, ty) => quote!(#ty),
    };

    let list = hidden("captures");
    let argument = hidden("argument");
    let body = desugar(&closure.body);
    let mut lowering = Lowering::default();
    captures.iter().for_each(|each| lowering.declare(&each.name, each.local));
    let by_value = |typed: &&PatType| Parameter {
        pattern: (*typed.pat).clone(),
        passing: Passing::Value((*typed.ty).clone()),
    };
    let parameters: Vec<Parameter> = parameters.iter().map(by_value).collect();
    let values = value_names(parameters.len());
    let parts = device::unpack(&argument, &values);
    let device_body = lowering.outermost(&parameters, &values, &body)?;
    let host_body = Translation::wrapping(&lowering).body(&body);
    let device_captures = captures.iter().map(Capture::on_device);

    let taken = captures.iter().map(|each| each.taken(lowering.read_sinks.contains(&each.name)));
    let taken = taken.rfold(quote!(()), |rest, one| quote!((#one, #rest)));
    let names =
        captures.iter().map(|each| &each.name).rfold(quote!(()), |rest, one| quote!((#one, #rest)));
    let host_captures = captures.iter().map(Capture::on_host);
    let result = hidden("result");
    let lints = device::allow_lints();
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
                let #result = { let #names = #list.typed(); #(#device_captures)* #parts #device_body };
                #result
            },
        )
    })
}
