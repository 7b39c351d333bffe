//! Calls of functions and methods.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprCall, ExprMethodCall, Ident, Member, Pat, Path, Result, ReturnType};

use super::expr::construct;
use super::{Local, Lowering, unsupported};
use crate::syntax::{Callee, associated, hidden, unborrowed};

/// The methods that `impel_core::trace::Val` has for numbers.
const METHODS: &str = "min max clamp abs signum div_euclid rem_euclid \
    wrapping_add wrapping_sub wrapping_mul wrapping_neg wrapping_shl wrapping_shr saturating_add \
    saturating_sub pow abs_diff count_ones count_zeros leading_zeros trailing_zeros reverse_bits \
    rotate_left rotate_right is_power_of_two is_multiple_of div_ceil ilog2 \
    to_bits from_bits to_f32 to_f64 from_f32 \
    is_nan is_finite is_infinite is_sign_negative is_sign_positive copysign \
    floor ceil trunc round round_ties_even fract recip sqrt mul_add powi to_degrees to_radians \
    powf exp exp2 exp_m1 ln ln_1p log2 log10 cbrt hypot \
    sin cos sin_cos tan asin acos atan atan2 sinh cosh tanh";

fn check_method(name: &Ident) -> Result<()> {
    match METHODS.split_whitespace().any(|method| name == method) {
        true => Ok(()),
        false => unsupported(name, &format!("the method `{name}`")),
    }
}

impl Lowering {
    pub(super) fn method_call(&mut self, call: &ExprMethodCall) -> Result<TokenStream> {
        let method = &call.method;
        let receiver = &call.receiver;
        if method == "len" {
            return self.list(receiver).map(|list| quote!(#list.length()));
        }
        if method == "map" {
            return self.array_map(call);
        }
        if let Expr::Index(index) = &**receiver
            && matches!(self.named(&index.expr), Some(Local::Atomics))
        {
            let atomics = &index.expr;
            let position = self.expr(&index.index)?;
            let args = self.exprs(&call.args)?;
            return Ok(quote_spanned!(method.span()=> #atomics.at(#position).#method(#(#args),*)));
        }
        if matches!(self.named(receiver), Some(Local::Object)) && check_method(method).is_err() {
            let args = self.exprs(&call.args)?;
            return Ok(quote_spanned!(method.span()=> #receiver.#method(#(#args),*)));
        }
        check_method(method)?;
        let receiver = self.expr(receiver)?;
        let args = self.exprs(&call.args)?;
        Ok(quote_spanned!(method.span()=> __impel::Val::#method(#receiver, #(#args),*)))
    }

    /// `array.map(|item| ..)`. The closure is a function of its own to `return`, and no `break` leaves it.
    fn array_map(&mut self, call: &ExprMethodCall) -> Result<TokenStream> {
        let Some(Expr::Closure(closure)) = call.args.first() else {
            return unsupported(
                &call.method,
                "`map` except with a closure, as in `.map(|x| f(x))`",
            );
        };
        let array = self.expr(&call.receiver)?;
        let item = hidden("item");
        let parameters: Vec<&Pat> = closure.inputs.iter().collect();
        let outer_targets = std::mem::take(&mut self.targets);
        let outer_returns = std::mem::take(&mut self.returns);
        let body = self.scoped(|this| this.functor(&parameters, &item, &closure.body))?;
        self.targets = outer_targets;
        self.returns = outer_returns;
        let output = match &closure.output {
            ReturnType::Default => quote!(_),
            ReturnType::Type(_, ty) => quote!(#ty),
        };
        let on_device = quote!(|#item| -> __impel::Val<#output> { #body });
        Ok(quote_spanned!(call.method.span()=> __impel::Val::map(#array, #on_device)))
    }

    pub(super) fn call(&mut self, call: &ExprCall) -> Result<TokenStream> {
        let Some(callee) = Callee::of(call) else {
            return unsupported(&call.func, "this function; it can call those marked `#[functor]`");
        };
        if let Callee::Library { path, searches } = callee {
            return self.library_call(call, path, searches);
        }
        let span = call.func.span();
        let args = self.exprs(&call.args)?;
        Ok(match callee {
            Callee::Constant => quote_spanned!(span=> __impel::lit(#call)),
            Callee::Number { ty, function } if function == "from" => {
                quote_spanned!(span=> __impel::from::<#ty, _>(#(#args),*))
            }
            Callee::Number { ty, function } => {
                check_method(function)?;
                quote_spanned!(span=> __impel::Val::<#ty>::#function(#(#args),*))
            }
            Callee::Constructor(path) => {
                construct(path, (0..args.len()).map(Member::from).collect(), args, None)
            }
            Callee::Functor(path)
                if path.get_ident().is_some_and(|name| self.own_name.as_ref() == Some(name)) =>
            {
                return unsupported(path, "recursion");
            }
            Callee::Functor(path) | Callee::Library { path, .. } => {
                let argument = super::pack(&args);
                quote_spanned!(span=> ::impel::__private::Inline::inline(&#path, #argument))
            }
        })
    }

    /// A search takes a captured view, a needle and an order. The other functions take values.
    fn library_call(
        &mut self,
        call: &ExprCall,
        path: &Path,
        searches: bool,
    ) -> Result<TokenStream> {
        let args = match call.args.iter().collect::<Vec<_>>()[..] {
            [table, needle, order] if searches && self.is_order(order) => {
                let table = self.table(unborrowed(table))?;
                let needle = self.expr(needle)?;
                vec![quote!(&#table), needle, self.order(order)]
            }
            [table, _, order] if searches && self.table(unborrowed(table)).is_ok() => {
                let help =
                    "this order; capture it, as in `functor!([order: impl Order<u32>] |..| ..)`";
                return unsupported(order, help);
            }
            _ => self.exprs(&call.args)?,
        };
        let function = associated(path, "on_device");
        Ok(quote_spanned!(call.func.span()=> #function(#(#args),*)))
    }

    fn is_order(&self, expr: &Expr) -> bool {
        matches!(self.named(expr), Some(Local::Order)) || direction(expr).is_some()
    }

    fn order(&self, expr: &Expr) -> TokenStream {
        match direction(expr) {
            Some(constructor) => quote!(&__impel::OrderPlan::#constructor().open()),
            None => quote!(&#expr),
        }
    }
}

/// The `OrderPlan` constructor for `expr`, if `expr` is `Ascending` or `Descending`.
fn direction(expr: &Expr) -> Option<TokenStream> {
    let Expr::Path(path) = expr else { return None };
    match &*path.path.segments.last()?.ident.to_string() {
        "Ascending" => Some(quote!(default)),
        "Descending" => Some(quote!(descending)),
        _ => None,
    }
}
