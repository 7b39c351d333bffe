//! Patterns: the names that they bind, and whether they match.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Ident, Pat, PatIdent, Result, Token};

use super::expr::{is_within_end, reaches_start};
use super::{Local, Lowering, unsupported};
use crate::syntax::{hidden, is_capitalised};

/// What a pattern's names are taken from.
#[derive(Clone)]
pub enum Source {
    /// A `Val`.
    Value(TokenStream),
    /// A `Place`. If it `is_borrowed` by `&mut`, each name is a mutable reference, and else only a `ref mut`.
    Place { place: TokenStream, is_borrowed: bool },
}

impl Source {
    fn code(&self) -> &TokenStream {
        let (Self::Value(code) | Self::Place { place: code, .. }) = self;
        code
    }

    /// The source of the same sort that `code` gives.
    pub fn with_code(&self, code: TokenStream) -> Self {
        match *self {
            Self::Value(_) => Self::Value(code),
            Self::Place { is_borrowed, .. } => Self::Place { place: code, is_borrowed },
        }
    }

    /// Its `Val`.
    pub fn read(&self) -> TokenStream {
        match self {
            Self::Value(value) => value.clone(),
            Self::Place { place, .. } => quote!(#place.get()),
        }
    }
}

/// The host function that borrows one field. `shape` makes a pattern, given the one that binds that field.
pub fn picker(shape: impl FnOnce(TokenStream) -> TokenStream) -> TokenStream {
    let [it, part] = ["it", "part"].map(hidden);
    let pattern = shape(quote!(ref #part));
    quote!(|#it| match *#it { #pattern => ::core::option::Option::Some(#part), _ => ::core::option::Option::None })
}

/// Whether `pattern` is `..` or `name @ ..`.
fn is_rest(pattern: &Pat) -> bool {
    match pattern {
        Pat::Ident(PatIdent { subpat: Some((_, inner)), .. }) => is_rest(inner),
        _ => matches!(pattern, Pat::Rest(_)),
    }
}

/// A tuple, struct or array pattern with `_` for each part, except that part `chosen.0` is `chosen.1`.
fn shape(pattern: &Pat, chosen: Option<(usize, TokenStream)>) -> TokenStream {
    let nth = |position: usize, part: &Pat| match (&chosen, is_rest(part)) {
        (Some((wanted, binding)), true) if *wanted == position => quote!(#binding @ ..),
        (Some((wanted, binding)), false) if *wanted == position => binding.clone(),
        (_, true) => quote!(..),
        _ => quote!(_),
    };
    let listed = |parts: &Punctuated<Pat, Token![,]>| -> TokenStream {
        parts
            .iter()
            .enumerate()
            .map(|(position, part)| nth(position, part))
            .flat_map(|it| quote!(#it,))
            .collect()
    };
    match pattern {
        Pat::Tuple(tuple) => {
            let parts = listed(&tuple.elems);
            quote!((#parts))
        }
        Pat::Slice(array) => {
            let parts = listed(&array.elems);
            quote!([#parts])
        }
        Pat::TupleStruct(syn::PatTupleStruct { path, elems, .. }) => {
            let parts = listed(elems);
            quote!(#path(#parts))
        }
        Pat::Struct(syn::PatStruct { path, fields, .. }) => {
            let members = fields.iter().map(|field| &field.member);
            let parts =
                fields.iter().enumerate().map(|(position, field)| nth(position, &field.pat));
            quote!(#path { #(#members: #parts,)* .. })
        }
        _ => unreachable!("it has no parts"),
    }
}

/// The parts of a tuple, struct or array pattern, each with the code of its part of `whole`, or `None` for
/// any other pattern.
fn parts<'a>(pattern: &'a Pat, whole: &TokenStream) -> Option<Vec<(TokenStream, &'a Pat)>> {
    let parts: Vec<&Pat> = match pattern {
        Pat::Tuple(tuple) => tuple.elems.iter().collect(),
        Pat::TupleStruct(tuple) => tuple.elems.iter().collect(),
        Pat::Slice(array) => array.elems.iter().collect(),
        Pat::Struct(fields) => fields.fields.iter().map(|field| &*field.pat).collect(),
        _ => return None,
    };
    let located = |(position, part)| {
        let pick = picker(|binding| shape(pattern, Some((position, binding))));
        (quote!(#whole.part(#pick)), part)
    };
    let matters = |(_, part): &(usize, &Pat)| !matches!(part, Pat::Rest(_) | Pat::Wild(_));
    Some(parts.into_iter().enumerate().filter(matters).map(located).collect())
}

/// Whether a name in a refutable pattern is a constant, judged by its capital letter. A wrong guess
/// causes a compile error, and never wrong code.
fn is_constant(name: &PatIdent) -> bool {
    is_capitalised(&name.ident)
        && name.subpat.is_none()
        && name.mutability.is_none()
        && name.by_ref.is_none()
}

/// A name that a pattern binds.
struct Binding {
    name: Ident,
    local: Local,
    /// Its `Place` if it is a mutable reference, and else its `Val`.
    code: TokenStream,
}

fn bindings(pattern: &Pat, source: &Source, refutable: bool) -> Result<Vec<Binding>> {
    if let Some(parts) = parts(pattern, source.code()) {
        let each = parts
            .into_iter()
            .map(|(code, part)| bindings(part, &source.with_code(code), refutable));
        return Ok(each.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect());
    }
    match pattern {
        Pat::Ident(name) if refutable && is_constant(name) => Ok(Vec::new()),
        Pat::Ident(PatIdent { by_ref, mutability, ident, subpat, .. }) => {
            let (local, code) = match (source, by_ref.is_some(), mutability.is_some()) {
                (Source::Place { place, .. }, true, true)
                | (Source::Place { place, is_borrowed: true }, false, false) => {
                    (Local::Exclusive, quote!(#place.clone()))
                }
                (Source::Place { is_borrowed: true, .. }, false, true)
                | (Source::Value(_), true, true) => {
                    return unsupported(
                        pattern,
                        "this sort of `&mut`; bind it by a plain name, from `&mut place`",
                    );
                }
                (_, false, true) => (Local::Variable, source.read()),
                _ => (Local::Value, source.read()),
            };
            let mut all = subpat
                .as_ref()
                .map_or(Ok(Vec::new()), |inner| bindings(&inner.1, source, refutable))?;
            all.push(Binding { name: ident.clone(), local, code });
            Ok(all)
        }
        Pat::Paren(inner) => bindings(&inner.pat, source, refutable),
        Pat::Reference(inner) => bindings(&inner.pat, &Source::Value(source.read()), refutable),
        Pat::Or(or) => {
            let mut cases = or.cases.iter().rev();
            let mut all = bindings(cases.next().expect("it has a case"), source, refutable)?;
            for case in cases {
                let matches = test(case, &source.read())?;
                for Binding { name, local, code } in bindings(case, source, refutable)? {
                    if local == Local::Exclusive {
                        return unsupported(
                            case,
                            "a `&mut` name inside a `|` pattern here; use a `match`",
                        );
                    }
                    for later in all.iter_mut().filter(|later| later.name == name) {
                        let otherwise = &later.code;
                        later.code = quote!(__impel::select(#matches, #code, #otherwise));
                    }
                }
            }
            Ok(all)
        }
        Pat::Wild(_) | Pat::Rest(_) | Pat::Lit(_) | Pat::Path(_) | Pat::Range(_) => Ok(Vec::new()),
        _ => unsupported(pattern, "this pattern"),
    }
}

impl Lowering {
    /// The statements that evaluate `source`, and bind the names in `pattern` to its parts.
    pub(super) fn bind(
        &mut self,
        pattern: &Pat,
        source: Source,
        refutable: bool,
    ) -> Result<TokenStream> {
        let whole = hidden("whole");
        let start = source.code();
        let mut statements = match source {
            Source::Value(_) => quote!(let #whole = #start;),
            Source::Place { .. } => quote!(let #whole = &#start;),
        };
        for Binding { name, local, code } in
            bindings(pattern, &source.with_code(quote!(#whole)), refutable)?
        {
            // A marked function is a unit struct, so its name here would be a pattern that matches it.
            if self.called_functions.contains(&name) {
                return unsupported(name, "a function's name for a variable; rename the variable");
            }
            self.declare(&name, local);
            statements.extend(match local {
                Local::Variable => quote!(let #name = __impel::Place::variable(#code);),
                _ => quote!(let #name = #code;),
            });
        }
        Ok(statements)
    }
}

/// Whether `pattern` has a part for which `is_wanted` holds.
fn contains(pattern: &Pat, is_wanted: fn(&Pat) -> bool) -> bool {
    struct Finder(fn(&Pat) -> bool, bool);

    impl VisitMut for Finder {
        fn visit_pat_mut(&mut self, pattern: &mut Pat) {
            self.1 |= self.0(pattern);
            visit_mut::visit_pat_mut(self, pattern);
        }
    }

    let mut finder = Finder(is_wanted, false);
    finder.visit_pat_mut(&mut pattern.clone());
    finder.1
}

pub fn has_ref_mut(pattern: &Pat) -> bool {
    contains(
        pattern,
        |it| matches!(it, Pat::Ident(name) if name.by_ref.is_some() && name.mutability.is_some()),
    )
}

/// Whether `pattern` binds a name inside a `|`.
pub fn binds_in_choice(pattern: &Pat) -> bool {
    contains(pattern, |it| {
        matches!(it, Pat::Or(_))
            && contains(it, |inner| matches!(inner, Pat::Ident(name) if !is_constant(name)))
    })
}

/// A pattern for each choice among the `|`s in `pattern`, in the order in which Rust tries them.
pub fn alternatives(pattern: &Pat) -> Vec<Pat> {
    /// Takes one case of the first `|`, and notes how many that has.
    struct Chooser {
        case: usize,
        cases: Option<usize>,
    }

    impl VisitMut for Chooser {
        fn visit_pat_mut(&mut self, pattern: &mut Pat) {
            match pattern {
                _ if self.cases.is_some() => {}
                Pat::Or(or) => {
                    self.cases = Some(or.cases.len());
                    *pattern = or.cases[self.case].clone();
                }
                _ => visit_mut::visit_pat_mut(self, pattern),
            }
        }
    }

    let choose = |case| {
        let mut chooser = Chooser { case, cases: None };
        let mut chosen = pattern.clone();
        chooser.visit_pat_mut(&mut chosen);
        (chosen, chooser.cases)
    };
    match choose(0) {
        (whole, None) => vec![whole],
        (_, Some(cases)) => (0..cases).flat_map(|case| alternatives(&choose(case).0)).collect(),
    }
}

/// A `Val<bool>` that says whether `value` matches `pattern`.
pub fn test(pattern: &Pat, value: &TokenStream) -> Result<TokenStream> {
    let all = |tests: Vec<TokenStream>| quote!((__impel::lit(true) #(& #tests)*));
    if let Some(parts) = parts(pattern, value) {
        let it = hidden("it");
        let shape = shape(pattern, None);
        let has_variant = quote!(#value.is(|#it| ::core::matches!(*#it, #shape)));
        let tests = parts.iter().map(|(value, part)| test(part, value));
        return Ok(all([Ok(has_variant)].into_iter().chain(tests).collect::<Result<_>>()?));
    }
    let equals = quote!(__impel::matches_constant(#value, #pattern));
    Ok(match pattern {
        Pat::Lit(_) | Pat::Path(_) => equals,
        Pat::Ident(name) if is_constant(name) => equals,
        Pat::Ident(PatIdent { subpat: Some((_, inner)), .. }) => test(inner, value)?,
        Pat::Ident(_) | Pat::Wild(_) | Pat::Rest(_) => all(Vec::new()),
        Pat::Paren(inner) => test(&inner.pat, value)?,
        Pat::Reference(inner) => test(&inner.pat, value)?,
        Pat::Range(range) => {
            let start = range
                .start
                .iter()
                .map(|it| reaches_start(quote!(#value), range.limits, quote!(__impel::lit(#it))));
            let end = range
                .end
                .iter()
                .map(|it| is_within_end(quote!(#value), range.limits, quote!(__impel::lit(#it))));
            all(start.chain(end).collect())
        }
        Pat::Or(or) => {
            let cases =
                or.cases.iter().map(|case| test(case, value)).collect::<Result<Vec<_>>>()?;
            quote!((#(#cases)|*))
        }
        _ => return unsupported(pattern.to_token_stream(), "this pattern"),
    })
}
