//! A search tree whose nodes are a few keys wide, so that one memory access takes several steps.
//!
//! The last level holds every key, in order. Each key of a higher level is the last key of one node
//! of the level below. Levels are stored from the root down, and a short node repeats the last key,
//! so there is no sentinel.

use impel_core::Length;
use impel_core::trace::{Index, Val, Value, Var, choose, lit, repeat, select};
use impel_views::{Comparer, Node, Plan, Port};

use super::search::{IsBefore, SortedKeys};

/// The shape of a tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tree {
    /// The keys in a node: a power of two.
    pub fan_out: u32,
    /// How many keys there are.
    pub len: Length,
    /// See [`Self::measure`].
    pub root_shift: Length,
}

/// A level of a tree. Each of its keys stands for `1 << shift` ranks.
#[derive(Clone, Copy)]
struct Level {
    first_node: Var<Index>,
    shift: Var<Val<u32>>,
}

impl Tree {
    /// How many nodes `len` keys take, and the root's shift: a key of the root stands for
    /// `1 << shift` ranks.
    pub fn measure(len: usize, fan_out: u32) -> (usize, usize) {
        let mut level = len.div_ceil(fan_out as usize);
        let mut nodes = 0;
        let mut shift = 0;
        while level > 1 {
            nodes += level;
            shift += fan_out.ilog2() as usize;
            level = level.div_ceil(fan_out as usize);
        }
        (nodes + level, shift)
    }

    fn root(self) -> Level {
        Level { first_node: Var::new(0.into()), shift: Var::new(self.root_shift.get().low()) }
    }

    /// The number of a level's last key.
    fn last_key(self, level: Level) -> Index {
        (self.len.get() - 1) >> level.shift.get()
    }

    /// The node after a level's last.
    fn end(self, level: Level) -> Index {
        level.first_node.get() + (self.last_key(level) >> self.fan_out.ilog2()) + 1
    }

    fn descend(self, level: Level) {
        level.first_node.set(self.end(level));
        level.shift.set(level.shift.get() - self.fan_out.ilog2());
    }

    /// The keys of the tree that has these `nodes`.
    pub fn open(self, nodes: Port, order: Comparer) -> SortedKeys {
        let fan_out = self.fan_out;
        let len = self.len.get();
        let for_search = nodes.clone();
        let first_leaf = nodes.len - len.div_ceil(fan_out);
        let kinds = nodes.kinds[..nodes.kinds.len() / fan_out as usize].to_vec();
        let keys = Port::new(len, kinds).reading(move |rank| {
            let leaf = nodes.read(first_leaf + (rank >> fan_out.ilog2())).parts(fan_out as usize);
            let pick = |rest, (n, &key)| select((rank.low() % fan_out).eq(n), key, rest);
            (1..).zip(&leaf[1..]).fold(leaf[0], pick)
        });
        SortedKeys::new(keys, order, move |is_before| {
            choose(len.eq(0), || len, || self.partition_point(&for_search, is_before))
        })
    }

    fn partition_point(self, nodes: &Port, is_before: IsBefore) -> Index {
        let level = self.root();
        let node = Var::new(Index::from(0));
        let child_index = |compared: u32| {
            let keys = nodes.read(level.first_node.get() + node.get()).parts(self.fan_out as usize);
            let count = |sum: Val<u32>, &key: &Value| is_before(key).cast::<u32>() + sum;
            node.get() * self.fan_out + keys[..compared as usize].iter().fold(lit(0), count)
        };
        repeat(|exit| {
            exit.leave_if(level.shift.get().eq(0));
            // An inner node's last key need not be compared: a needle past all the other keys
            // belongs to the last child.
            node.set(child_index(self.fan_out - 1).min(self.last_key(level)));
            self.descend(level);
        });
        child_index(self.fan_out).min(self.len.get())
    }
}

/// The view of the nodes of the tree of sorted `keys`.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct TreeNodes {
    pub tree: Tree,
    pub nodes: Length,
    pub keys: Plan,
}

impl Node for TreeNodes {
    fn open(&self) -> Port {
        let tree = self.tree;
        let keys = self.keys.open();
        Port::new(self.nodes.get(), keys.kinds.repeat(tree.fan_out as usize)).reading(move |node| {
            let level = tree.root();
            repeat(|exit| {
                exit.leave_if(node.lt(tree.end(level)));
                tree.descend(level);
            });
            let first = (node - level.first_node.get()) * tree.fan_out;
            let last = tree.last_key(level);
            Value::join((0..tree.fan_out).map(|n| {
                let end = ((first + n).min(last) + 1) << level.shift.get();
                keys.read((end - 1).min(tree.len.get() - 1))
            }))
        })
    }
}
