//! A functor's body for the host: the user's own code, with wrapping arithmetic.

use proc_macro2::TokenStream;
use quote::quote;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Block, Expr, ExprBlock, ExprRange, Ident, Item, Pat, Stmt, Type, UnOp, parse_quote_spanned,
};

use crate::syntax::{Callee, associated, bundle, hidden, is_literal, operator, ranged, unborrowed};

/// The operators and methods that `impel_views::host` replaces.
const REPLACED: &[&str] = &[
    "add",
    "sub",
    "mul",
    "div",
    "rem",
    "shl",
    "shr",
    "abs",
    "pow",
    "min",
    "max",
    "clamp",
    "div_euclid",
    "rem_euclid",
];

/// Translates a body that the device translation has accepted, and returns the statements without
/// their braces. `tables` are the captured views.
pub fn translate(body: &Expr, tables: &[&Ident]) -> TokenStream {
    let mut body = body.clone();
    Rewriter(tables).visit_expr_mut(&mut body);
    match &body {
        Expr::Block(ExprBlock { label: None, block: Block { stmts, .. }, .. }) => {
            quote!(#(#stmts)*)
        }
        _ => quote!(#body),
    }
}

struct Rewriter<'a>(&'a [&'a Ident]);

impl VisitMut for Rewriter<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if is_literal(expr) || matches!(expr, Expr::Const(_)) {
            return;
        }
        visit_mut::visit_expr_mut(self, expr);
        if let Some(replacement) = replace(expr, self.0) {
            *expr = replacement;
        }
    }

    // Items, patterns and types hold only constant expressions, which must stay constant.
    fn visit_item_mut(&mut self, _: &mut Item) {}
    fn visit_pat_mut(&mut self, _: &mut Pat) {}
    fn visit_type_mut(&mut self, _: &mut Type) {}
}

/// An operand without its brackets, which an argument does not need.
fn bare(expr: &Expr) -> &Expr {
    if let Expr::Paren(inner) = expr { &inner.expr } else { expr }
}

/// Whether a translated expression is a captured view, or a range of one.
fn is_table(expr: &Expr, tables: &[&Ident]) -> bool {
    match expr {
        Expr::Path(path) => tables.iter().any(|name| path.path.is_ident(*name)),
        Expr::MethodCall(call) => call.method == "part",
        Expr::Paren(inner) => is_table(&inner.expr, &[]),
        Expr::Block(block) => {
            matches!(block.block.stmts.last(), Some(Stmt::Expr(last, None)) if is_table(last, &[]))
        }
        _ => false,
    }
}

fn replace(expr: &Expr, tables: &[&Ident]) -> Option<Expr> {
    let span = expr.span();
    let function = |name: &str| {
        let name = Ident::new(name, span);
        quote!(::impel::__private::host::#name)
    };
    let replaced = |name: &str| REPLACED.contains(&name).then(|| function(name));
    if let Some((whole, ExprRange { start, end, .. })) = ranged(expr) {
        let start = start.as_ref().map_or(quote!(0u32), |start| quote!(#start));
        let view = hidden("view");
        return Some(match end {
            Some(end) => parse_quote_spanned!(span=> #whole.part(#start, #end)),
            None => {
                parse_quote_spanned!(span=> ({ let #view = #whole; #view.part(#start, #view.length()) }))
            }
        });
    }
    Some(match expr {
        Expr::Binary(binary) => {
            let (name, assigns) = operator(&binary.op)?;
            let function = replaced(name)?;
            let left = bare(&binary.left);
            let right = bare(&binary.right);
            let operand = hidden("operand");
            match assigns {
                true => {
                    parse_quote_spanned!(span=> { let #operand = #right; #left = #function(#left, #operand); })
                }
                false => parse_quote_spanned!(span=> #function(#left, #right)),
            }
        }
        Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => {
            let function = function("neg");
            let operand = bare(&unary.expr);
            parse_quote_spanned!(span=> #function(#operand))
        }
        Expr::Index(index) if is_table(&index.expr, tables) => {
            let table = &index.expr;
            let index = &index.index;
            parse_quote_spanned!(span=> #table.at(#index))
        }
        Expr::MethodCall(call) if call.method == "len" && is_table(&call.receiver, tables) => {
            let table = &call.receiver;
            parse_quote_spanned!(span=> #table.length())
        }
        Expr::MethodCall(call) => {
            let function = replaced(&call.method.to_string())?;
            let args = &call.args;
            let receiver = bare(&call.receiver);
            parse_quote_spanned!(span=> #function(#receiver, #args))
        }
        Expr::Call(call) => match Callee::of(call)? {
            Callee::Number { ty, function } => {
                let function = replaced(&function.to_string())?;
                let args = &call.args;
                parse_quote_spanned!(span=> #function::<#ty>(#args))
            }
            Callee::Library { path, .. } => {
                let function = associated(path, "on_host");
                let args = call.args.iter().map(unborrowed);
                parse_quote_spanned!(span=> #function(#(#args),*))
            }
            Callee::Functor(path) => {
                let argument = bundle(&call.args.iter().collect::<Vec<_>>());
                parse_quote_spanned!(span=> ::impel::Functor::call(&#path, #argument))
            }
            Callee::Constant | Callee::Constructor(_) => return None,
        },
        _ => return None,
    })
}
