//! The parameters and the bounds of helpers, methods and closures, and their forms on the device.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Error, FnArg, GenericArgument, Generics, Ident, Pat, PathArguments, Result, ReturnType,
    Signature, Token, Type, TypeParamBound, WherePredicate, parse_quote,
};

use crate::syntax::{bare_type, hidden, in_functors, is_among, is_operator_trait, lower};

type Bounds = Punctuated<TypeParamBound, Token![+]>;

/// How a parameter is passed. Each variant but the last has the type of the element or of the items.
#[derive(Clone)]
pub enum Passing {
    Value(Type),
    /// `&T`.
    Shared(Type),
    /// `&mut T`.
    Exclusive(Type),
    /// `&[T]` or `&mut [T]`.
    Slice(Type),
    /// `&[Atomic<T>]`.
    Atomics(Type),
    /// A closure, with its type on the device.
    Function(Type),
}

#[derive(Clone)]
pub struct Parameter {
    pub pattern: Pat,
    pub passing: Passing,
}

/// The name that `self` has in device code.
pub fn this() -> Ident {
    hidden("self_")
}

/// The type that an element of type `ty` has on the device, where a shared reference is its value.
pub fn element(ty: &Type) -> Result<Type> {
    struct Stripper(Result<()>);

    impl VisitMut for Stripper {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            visit_mut::visit_type_mut(self, ty);
            let Type::Reference(reference) = ty else { return };
            if reference.mutability.is_some() || matches!(*reference.elem, Type::Slice(_)) {
                let why = "a functor can have a slice or a `&mut` only as a parameter or in a `let`; \
                    keep a position or a copy instead";
                self.0 = Err(Error::new_spanned(&reference, why));
            }
            *ty = (*reference.elem).clone();
        }
    }

    refuse_lifetimes(ty)?;
    let mut ty = ty.clone();
    let mut stripper = Stripper(Ok(()));
    stripper.visit_type_mut(&mut ty);
    stripper.0.map(|()| ty)
}

/// Fails if `ty` has a type such as `Scene<'a>`, which no element is.
pub fn refuse_lifetimes(ty: &Type) -> Result<()> {
    struct Finder(Result<()>);

    impl VisitMut for Finder {
        fn visit_generic_argument_mut(&mut self, argument: &mut GenericArgument) {
            visit_mut::visit_generic_argument_mut(self, argument);
            if let GenericArgument::Lifetime(lifetime) = argument {
                let why = "a functor cannot have a type that borrows; pass each slice as a \
                    parameter of its own";
                self.0 = Err(Error::new_spanned(lifetime, why));
            }
        }
    }

    let mut finder = Finder(Ok(()));
    finder.visit_type_mut(&mut ty.clone());
    finder.0
}

/// The element that a function returns.
pub fn output(output: &ReturnType) -> Result<Type> {
    match output {
        ReturnType::Default => Ok(parse_quote!(())),
        ReturnType::Type(_, ty) => element(ty),
    }
}

/// The `T` of a type `Atomic<T>`.
pub fn atomic_item(ty: &Type) -> Option<&Type> {
    let Type::Path(path) = bare_type(ty) else { return None };
    let last = path.path.segments.last().filter(|last| last.ident == "Atomic")?;
    let PathArguments::AngleBracketed(arguments) = &last.arguments else { return None };
    if let GenericArgument::Type(item) = arguments.args.first()? { Some(item) } else { None }
}

/// The parameter types and the return type of the `Fn`, `FnMut` or `FnOnce` among `bounds`.
pub fn function_bound(bounds: &Bounds) -> Option<(Vec<&Type>, &ReturnType)> {
    bounds.iter().find_map(|bound| {
        let TypeParamBound::Trait(bound) = bound else { return None };
        let PathArguments::Parenthesized(it) = &bound.path.segments.last()?.arguments else {
            return None;
        };
        Some((it.inputs.iter().collect(), &it.output))
    })
}

