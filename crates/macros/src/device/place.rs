//! Places, references, slices and assignments.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Expr, ExprIndex, Ident, Member, RangeLimits, Result, UnOp};

use super::{Local, Lowering, unsupported};
use crate::syntax::{apply, bare, hidden, is_capitalised, name_of, ranged, unborrowed};

/// A field of a `Val` or of a `Place`.
pub fn field(whole: TokenStream, member: &Member) -> TokenStream {
    let it = hidden("it");
    quote!(#whole.field(|#it| &#it.#member))
}

/// A translated place expression, whose subscripts have run and which has not yet been read.
pub enum Located {
    /// A `Val`.
    Value(TokenStream),
    /// A `Place` that Rust may not let the body write.
    Fixed(TokenStream),
    /// A `Place` that it does.
    Mutable(TokenStream),
}

impl Located {
    fn map(self, f: impl FnOnce(TokenStream) -> TokenStream) -> Self {
        match self {
            Self::Value(code) => Self::Value(f(code)),
            Self::Fixed(code) => Self::Fixed(f(code)),
            Self::Mutable(code) => Self::Mutable(f(code)),
        }
    }

    /// A `Val` or a `Place`, whichever it is.
    pub fn into_argument(self) -> TokenStream {
        let (Self::Value(code) | Self::Fixed(code) | Self::Mutable(code)) = self;
        code
    }

    /// The `Val` that it holds.
    pub fn read(self) -> TokenStream {
        match self {
            Self::Value(value) => value,
            Self::Fixed(place) | Self::Mutable(place) => quote!(#place.get()),
        }
    }

    /// The `Place` that `&mut` gives.
    pub fn exclusive(self) -> TokenStream {
        let argument = self.into_argument();
        quote!(__impel::Argument::exclusive(#argument))
    }
}

/// The name at the start of a place expression.
pub fn root(expr: &Expr) -> Option<&Ident> {
    match bare(expr) {
        Expr::Field(access) => root(&access.base),
        Expr::Index(index) => root(&index.expr),
        Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => root(&unary.expr),
        other => name_of(other),
    }
}

impl Lowering {
    /// The local that `expr` names, if it is only a name.
    pub(super) fn named(&self, expr: &Expr) -> Option<Local> {
        self.local(name_of(expr)?)
    }

    /// Whether `expr` is the path of a constant, as far as its spelling shows.
    pub(super) fn is_constant(&self, expr: &Expr) -> bool {
        matches!(bare(expr), Expr::Path(_))
            && name_of(expr).is_none_or(|name| is_capitalised(name) && self.local(name).is_none())
    }

    /// Whether `expr` is a slice, a captured view or sink, or a range of anything.
    pub(super) fn is_list(&self, expr: &Expr) -> bool {
        let expr = unborrowed(expr);
        ranged(expr).is_some()
            || matches!(self.named(expr), Some(Local::Slice | Local::Table | Local::Sink))
    }

    /// Whether `expr` is a whole vector of atomics.
    pub(super) fn is_atomics(&self, expr: &Expr) -> bool {
        let expr = unborrowed(expr);
        match ranged(expr) {
            Some((whole, range)) => {
                range.start.is_none() && range.end.is_none() && self.is_atomics(whole)
            }
            None => self.named(expr) == Some(Local::Atomics),
        }
    }

    pub(super) fn locate(&mut self, expr: &Expr) -> Result<Located> {
        let expr = bare(expr);
        Ok(match expr {
            Expr::Path(_) if self.is_constant(expr) => {
                Located::Fixed(quote!(#expr.__impel_place()))
            }
            Expr::Path(_) if self.named(expr) == Some(Local::Shared) => {
                Located::Fixed(quote!(#expr.clone()))
            }
            Expr::Path(_)
                if matches!(self.named(expr), Some(Local::Variable | Local::Exclusive)) =>
            {
                Located::Mutable(quote!(#expr.clone()))
            }
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => self.locate(&unary.expr)?,
            Expr::Reference(reference) => self.locate(&reference.expr)?,
            Expr::Field(access) => {
                self.locate(&access.base)?.map(|whole| field(whole, &access.member))
            }
            Expr::Index(index) if ranged(expr).is_none() => self.subscript(index)?,
            _ => Located::Value(self.expr(expr)?),
        })
    }

    fn subscript(&mut self, index: &ExprIndex) -> Result<Located> {
        let span = index.span();
        let base = bare(&index.expr);
        if self.is_atomics(base) {
            return unsupported(index, "an atomic except by a method such as `.load()`");
        }
        if let Some(name) =
            name_of(base).filter(|name| self.local(name).is_none() && !is_capitalised(name))
        {
            let why = format!(
                "`{name}` is not captured; list it first, as in `functor!([{name}: [u32]] |..| ..)`"
            );
            return Err(Error::new_spanned(name, why));
        }
        if self.is_list(base) || self.is_constant(base) {
            let is_mutable = matches!(
                root(base).and_then(|name| self.local(name)),
                Some(Local::Slice | Local::Sink | Local::Variable | Local::Exclusive)
            );
            let list =
                if self.is_list(base) { self.list(base)? } else { quote!(#base.__impel_place()) };
            let position = self.expr(&index.index)?;
            let item = quote_spanned!(span=> #list.at(#position));
            return Ok(if is_mutable { Located::Mutable(item) } else { Located::Fixed(item) });
        }
        let whole = match self.locate(base)? {
            Located::Value(value) => Located::Fixed(quote!(__impel::Place::fixed(#value))),
            place => place,
        };
        let position = self.expr(&index.index)?;
        Ok(whole.map(|whole| {
            apply("Index", "on_device", index.bracket_token.span.join(), &[whole, position])
        }))
    }

    /// The `Slice` or the `TracedView` for an `expr` that [is a list](Self::is_list).
    pub(super) fn list(&mut self, expr: &Expr) -> Result<TokenStream> {
        let is_exclusive = matches!(bare(expr), Expr::Reference(it) if it.mutability.is_some());
        let expr = bare(unborrowed(expr));
        let Some((whole, range)) = ranged(expr) else {
            if self.named(expr) == Some(Local::Sink) {
                self.read_sinks.extend(name_of(expr).cloned());
            }
            return Ok(quote!(#expr.clone()));
        };
        if let RangeLimits::Closed(limits) = range.limits {
            return unsupported(limits, "`..=` to take a slice; use `..`");
        }
        let whole = match self.is_list(whole) {
            true => self.list(whole)?,
            false => {
                let array = self.locate(whole)?;
                let array = if is_exclusive { array.exclusive() } else { array.into_argument() };
                quote_spanned!(whole.span()=> __impel::SliceArgument::slice(#array))
            }
        };
        if range.start.is_none() && range.end.is_none() {
            return Ok(whole);
        }
        let view = hidden("view");
        let start =
            range.start.as_ref().map_or(Ok(quote!(__impel::lit(0usize))), |it| self.expr(it))?;
        let end = range.end.as_ref().map_or(Ok(quote!(#view.length())), |it| self.expr(it))?;
        Ok(quote!(({ let #view = #whole; #view.part(#start, #end) })))
    }

    /// The `Slice` for an `expr` that [is a list](Self::is_list).
    pub(super) fn slice(&mut self, expr: &Expr) -> Result<TokenStream> {
        self.list(expr).map(|list| quote!(__impel::SliceArgument::slice(#list)))
    }

    /// The `Place` that an assignment to `target` writes.
    pub(super) fn target(&mut self, target: &Expr) -> Result<TokenStream> {
        // A sink that is only given whole items need not be a view.
        if let Expr::Index(index) = bare(target)
            && self.named(&index.expr) == Some(Local::Sink)
        {
            let sink = &index.expr;
            let position = self.expr(&index.index)?;
            return Ok(quote!(#sink.at(#position)));
        }
        self.updated(target)
    }

    /// The `Place` that an assignment to `target` may read too.
    pub(super) fn updated(&mut self, target: &Expr) -> Result<TokenStream> {
        if self.named(target) == Some(Local::Exclusive) {
            return unsupported(
                target,
                "a reference that is pointed elsewhere; to write through it, add `*`",
            );
        }
        match self.locate(target) {
            Ok(Located::Mutable(place)) => Ok(place),
            Err(error)
                if !root(target).is_some_and(|name| self.local(name) == Some(Local::Atomics)) =>
            {
                Err(error)
            }
            _ => Err(Error::new_spanned(
                target,
                "a functor can assign only to its own `mut` variables, through `&mut`, and to the items of a capture such as `out: &mut [u32]`",
            )),
        }
    }
}
