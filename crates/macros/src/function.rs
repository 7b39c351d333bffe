//! `#[functor]` on a function. Its name becomes a unit struct, with hidden methods that other bodies call.
//!
//! A function of elements alone is a `Functor`. One with any other parameter is a *helper*.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{
    ConstParam, Error, Expr, FnArg, GenericParam, Generics, Ident, ItemFn, Pat, Result, Type,
    TypeParam, parse_quote,
};

use crate::desugar::desugar;
use crate::device::{self, Lowering};
use crate::host::Translation;
use crate::signature::{DeviceSignature, Passing, device_generics, with_host_atomics};
use crate::syntax::{bundle, hidden, is_library, lower, mentions, type_arguments, value_names};

/// What the parts of the expansion share.
struct Function {
    item: ItemFn,
    device: DeviceSignature,
    /// The parameters' types on the host.
    types: Vec<Type>,
    output: Type,
    /// The generics of host code.
    generics: Generics,
    /// A hygienic name for each parameter.
    values: Vec<Ident>,
}

pub fn expand(item: ItemFn) -> Result<TokenStream> {
    if let Some(constness) = item.sig.constness {
        return Err(Error::new_spanned(constness, "a functor cannot be `const`"));
    }
    let parameters = item.sig.inputs.iter().map(|parameter| match parameter {
        FnArg::Typed(typed) => Ok(((*typed.pat).clone(), (*typed.ty).clone())),
        FnArg::Receiver(_) => {
            Err(Error::new_spanned(parameter, "for a method, put `#[functor]` on its `impl` block"))
        }
    });
    let (patterns, mut types): (Vec<Pat>, Vec<Type>) = parameters.collect::<Result<_>>()?;
    types.iter_mut().for_each(with_host_atomics);
    let function = Function {
        device: DeviceSignature::of(&item.sig)?,
        output: match &item.sig.output {
            syn::ReturnType::Default => parse_quote!(()),
            syn::ReturnType::Type(_, ty) => (**ty).clone(),
        },
        generics: host_generics(&item.sig.generics)?,
        values: value_names(types.len()),
        types,
        item,
    };

    let ItemFn { attrs, vis, sig, block } = &function.item;
    let name = &sig.ident;
    let body: Expr = desugar(&parse_quote!(#block));
    let mut lowering = Lowering::for_function(name);
    let device_body =
        lowering.function(name.to_string(), &function.device, &function.values, &body)?;
    let host_body = Translation::wrapping(&lowering).body(&body);
    let (docs, others): (Vec<_>, Vec<_>) =
        attrs.iter().partition(|attr| attr.path().is_ident("doc"));
    let pattern = bundle(&patterns);
    let argument_type = bundle(&function.types);
    let output = &function.output;
    let entries = match function.is_helper() {
        true => {
            let (generics, _, bounds) = function.generics.split_for_impl();
            function.helper(
                quote!(#(#others)* #vis fn call #generics(self, #pattern: #argument_type) -> #output #bounds { #host_body }),
                device_body,
            )
        }
        false => function.functor(
            quote!(#(#others)* fn call(&self, #pattern: #argument_type) -> #output { #host_body }),
            device_body,
        ),
    };
    let as_functions = function.as_functions();
    let library = is_library(name).then(|| function.library());
    let callable = function.callable();
    Ok(quote! {
        #(#docs)*
        #[derive(Clone, Copy, Debug)]
        #[allow(non_camel_case_types)]
        #vis struct #name;

        #entries
        #as_functions
        #library
        #callable
    })
}

/// The generics of the host body, which has the device's operators and the user's closures.
fn host_generics(written: &Generics) -> Result<Generics> {
    let (mut generics, functions) = device_generics(written)?;
    for (parameter, original) in generics.type_params_mut().zip(written.type_params()) {
        if functions.contains(&parameter.ident) {
            *parameter = original.clone();
        }
    }
    let predicates = generics.where_clause.iter_mut().flat_map(|clause| &mut clause.predicates);
    for (predicate, original) in
        predicates.zip(written.where_clause.iter().flat_map(|it| &it.predicates))
    {
        if matches!(original, syn::WherePredicate::Type(it) if crate::signature::function_bound(&it.bounds).is_some())
        {
            *predicate = original.clone();
        }
    }
    Ok(generics)
}

impl Function {
    fn is_helper(&self) -> bool {
        let Generics { params, where_clause, .. } = &self.item.sig.generics;
        let types = &self.types;
        let bounds = self.item.sig.generics.type_params().map(|it| &it.bounds);
        let equalities = quote!(#(#bounds)* #where_clause).to_string();
        // A `Functor` cannot be told a type that only its result has.
        let is_free = |parameter: &GenericParam| match parameter {
            GenericParam::Type(TypeParam { ident, .. })
            | GenericParam::Const(ConstParam { ident, .. }) => {
                !mentions(quote!(#(#types)*), ident) && !equalities.contains(&format!("= {ident}"))
            }
            GenericParam::Lifetime(_) => false,
        };
        params.iter().any(is_free)
            || self.device.parameters.iter().any(|it| !matches!(it.passing, Passing::Value(_)))
    }

    /// An `impl` of the unit struct with methods that only generated code calls.
    fn hidden_impl(&self, methods: TokenStream) -> TokenStream {
        let name = &self.item.sig.ident;
        let lints = device::allow_lints();
        quote!(#[doc(hidden)] #lints impl #name { #methods })
    }

    /// The traits of a function of elements. `call` is its `Functor::call`.
    fn functor(&self, call: TokenStream, device_body: TokenStream) -> TokenStream {
        let Self { item: ItemFn { vis, sig, .. }, output, values, .. } = self;
        let name = &sig.ident;
        let argument_type = bundle(&self.types);
        let (generics, _, bounds) = self.generics.split_for_impl();
        let argument = hidden("argument");
        let parts = device::unpack(&argument, values);
        let lints = device::allow_lints();
        let lower = lower();
        let entries = self.hidden_impl(quote! {
            #vis fn __impel_host #generics(self, #argument: #argument_type) -> #output #bounds {
                <Self as ::impel::Functor<#argument_type>>::call(&self, #argument)
            }

            #vis fn __impel_device #generics(
                self,
                #argument: impl #lower::Bundle<#argument_type>,
            ) -> #lower::Val<#output> #bounds {
                <Self as ::impel::__private::Inline<#argument_type>>::lower(#lower::Bundle::bundle(#argument))
            }
        });
        quote! {
            impl #generics ::impel::Functor<#argument_type> for #name #bounds {
                type Output = #output;

                #call

                fn erase_functor(&self) -> ::impel::Result<::impel::__private::AnyFunctor> {
                    Ok(::impel::__private::AnyFunctor::of::<Self, #argument_type>())
                }
            }

            impl #generics ::impel::__private::Inline<#argument_type> for #name #bounds {
                #lints
                fn lower(#argument: #lower::Val<#argument_type>) -> #lower::Val<#output> {
                    #parts
                    #device_body
                }
            }

            #entries
        }
    }

    /// The methods of a helper. `call` is the one that users call.
    fn helper(&self, call: TokenStream, device_body: TokenStream) -> TokenStream {
        let Self { item: ItemFn { vis, sig, .. }, output, device, .. } = self;
        let name = &sig.ident;
        let values = bundle(&self.values);
        let argument_type = bundle(&self.types);
        let (generics, _, bounds) = self.generics.split_for_impl();
        let device_types = bundle(&device.types);
        let device_output = &device.output;
        let (device_generics, _, device_bounds) = device.generics.split_for_impl();
        let arguments = type_arguments(&self.generics);
        let lower = lower();
        let entries = self.hidden_impl(quote! {
            #vis fn __impel_host #generics(self, #values: #argument_type) -> #output #bounds {
                self.call #arguments(#values)
            }

            #vis fn __impel_device #device_generics(
                self,
                #values: #device_types,
            ) -> #lower::Val<#device_output> #device_bounds {
                #device_body
            }
        });
        quote! {
            #[allow(dead_code, clippy::type_complexity)]
            impl #name {
                /// Runs the helper on the host. Several arguments are one tuple.
                #call
            }

            #entries
        }
    }

    fn takes_functions(&self) -> bool {
        self.device.parameters.iter().any(|it| matches!(it.passing, Passing::Function(_)))
    }

    /// The methods that give the function as a pointer, for a helper that takes a closure.
    fn as_functions(&self) -> Option<TokenStream> {
        let Self { item: ItemFn { vis, sig, .. }, types, output, values, device, .. } = self;
        let name = &sig.ident;
        let bundled = bundle(values);
        let (generics, _, bounds) = self.generics.split_for_impl();
        let arguments = type_arguments(&self.generics);
        let device_types = device.parameters.iter().map(|it| it.passing.exact_type());
        let device_output = &device.output;
        let lower = lower();
        (!self.takes_functions()).then(|| {
            self.hidden_impl(quote! {
            #vis fn __impel_host_function #generics(self) -> fn(#(#types),*) -> #output #bounds {
                |#(#values),*| #name.__impel_host #arguments(#bundled)
            }

            #vis fn __impel_device_function #generics(
                self,
            ) -> #lower::Named<fn(#(#device_types),*) -> #lower::Val<#device_output>> #bounds {
                #lower::Named(|#(#values),*| #name.__impel_device #arguments(#bundled))
            }
        })
        })
    }

    /// The forms that a function has whose name is in `impel::kernel` too.
    fn library(&self) -> TokenStream {
        let Self { item: ItemFn { vis, .. }, types, output, values, device, .. } = self;
        let bundled = bundle(values);
        let (generics, _, bounds) = self.generics.split_for_impl();
        let (device_generics, _, device_bounds) = device.generics.split_for_impl();
        let arguments = type_arguments(&self.generics);
        let DeviceSignature { types: device_types, output: device_output, .. } = device;
        let lower = lower();
        self.hidden_impl(quote! {
            #vis fn on_host #generics(#(#values: #types),*) -> #output #bounds {
                Self.__impel_host #arguments(#bundled)
            }

            #vis fn on_device #device_generics(
                #(#values: #device_types),*
            ) -> #lower::Val<#device_output> #device_bounds {
                Self.__impel_device #arguments(#bundled)
            }
        })
    }

    /// What lets the host call it as `name(a, b)`. A function pointer cannot be generic, so only a function
    /// that is not has this.
    fn callable(&self) -> Option<TokenStream> {
        let Self { types, output, values, .. } = self;
        let name = &self.item.sig.ident;
        let bundled = bundle(values);
        (self.generics.params.is_empty() && !self.takes_functions()).then(|| quote! {
            #[allow(clippy::type_complexity)]
            impl ::core::ops::Deref for #name {
                type Target = fn(#(#types),*) -> #output;

                fn deref(&self) -> &Self::Target {
                    const POINTER: fn(#(#types),*) -> #output = |#(#values),*| #name.__impel_host(#bundled);
                    &POINTER
                }
            }
        })
    }
}
