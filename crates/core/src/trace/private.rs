//! Arrays of words that a unit can subscript at run time and no other unit writes: its local arrays, and
//! the kernel's constant tables. Nothing here checks a position.

use cubecl::ir::Variable;

use super::flow::{for_range, in_scope_of};
use super::memory::{word, word_type};
use super::tracer::{BindingSource, with};
use super::{Val, Value, ir, lit, reject};
use crate::{Error, Kind};

/// The most words in one local array. A GPU sets this much aside for every unit that it can hold.
const MAX_LOCAL_WORDS: u64 = 4096;

/// Past this many words, a local array is filled with one value by a loop.
const MOST_UNROLLED_STORES: usize = 64;

/// The words of an array from some position on.
#[derive(Clone, Copy)]
pub(super) struct Words {
    /// A local array, or `None` for the buffer of constant tables.
    local: Option<Variable>,
    start: Val<u32>,
}

/// Declares a local array of `words` words, which starts undefined.
pub(super) fn local_array(words: usize) -> Variable {
    Error::check_limit("words in one local array", words as u64, MAX_LOCAL_WORDS)
        .unwrap_or_else(reject);
    let ty = word_type();
    with(|tracer| {
        tracer.local_arrays += 1;
        *tracer.scopes[0].create_local_array(ty, words.max(1))
    })
}

impl Words {
    /// The whole of a local `array`.
    pub fn of(array: Variable) -> Self {
        Self { local: Some(array), start: lit(0) }
    }

    /// A new local array that holds `value`.
    pub fn holding(value: Value) -> Self {
        let words = Self::of(local_array(Kind::total_words(&value.kinds())));
        words.store(value);
        words
    }

    /// A table of these `words`. Equal tables are stored once.
    pub fn table(words: Vec<u32>) -> Self {
        if with(|tracer| tracer.launched_by_cubecl) {
            let kinds = vec![Kind::U32; words.len()];
            return Self::holding(Value::from_words(&kinds, words.into_iter().map(lit)));
        }
        let start = with(|tracer| {
            let tables = &mut tracer.tables;
            *tracer.table_starts.entry(words).or_insert_with_key(|words| {
                tables.extend(words);
                (tables.len() - words.len()) as u32
            })
        });
        Self { local: None, start: lit(start) }
    }

    /// An array that holds `value`, and is only read. It is filled once, where `value` was made, and so
    /// outside any loop that reads it.
    pub fn copy_of(value: Value) -> Self {
        if let Some(words) = value.constant_words() {
            return Self::table(words);
        }
        in_scope_of(value, || Self::holding(value))
    }

    /// Whether it is a local array, which can be written.
    pub fn is_local(self) -> bool {
        self.local.is_some()
    }

    /// The words from `offset` on.
    pub fn after(self, offset: Val<u32>) -> Self {
        let start = match (self.start.leaf().constant(), offset.leaf().constant()) {
            (Some(start), Some(offset)) => lit((start + offset) as u32),
            (Some(0), _) => offset,
            (_, Some(0)) => self.start,
            _ => self.start + offset,
        };
        Self { start, ..self }
    }

    fn position(self, offset: u32) -> Variable {
        self.after(lit(offset)).start.leaf().native()
    }

    /// Reads an element with these leaves.
    pub fn load(self, kinds: &[Kind]) -> Value {
        let load = |offset: u32| {
            let at = self.position(offset);
            let ty = word_type();
            match (self.local, ir::constant(at)) {
                (Some(array), _) => word(ir::index(ty, array, at)),
                (None, Some(at)) => lit(with(|tracer| tracer.tables[at as usize])),
                (None, None) => {
                    let tables = with(|tracer| tracer.binding(BindingSource::Tables, ty, false));
                    word(ir::index(ty, tables, at))
                }
            }
        };
        Value::from_words(kinds, (0..).map(load))
    }

    /// Writes an element to a local array.
    pub fn store(self, value: Value) {
        let array = self.local.expect("a constant table is not written");
        let store =
            |at: Variable, word: Val<u32>| ir::index_assign(array, at, word.leaf().native());
        match value.constant_words() {
            Some(words)
                if words.len() > MOST_UNROLLED_STORES && words.iter().all(|&it| it == words[0]) =>
            {
                for_range(lit(0), lit(words.len() as u32), 1, |offset| {
                    store(self.after(offset).position(0), lit(words[0]));
                });
            }
            _ => (0..).zip(value.words()).for_each(|(n, word)| store(self.position(n), word)),
        }
    }
}
