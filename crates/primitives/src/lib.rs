//! The few operations that all of Impel's algorithms are made of, with their types erased. Each
//! chooses its method and adds commands to the current call. Depend on `impel`, not on this crate.
//!
//! `methods.rs` lists and documents the primitives. Each is a free function, whose first parameter,
//! `device`, is the [`Primitives`] to run on.

// The output of `functor!` names the crate `impel`, which depends on this crate. These items stand
// in for the paths that it uses.
extern crate self as impel;
use impel_core::{Element, Result};
use impel_views::Functor;
mod __private {
    pub use impel_views::*;
}

mod carry;
mod compact;
mod count_bins;
mod expand;
mod extreme;
mod find;
mod fold;
mod fold_runs;
mod index;
mod launch;
mod map;
mod merge;
mod methods;
mod sample;
mod scan;
mod scatter_fold;
mod search;
mod segmented;
mod select;
mod sort;
mod sorted_rows;
mod views;

use std::sync::Arc;

pub use compact::Compaction;
pub use expand::Ends;
pub use extreme::Extreme;
pub use find::Report;
pub use fold::Fold;
pub use fold_runs::RunFold;
use impel_core::Kind;
use impel_kernels::Tuning;
use impel_runtime::{Column, Context};
use impel_views::AnyView;
pub use index::{AnyIndex, StoredIndex};
pub use methods::{Kernels, Methods};
pub use scatter_fold::Operands;
pub use search::{Query, check_haystack};
pub use segmented::{Axis, Division, Ranks, Segmentation, Total};
pub use views::{InnerViews, ItemCount};

/// A device's primitives.
#[derive(Clone)]
pub struct Primitives {
    /// The context that takes the commands.
    pub context: Context,
    /// The tile shapes and thresholds.
    pub tuning: Arc<Tuning>,
    /// The implementation of each primitive.
    pub methods: Arc<dyn Methods>,
}

impl Primitives {
    /// The primitives that run Impel's own kernels on `context`.
    pub fn new(context: Context) -> Self {
        Self {
            tuning: Arc::new(Tuning::new(context.capabilities())),
            context,
            methods: Arc::new(Kernels),
        }
    }

    /// Allocates `len` items with these leaves. Their values are undefined.
    pub fn scratch(&self, kinds: &[Kind], len: usize) -> Result<AnyView> {
        Ok(Column::new(&self.context, kinds, len)?.view())
    }

    /// Allocates `len` zeroed words, for a kernel that lays them out itself.
    fn zeroed_words(&self, len: usize) -> Result<Column> {
        Column::zeroed(&self.context, &[Kind::U32], len)
    }
}

/// The narrowest integer that can count up to `len`.
fn counter_kind(len: usize) -> Kind {
    if len > u32::MAX as usize { Kind::U64 } else { Kind::U32 }
}
