//! A rewrite of assignments that runs before both translations. Each translation repeats an
//! assignment's target, which would otherwise evaluate its subscripts twice.

use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Pat, Stmt, parse_quote};

use crate::syntax::{hidden, is_literal, operator};

/// Moves the subscripts of each assignment's target to `let`s, so that each runs once. As in Rust,
/// they run after the right side, and the parts of a tuple are assigned one after another.
pub fn hoist_subscripts(body: &Expr) -> Expr {
    let mut body = body.clone();
    Hoister.visit_expr_mut(&mut body);
    body
}

struct Hoister;

impl VisitMut for Hoister {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if let Expr::Assign(assign) = expr
            && matches!(bare(&mut assign.left), Expr::Tuple(_))
        {
            let mut assignments = Vec::new();
            let pattern = destructure(&mut assign.left, &mut assignments);
            let value = &assign.right;
            *expr = parse_quote!({ let #pattern = #value; #(#assignments)* });
        }
        visit_mut::visit_expr_mut(self, expr);
        let (target, value) = match expr {
            Expr::Assign(assign) => (&mut assign.left, &mut assign.right),
            Expr::Binary(binary) if matches!(operator(&binary.op), Some((_, true))) => {
                (&mut binary.left, &mut binary.right)
            }
            _ => return,
        };
        let mut subscripts = subscripts(target);
        subscripts
            .retain(|subscript| !is_literal(subscript) && !matches!(subscript, Expr::Range(_)));
        // A subscript that is only a name is safe to read twice, unless another subscript can
        // assign to that name.
        if subscripts.iter().all(|subscript| matches!(subscript, Expr::Path(_))) {
            return;
        }
        let hoist = |(n, subscript): (usize, &mut Expr)| -> Stmt {
            let name = hidden(&format!("subscript{n}"));
            let subscript = std::mem::replace(subscript, parse_quote!(#name));
            parse_quote!(let #name = #subscript;)
        };
        let subscripts: Vec<Stmt> = subscripts.into_iter().enumerate().map(hoist).collect();
        let name = hidden("hoisted");
        let value = std::mem::replace(value, parse_quote!(#name));
        *expr = parse_quote!({ let #name = #value; #(#subscripts)* #expr; });
    }
}

/// `expr` without its brackets.
fn bare(expr: &mut Expr) -> &mut Expr {
    match expr {
        Expr::Paren(inner) => bare(&mut inner.expr),
        Expr::Group(inner) => bare(&mut inner.expr),
        _ => expr,
    }
}

/// A pattern with a new name for each place in `target`. It adds to `assignments` a statement that
/// assigns each name to its place.
fn destructure(target: &mut Expr, assignments: &mut Vec<Stmt>) -> Pat {
    match bare(target) {
        Expr::Infer(_) => parse_quote!(_),
        Expr::Tuple(tuple) => {
            let parts = tuple.elems.iter_mut().map(|part| destructure(part, assignments));
            parse_quote!((#(#parts,)*))
        }
        place => {
            let name = hidden(&format!("part{}", assignments.len()));
            assignments.push(parse_quote!(#place = #name;));
            parse_quote!(#name)
        }
    }
}

/// The subscripts of a place, in the order in which they run.
fn subscripts(place: &mut Expr) -> Vec<&mut Expr> {
    match bare(place) {
        Expr::Field(access) => subscripts(&mut access.base),
        Expr::Index(index) => {
            let mut all = subscripts(&mut index.expr);
            all.push(&mut index.index);
            all
        }
        _ => Vec::new(),
    }
}
