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
        "|x: &u32| *x",
        "[a] |x: u32| x + a",
        "|x: u32| x + a",
        "|x: u32| table[x]",
        "[table: [u32]] |x: u32| (table, x)",
        "[table: [u32]] |x: u32| { table[x] = 1; }",
        "[a: u32] |x: u32| { a = x; }",
        "|x: u32| { println!(\"{x}\"); x }",
        "|x: u32| (|y| y)(x)",
        "|x: u32| { for i in (0..x).skip(2) {} }",
        "|x: u32| { let range = 0..x; }",
        "|x: u32| { let mut y = x; (&mut y, x) }",
        "|x: u32| { let (mut a, mut b) = (x, x); let mut r = &mut a; r = &mut b; }",
        "|x: u32| { let mut y = x; [x].map(move |z| z + y) }",
        "|x: u32| { fn inner() {} }",
        "|x: u32| unsafe { x }",
        "|x: u32| { break; }",
        "[t: [u32]] |x: u32| lower_bound(t, x, Ascending.bits(..8))",
        "[order: impl Order<u32>] |x: u32| helper(order)",
        "[f: impl Copy] |x: u32| x",
        "[n: &mut u32] |x: u32| x",
        "[counts: &mut [Atomic<u32>]] |x: u32| counts[x] + 1",
        "[counts: &mut [Atomic<u32>]] |x: u32| { counts[x] = 1; }",
        "[counts: &mut [Atomic<u32>]] |x: u32| counts[x].fetch_add(1, Ordering::Relaxed)",
        "[table: [u32]] |x: u32| match table { [first, ..] => *first, _ => x }",
    ];
    insta::assert_snapshot!(sources.map(|source| report(source, crate::closure::expand)).concat());
}

#[test]
fn unsuitable_items_are_errors() {
    let functions = [
        "fn f(n: u32) -> u32 { f(n) }",
        "fn f(self) {}",
        "async fn f() {}",
        "const fn f() {}",
        "struct Point;",
        "impl Point { fn depth(self) -> u32 { self.depth() } }",
        "impl Add<&Point> for Point { fn add(self, other: &Point) -> Point { self } }",
        "impl PartialOrd for Point { fn partial_cmp(&self, other: &Self) -> Option<Ordering> { None } }",
        "impl Halve for u32 { fn half(self) -> u32 { self / 2 } }",
    ];
    let functions = functions
        .map(|source| report(source, |item| crate::expand_attribute(Default::default(), item)));
    let derive = ["enum Never {}", "union Bits { word: u32 }"]
        .map(|source| report(source, crate::element::element))
        .concat();
    insta::assert_snapshot!(functions.concat() + &derive);
}
