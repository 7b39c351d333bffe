//! What the macros say about code that they cannot translate, and at which tokens.

use syn::Result;

fn report(
    source: &str,
    expand: fn(proc_macro2::TokenStream) -> Result<proc_macro2::TokenStream>,
) -> String {
    let error = expand(source.parse().unwrap()).expect_err(source);
    format!("{source}\n  at `{}`: {error}\n", &source[error.span().byte_range()])
}

#[test]
fn untranslatable_closures_are_errors_at_the_token() {
    let sources = [
        "|x| x",
        "[a] |x: u32| x + a",
        "|x: u32| x + a",
        "|x: u32| table[x]",
        "[table: [u32]] |x: u32| helper(table)",
        "[table: [u32]] |x: u32| { table[x] = 1; }",
        "[a: u32] |x: u32| { a = x; }",
        "[a: &Scalar<u32>] |x: u32| x + *a",
        "|x: u32| x.checked_add(1)",
        "|x: u32| Point::new(x)",
        "|x: u32| { println!(\"{x}\"); x }",
        "|x: u32| (|y| y)(x)",
        "|x: u32| helper(&x)",
        "|x: u32| { for i in (0..x).skip(2) {} }",
        "|a: [u32; 3]| a.map(helper)",
        "|x: (u32, u32)| if let (0, y) = x { y } else { 0 }",
        "|x: (u32, u32)| match x { (0, y) | (y, _) => y }",
        "|(.., y): (u32, u32, u32)| y",
        "|x: u32| unsafe { x }",
        "|x: u32| { break; }",
        "[t: [u32]] |x: u32| lower_bound(t, x, Ascending.bits(..8))",
        "[t: [u32]] |x: u32| lower_bound(&t[..=x], x, Ascending)",
        "[order: impl Order<u32>] |x: u32| helper(order)",
        "[f: impl Copy] |x: u32| x",
        "[n: &mut u32] |x: u32| x",
        "[out: &mut [u32]] |x: u32| helper(out)",
        "[counts: &mut [Atomic<u32>]] |x: u32| counts[x] + 1",
        "[counts: &mut [Atomic<u32>]] |x: u32| { counts[x] = 1; }",
        "|a: [u32; 3]| a[1..].len()",
    ];
    insta::assert_snapshot!(sources.map(|source| report(source, crate::closure::expand)).concat());
}

#[test]
fn unsuitable_items_are_errors() {
    let functions = ["fn f(n: u32) -> u32 { f(n) }", "fn f(self) {}", "async fn f() {}"]
        .map(|source| report(source, |item| crate::function::expand(Default::default(), item)));
    let derive = report("enum Side { Left }", crate::derive::element);
    insta::assert_snapshot!(functions.concat() + &derive);
}
