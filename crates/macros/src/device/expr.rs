//! Expressions that do not jump.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    BinOp, Error, Expr, ExprBinary, ExprCast, ExprStruct, Ident, Member, Path, RangeLimits, Result,
    UnOp,
};

use super::pattern::picker;
use super::{Local, Lowering, unsupported};
use crate::host;
use crate::syntax::{apply, bare, hidden, in_functors, is_literal, name_of, operator, ranged};

impl Lowering {
    pub(super) fn exprs<'a>(
        &mut self,
        exprs: impl IntoIterator<Item = &'a Expr>,
    ) -> Result<Vec<TokenStream>> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    pub(super) fn expr(&mut self, expr: &Expr) -> Result<TokenStream> {
        let expr = bare(expr);
        let span = expr.span();
        let constant = quote_spanned!(span=> __impel::lit(#expr));
        Ok(match expr {
            _ if is_literal(expr) || self.is_constant(expr) => constant,
            Expr::Const(_) => constant,
            Expr::Path(_) => self.variable(name_of(expr).expect("any other path is a constant"))?,
            Expr::Cast(cast) => self.cast(cast)?,
            Expr::Unary(unary) => {
                let name = match unary.op {
                    UnOp::Neg(_) => "Neg",
                    UnOp::Not(_) => "Not",
                    _ => return Ok(self.locate(expr)?.read()),
                };
                apply(name, "on_device", unary.op.span(), &[self.expr(&unary.expr)?])
            }
            Expr::Binary(binary) => self.binary(binary)?,
            Expr::Assign(assign) => {
                let value = self.expr(&assign.right)?;
                if let Expr::Infer(_) = bare(&assign.left) {
                    return Ok(quote!(({ let _ = #value; __impel::lit(()) })));
                }
                let name = hidden("assigned");
                let target = self.target(&assign.left)?;
                quote!(({ let #name = #value; #target.set(#name); __impel::lit(()) }))
            }
            Expr::Index(_) if ranged(expr).is_some() => return unsupported(expr, SLICE_AS_VALUE),
            Expr::Field(_) | Expr::Index(_) => self.locate(expr)?.read(),
            Expr::Reference(reference) if reference.mutability.is_some() => {
                return unsupported(expr, EXCLUSIVE_AS_VALUE);
            }
            Expr::Reference(reference) if self.named(&reference.expr) == Some(Local::Exclusive) => {
                self.locate(expr)?.read()
            }
            Expr::Reference(reference) => self.expr(&reference.expr)?,
            Expr::Tuple(tuple) if tuple.elems.is_empty() => constant,
            Expr::Tuple(tuple) => {
                let parts = self.exprs(&tuple.elems)?;
                quote_spanned!(span=> __impel::Pack::pack((#(#parts,)*)))
            }
            Expr::Struct(literal) => self.struct_literal(literal)?,
            Expr::Call(call) => self.call(call)?,
            Expr::MethodCall(call) => self.method_call(call)?,
            Expr::Closure(_) => return unsupported(expr, CLOSURE_AS_VALUE),
            Expr::Array(array) if array.elems.iter().all(is_literal) => constant,
            Expr::Array(array) => {
                let items = self.exprs(&array.elems)?;
                quote_spanned!(span=> __impel::Val::array([#(#items),*]))
            }
            Expr::Repeat(array) => {
                let item = self.expr(&array.expr)?;
                let len = &array.len;
                quote_spanned!(span=> __impel::Val::array([#item; #len]))
            }
            Expr::Range(_) => {
                return unsupported(
                    expr,
                    "a range except in a `for`, in a subscript or with `.contains(&x)`",
                );
            }
            _ => {
                let flow = self.flow(expr)?;
                quote!((#flow))
            }
        })
    }

    /// The value of a local.
    fn variable(&self, name: &Ident) -> Result<TokenStream> {
        match self.local(name) {
            Some(Local::Value | Local::Object) => Ok(quote!(#name)),
            Some(Local::Variable | Local::Shared) => Ok(quote!(#name.get())),
            Some(Local::Exclusive) => unsupported(name, EXCLUSIVE_AS_VALUE),
            Some(Local::Order) => unsupported(name, "a captured order except in a search"),
            Some(Local::Closure | Local::Functor) => unsupported(name, CLOSURE_AS_VALUE),
            Some(Local::Slice | Local::Table | Local::Sink | Local::Atomics) => {
                unsupported(name, SLICE_AS_VALUE)
            }
            None => Err(Error::new_spanned(
                name,
                format!(
                    "`{name}` is not captured; list it first, as in `functor!([{name}: f32] |..| ..)`"
                ),
            )),
        }
    }

    fn cast(&mut self, cast: &ExprCast) -> Result<TokenStream> {
        if is_literal(&cast.expr) {
            let constant = host::cast(cast).unwrap_or_else(|| cast.clone().into());
            return Ok(quote_spanned!(cast.span()=> __impel::lit(#constant)));
        }
        let span = cast.as_token.span();
        let counterpart = in_functors("Cast", span);
        let value = self.expr(&cast.expr)?;
        let ty = &cast.ty;
        Ok(quote_spanned!(span=> #counterpart::on_device::<#ty>(#value)))
    }

    fn binary(&mut self, binary: &ExprBinary) -> Result<TokenStream> {
        let span = binary.op.span();
        if let Some((name, true)) = operator(&binary.op) {
            // As in Rust, the right side runs before the left is read.
            let [operand, place] = ["operand", "updated"].map(hidden);
            let right = self.expr(&binary.right)?;
            let target = self.updated(&binary.left)?;
            let result = apply(&name, "on_device", span, &[quote!(#place.get()), quote!(#operand)]);
            return Ok(quote!(({
                let #operand = #right;
                let #place = #target;
                #place.set(#result);
                __impel::lit(())
            })));
        }
        let left = self.expr(&binary.left)?;
        let right = self.expr(&binary.right)?;
        Ok(match binary.op {
            BinOp::And(_) => quote!(__impel::choose(#left, || #right, || __impel::lit(false))),
            BinOp::Or(_) => quote!(__impel::choose(#left, || __impel::lit(true), || #right)),
            BinOp::Eq(_) => quote_spanned!(span=> __impel::equal(#left, #right)),
            BinOp::Ne(_) => quote_spanned!(span=> (!__impel::equal(#left, #right))),
            BinOp::Lt(_) => compare(quote!(Lt), span, left, right),
            BinOp::Le(_) => compare(quote!(Le), span, left, right),
            BinOp::Gt(_) => compare(quote!(Gt), span, left, right),
            BinOp::Ge(_) => compare(quote!(Ge), span, left, right),
            _ => {
                let Some((name, _)) = operator(&binary.op) else {
                    return unsupported(binary.op, "this operator");
                };
                apply(&name, "on_device", span, &[left, right])
            }
        })
    }

    fn struct_literal(&mut self, literal: &ExprStruct) -> Result<TokenStream> {
        let members = literal.fields.iter().map(|field| field.member.clone()).collect();
        let values = self.exprs(literal.fields.iter().map(|field| &field.expr))?;
        let rest = literal.rest.as_ref().map(|rest| self.expr(rest)).transpose()?;
        Ok(construct(&literal.path, members, values, rest))
    }
}

/// `left < right`, or another `comparison` by order.
fn compare(
    comparison: TokenStream,
    span: Span,
    left: TokenStream,
    right: TokenStream,
) -> TokenStream {
    apply("Order", "on_device", span, &[quote!(__impel::Comparison::#comparison), left, right])
}

/// Whether `item` is not before the `start` of a range that has these `limits`.
pub fn reaches_start(item: TokenStream, limits: RangeLimits, start: TokenStream) -> TokenStream {
    compare(quote!(Ge), limits.span(), item, start)
}

/// Whether `item` is not past the `end` of a range that has these `limits`.
pub fn is_within_end(item: TokenStream, limits: RangeLimits, end: TokenStream) -> TokenStream {
    let comparison = match limits {
        RangeLimits::Closed(_) => quote!(Le),
        RangeLimits::HalfOpen(_) => quote!(Lt),
    };
    compare(comparison, limits.span(), item, end)
}

const SLICE_AS_VALUE: &str =
    "a slice as a value; index it, loop over it, pass it, or name it with `let`";
const EXCLUSIVE_AS_VALUE: &str =
    "a `&mut` as a value; read it with `*`, pass it, match on it, or name it with `let`";
const CLOSURE_AS_VALUE: &str = "a closure as a value; call it, pass it, or name it with `let`";

/// The struct or the variant at `path`, with these members, and the others from `rest`.
pub fn construct(
    path: &Path,
    members: Vec<Member>,
    values: Vec<TokenStream>,
    rest: Option<TokenStream>,
) -> TokenStream {
    let names: Vec<Ident> = (0..members.len()).map(|n| hidden(&format!("field{n}"))).collect();
    let start = rest.unwrap_or_else(
        || quote!(__impel::lit(#path { #(#members: __impel::stand_in(#names)),* })),
    );
    let pickers = members.iter().map(|member| picker(|part| quote!(#path { #member: #part, .. })));
    quote!(({
        let (#(#names,)*) = (#(#values,)*);
        #start #(.with_part(#pickers, #names))*
    }))
}
