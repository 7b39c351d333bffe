//! Sorted keys, laid out for many searches.

use impel_core::{Args, Result};
use impel_kernels::unit::eytzinger::LaidOut;
use impel_kernels::unit::{Tree, TreeNodes};
use impel_kernels::views::KeysOf;
use impel_kernels::{Haystack, IndexLayout};
use impel_runtime::Column;
use impel_views::{AnyOrder, AnyView, Binder, Plan};

use crate::{InnerViews, ItemCount, Primitives};

/// A copy of sorted keys in one of the [`IndexLayout`]s.
pub struct StoredIndex {
    nodes: Column,
    /// The number of keys.
    pub len: usize,
    /// The layout of the keys.
    pub layout: IndexLayout,
}

/// A [`Haystack`] that is not yet bound to a launch.
pub type AnyIndex = Binder<Haystack>;

/// The number of keys in a node, or `None` if the layout is not a [`Tree`].
fn fan_out(layout: IndexLayout) -> Option<u32> {
    match layout {
        IndexLayout::Tree4 => Some(4),
        IndexLayout::Tree8 => Some(8),
        IndexLayout::Tree16 => Some(16),
        _ => None,
    }
}

fn tree(layout: IndexLayout, len: usize, args: &mut Args) -> Option<Tree> {
    let fan_out = fan_out(layout)?;
    let root_shift = args.length(Tree::measure(len, fan_out).1);
    Some(Tree { fan_out, len: args.length(len), root_shift })
}

impl StoredIndex {
    /// The index, in the form that a search takes.
    pub fn haystack(&self) -> AnyIndex {
        let Self { len, layout, .. } = *self;
        let nodes = self.nodes.view();
        Binder::new(move |args| match tree(layout, len, args) {
            Some(tree) => Haystack::Tree(tree, nodes.bind(args)),
            None => Haystack::Eytzinger(nodes.bind(args)),
        })
    }
}

impl Primitives {
    /// Builds an index of `sorted`. With a `limit`, at most that many nodes are filled.
    pub fn build_index(
        &self,
        sorted: &AnyView,
        order: &AnyOrder,
        layout: IndexLayout,
        limit: Option<&ItemCount>,
    ) -> Result<StoredIndex> {
        let len = self.exact_len(sorted)?;
        let node_count = fan_out(layout).map_or(len, |keys| Tree::measure(len, keys).0);
        let kinds = order.key_kinds().repeat(fan_out(layout).unwrap_or(1) as usize);
        let nodes = Column::new(&self.context, &kinds, node_count)?;
        let output = nodes.view();

        let order = order.clone();
        let laid_out = sorted.adapt(move |items, args| {
            let keys = Plan::new(KeysOf(items, order.bind(args)));
            match tree(layout, len, args) {
                Some(tree) => Plan::new(TreeNodes { tree, nodes: args.length(node_count), keys }),
                None => Plan::new(LaidOut(keys)),
            }
        });
        let filled = limit.map_or(output.clone(), |limit| output.clip(limit.view())).item_count();
        self.map(&filled, &laid_out.with_extent(output.extent()).with_kinds(kinds), &output)?;
        Ok(StoredIndex { nodes, len, layout })
    }
}
