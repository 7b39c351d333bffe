//! Rewrites of a body that run before both translations, and leave them fewer forms to know.

use quote::quote;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Expr, ExprBlock, ExprCast, ExprMacro, ExprMethodCall, Item, Macro, Pat, Path, Result, Stmt,
    Token, parse_quote, parse_quote_spanned,
};

use crate::places::hoist_subscripts;
use crate::syntax::{NUMBERS, bare, hidden, is_among, is_capitalised};

/// The body with `matches!` as a `match`, each assertion as an `if` and a `panic!`, and its subscripts
/// [hoisted](hoist_subscripts).
pub fn desugar(body: &Expr) -> Expr {
    let mut body = body.clone();
    Desugarer.visit_expr_mut(&mut body);
    hoist_subscripts(&body)
}

struct Desugarer;

impl VisitMut for Desugarer {
    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        if let Stmt::Macro(call) = statement {
            let expr = ExprMacro { attrs: Vec::new(), mac: call.mac.clone() };
            *statement = Stmt::Expr(expr.into(), call.semi_token);
        }
        visit_mut::visit_stmt_mut(self, statement);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let replacement = match expr {
            // A macro that does not parse is left for the device translation to report.
            Expr::Macro(call) => expand_macro(&call.mac).ok().flatten(),
            Expr::Cast(cast) => cast_inside_block(cast),
            Expr::MethodCall(call) => {
                wrap_function(call);
                None
            }
            _ => None,
        };
        match replacement {
            Some(replacement) => {
                *expr = replacement;
                self.visit_expr_mut(expr);
            }
            None => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}
}

fn expand_macro(call: &Macro) -> Result<Option<Expr>> {
    let name = call.path.segments.last().expect("a path has a segment").ident.to_string();
    if name == "matches" {
        return expand_matches.parse2(call.tokens.clone()).map(Some);
    }
    let plain_name = name.strip_prefix("debug_").unwrap_or(&name);
    let arguments = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)?;
    let (holds, message) = match (plain_name, &arguments.iter().collect::<Vec<_>>()[..]) {
        ("assert", [holds, message @ ..]) => (quote!(#holds), message.to_vec()),
        ("assert_eq", [a, b, message @ ..]) => (quote!((#a) == (#b)), message.to_vec()),
        ("assert_ne", [a, b, message @ ..]) => (quote!((#a) != (#b)), message.to_vec()),
        _ => return Ok(None),
    };
    let text = format!("assertion failed: {holds}");
    let message = if message.is_empty() { quote!("{}", #text) } else { quote!(#(#message),*) };
    let is_checked =
        (plain_name != name).then(|| quote!(const { ::core::cfg!(debug_assertions) } &&));
    let is_true = hidden("is_true");
    Ok(Some(
        parse_quote!(if #is_checked { let #is_true: bool = #holds; !#is_true } { ::core::panic!(#message) }),
    ))
}

fn expand_matches(input: ParseStream) -> Result<Expr> {
    let subject: Expr = input.parse()?;
    input.parse::<Token![,]>()?;
    let pattern = Pat::parse_multi_with_leading_vert(input)?;
    let guard = input.parse::<Option<Token![if]>>()?.map(|_| input.parse::<Expr>()).transpose()?;
    input.parse::<Option<Token![,]>>()?;
    let guard = guard.into_iter();
    Ok(parse_quote!((match (#subject) { #pattern #(if #guard)* => true, _ => false })))
}

/// `{ ..; value as T }`, if `cast` is `{ ..; value } as T`. Rust gives the cast's type to a literal that
/// ends the block.
fn cast_inside_block(cast: &ExprCast) -> Option<Expr> {
    let Expr::Block(block @ ExprBlock { label: None, .. }) = bare(&cast.expr) else { return None };
    let mut block = block.clone();
    let Some(Stmt::Expr(value, None)) = block.block.stmts.last_mut() else { return None };
    *value = Expr::Cast(ExprCast { expr: Box::new(value.clone()), ..cast.clone() });
    let statements = block.block.stmts;
    Some(parse_quote!(({ #(#statements)* })))
}

/// Turns `.map(Some)` or `.map(Point::length)` into a call with a closure.
fn wrap_function(call: &mut ExprMethodCall) {
    let takes_function = match call.args.len() {
        1 => is_among(&call.method, "map and_then filter is_some_and is_none_or"),
        _ => call.method == "map_or",
    };
    if takes_function
        && let Some(argument) = call.args.last_mut()
        && let Expr::Path(path) = argument
        && is_function_of_type(&path.path)
    {
        let item = hidden("item");
        *argument = parse_quote_spanned!(path.span()=> |#item| #path(#item));
    }
}

/// Whether `path` is a constructor or a type's function. A constant has no lower-case letter.
fn is_function_of_type(path: &Path) -> bool {
    let names: Vec<String> =
        path.segments.iter().map(|segment| segment.ident.to_string()).collect();
    let names_type =
        path.segments.iter().any(|it| is_capitalised(&it.ident) || is_among(&it.ident, NUMBERS));
    names_type && names.last().is_some_and(|last| last.contains(char::is_lowercase))
}
