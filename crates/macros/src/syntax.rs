//! What both translations must read in the same way.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{BinOp, Expr, ExprCall, Ident, Path, UnOp};

/// An identifier of ours, which the user's code cannot see.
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

/// What a call expression calls.
pub enum Callee<'a> {
    /// A function with no arguments that gives a constant, such as `T::zero()`.
    Constant,
    /// A function of a number type, such as `f32::from_bits`.
    Number { ty: &'a Ident, function: &'a Ident },
    /// A tuple struct's constructor.
    Constructor(&'a Path),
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
            [ty, function] if among(ty, NUMBERS) => Self::Number { ty, function },
            [.., last] if is_capitalised(last) => Self::Constructor(&path.path),
            [.., owner, _] if is_capitalised(owner) => return None,
            _ => Self::Functor(&path.path),
        })
    }
}

const NUMBERS: &[&str] = &["u32", "i32", "u64", "i64", "usize", "f32", "f64"];
