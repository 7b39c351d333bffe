//! Patterns: the names that they bind, and whether they match.

use proc_macro2::TokenStream;
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{Pat, PatIdent, RangeLimits, Result, Token};

use super::expr::field;
use super::{Local, Lowering, unsupported};
use crate::syntax::{hidden, is_capitalised};

/// The parts of a tuple, struct or array pattern, each with its part of `value`, or `None` for any
/// other pattern.
fn parts<'a>(pattern: &'a Pat, value: &TokenStream) -> Result<Option<Vec<(TokenStream, &'a Pat)>>> {
    let positional = |parts: &'a Punctuated<Pat, Token![,]>,
                      pick: &dyn Fn(usize) -> TokenStream| {
        let is_rest = |part: &&Pat| matches!(part, Pat::Rest(_));
        if let Some(rest) = parts.iter().rev().skip(1).find(is_rest) {
            return unsupported(rest, "`..` except at the end of a pattern");
        }
        let named = parts.iter().filter(|part| !is_rest(part)).enumerate();
        Ok(named.map(|(position, part)| (pick(position), part)).collect())
    };
    let of_tuple = |position: usize| field(value.clone(), &position.into());
    Ok(Some(match pattern {
        Pat::Tuple(tuple) => positional(&tuple.elems, &of_tuple)?,
        Pat::TupleStruct(tuple) => positional(&tuple.elems, &of_tuple)?,
        Pat::Slice(array) => positional(&array.elems, &|n| quote!(#value.at(__impel::lit(#n))))?,
        Pat::Struct(fields) => fields
            .fields
            .iter()
            .map(|part| (field(value.clone(), &part.member), &*part.pat))
            .collect(),
        _ => return Ok(None),
    }))
}

/// Whether a name in a `match` arm is a constant, judged by its capital letter. A wrong guess
/// causes a compile error, and never wrong code.
fn is_constant(name: &PatIdent) -> bool {
    is_capitalised(&name.ident) && name.subpat.is_none() && name.mutability.is_none()
}

impl Lowering {
    /// The statements that compute `value` and bind the names in `pattern` to its parts.
    pub(super) fn bind(
        &mut self,
        pattern: &Pat,
        value: TokenStream,
        refutable: bool,
    ) -> Result<TokenStream> {
        let whole = hidden("whole");
        let (pattern, ty) = match pattern {
            Pat::Type(typed) => (&*typed.pat, Some(&typed.ty)),
            _ => (pattern, None),
        };
        let ty = ty.into_iter();
        let names = self.names(pattern, &quote!(#whole), refutable)?;
        Ok(quote!(let #whole #(: __impel::Val<#ty>)* = #value; #names))
    }

    fn names(
        &mut self,
        pattern: &Pat,
        value: &TokenStream,
        refutable: bool,
    ) -> Result<TokenStream> {
        if let Some(parts) = parts(pattern, value)? {
            let bind = |(value, part)| self.names(part, &value, refutable);
            return parts.into_iter().map(bind).collect();
        }
        match pattern {
            Pat::Ident(name) if refutable && is_constant(name) => Ok(TokenStream::new()),
            Pat::Ident(PatIdent { by_ref: None, mutability, ident, subpat, .. }) => {
                let inner = subpat.as_ref().map(|inner| self.names(&inner.1, value, refutable));
                let inner = inner.transpose()?;
                let (local, value) = match mutability {
                    Some(_) => (Local::Variable, quote!(__impel::Var::new(#value))),
                    None => (Local::Value, value.clone()),
                };
                self.declare(ident, local);
                Ok(quote!(#inner let #ident = #value;))
            }
            Pat::Paren(inner) => self.names(&inner.pat, value, refutable),
            Pat::Or(or) => {
                for case in &or.cases {
                    if !self.names(case, value, refutable)?.is_empty() {
                        return unsupported(case, "names inside a `|` pattern");
                    }
                }
                Ok(TokenStream::new())
            }
            Pat::Wild(_) | Pat::Lit(_) | Pat::Path(_) | Pat::Range(_) => Ok(TokenStream::new()),
            _ => unsupported(pattern, "this pattern"),
        }
    }
}

/// A [`test()`] for each choice among the `|`s in `pattern`.
pub fn alternatives(pattern: &Pat, value: &TokenStream) -> Result<Vec<TokenStream>> {
    if let Some(parts) = parts(pattern, value)? {
        let mut tests = vec![quote!(__impel::lit(true))];
        for (value, part) in parts {
            let choices = alternatives(part, &value)?;
            let extend = |test| choices.iter().map(move |choice| quote!((#test & #choice)));
            tests = tests.into_iter().flat_map(extend).collect();
        }
        return Ok(tests);
    }
    match pattern {
        Pat::Or(or) => {
            let cases = or.cases.iter().map(|case| alternatives(case, value));
            Ok(cases.collect::<Result<Vec<_>>>()?.concat())
        }
        Pat::Ident(PatIdent { subpat: Some((_, inner)), .. }) => alternatives(inner, value),
        Pat::Paren(inner) => alternatives(&inner.pat, value),
        _ => Ok(vec![test(pattern, value)?]),
    }
}

/// A `Val<bool>` that says whether `value` matches `pattern`.
pub fn test(pattern: &Pat, value: &TokenStream) -> Result<TokenStream> {
    let all = |tests: Vec<TokenStream>| quote!((__impel::lit(true) #(& #tests)*));
    if let Some(parts) = parts(pattern, value)? {
        let tests = parts.iter().map(|(value, part)| test(part, value));
        return Ok(all(tests.collect::<Result<_>>()?));
    }
    let equals = quote!(__impel::eq(#value, __impel::lit(#pattern)));
    Ok(match pattern {
        Pat::Lit(_) | Pat::Path(_) => equals,
        Pat::Ident(name) if is_constant(name) => equals,
        Pat::Ident(PatIdent { subpat: Some((_, inner)), .. }) => test(inner, value)?,
        Pat::Ident(_) | Pat::Wild(_) => all(Vec::new()),
        Pat::Paren(inner) => test(&inner.pat, value)?,
        Pat::Range(range) => {
            let below = if matches!(range.limits, RangeLimits::Closed(_)) {
                quote!(le)
            } else {
                quote!(lt)
            };
            let start =
                range.start.iter().map(|start| quote!(__impel::ge(#value, __impel::lit(#start))));
            let end =
                range.end.iter().map(|end| quote!(__impel::#below(#value, __impel::lit(#end))));
            all(start.chain(end).collect())
        }
        Pat::Or(or) => {
            let cases =
                or.cases.iter().map(|case| test(case, value)).collect::<Result<Vec<_>>>()?;
            quote!((#(#cases)|*))
        }
        _ => return unsupported(pattern, "this pattern"),
    })
}
