//! Questions about syntax that the host and the device translation must answer alike.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Expr, ExprCall, ExprRange, Ident, Path, UnOp};

/// A hygienic identifier, which the user's code cannot see.
pub fn hidden(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

/// The one argument that stands for `parts`: the part itself if there is one, else their tuple.
pub fn bundle<T: ToTokens>(parts: &[T]) -> TokenStream {
    match parts {
        [only] => quote!(#only),
        _ => quote!((#(#parts),*)),
    }
}

/// Whether `expr` is a literal, perhaps negated or in brackets, which needs no translation.
pub fn is_literal(expr: &Expr) -> bool {
    match expr {
        Expr::Lit(_) => true,
        Expr::Paren(inner) => is_literal(&inner.expr),
        Expr::Group(inner) => is_literal(&inner.expr),
        Expr::Unary(unary) => !matches!(unary.op, UnOp::Deref(_)) && is_literal(&unary.expr),
        _ => false,
    }
}

/// Whether a name follows Rust's convention for constants and types.
pub fn is_capitalised(name: &Ident) -> bool {
    name.to_string().starts_with(char::is_uppercase)
}

/// The name of the function behind an operator, and whether the operator also assigns.
pub fn operator(op: &BinOp) -> Option<(&'static str, bool)> {
    const NAMES: [(&str, &str); 16] = [
        ("+", "add"),
        ("-", "sub"),
        ("*", "mul"),
        ("/", "div"),
        ("%", "rem"),
        ("<<", "shl"),
        (">>", "shr"),
        ("&", "bitand"),
        ("|", "bitor"),
        ("^", "bitxor"),
        ("==", "eq"),
        ("!=", "ne"),
        ("<", "lt"),
        ("<=", "le"),
        (">", "gt"),
        (">=", "ge"),
    ];
    let text = op.to_token_stream().to_string();
    let find = |text: &str| NAMES.iter().find(|entry| entry.0 == text).map(|entry| entry.1);
    let plain = find(&text).map(|name| (name, false));
    plain.or_else(|| Some((find(text.strip_suffix('=')?)?, true)))
}

/// Whether `expr` may have a side effect: it assigns, or it calls a method on an indexed item,
/// which may be an atomic operation.
pub fn has_effects(expr: &Expr) -> bool {
    struct Finder(bool);

    impl VisitMut for Finder {
        fn visit_expr_mut(&mut self, expr: &mut Expr) {
            self.0 |= match expr {
                Expr::Assign(_) => true,
                Expr::Binary(binary) => matches!(operator(&binary.op), Some((_, true))),
                Expr::MethodCall(call) => matches!(*call.receiver, Expr::Index(_)),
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
    /// A function of a number type, such as `f32::from_bits`.
    Number { ty: Path, function: &'a Ident },
    /// A tuple struct's constructor.
    Constructor(&'a Path),
    /// A function of `impel::kernel`, or a `#[functor]` that has the name of one.
    Library { path: &'a Path, searches: bool },
    /// A `#[functor]`.
    Functor(&'a Path),
}

impl<'a> Callee<'a> {
    pub fn of(call: &'a ExprCall) -> Option<Self> {
        let Expr::Path(path) = &*call.func else { return None };
        let names: Vec<&Ident> = path.path.segments.iter().map(|segment| &segment.ident).collect();
        let among = |name: &Ident, list: &[&str]| list.iter().any(|entry| name == entry);
        Some(match names[..] {
            [.., owner, last]
                if call.args.is_empty()
                    && among(last, &["zero", "one", "default"])
                    && (is_capitalised(owner) || among(owner, NUMBERS)) =>
            {
                Self::Constant
            }
            _ if path.qself.is_some() => return None,
            [.., ty, function] if among(ty, NUMBERS) => {
                let segments = path.path.segments.iter().take(names.len() - 1).cloned().collect();
                Self::Number { ty: Path { segments, ..path.path.clone() }, function }
            }
            [.., last] if is_capitalised(last) => Self::Constructor(&path.path),
            [.., owner, _] if is_capitalised(owner) => return None,
            [.., last] if is_library(last) => {
                Self::Library { path: &path.path, searches: among(last, SEARCHES) }
            }
            _ => Self::Functor(&path.path),
        })
    }
}

const NUMBERS: &[&str] =
    &["u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "usize", "f16", "bf16", "f32", "f64"];

const SEARCHES: &[&str] = &[
    "lower_bound",
    "upper_bound",
    "binary_search",
    "equal_range",
    "eytzinger_lower_bound",
    "eytzinger_upper_bound",
];

/// Whether `impel::kernel` has a function of this name. Such a function is a plain function, for
/// the host and for `#[cube]`, and so cannot also be a functor. A module of the same name has its
/// `on_host` and `on_device` forms.
pub fn is_library(name: &Ident) -> bool {
    const OTHERS: &str = "div_ceil div_at_least_one int_pow nth_root_floor floor_log2 \
        round_down_to_power_of_two bitwise_eq bitwise_eq_floats radix_key eytzinger_position \
        eytzinger_rank";
    OTHERS.split_whitespace().chain(SEARCHES.iter().copied()).any(|known| name == known)
}

/// `path::name`, with `path`'s type arguments moved to the end.
pub fn associated(path: &Path, name: &str) -> TokenStream {
    let mut path = path.clone();
    let last = path.segments.last_mut().expect("a path has a segment");
    let name = Ident::new(name, last.ident.span());
    let arguments = std::mem::take(&mut last.arguments);
    quote!(#path::#name #arguments)
}

/// `x`, if `expr` is `&x`.
pub fn unborrowed(expr: &Expr) -> &Expr {
    if let Expr::Reference(reference) = expr { &reference.expr } else { expr }
}

/// The parts of `whole[start..end]`.
pub fn ranged(expr: &Expr) -> Option<(&Expr, &ExprRange)> {
    let Expr::Index(index) = expr else { return None };
    let Expr::Range(range) = &*index.index else { return None };
    Some((&index.expr, range))
}
