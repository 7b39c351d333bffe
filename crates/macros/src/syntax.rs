//! Questions about syntax that the host and the device translation must answer alike.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{
    BinOp, Expr, ExprCall, ExprPath, ExprRange, GenericParam, Generics, Ident, Path, PathArguments,
    Type, UnOp,
};

/// A hygienic identifier, which the user's code cannot see.
pub fn hidden(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

/// The path of the module that device code is written with.
pub fn lower() -> TokenStream {
    quote!(::impel::__private::lower)
}

/// The name of the function that emits a method's device code.
pub fn twin(method: &Ident) -> Ident {
    format_ident!("__impel_{}", method, span = method.span())
}

/// The one argument that stands for `parts`: the part itself if there is one, else their tuple.
pub fn bundle<T: ToTokens>(parts: &[T]) -> TokenStream {
    match parts {
        [only] => quote!(#only),
        _ => quote!((#(#parts),*)),
    }
}

/// `expr` without its brackets.
pub fn bare(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(inner) => bare(&inner.expr),
        Expr::Group(inner) => bare(&inner.expr),
        _ => expr,
    }
}

/// `ty` without its brackets.
pub fn bare_type(ty: &Type) -> &Type {
    match ty {
        Type::Paren(inner) => bare_type(&inner.elem),
        Type::Group(inner) => bare_type(&inner.elem),
        _ => ty,
    }
}

/// The name that `expr` is, if it is only that.
pub fn name_of(expr: &Expr) -> Option<&Ident> {
    match bare(expr) {
        Expr::Path(ExprPath { qself: None, path, .. }) => path.get_ident(),
        _ => None,
    }
}

/// Whether `expr` is a literal, perhaps negated or in brackets, which needs no translation.
pub fn is_literal(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Lit(_) => true,
        Expr::Unary(unary) => !matches!(unary.op, UnOp::Deref(_)) && is_literal(&unary.expr),
        _ => false,
    }
}

/// Whether a name follows Rust's convention for constants and types.
pub fn is_capitalised(name: &Ident) -> bool {
    name.to_string().starts_with(char::is_uppercase)
}

/// Whether `name` is among the `words` of a list.
pub fn is_among(name: &Ident, words: &str) -> bool {
    words.split_whitespace().any(|word| name == word)
}

/// Whether `name` occurs in `tokens`.
pub fn mentions(tokens: TokenStream, name: &Ident) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => ident == *name,
        TokenTree::Group(group) => mentions(group.stream(), name),
        _ => false,
    })
}

/// The operators that a type can implement, each with its trait in `std::ops`.
const OPERATORS: [(&str, &str); 10] = [
    ("+", "Add"),
    ("-", "Sub"),
    ("*", "Mul"),
    ("/", "Div"),
    ("%", "Rem"),
    ("<<", "Shl"),
    (">>", "Shr"),
    ("&", "BitAnd"),
    ("|", "BitOr"),
    ("^", "BitXor"),
];

/// The trait of `std::ops` behind an operator, and whether the operator assigns. A comparison has none.
pub fn operator(op: &BinOp) -> Option<(String, bool)> {
    let text = op.to_token_stream().to_string();
    let find = |text: &str| OPERATORS.iter().find(|entry| entry.0 == text).map(|entry| entry.1);
    let plain = find(&text).map(|name| (name.to_owned(), false));
    plain.or_else(|| Some((format!("{}Assign", find(text.strip_suffix('=')?)?), true)))
}

/// Whether `name` is that of an operator's trait in `std::ops`, other than `Index`.
pub fn is_operator_trait(name: &Ident) -> bool {
    let text = name.to_string();
    let binary = text.strip_suffix("Assign").unwrap_or(&text);
    OPERATORS.iter().any(|entry| entry.1 == binary) || is_among(name, "Neg Not")
}