/// The bound that a closure with these `bounds` has on the device. A closure there changes nothing on
/// the host, so it is always an `Fn`.
fn device_function_bound(bounds: &Bounds) -> Result<Option<TypeParamBound>> {
    let Some((inputs, returned)) = function_bound(bounds) else { return Ok(None) };
    let inputs = inputs.into_iter().map(|ty| Ok(Passing::of(ty, &[])?.exact_type()));
    let inputs: Vec<TokenStream> = inputs.collect::<Result<_>>()?;
    let returned = output(returned)?;
    let lower = lower();
    Ok(Some(parse_quote!(::core::ops::Fn(#(#inputs),*) -> #lower::Val<#returned>)))
}

fn refuse_functor_bound(bounds: &Bounds) -> Result<()> {
    let is_functor = |bound: &&TypeParamBound| matches!(bound, TypeParamBound::Trait(it) if it.path.segments.last().is_some_and(|last| last.ident == "Functor"));
    let why = "a helper takes a functor as a closure: write a bound such as `Fn(u32) -> u32`";
    bounds.iter().find(is_functor).map_or(Ok(()), |bound| Err(Error::new_spanned(bound, why)))
}

impl Passing {
    /// How a parameter of type `ty` is passed. `functions` are the type parameters that are closures.
    pub fn of(ty: &Type, functions: &[Ident]) -> Result<Self> {
        Ok(match bare_type(ty) {
            Type::ImplTrait(it) if let Some(bound) = device_function_bound(&it.bounds)? => {
                Self::Function(parse_quote!(impl #bound))
            }
            Type::ImplTrait(it) => {
                refuse_functor_bound(&it.bounds)?;
                let why = "a functor cannot take this `impl`; give the function a type parameter";
                return Err(Error::new_spanned(ty, why));
            }
            Type::Path(path) if functions.iter().any(|name| path.path.is_ident(name)) => {
                Self::Function(ty.clone())
            }
            Type::Reference(reference) => match bare_type(&reference.elem) {
                Type::Slice(slice) => match atomic_item(&slice.elem) {
                    Some(item) => Self::Atomics(item.clone()),
                    None => Self::Slice(element(&slice.elem)?),
                },
                inner => match Self::of(inner, functions)? {
                    function @ Self::Function(_) => function,
                    _ if reference.mutability.is_some() => Self::Exclusive(element(inner)?),
                    _ => Self::Shared(element(inner)?),
                },
            },
            _ => Self::Value(element(ty)?),
        })
    }

    /// The type that the variant has.
    pub fn element(&self) -> &Type {
        let (Self::Value(ty)
        | Self::Shared(ty)
        | Self::Exclusive(ty)
        | Self::Slice(ty)
        | Self::Atomics(ty)
        | Self::Function(ty)) = self;
        ty
    }

    /// The parameter's type in a closure on the device.
    pub fn exact_type(&self) -> TokenStream {
        let lower = lower();
        match self {
            Self::Value(ty) | Self::Shared(ty) => quote!(#lower::Val<#ty>),
            Self::Exclusive(ty) => quote!(#lower::Place<#ty>),
            Self::Slice(ty) => quote!(#lower::Slice<#ty>),
            Self::Atomics(ty) => quote!(#lower::TracedAtomics<#ty>),
            Self::Function(ty) => quote!(#ty),
        }
    }

    /// The parameter's type in a function on the device, which takes all that Rust would coerce to it.
    fn wide_type(&self) -> TokenStream {
        let lower = lower();
        match self {
            Self::Shared(ty) | Self::Exclusive(ty) => quote!(impl #lower::Argument<#ty>),
            Self::Slice(ty) => quote!(impl #lower::SliceArgument<#ty>),
            _ => self.exact_type(),
        }
    }
}

/// A function's signature on the device.
pub struct DeviceSignature {
    pub parameters: Vec<Parameter>,
    /// The parameters' types.
    pub types: Vec<TokenStream>,
    pub generics: Generics,
    pub output: Type,
}

impl DeviceSignature {
    pub fn of(signature: &Signature) -> Result<Self> {
        if signature.asyncness.is_some() || signature.unsafety.is_some() {
            return Err(Error::new_spanned(signature, "a functor cannot be `async` or `unsafe`"));
        }
        let (generics, functions) = device_generics(&signature.generics)?;
        let lower = lower();
        let mut parameters = Vec::new();
        let mut types = Vec::new();
        for input in &signature.inputs {
            let parameter = match input {
                FnArg::Typed(typed) => Parameter {
                    pattern: (*typed.pat).clone(),
                    passing: Passing::of(&typed.ty, &functions)?,
                },
                FnArg::Receiver(receiver) => {
                    let mutability = receiver.mutability.filter(|_| receiver.reference.is_none());
                    let this = this();
                    Parameter {
                        pattern: parse_quote!(#mutability #this),
                        passing: Passing::of(&receiver.ty, &[])?,
                    }
                }
            };
            types.push(match (input, &parameter.passing) {
                (FnArg::Receiver(_), Passing::Value(ty)) => quote!(impl #lower::Argument<#ty>),
                (_, passing) => passing.wide_type(),
            });
            parameters.push(parameter);
        }
        Ok(Self { parameters, types, generics, output: output(&signature.output)? })
    }
}

/// The generics of device code, and the type parameters that are closures. Every other type parameter is an
/// element, and has the operators in functors that it has on the host.
pub fn device_generics(generics: &Generics) -> Result<(Generics, Vec<Ident>)> {
    let mut generics = generics.clone();
    let mut functions = Vec::new();
    for parameter in generics.type_params_mut() {
        if translate_bounds(&mut parameter.bounds)? {
            functions.push(parameter.ident.clone());
        }
    }
    for predicate in generics.where_clause.iter_mut().flat_map(|clause| &mut clause.predicates) {
        if let WherePredicate::Type(predicate) = predicate
            && translate_bounds(&mut predicate.bounds)?
        {
            functions.push(syn::parse2(predicate.bounded_ty.to_token_stream())?);
        }
    }
    for parameter in generics.type_params_mut().filter(|it| !functions.contains(&it.ident)) {
        parameter.bounds.push(parse_quote!(::impel::Element));
    }
    Ok((generics, functions))
}

/// Makes `bounds` those of device code, and returns whether they are a closure's.
fn translate_bounds(bounds: &mut Bounds) -> Result<bool> {
    refuse_functor_bound(bounds)?;
    if let Some(bound) = device_function_bound(bounds)? {
        *bounds = parse_quote!(#bound);
        return Ok(true);
    }
    let counterparts: Vec<TypeParamBound> = bounds.iter().filter_map(counterpart).collect();
    bounds.extend(counterparts);
    Ok(false)
}

/// For a bound such as `Add<Output = T>`, the bound by the trait that stands for it in functors.
fn counterpart(bound: &TypeParamBound) -> Option<TypeParamBound> {
    let TypeParamBound::Trait(bound) = bound else { return None };
    let last = bound.path.segments.last()?;
    let arguments = &last.arguments;
    let is_by_value = !quote!(#arguments).to_string().contains('&');
    let path = in_functors(&last.ident.to_string(), bound.span());
    let has_counterpart = is_operator_trait(&last.ident) || is_among(&last.ident, "From");
    (has_counterpart && is_by_value).then(|| parse_quote!(#path #arguments))
}

/// Turns each `Atomic<T>` in `ty` into the type that the host has for it.
pub fn with_host_atomics(ty: &mut Type) {
    struct Replacer;

    impl VisitMut for Replacer {
        fn visit_type_slice_mut(&mut self, slice: &mut syn::TypeSlice) {
            if let Some(item) = atomic_item(&slice.elem) {
                *slice.elem = parse_quote!(::impel::__private::HostAtomic<#item>);
            }
        }
    }

    Replacer.visit_type_mut(ty);
}
