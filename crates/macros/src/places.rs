//! A rewrite that comes before both translations, which each name an assignment's target twice.

use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Stmt, parse_quote};

use crate::syntax::{hidden, is_literal, operator};

/// Moves the subscripts of each assignment's target to `let`s, so that each runs once. As in Rust,
/// they run after the right side.
pub fn hoist_subscripts(body: &Expr) -> Expr {
    let mut body = body.clone();
    Hoister.visit_expr_mut(&mut body);
    body
}

struct Hoister;

impl VisitMut for Hoister {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        let (target, value) = match expr {
            Expr::Assign(assign) => (&mut assign.left, &mut assign.right),
            Expr::Binary(binary) if matches!(operator(&binary.op), Some((_, true))) => {
                (&mut binary.left, &mut binary.right)
            }
            _ => return,
        };
        let mut subscripts = Vec::new();
        hoist(target, &mut subscripts);
        if !subscripts.is_empty() {
            let name = hidden("hoisted");
            let value = std::mem::replace(value, parse_quote!(#name));
            *expr = parse_quote!({ let #name = #value; #(#subscripts)* #expr; });
        }
    }
}

fn hoist(target: &mut Expr, subscripts: &mut Vec<Stmt>) {
    match target {
        Expr::Paren(inner) => hoist(&mut inner.expr, subscripts),
        Expr::Group(inner) => hoist(&mut inner.expr, subscripts),
        Expr::Field(access) => hoist(&mut access.base, subscripts),
        Expr::Index(index) => {
            hoist(&mut index.expr, subscripts);
            if !is_literal(&index.index) && !matches!(*index.index, Expr::Path(_)) {
                let name = hidden(&format!("subscript{}", subscripts.len()));
                let subscript = std::mem::replace(&mut index.index, parse_quote!(#name));
                subscripts.push(parse_quote!(let #name = #subscript;));
            }
        }
        _ => {}
    }
}
