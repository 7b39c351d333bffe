//! A body for the host: the user's own code, with captured views as slices, and functors called by their
//! hidden methods. Except in an `impl` block, integers wrap.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Block, Expr, ExprBinary, ExprBlock, ExprCall, ExprCast, ExprRange, Item, Lit, Pat, Type, UnOp,
    parse_quote, parse_quote_spanned,
};

use crate::device::{Local, Lowering};
use crate::syntax::{
    Callee, NUMBERS, apply, bare, bare_type, bundle, direction, hidden, in_functors, is_among,
    is_literal, name_of, operator, ranged, split_arguments, unborrowed,
};

/// The methods of numbers that `impel_views::host` replaces.
const REPLACED: &str = "abs pow min max clamp div_euclid rem_euclid";

/// The translation of a body that the device translation has accepted.
pub struct Translation<'a> {
    lowering: &'a Lowering,
    wraps: bool,
    /// Whether `as` may have a generic type on either side, which Rust's cannot.
    replaces_casts: bool,
}

fn host() -> TokenStream {
    quote!(::impel::__private::host)
}

impl<'a> Translation<'a> {
    pub fn wrapping(lowering: &'a Lowering) -> Self {
        Self { lowering, wraps: true, replaces_casts: true }
    }

    pub fn plain(lowering: &'a Lowering, is_generic: bool) -> Self {
        Self { lowering, wraps: false, replaces_casts: is_generic }
    }