/// The path of the trait that stands in functors for the trait of `std` that has this `name`.
pub fn in_functors(name: &str, span: Span) -> TokenStream {
    let name = format_ident!("{name}InFunctors", span = span);
    quote_spanned!(span=> ::impel::__private::lower::#name)
}

/// A call of the function `side`, `on_host` or `on_device`, of the operator that has this trait `name` in `std`.
/// rustc reports a missing `impl` at `span`, and alike for both sides, so only once.
pub fn apply(name: &str, side: &str, span: Span, operands: &[TokenStream]) -> TokenStream {
    let suffix = if name.ends_with("Assign") { "InFunctors" } else { "Operands" };
    let counterpart = format_ident!("{name}{suffix}", span = span);
    let side = Ident::new(side, span);
    let lower = quote_spanned!(span=> ::impel::__private::lower);
    quote_spanned!(span=> #lower::#counterpart::#side(#(#lower::at_operator(#operands)),*))
}

/// Whether `expr` may have a side effect: it assigns, or it calls something, which may take `&mut`.
pub fn has_effects(expr: &Expr) -> bool {
    struct Finder(bool);

    impl VisitMut for Finder {
        fn visit_expr_mut(&mut self, expr: &mut Expr) {
            self.0 |= match expr {
                Expr::Assign(_) | Expr::Call(_) | Expr::MethodCall(_) => true,
                Expr::Binary(binary) => matches!(operator(&binary.op), Some((_, true))),
                _ => false,
            };
            visit_mut::visit_expr_mut(self, expr);
        }
    }

    let mut finder = Finder(false);
    finder.visit_expr_mut(&mut expr.clone());
    finder.0
}

/// What a call expression calls.
pub enum Callee<'a> {
    /// A function with no arguments that gives a constant, such as `T::zero()`.
    Constant,
    /// A function of a type, such as `Point::new` or `f32::from_bits`.
    Associated { path: &'a ExprPath, function: &'a Ident, of_number: bool },
    /// The constructor of a tuple struct or of a variant.
    Constructor(&'a Path),
    /// `std::sync::atomic::fence`.
    Fence,
    /// `std::mem::swap`.
    Swap,
    /// A function of `impel::kernel`, or a `#[functor]` that has the name of one.
    Library { path: &'a Path, searches: bool },
    /// A `#[functor]`, or a closure.
    Functor(&'a Path),
}

impl<'a> Callee<'a> {
    pub fn of(call: &'a ExprCall) -> Option<Self> {
        let Expr::Path(path) = bare(&call.func) else { return None };
        let names: Vec<&Ident> = path.path.segments.iter().map(|segment| &segment.ident).collect();
        let (&last, owners) = names.split_last()?;
        let owner = owners.last().copied();
        let of_number = owner.is_some_and(|owner| is_among(owner, NUMBERS));
        let of_type = of_number || path.qself.is_some() || owner.is_some_and(is_capitalised);
        Some(match () {
            () if of_type && call.args.is_empty() && is_among(last, CONSTANT_FUNCTIONS) => {
                Self::Constant
            }
            () if is_capitalised(last) && path.qself.is_none() => Self::Constructor(&path.path),
            () if path.qself.as_ref().is_some_and(|qself| qself.position > 0) => return None,
            () if of_type => Self::Associated { path, function: last, of_number },
            () if last == "fence" && call.args.first().is_some_and(is_ordering) => Self::Fence,
            () if last == "swap" && owner.is_some_and(|owner| owner == "mem") => Self::Swap,
            () if is_library(last) => {
                Self::Library { path: &path.path, searches: is_among(last, SEARCHES) }
            }
            () => Self::Functor(&path.path),
        })
    }
}

/// The functions of a type that take nothing and are run on the host. Generic code has its constants as these.
const CONSTANT_FUNCTIONS: &str =
    "zero one default min_value max_value infinity neg_infinity nan epsilon";

pub const NUMBERS: &str = "u8 i8 u16 i16 u32 i32 u64 i64 usize f16 bf16 f32 f64";

/// Whether `expr` names one of `std`'s memory orderings.
pub fn is_ordering(expr: &Expr) -> bool {
    let Expr::Path(it) = expr else { return false };
    it.path.segments.last().is_some_and(|last| is_among(&last.ident, ORDERINGS))
}

const ORDERINGS: &str = "Relaxed Acquire Release AcqRel SeqCst";

const SEARCHES: &str =
    "lower_bound upper_bound binary_search equal_range eytzinger_lower_bound eytzinger_upper_bound";

/// Whether `impel::kernel` has a function of this name. Such a function is a plain function, for
/// the host and for `#[cube]`, and so cannot also be a functor. A module of the same name has its
/// `on_host` and `on_device` forms.
pub fn is_library(name: &Ident) -> bool {
    const OTHERS: &str = "div_ceil div_at_least_one int_pow nth_root_floor floor_log2 \
        round_down_to_power_of_two bitwise_eq bitwise_eq_floats radix_key eytzinger_position \
        eytzinger_rank";
    is_among(name, OTHERS) || is_among(name, SEARCHES)
}

/// The `OrderPlan` constructor for `expr`, if `expr` is `Ascending` or `Descending`.
pub fn direction(expr: &Expr) -> Option<TokenStream> {
    let Expr::Path(path) = expr else { return None };
    match &*path.path.segments.last()?.ident.to_string() {
        "Ascending" => Some(quote!(default)),
        "Descending" => Some(quote!(descending)),
        _ => None,
    }
}

/// `path` without the type arguments at its end, and those.
pub fn split_arguments(path: &Path) -> (Path, PathArguments) {
    let mut path = path.clone();
    let last = path.segments.last_mut().expect("a path has a segment");
    let arguments = std::mem::take(&mut last.arguments);
    (path, arguments)
}

/// The function `name` of the type that `path` names a function of.
pub fn sibling(path: &ExprPath, name: &str) -> ExprPath {
    let mut path = path.clone();
    let last = path.path.segments.last_mut().expect("a path has a segment");
    *last = Ident::new(name, last.ident.span()).into();
    path
}

/// `x`, if `expr` is `&x` or `&mut x`.
pub fn unborrowed(expr: &Expr) -> &Expr {
    if let Expr::Reference(reference) = bare(expr) { &reference.expr } else { expr }
}

/// The parts of `whole[start..end]`.
pub fn ranged(expr: &Expr) -> Option<(&Expr, &ExprRange)> {
    let Expr::Index(index) = bare(expr) else { return None };
    let Expr::Range(range) = bare(&index.index) else { return None };
    Some((&index.expr, range))
}

/// `::<T, N>`, which passes on the type and constant parameters of `generics`.
pub fn type_arguments(generics: &Generics) -> TokenStream {
    let names = generics.params.iter().filter_map(|parameter| match parameter {
        GenericParam::Type(it) => Some(&it.ident),
        GenericParam::Const(it) => Some(&it.ident),
        GenericParam::Lifetime(_) => None,
    });
    quote!(::<#(#names),*>)
}

/// `code`, with a check that it found a callee of this `sort`. A failure is reported at `span`.
pub fn checked(sort: &str, span: Span, code: TokenStream) -> TokenStream {
    let check = in_functors(sort, span);
    let result = Ident::new("__impel_result", span);
    let checked = quote_spanned!(span=> #check::checked(#result));
    quote!(({ let #result = #code; #checked }))
}

/// A hygienic name for each of `count` parameters.
pub fn value_names(count: usize) -> Vec<Ident> {
    (0..count).map(|n| hidden(&format!("value{n}"))).collect()
}
