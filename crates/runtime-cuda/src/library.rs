//! Loading NVIDIA's libraries at run time, so that building needs no CUDA toolkit.

/// Declares a struct of C functions, which `load` takes from the first library that has them all.
macro_rules! library {
    ($(#[$doc:meta])* $Name:ident { $($function:ident($($Argument:ty),*);)* }) => {
        $(#[$doc])*
        #[expect(non_snake_case, reason = "each has its name in C")]
        pub struct $Name {
            $(pub $function: unsafe extern "C" fn($($Argument),*) -> i32,)*
        }

        impl $Name {
            /// The functions of the first of `files` that has them all. It stays loaded.
            fn load(files: &[&str]) -> Option<Self> {
                // SAFETY: these are NVIDIA's libraries, and each signature is that of its header.
                files.iter().find_map(|&file| unsafe {
                    let library = libloading::Library::new(file).ok()?;
                    let functions = Self { $($function: *library.get(stringify!($function)).ok()?,)* };
                    std::mem::forget(library);
                    Some(functions)
                })
            }
        }
    };
}

pub(crate) use library;