    /// The statements of `body`, without their braces.
    pub fn body(mut self, body: &Expr) -> TokenStream {
        let mut body = body.clone();
        self.visit_expr_mut(&mut body);
        match &body {
            Expr::Block(ExprBlock { label: None, block: Block { stmts, .. }, .. }) => {
                quote!(#(#stmts)*)
            }
            _ => quote!(#body),
        }
    }

    /// The capture that `expr` names. A range of a captured view counts as that view.
    fn captured(&self, expr: &Expr) -> Option<Local> {
        match ranged(expr) {
            Some((whole, _)) => self.captured(whole).filter(|&local| local == Local::Table),
            None => self.lowering.capture(name_of(expr)?),
        }
    }

    fn is_list(&self, expr: &Expr) -> bool {
        matches!(self.captured(expr), Some(Local::Table | Local::Sink | Local::Atomics))
    }

    fn translated(&mut self, expr: &Expr) -> Expr {
        let mut expr = bare(expr).clone();
        self.visit_expr_mut(&mut expr);
        expr
    }

    /// The `ByView` of a captured view, or of a range of one.
    fn table(&mut self, expr: &Expr) -> TokenStream {
        let Some((whole, ExprRange { start, end, .. })) = ranged(expr) else {
            return quote!(#expr);
        };
        let whole = self.table(whole);
        let view = hidden("view");
        let start = start.as_ref().map_or(parse_quote!(0u32), |start| self.translated(start));
        let end = end.as_ref().map_or(parse_quote!(#view.length()), |end| self.translated(end));
        quote!(({ let #view = #whole; #view.part(#start, #end) }))
    }

    /// The replacement for `expr`, if it uses a captured view, sink or vector of atomics.
    fn captured_use(&mut self, expr: &Expr) -> Option<Expr> {
        let list = unborrowed(expr);
        Some(match expr {
            _ if self.captured(list) == Some(Local::Table) => {
                let table = self.table(list);
                parse_quote!((&*#table.items()))
            }
            _ if self.is_list(list) => parse_quote!(#list.whole()),
            Expr::Index(index) if self.is_list(&index.expr) && ranged(expr).is_none() => {
                let position = self.translated(&index.index);
                let whole = self.table(&index.expr);
                match self.captured(&index.expr) {
                    Some(Local::Table) => parse_quote_spanned!(expr.span()=> #whole.at(#position)),
                    _ => parse_quote_spanned!(expr.span()=> #whole[#position]),
                }
            }
            Expr::MethodCall(call) if self.captured(&call.receiver) == Some(Local::Table) => {
                let table = self.table(&call.receiver);
                match &*call.method.to_string() {
                    "len" => parse_quote!(#table.length()),
                    "is_empty" => parse_quote!((#table.length() == 0)),
                    _ => return None,
                }
            }
            Expr::Call(call) => self.search(call)?,
            _ => return None,
        })
    }

    /// A search of a captured view, which reads only the items that it compares.
    fn search(&mut self, call: &ExprCall) -> Option<Expr> {
        let Callee::Library { path, searches: true } = Callee::of(call)? else { return None };
        let [table, needle, order] = call.args.iter().collect::<Vec<_>>()[..] else { return None };
        let is_order = direction(order).is_some() || self.captured(order) == Some(Local::Order);
        if !is_order || self.captured(unborrowed(table)) != Some(Local::Table) {
            return None;
        }
        let (path, arguments) = split_arguments(path);
        let table = self.table(unborrowed(table));
        let needle = self.translated(needle);
        Some(parse_quote_spanned!(call.span()=> #path::on_host #arguments(#table, #needle, #order)))
    }

    /// The replacement for `expr`, whose parts are translated already.
    fn replace(&self, expr: &Expr) -> Option<Expr> {
        let span = expr.span();
        let host = host();
        Some(match expr {
            Expr::Path(_) if self.lowering.named_functors.contains(name_of(expr)?) => {
                parse_quote!(({ use #host::NameFallback as _; #expr.__impel_host_function() }))
            }
            Expr::Call(call) => self.call(call)?,
            Expr::Cast(it) if self.replaces_casts => cast(it)?,
            _ if !self.wraps => return None,
            Expr::Binary(binary) => arithmetic(binary)?,
            Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => {
                let negation = apply("Neg", "on_host", unary.op.span(), &[operand(&unary.expr)]);
                parse_quote!(#negation)
            }
            Expr::MethodCall(call) if is_among(&call.method, REPLACED) => {
                let receiver = operand(&call.receiver);
                let syn::ExprMethodCall { method, turbofish, args, .. } = call;
                parse_quote_spanned!(span=> #host::Receiver(#receiver).#method #turbofish(#args))
            }
            _ => return None,
        })
    }

    fn call(&self, call: &ExprCall) -> Option<Expr> {
        let host = host();
        let args: Vec<&Expr> = call.args.iter().collect();
        Some(match (Callee::of(call)?, &args[..]) {
            (Callee::Associated { path, function, of_number: true }, [receiver, rest @ ..])
                if self.wraps && is_among(function, REPLACED) =>
            {
                let ty = path.path.segments.iter().take(path.path.segments.len() - 1);
                parse_quote!(#host::Receiver::<#(#ty)::*>(#receiver).#function(#(#rest),*))
            }
            (Callee::Library { path, .. }, _) if !self.lowering.is_closure(path) => {
                let (path, arguments) = split_arguments(path);
                parse_quote_spanned!(call.span()=> #path::on_host #arguments(#(#args),*))
            }
            (Callee::Functor(path), _) if !self.lowering.is_closure(path) => {
                let (path, arguments) = split_arguments(path);
                let argument = bundle(&args);
                let call = quote_spanned!(path.span()=> #path.__impel_host #arguments(#argument));
                parse_quote!(({ #[allow(unused_imports)] use #host::NameFallback as _; #call }))
            }
            _ => return None,
        })
    }
}

impl VisitMut for Translation<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if is_literal(expr) || matches!(expr, Expr::Const(_)) {
            return;
        }
        if let Some(replacement) = self.captured_use(expr) {
            *expr = replacement;
            return;
        }
        match expr {
            Expr::Call(call) => call.args.iter_mut().for_each(|it| self.visit_expr_mut(it)),
            Expr::Repeat(array) => self.visit_expr_mut(&mut array.expr),
            _ => visit_mut::visit_expr_mut(self, expr),
        }
        if let Some(replacement) = self.replace(expr) {
            *expr = replacement;
        }
    }

    // Items, patterns and types hold only constant expressions, which must stay constant.
    fn visit_item_mut(&mut self, _: &mut Item) {}
    fn visit_pat_mut(&mut self, _: &mut Pat) {}
    fn visit_type_mut(&mut self, _: &mut Type) {}
}

/// An operand as a value, if it may be a reference.
fn operand(expr: &Expr) -> TokenStream {
    let host = host();
    let expr = bare(expr);
    match expr {
        Expr::Path(_) | Expr::MethodCall(_) | Expr::Reference(_) => {
            quote!(#host::Operand::value(#expr))
        }
        _ => quote!(#expr),
    }
}

fn arithmetic(binary: &ExprBinary) -> Option<Expr> {
    let (name, assigns) = operator(&binary.op).filter(|(name, _)| !name.starts_with("Bit"))?;
    let span = binary.op.span();
    let right = operand(&binary.right);
    if !assigns {
        let result = apply(&name, "on_host", span, &[operand(&binary.left), right]);
        return Some(parse_quote!(#result));
    }
    let left = bare(&binary.left);
    let value = hidden("operand");
    let result = apply(&name, "on_host", span, &[quote!(#left), quote!(#value)]);
    Some(parse_quote!({ let #value = #right; #left = #result; }))
}

/// The variant of `Widest` for `expr`, if it is a literal whose type only its cast decides.
fn untyped_literal(expr: &Expr) -> Option<TokenStream> {
    match bare(expr) {
        Expr::Lit(it) if it.lit.suffix().is_empty() => match it.lit {
            Lit::Int(_) => Some(quote!(Integer)),
            Lit::Float(_) => Some(quote!(Float)),
            _ => None,
        },
        Expr::Unary(unary) if is_literal(expr) => untyped_literal(&unary.expr),
        _ => None,
    }
}

/// `cast` in a form that takes generic types too, unless Rust's own is known to work.
pub fn cast(ExprCast { expr, ty, as_token, .. }: &ExprCast) -> Option<Expr> {
    let host = host();
    let name = if let Type::Path(path) = bare_type(ty) { path.path.get_ident() } else { None };
    let may_be_generic =
        name.is_some_and(|name| !is_among(name, NUMBERS) || is_among(name, "f16 bf16"));
    let operand = bare(expr);
    if is_literal(expr) && !may_be_generic {
        return None;
    }
    let counterpart = in_functors("Cast", as_token.span());
    let widest = match untyped_literal(expr) {
        Some(variant) => quote!(::impel::__private::lower::Widest::#variant(#operand)),
        None => quote_spanned!(as_token.span()=> #counterpart::widen(#operand)),
    };
    Some(parse_quote!(#host::cast::<#ty>(#widest)))
}
