//! `#[functor]` on an `impl` block. The block stays, and a second one has its device code: the methods'
//! twins, or for an operator, the trait that stands for it in functors.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Error, Expr, FnArg, Generics, Ident, ImplItem, ImplItemFn, ItemImpl, PatType, PathSegment,
    Receiver, Result, Signature, Type, parse_quote,
};

use crate::desugar::desugar;
use crate::device::{self, Lowering};
use crate::host::Translation;
use crate::signature::{
    self, DeviceSignature, device_generics, refuse_lifetimes, with_host_atomics,
};
use crate::syntax::{
    NUMBERS, bare_type, bundle, checked, hidden, in_functors, is_among, is_operator_trait, lower,
    split_arguments, twin, type_arguments, value_names,
};

/// A method's device code.
struct Method {
    function: ImplItemFn,
    signature: DeviceSignature,
    /// The names by which `body` takes the parameters.
    values: Vec<Ident>,
    body: TokenStream,
}

pub fn expand(mut block: ItemImpl) -> Result<TokenStream> {
    refuse_lifetimes(&block.self_ty)?;
    let mut renamer = Renamer::of(&block);
    let type_name = block.self_ty.to_token_stream().to_string().replace(' ', "");
    let is_generic = block.generics.type_params().next().is_some();
    let mut methods = Vec::new();
    for item in &mut block.items {
        let ImplItem::Fn(written) = item else { continue };
        let mut function = written.clone();
        let statements = &function.block;
        let mut body: Expr = desugar(&parse_quote!(#statements));
        renamer.visit_expr_mut(&mut body);
        renamer.visit_signature_mut(&mut function.sig);
        let signature = DeviceSignature::of(&function.sig)?;
        let values = value_names(signature.types.len());
        let name = &function.sig.ident;
        let mut lowering = Lowering::for_method(name);
        let body = lowering.function(format!("{type_name}::{name}"), &signature, &values, &body)?;

        if written.sig.constness.is_none() {
            let is_generic = is_generic || written.sig.generics.type_params().next().is_some();
            Translation::plain(&lowering, is_generic).visit_block_mut(&mut written.block);
        }
        for input in &mut written.sig.inputs {
            if let FnArg::Typed(typed) = input {
                with_host_atomics(&mut typed.ty);
            }
        }
        methods.push(Method { function, signature, values, body });
    }
    let device_block =
        DeviceBlock { generics: device_generics(&block.generics)?.0, block: &block, renamer };
    let device_code = device_block.emit(&methods)?;
    Ok(quote!(#block #device_code))
}

/// Replaces what has no meaning outside the user's own block: `self`, and the types such as `Self::Output`.
struct Renamer(Vec<(Ident, Type)>);

impl Renamer {
    fn of(block: &ItemImpl) -> Self {
        let types = block.items.iter().filter_map(|item| match item {
            ImplItem::Type(it) => Some((it.ident.clone(), it.ty.clone())),
            _ => None,
        });
        Self(types.collect())
    }

    fn associated_type(&self, name: &Ident) -> Option<&Type> {
        self.0.iter().find(|it| it.0 == *name).map(|it| &it.1)
    }
}

impl VisitMut for Renamer {
    fn visit_path_mut(&mut self, path: &mut syn::Path) {
        visit_mut::visit_path_mut(self, path);
        // As in `Self::Output { x, y }` or `Self::Output::new(..)`.
        if let [first, second, rest @ ..] = &path.segments.iter().cloned().collect::<Vec<_>>()[..]
            && first.ident == "Self"
            && let Some(Type::Path(ty)) = self.associated_type(&second.ident)
        {
            let mut segments = ty.path.segments.clone();
            for segment in &mut segments {
                if let syn::PathArguments::AngleBracketed(arguments) = &mut segment.arguments {
                    arguments.colon2_token = Some(Default::default());
                }
            }
            segments.extend(rest.iter().cloned());
            *path = syn::Path { segments, ..ty.path.clone() };
        }
    }

    fn visit_expr_path_mut(&mut self, expr: &mut syn::ExprPath) {
        match expr.path.is_ident("self") {
            true => expr.path = signature::this().into(),
            false => visit_mut::visit_expr_path_mut(self, expr),
        }
    }

    fn visit_type_mut(&mut self, ty: &mut Type) {
        if let Type::Path(path) = ty
            && let [first, second] = path.path.segments.iter().collect::<Vec<_>>()[..]
            && first.ident == "Self"
            && let Some(definition) = self.associated_type(&second.ident)
        {
            *ty = definition.clone();
        } else {
            visit_mut::visit_type_mut(self, ty);
        }
    }
}

/// A function that compiles only if the name of this method of the trait at `path` means that method. The host
/// would call an inherent method of that name, and the device the trait's twin.
fn unshadowed(path: &syn::Path, method: &Signature) -> TokenStream {
    let name = &method.ident;
    let check = format_ident!("__impel_is_unshadowed_{name}");
    let type_of = |input: &FnArg| {
        let (FnArg::Receiver(Receiver { ty, .. }) | FnArg::Typed(PatType { ty, .. })) = input;
        let mut ty = (**ty).clone();
        with_host_atomics(&mut ty);
        ty
    };
    let types = method.inputs.iter().map(type_of);
    let values = value_names(types.len());
    let (generics, _, bounds) = method.generics.split_for_impl();
    let arguments = type_arguments(&method.generics);
    let import = split_arguments(path).0;
    let pair = quote!((Self::#name, <Self as #path>::#name #arguments));
    let same = checked("Unshadowed", name.span(), pair);
    quote! {
        fn #check #generics(#(#values: #types),*) #bounds {
            use #import as _;
            let _ = #same(#(#values),*);
        }
    }
}

struct DeviceBlock<'a> {
    block: &'a ItemImpl,
    generics: Generics,
    renamer: Renamer,
}

impl DeviceBlock<'_> {
    fn emit(&self, methods: &[Method]) -> Result<TokenStream> {
        let ty = &self.block.self_ty;
        let Some((_, path, _)) = &self.block.trait_ else { return self.twins(methods) };
        let implemented = path.segments.last().expect("a path has a segment");
        let name = &implemented.ident;
        let has_counterpart = is_operator_trait(name) || is_among(name, "Index From");
        if has_counterpart && quote!(#ty #implemented).to_string().contains('&') {
            let why =
                "a functor treats `&T` as `T`, so mark only the `impl` that has no references";
            return Err(Error::new_spanned(path, why));
        }
        match methods {
            [method] if has_counterpart => Ok(self.counterpart(path, implemented, method)),
            [method, ..] if name == "PartialEq" => self.equality(implemented, method),
            _ if is_among(name, "PartialOrd Ord IndexMut") => Err(Error::new_spanned(
                path,
                format!("a functor cannot use an `impl {name}`; write a method, and call that"),
            )),
            _ => self.twins(methods),
        }
    }

    /// An inherent `impl` of hidden `items`.
    fn inherent(&self, items: TokenStream) -> Result<TokenStream> {
        let ty = &self.block.self_ty;
        let is_own = matches!(bare_type(ty), Type::Path(it) if !it.path.get_ident().is_some_and(|name| is_among(name, NUMBERS)));
        if !is_own {
            let why = "a functor can call methods only of your own types; make these `#[functor]` functions";
            return Err(Error::new_spanned(ty, why));
        }
        let (generics, _, bounds) = self.generics.split_for_impl();
        let lints = device::allow_lints();
        Ok(quote!(#[doc(hidden)] #lints impl #generics #ty #bounds { #items }))
    }

    fn twins(&self, methods: &[Method]) -> Result<TokenStream> {
        let lower = lower();
        let twins = methods.iter().map(|Method { function, signature, values, body }| {
            let name = twin(&function.sig.ident);
            let conditions = function.attrs.iter().filter(|it| it.path().is_ident("cfg"));
            let visibility = if self.block.trait_.is_some() { parse_quote!(pub) } else { function.vis.clone() };
            let [values, types] = [bundle(values), bundle(&signature.types)];
            let (generics, _, bounds) = signature.generics.split_for_impl();
            let output = &signature.output;
            let check = self.block.trait_.iter().map(|(_, path, _)| unshadowed(path, &function.sig));
            let conditions = quote!(#(#conditions)*);
            quote! {
                #conditions
                #visibility fn #name #generics(self, #values: #types) -> #lower::Val<#output> #bounds { #body }

                #(#conditions #check)*
            }
        });
        self.inherent(twins.collect())
    }

    /// The constant that a derived `Element` takes its `==` from.
    fn equality(
        &self,
        implemented: &PathSegment,
        Method { function, values, body, .. }: &Method,
    ) -> Result<TokenStream> {
        if !implemented.arguments.is_none() || function.sig.ident != "eq" {
            let why = "a functor can compare only two values of one type, by an `impl PartialEq` that starts with `eq`";
            return Err(Error::new_spanned(implemented, why));
        }
        let lower = lower();
        self.inherent(quote! {
            pub const __IMPEL_EQUALS: ::core::option::Option<#lower::Equals> =
                ::core::option::Option::Some(|#(#values),*| {
                    #(let #values = <#lower::Val<Self> as #lower::Traced>::from_value(#values);)*
                    #body
                });
        })
    }

    /// The `impl` of the trait that stands in functors for the one at `path`.
    fn counterpart(
        &self,
        path: &syn::Path,
        implemented: &PathSegment,
        method: &Method,
    ) -> TokenStream {
        let Method { function, signature, values, body } = method;
        let lower = lower();
        let name = &function.sig.ident;
        let output =
            self.renamer.associated_type(&parse_quote!(Output)).unwrap_or(&signature.output);
        let element = |parameter: &signature::Parameter| parameter.passing.element().clone();
        let types: Vec<Type> = signature.parameters.iter().map(element).collect();
        let first = &values[0];
        let rest = &values[1..];
        let rest_types = &types[1..];
        let items = match &*implemented.ident.to_string() {
            "From" => quote! {
                fn on_device(#(#values: #lower::Val<#types>),*) -> #lower::Val<Self> { #body }
            },
            "Index" => quote! {
                type Output = #output;

                fn on_device(#first: #lower::Place<Self>, #(#rest: #lower::Val<#rest_types>),*) -> #lower::Place<#output> {
                    #lower::Place::indexed({ #body })
                }
            },
            assigning if assigning.ends_with("Assign") => {
                let variable = hidden("variable");
                quote! {
                    fn on_host(mut #first: Self, #(#rest: #rest_types),*) -> Self {
                        <Self as #path>::#name(&mut #first, #(#rest),*);
                        #first
                    }

                    fn on_device(#(#values: #lower::Val<#types>),*) -> #lower::Val<Self> {
                        let #variable = #lower::Place::variable(#first);
                        let #first = #variable.clone();
                        let _: #lower::Val<()> = { #body };
                        #variable.get()
                    }
                }
            }
            _ => quote! {
                type Output = #output;

                fn on_host(#(#values: #types),*) -> #output {
                    <Self as #path>::#name(#(#values),*)
                }

                fn on_device(#(#values: #lower::Val<#types>),*) -> #lower::Val<#output> { #body }
            },
        };
        let counterpart = in_functors(&implemented.ident.to_string(), implemented.span());
        let arguments = &implemented.arguments;
        let ty = &self.block.self_ty;
        let (generics, _, bounds) = self.generics.split_for_impl();
        let lints = device::allow_lints();
        quote! {
            #[doc(hidden)]
            #[diagnostic::do_not_recommend]
            #lints
            impl #generics #counterpart #arguments for #ty #bounds { #items }
        }
    }
}
