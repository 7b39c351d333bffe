//! Expressions that do not jump.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    BinOp, Error, Expr, ExprBinary, ExprBlock, ExprCast, ExprGroup, ExprParen, ExprPath,
    ExprStruct, Ident, Member, RangeLimits, Result, Stmt, UnOp,
};

use super::{Local, Lowering, unsupported};
use crate::syntax::{hidden, is_capitalised, is_literal, operator, ranged};

/// A field of a `Val`.
pub fn field(whole: TokenStream, member: &Member) -> TokenStream {
    let it = hidden("it");
    quote!(#whole.field(|#it| &#it.#member))
}

impl Lowering {
    pub(super) fn exprs<'a>(
        &mut self,
        exprs: impl IntoIterator<Item = &'a Expr>,
    ) -> Result<Vec<TokenStream>> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    pub(super) fn expr(&mut self, expr: &Expr) -> Result<TokenStream> {
        let span = expr.span();
        let constant = quote_spanned!(span=> __impel::lit(#expr));
        Ok(match expr {
            _ if is_literal(expr) => constant,
            Expr::Const(_) => constant,
            Expr::Cast(cast) if is_literal(&cast.expr) => constant,
            // Rust gives the cast's type to a literal that ends the block.
            Expr::Cast(cast) if let Some(block) = cast_inside_block(cast) => self.expr(&block)?,
            Expr::Path(path) => self.variable(path)?.unwrap_or(constant),
            Expr::Paren(inner) => self.expr(&inner.expr)?,
            Expr::Group(inner) => self.expr(&inner.expr)?,
            Expr::Cast(cast) => {
                let value = self.expr(&cast.expr)?;
                let ty = &cast.ty;
                quote_spanned!(span=> __impel::Val::cast::<#ty>(#value))
            }
            Expr::Unary(unary) => {
                let operand = self.expr(&unary.expr)?;
                match unary.op {
                    UnOp::Neg(_) => quote_spanned!(span=> __impel::neg(#operand)),
                    UnOp::Not(_) => quote_spanned!(span=> __impel::not(#operand)),
                    _ => {
                        return unsupported(unary.op, "`*`; its arguments and captures are values");
                    }
                }
            }
            Expr::Binary(binary) => self.binary(binary)?,
            Expr::Assign(assign) => {
                let value = self.expr(&assign.right)?;
                let name = hidden("assigned");
                let assignments = self.assign(&assign.left, quote!(#name))?;
                quote!(({ let #name = #value; #assignments __impel::lit(()) }))
            }
            Expr::Field(access) => field(self.expr(&access.base)?, &access.member),
            Expr::Tuple(tuple) if tuple.elems.is_empty() => constant,
            Expr::Tuple(tuple) => {
                let parts = self.exprs(&tuple.elems)?;
                quote_spanned!(span=> __impel::Pack::pack((#(#parts,)*)))
            }
            Expr::Struct(literal) => self.struct_literal(literal)?,
            Expr::Index(index) if self.is_array(&index.expr) => {
                let mut steps = Vec::new();
                let read = self.place(expr, &mut steps)?;
                quote!(({ #(#steps)* #read }))
            }
            Expr::Index(index) => {
                let whole = match self.named(&index.expr) {
                    Some(Local::Atomics) => {
                        return unsupported(expr, "an atomic except by a method such as `.load()`");
                    }
                    Some(Local::Sink) => {
                        let sink = &index.expr;
                        self.read_sinks.push(syn::parse_quote!(#sink));
                        quote!(#sink)
                    }
                    _ => self.list(&index.expr)?,
                };
                let position = self.expr(&index.index)?;
                quote_spanned!(span=> #whole.at(#position))
            }
            Expr::Call(call) => self.call(call)?,
            Expr::MethodCall(call) => self.method_call(call)?,
            Expr::Macro(call) => return unsupported(&call.mac.path, "macros"),
            Expr::Closure(_) => return unsupported(expr, "closures; call a `#[functor]` instead"),
            Expr::Reference(_) => return unsupported(expr, "references; pass the value"),
            Expr::Array(array) => {
                let items = self.exprs(&array.elems)?;
                quote_spanned!(span=> __impel::Val::array([#(#items),*]))
            }
            Expr::Repeat(array) => {
                let item = self.expr(&array.expr)?;
                let len = &array.len;
                quote_spanned!(span=> __impel::Val::array([#item; #len]))
            }
            Expr::Let(_) => return unsupported(expr, "`if let` or `while let`; use `match`"),
            _ => {
                let flow = self.flow(expr)?;
                quote!((#flow))
            }
        })
    }

    /// The code that reads the place `expr`. The statements that evaluate its subscripts are added
    /// to `steps`, and must run first. As in Rust, a variable is read after its subscripts, since
    /// they may assign to it.
    pub(super) fn place(
        &mut self,
        expr: &Expr,
        steps: &mut Vec<TokenStream>,
    ) -> Result<TokenStream> {
        let step = |steps: &mut Vec<TokenStream>, value: TokenStream| {
            let name = hidden(&format!("step{}", steps.len()));
            steps.push(quote!(let #name = #value;));
            quote!(#name)
        };
        Ok(match expr {
            Expr::Path(_) => self.expr(expr)?,
            Expr::Paren(inner) => self.place(&inner.expr, steps)?,
            Expr::Group(inner) => self.place(&inner.expr, steps)?,
            Expr::Field(access) => field(self.place(&access.base, steps)?, &access.member),
            Expr::Index(index) if self.is_array(&index.expr) => {
                let whole = self.place(&index.expr, steps)?;
                let position = step(steps, self.expr(&index.index)?);
                quote_spanned!(expr.span()=> #whole.at(#position))
            }
            _ => step(steps, self.expr(expr)?),
        })
    }

    /// The value of a local, or `None` for a constant.
    fn variable(&self, path: &ExprPath) -> Result<Option<TokenStream>> {
        let Some(name) = path.path.get_ident().filter(|_| path.qself.is_none()) else {
            return Ok(None);
        };
        match self.local(name) {
            Some(Local::Value | Local::Object) => Ok(Some(quote!(#name))),
            Some(Local::Variable) => Ok(Some(quote!(#name.get()))),
            Some(Local::Order) => unsupported(name, "a captured order except in a search"),
            Some(Local::Table | Local::Sink | Local::Atomics) => {
                unsupported(name, "a captured view except by `[index]` and `.len()`")
            }
            None if is_capitalised(name) => Ok(None),
            None => Err(Error::new_spanned(
                name,
                format!(
                    "`{name}` is not captured; list it first, as in `functor!([{name}: f32] |..| ..)`"
                ),
            )),
        }
    }

    /// Whether indexing `expr` indexes an array, and not a captured view, sink or vector of
    /// atomics.
    pub(super) fn is_array(&self, expr: &Expr) -> bool {
        match (self.named(expr), expr) {
            (Some(local), _) => matches!(local, Local::Value | Local::Variable | Local::Object),
            (None, Expr::Path(path)) => path.path.get_ident().is_none_or(is_capitalised),
            _ => ranged(expr).is_none(),
        }
    }

    /// Translates something that can be indexed: an array, or a captured view, sink or vector of
    /// atomics.
    pub(super) fn list(&mut self, expr: &Expr) -> Result<TokenStream> {
        match self.named(expr) {
            Some(Local::Sink | Local::Atomics) => Ok(quote!(#expr)),
            _ if self.is_array(expr) => self.expr(expr),
            _ => self.table(expr),
        }
    }

    /// The captured view that `expr` names, or a range of it.
    pub(super) fn table(&mut self, expr: &Expr) -> Result<TokenStream> {
        if let Some((whole, range)) = ranged(expr) {
            let whole = self.table(whole)?;
            if let RangeLimits::Closed(limits) = range.limits {
                return unsupported(limits, "`..=` to index a view; use `..`");
            }
            let mut end =
                |end: &Option<Box<Expr>>, open| end.as_ref().map_or(Ok(open), |end| self.expr(end));
            let start = end(&range.start, quote!(__impel::lit(0u32)))?;
            let view = hidden("view");
            let end = end(&range.end, quote!(#view.length()))?;
            return Ok(quote!(({ let #view = &#whole; #view.part(#start, #end) })));
        }
        match self.named(expr) {
            Some(Local::Table) => Ok(quote!(#expr)),
            _ => Err(Error::new_spanned(
                expr,
                "this is not a captured view; list it first, as in `functor!([table: [u32]] |..| ..)`",
            )),
        }
    }

    /// The local that `expr` names, if it is only a name.
    pub(super) fn named(&self, expr: &Expr) -> Option<&Local> {
        let Expr::Path(path) = expr else { return None };
        self.local(path.path.get_ident()?)
    }

    fn binary(&mut self, binary: &ExprBinary) -> Result<TokenStream> {
        let left = self.expr(&binary.left)?;
        let right = self.expr(&binary.right)?;
        let span = binary.op.span();
        let Some((name, assigns)) = operator(&binary.op) else {
            return match binary.op {
                BinOp::And(_) => {
                    Ok(quote!(__impel::choose(#left, || #right, || __impel::lit(false))))
                }
                BinOp::Or(_) => {
                    Ok(quote!(__impel::choose(#left, || __impel::lit(true), || #right)))
                }
                _ => unsupported(binary.op, "this operator"),
            };
        };
        let function = Ident::new(name, span);
        let operand = hidden("operand");
        if !assigns {
            return Ok(quote_spanned!(span=> __impel::#function(#left, #right)));
        }
        // As in Rust, the right side runs before the left is read.
        let result = quote_spanned!(span=> __impel::#function(#left, #operand));
        let assignment = self.assign(&binary.left, result)?;
        Ok(quote!(({ let #operand = #right; #assignment __impel::lit(()) })))
    }

    fn struct_literal(&mut self, literal: &ExprStruct) -> Result<TokenStream> {
        let members = literal.fields.iter().map(|field| field.member.clone()).collect();
        let values = self.exprs(literal.fields.iter().map(|field| &field.expr))?;
        let rest = literal.rest.as_ref().map(|rest| self.expr(rest)).transpose()?;
        Ok(construct(&literal.path, members, values, rest))
    }
}

/// `{ ..; value as T }`, if `cast` is `{ ..; value } as T`.
fn cast_inside_block(cast: &ExprCast) -> Option<Expr> {
    let mut operand = &*cast.expr;
    while let Expr::Paren(ExprParen { expr, .. }) | Expr::Group(ExprGroup { expr, .. }) = operand {
        operand = expr;
    }
    let Expr::Block(block @ ExprBlock { label: None, .. }) = operand else { return None };
    let mut block = block.clone();
    let Some(Stmt::Expr(value, None)) = block.block.stmts.last_mut() else { return None };
    *value = Expr::Cast(ExprCast { expr: Box::new(value.clone()), ..cast.clone() });
    Some(Expr::Block(block))
}

/// A struct of type `path` with these members, and the others from `rest`.
pub fn construct(
    path: &syn::Path,
    members: Vec<Member>,
    values: Vec<TokenStream>,
    rest: Option<TokenStream>,
) -> TokenStream {
    let names: Vec<Ident> = (0..members.len()).map(|n| hidden(&format!("field{n}"))).collect();
    let start = rest.unwrap_or_else(
        || quote!(__impel::blank(|| #path { #(#members: __impel::witness(#names)),* })),
    );
    let it = hidden("it");
    quote!(({
        let (#(#names,)*) = (#(#values,)*);
        #start #(.with(|#it| &#it.#members, #names))*
    }))
}
