//! Runs the code in the README and in this folder's pages as tests.
#![cfg(doctest)]

macro_rules! pages {
    ($($name:ident $file:literal),*) => {$(
        #[doc = include_str!($file)]
        mod $name {}
    )*};
}

pages!(readme "../README.md", algorithms "algorithms.md", backends "backends.md", browser "browser.md", interop "interop.md", thrust "thrust.md", functors "functors.md", kernels "kernels.md", views "views.md");
