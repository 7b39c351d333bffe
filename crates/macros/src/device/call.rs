//! Calls of functions and methods. `impel_views::lower::calls` says how rustc finds their device code.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprCall, ExprLit, ExprMethodCall, Ident, Lit, Member, Path, Result};

use super::expr::{construct, is_within_end, reaches_start};
use super::iterators::ITERATOR_METHODS;
use super::place::{Located, root};
use super::{Local, Lowering, Own, unsupported};
use crate::signature::this;
use crate::syntax::{
    Callee, bare, bundle, checked, direction, has_effects, hidden, in_functors, is_among,
    is_ordering, mentions, name_of, sibling, split_arguments, twin, unborrowed,
};

const RECURSION: &str = "recursion; use a loop with an array as its stack";

/// The methods of an atomic, which `impel-views` defines in `functors/effect.rs`.
const ATOMIC_METHODS: &str = "load store swap compare_and_swap fetch_add fetch_sub fetch_min \
    fetch_max fetch_and fetch_or fetch_xor";

/// The callee for a `path` that has the name of a function such as `glam::vec3`, and may be that function.
fn glam_constructor(path: &Path) -> Option<TokenStream> {
    const NAMES: &str =
        "vec2 vec3 vec3a vec4 dvec2 dvec3 dvec4 ivec2 ivec3 ivec4 uvec2 uvec3 uvec4";
    let name = &path.segments.last()?.ident;
    let may_be_glams = cfg!(feature = "glam") && is_among(name, NAMES);
    may_be_glams.then(|| quote!(__impel::Namesake(__impel::glam_functions::#name, #path).callee()))
}

impl Lowering {
    /// An argument of a function or a method, in the form that its parameter can take.
    pub(super) fn argument(&mut self, expr: &Expr) -> Result<TokenStream> {
        let target = bare(unborrowed(expr));
        Ok(match bare(expr) {
            Expr::Lit(ExprLit { lit: Lit::Str(_), .. }) => quote!(#expr),
            Expr::Reference(it) if it.mutability.is_none() && !self.is_passed_whole(target) => {
                self.locate(target)?.into_argument()
            }
            _ if self.named(expr) == Some(Local::Shared) => quote!(#expr.clone()),
            _ if self.is_constant(expr) => quote!(#expr.__impel_argument()),
            _ if let Some(name) = name_of(expr).filter(|_| self.named(expr).is_none()) => {
                self.named_functors.push(name.clone());
                checked("Name", name.span(), quote!(#name.__impel_device_function()))
            }
            _ => self.exact_argument(expr)?,
        })
    }

    /// Whether `expr` is something that no `Val` or `Place` stands for.
    fn is_passed_whole(&self, expr: &Expr) -> bool {
        self.is_list(expr)
            || self.is_atomics(expr)
            || matches!(expr, Expr::Closure(_))
            || matches!(self.named(expr), Some(Local::Closure | Local::Functor))
    }

    /// An argument of a closure, whose parameters coerce nothing.
    fn exact_argument(&mut self, expr: &Expr) -> Result<TokenStream> {
        let target = bare(unborrowed(expr));
        Ok(match bare(expr) {
            _ if self.is_atomics(expr) => root(target).to_token_stream(),
            _ if self.is_list(expr) => self.slice(expr)?,
            _ if let Expr::Closure(closure) = target => self.closure(closure)?,
            _ if matches!(self.named(target), Some(Local::Closure | Local::Functor)) => {
                quote!(&#target)
            }
            _ if self.named(expr) == Some(Local::Exclusive) => quote!(#expr.clone()),
            Expr::Reference(it) if it.mutability.is_some() => self.locate(target)?.exclusive(),
            _ => self.expr(expr)?,
        })
    }

    fn arguments<'a>(
        &mut self,
        exprs: impl IntoIterator<Item = &'a Expr>,
    ) -> Result<Vec<TokenStream>> {
        exprs.into_iter().map(|expr| self.argument(expr)).collect()
    }

    /// Calls the twin of `method` on `witness`.
    fn call_twin(
        &mut self,
        witness: TokenStream,
        method: &Ident,
        generics: impl ToTokens,
        arguments: &[TokenStream],
    ) -> TokenStream {
        let twin = twin(method);
        let argument = bundle(arguments);
        self.twins.insert(twin.clone());
        checked("Method", method.span(), quote!(#witness.#twin #generics(#argument)))
    }

    pub(super) fn method_call(&mut self, call: &ExprMethodCall) -> Result<TokenStream> {
        let method = &call.method;
        let receiver = bare(&call.receiver);
        if let Some(code) = self.special_method(call)? {
            return Ok(code);
        }
        if matches!(&self.own, Own::Method(own) if own == method)
            && name_of(receiver) == Some(&this())
        {
            return unsupported(method, RECURSION);
        }
        let may_change = |argument: &Expr| {
            has_effects(argument)
                && root(receiver).is_some_and(|name| mentions(argument.to_token_stream(), name))
        };
        let subject = match () {
            () if self.is_list(receiver) => self.slice(receiver)?,
            () if self.named(receiver) == Some(Local::Object) => quote!(#receiver.clone()),
            () => match self.locate(receiver)? {
                Located::Mutable(place) if call.args.iter().any(may_change) => {
                    quote!(__impel::Snapshot::of(#place))
                }
                located => located.into_argument(),
            },
        };
        let name = hidden("receiver");
        let arguments = [vec![quote!(#name)], self.arguments(&call.args)?].concat();
        let call = self.call_twin(
            quote!(__impel::Receiver::witness(&#name)),
            method,
            &call.turbofish,
            &arguments,
        );
        Ok(quote!(({ let #name = #subject; #call })))
    }

    /// A method whose receiver is no element and no slice, or whose result's type decides its code.
    fn special_method(&mut self, call: &ExprMethodCall) -> Result<Option<TokenStream>> {
        let method = &call.method;
        let span = method.span();
        let receiver = bare(&call.receiver);
        Ok(Some(match receiver {
            _ if is_among(method, ITERATOR_METHODS) => {
                return unsupported(method, "an iterator except in the head of a `for` loop");
            }
            _ if method == "len" && self.is_atomics(receiver) => quote!(#receiver.length()),
            _ if method == "len" && self.named(receiver) == Some(Local::Sink) => {
                quote!(#receiver.length())
            }
            _ if method == "into" && call.args.is_empty() => {
                let counterpart = in_functors("From", span);
                let source = self.expr(receiver)?;
                quote_spanned!(span=> #counterpart::on_device(#source))
            }
            Expr::Index(index) if self.is_atomics(&index.expr) => {
                if !is_among(method, ATOMIC_METHODS) {
                    return unsupported(
                        method,
                        &format!("this method of an atomic; it has `{ATOMIC_METHODS}`"),
                    );
                }
                if let Some(ordering) = call.args.iter().find(|argument| is_ordering(argument)) {
                    return unsupported(
                        ordering,
                        "an ordering; its atomics are relaxed, so leave it out",
                    );
                }
                let atomics = root(&index.expr);
                let position = self.expr(&index.index)?;
                let args = self.exprs(&call.args)?;
                quote_spanned!(span=> #atomics.at(#position).#method(#(#args),*))
            }
            Expr::Range(range) if method == "contains" && call.args.len() == 1 => {
                let [start, end, item] = ["start", "end", "item"].map(hidden);
                let start_value = self.exprs(range.start.as_deref())?;
                let end_value = self.exprs(range.end.as_deref())?;
                let item_value = self.expr(&call.args[0])?;
                let after_start = range
                    .start
                    .iter()
                    .map(|_| reaches_start(quote!(#item), range.limits, quote!(#start)));
                let before_end = range
                    .end
                    .iter()
                    .map(|_| is_within_end(quote!(#item), range.limits, quote!(#end)));
                quote!(({
                    #(let #start = #start_value;)*
                    #(let #end = #end_value;)*
                    let #item = #item_value;
                    __impel::lit(true) #(& #after_start)* #(& #before_end)*
                }))
            }
            _ => return Ok(None),
        }))
    }

    pub(super) fn call(&mut self, call: &ExprCall) -> Result<TokenStream> {
        let span = call.func.span();
        if let Some(name) = name_of(&call.func)
            && matches!(self.local(name), Some(Local::Closure | Local::Functor))
        {
            self.called_closures.push(name.clone());
            let args = call.args.iter().map(|argument| self.exact_argument(argument));
            let args: Vec<TokenStream> = args.collect::<Result<_>>()?;
            return Ok(quote_spanned!(span=> #name(#(#args),*)));
        }
        let Some(callee) = Callee::of(call) else {
            return unsupported(
                &call.func,
                "this function; it can call those marked `#[functor]`, by their paths",
            );
        };
        Ok(match callee {
            Callee::Constant => quote_spanned!(span=> __impel::lit(#call)),
            Callee::Fence => quote!(
                ({
                    __impel::fence();
                    __impel::lit(())
                })
            ),
            Callee::Swap => {
                let args = self.arguments(&call.args)?;
                quote_spanned!(span=> __impel::swap(#(#args),*))
            }
            Callee::Constructor(path) => {
                let args = self.exprs(&call.args)?;
                construct(path, (0..args.len()).map(Member::from).collect(), args, None)
            }
            Callee::Associated { path, function, .. } => {
                let witness = sibling(path, "__impel_witness");
                if function == "from" {
                    let counterpart = in_functors("From", span);
                    let args = self.exprs(&call.args)?;
                    let converted = quote_spanned!(span=> #counterpart::on_device(#(#args),*));
                    return Ok(quote!(__impel::of_type(#witness, #converted)));
                }
                let is_own = matches!(&self.own, Own::Method(own) if own == function);
                if is_own && path.path.segments[0].ident == "Self" {
                    return unsupported(path, RECURSION);
                }
                let args = self.arguments(&call.args)?;
                self.call_twin(quote!(#witness()), function, split_arguments(&path.path).1, &args)
            }
            Callee::Functor(path) | Callee::Library { path, .. } if matches!(&self.own, Own::Function(own) if path.is_ident(own)) =>
            {
                return unsupported(path, RECURSION);
            }
            Callee::Library { path, searches } => self.library_call(call, path, searches)?,
            Callee::Functor(path) => {
                let (path, generics) = split_arguments(path);
                let argument = bundle(&self.arguments(&call.args)?);
                let callee = glam_constructor(&path).unwrap_or_else(|| {
                    self.called_functions.extend(path.get_ident().cloned());
                    quote!(#path)
                });
                checked("Function", span, quote!(#callee.__impel_device #generics(#argument)))
            }
        })
    }

    /// A search takes a slice, a needle and an order. The other functions take what helpers take.
    fn library_call(
        &mut self,
        call: &ExprCall,
        path: &Path,
        searches: bool,
    ) -> Result<TokenStream> {
        let args = match call.args.iter().collect::<Vec<_>>()[..] {
            [items, needle, order] if searches && let Some(order) = self.order(order)? => {
                let items = self.argument(items)?;
                vec![quote!(&__impel::SliceArgument::slice(#items)), self.expr(needle)?, order]
            }
            _ => self.arguments(&call.args)?,
        };
        let (path, generics) = split_arguments(path);
        Ok(quote_spanned!(call.func.span()=> #path::on_device #generics(#(#args),*)))
    }

    /// The `Comparer`, if `expr` is an order.
    fn order(&self, expr: &Expr) -> Result<Option<TokenStream>> {
        match (direction(expr), expr) {
            (Some(constructor), _) => Ok(Some(quote!(&__impel::OrderPlan::#constructor().open()))),
            _ if self.named(expr) == Some(Local::Order) => Ok(Some(quote!(&#expr))),
            (_, Expr::MethodCall(call)) if !matches!(self.order(&call.receiver), Ok(None)) => {
                unsupported(
                    expr,
                    "this order; capture it, as in `functor!([order: impl Order<u32>] |..| ..)`",
                )
            }
            _ => Ok(None),
        }
    }
}
