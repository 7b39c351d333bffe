//! Rust's places on the device: variables, their fields and items, and what references point to.
//!
//! A short array lies in registers, and a subscript that is not constant selects among its items. A long
//! one is a real array: see [`Words`].

use std::marker::PhantomData;
use std::ops::Range;
use std::rc::Rc;

use super::parts::Part;
use super::private::Words;
use super::{Index, Traced, Val, Value, Var, lit, raise, reject, select, when};
use crate::{Element, Error, Fault, Kind, Layout, encode};

/// The most words in a short array.
const MOST_SELECTED_WORDS: usize = 16;

/// Something outside a unit's own memory that holds a value, such as an item of a view.
pub trait Location {
    /// Reads the value.
    fn get(&self) -> Value;
    /// Writes the value's leaves from `first` on.
    fn set(&self, first: usize, part: Value);
}

#[derive(Clone)]
enum Storage {
    /// A value that is only read.
    Fixed(Value),
    Registers(Var<Value>),
    /// An element with these leaves in an array.
    Memory(Words, Rc<[Kind]>),
    /// One storage after another, each with its number of leaves.
    Joined(Rc<[(usize, Storage)]>),
    /// The one whose flag is set. If none is, a read gives zero and a write is dropped.
    Chosen(Rc<[(Val<bool>, Storage)]>),
    /// Some leaves of a location.
    Outside(Rc<dyn Location>, Range<usize>),
}

impl Storage {
    /// A variable that starts as `value`, which has this `layout`.
    fn variable(layout: Layout, value: Value) -> Self {
        match layout {
            _ if layout.words() <= MOST_SELECTED_WORDS => Self::Registers(Var::new(value)),
            Layout::Leaf(_) | Layout::Enum(_) => Self::Registers(Var::new(value)),
            Layout::Array { .. } => Self::Memory(Words::holding(value), value.kinds().into()),
            _ => {
                let mut rest = value;
                let fields = layout.fields().into_iter().map(|field| {
                    let own;
                    (own, rest) = rest.split(field.layout.kinds().len());
                    (own.leaf_count(), Self::variable(field.layout, own))
                });
                Self::Joined(fields.collect())
            }
        }
    }

    fn is_writable(&self) -> bool {
        match self {
            Self::Fixed(_) => false,
            Self::Memory(words, _) => words.is_local(),
            Self::Chosen(options) => options[0].1.is_writable(),
            Self::Registers(_) | Self::Joined(_) | Self::Outside(..) => true,
        }
    }

    fn get(&self) -> Value {
        match self {
            Self::Fixed(value) => *value,
            Self::Registers(variable) => variable.get(),
            Self::Memory(words, kinds) => words.load(kinds),
            Self::Joined(parts) => Value::join(parts.iter().map(|part| part.1.get())),
            Self::Chosen(options) => {
                let values: Vec<_> = options.iter().map(|(flag, it)| (*flag, it.get())).collect();
                let zero = Value::zero(&values[0].1.kinds());
                values.into_iter().fold(zero, |other, (flag, value)| select(flag, value, other))
            }
            Self::Outside(location, leaves) => location.get().range(leaves.clone()),
        }
    }

    fn set_if(&self, condition: Val<bool>, value: Value) {
        match self {
            Self::Fixed(_) => unreachable!("Rust does not let it be assigned"),
            Self::Registers(variable) if condition.leaf().constant() == Some(1) => {
                variable.set(value)
            }
            Self::Registers(variable) => variable.set(select(condition, value, variable.get())),
            Self::Memory(words, _) => when(condition, || words.store(value)),
            Self::Joined(parts) => {
                let mut rest = value;
                for (leaves, part) in parts.iter() {
                    let own;
                    (own, rest) = rest.split(*leaves);
                    part.set_if(condition, own);
                }
            }
            Self::Chosen(options) => {
                options.iter().for_each(|(flag, it)| it.set_if(*flag & condition, value));
            }
            Self::Outside(location, leaves) => {
                when(condition, || location.set(leaves.start, value))
            }
        }
    }

    /// Some consecutive leaves.
    fn range(&self, leaves: Range<usize>) -> Self {
        match self {
            Self::Fixed(value) => Self::Fixed(value.range(leaves)),
            Self::Registers(variable) => Self::Registers(variable.range(leaves)),
            Self::Memory(words, kinds) => {
                let offset = Kind::total_words(&kinds[..leaves.start]) as u32;
                Self::Memory(words.after(lit(offset)), kinds[leaves].into())
            }
            Self::Joined(parts) => {
                let mut kept = Vec::new();
                let mut start = 0;
                for (count, part) in parts.iter() {
                    let within = |leaf: usize| leaf.clamp(start, start + count) - start;
                    let own = within(leaves.start)..within(leaves.end);
                    if !own.is_empty() {
                        kept.push((own.len(), part.range(own)));
                    }
                    start += count;
                }
                if let [(_, only)] = &kept[..] { only.clone() } else { Self::Joined(kept.into()) }
            }
            Self::Chosen(options) => Self::each_of(options, |it| it.range(leaves.clone())),
            Self::Outside(location, all) => {
                Self::Outside(location.clone(), all.start + leaves.start..all.start + leaves.end)
            }
        }
    }

    fn each_of(options: &[(Val<bool>, Self)], f: impl Fn(&Self) -> Self) -> Self {
        Self::Chosen(options.iter().map(|(flag, it)| (*flag, f(it))).collect())
    }

    /// Item `index` of an array of `len` items, at least one, that each have these leaves.
    fn item(&self, index: Index, len: usize, kinds: &[Kind]) -> Self {
        let nth = |n: usize| self.range(n * kinds.len()..(n + 1) * kinds.len());
        let item_words = Kind::total_words(kinds);
        let is_long = len * item_words > MOST_SELECTED_WORDS;
        let in_memory = |words: Words| {
            let is_inside = index.lt(len as u32);
            let position = select(is_inside, index.low(), lit(0));
            let offset = if item_words == 1 { position } else { position * item_words as u32 };
            Self::Chosen([(is_inside, Self::Memory(words.after(offset), kinds.into()))].into())
        };
        match (self, index.leaf().constant()) {
            (_, Some(known)) if known < len as u64 => nth(known as usize),
            (Self::Memory(words, _), _) => in_memory(*words),
            (Self::Fixed(value), _) if is_long => in_memory(Words::copy_of(*value)),
            (Self::Chosen(options), _) => Self::each_of(options, |it| it.item(index, len, kinds)),
            (Self::Outside(location, leaves), _) => {
                let item =
                    OutsideItem { location: location.clone(), leaves: leaves.clone(), index, len };
                Self::Outside(Rc::new(item), 0..kinds.len())
            }
            _ => Self::Chosen((0..len).map(|n| (index.eq(n as u32), nth(n))).collect()),
        }
    }
}

/// An item of an array in a location. A read takes the location's value once.
struct OutsideItem {
    location: Rc<dyn Location>,
    /// The array's leaves.
    leaves: Range<usize>,
    index: Index,
    len: usize,
}

impl Location for OutsideItem {
    fn get(&self) -> Value {
        let array = self.location.get().range(self.leaves.clone());
        Storage::Fixed(array).item(self.index, self.len, &array.parts(self.len)[0].kinds()).get()
    }

    fn set(&self, first: usize, part: Value) {
        let starts = self.leaves.clone().step_by(self.leaves.len() / self.len);
        for (n, start) in (0u32..).zip(starts) {
            when(self.index.eq(n), || self.location.set(start + first, part));
        }
    }
}

/// A field that lies as words in an enum's payload.
struct PayloadField(Storage, Part);

impl Location for PayloadField {
    fn get(&self) -> Value {
        self.1.unpack(self.0.get())
    }

    fn set(&self, first: usize, part: Value) {
        self.0.set_if(lit(true), self.1.pack(self.get().with_leaves(first, part)));
    }
}

/// What an `impl Index` gives.
struct Indexed(Value);

impl Location for Indexed {
    fn get(&self) -> Value {
        self.0
    }

    fn set(&self, _: usize, _: Value) {
        let why = "a functor cannot write through an `impl IndexMut`: give the type a method that sets the item";
        reject(Error::InvalidArgument(why.into()));
    }
}

/// Somewhere that holds a `T`. It is valid in the block of device code that made it.
pub struct Place<T>(Storage, PhantomData<T>);

impl<T> Clone for Place<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<T: Element> Place<T> {
    fn new(storage: Storage) -> Self {
        Self(storage, PhantomData)
    }

    /// A variable that starts as `value`.
    pub fn variable(value: Val<T>) -> Self {
        Self::new(Storage::variable(T::LAYOUT, value.value()))
    }

    /// A `value` that is only read.
    pub fn fixed(value: Val<T>) -> Self {
        Self::new(Storage::Fixed(value.value()))
    }

    /// A constant that is only read. A long one is in a table, and costs nothing where it is not read.
    pub fn constant(value: &T) -> Self {
        if T::LAYOUT.words() <= MOST_SELECTED_WORDS {
            return Self::fixed(lit(*value));
        }
        let mut words = Vec::new();
        encode(std::slice::from_ref(value), &mut words);
        Self::new(Storage::Memory(Words::table(words), T::LAYOUT.kinds().into()))
    }

    /// The item at `index` of constant `items`, which must be below their number.
    pub fn constant_item(items: &[T], index: Index) -> Self {
        let mut words = Vec::new();
        encode(items, &mut words);
        words.resize(words.len().max(T::LAYOUT.words()), 0);
        let item = Words::table(words).after(index.low() * T::LAYOUT.words() as u32);
        Self::new(Storage::Memory(item, T::LAYOUT.kinds().into()))
    }

    /// The value that a `location` holds.
    pub fn outside(location: impl Location + 'static) -> Self {
        Self::new(Storage::Outside(Rc::new(location), 0..T::LAYOUT.kinds().len()))
    }

    /// The `item` that an `impl Index` has given. Writing it fails the kernel.
    pub fn indexed(item: Val<T>) -> Self {
        Self::outside(Indexed(item.value()))
    }

    /// What the place holds now.
    pub fn get(&self) -> Val<T> {
        Val::from_value(self.0.get())
    }

    /// Assigns to the place.
    pub fn set(&self, value: Val<T>) {
        self.0.set_if(lit(true), value.value());
    }

    /// The place as a shared reference has it. It cannot change, so a location is read only once.
    pub fn shared(&self) -> Self {
        if let Storage::Outside(..) = self.0 { Self::fixed(self.get()) } else { self.clone() }
    }

    /// The place as a mutable reference has it. A value that is only read is a temporary, and is given a
    /// variable.
    pub fn exclusive(&self) -> Self {
        if self.0.is_writable() { self.clone() } else { Self::variable(self.get()) }
    }

    /// The field that `pick` borrows.
    pub fn field<U: Element>(&self, pick: fn(&T) -> &U) -> Place<U> {
        self.at_part(Part::locate(|whole| Some(pick(whole))))
    }

    /// The field that a pattern binds. It may be used only while the pattern matches.
    pub fn part<U: Element>(&self, pick: fn(&T) -> Option<&U>) -> Place<U> {
        self.at_part(Part::locate(pick))
    }

    fn at_part<U: Element>(&self, part: Part) -> Place<U> {
        let leaves = self.0.range(part.leaves.clone());
        if part.as_words.is_some() {
            Place::outside(PayloadField(leaves, part))
        } else {
            Place::new(leaves)
        }
    }

    /// The same leaves as another type.
    pub fn reinterpret<U: Element>(&self) -> Place<U> {
        assert_eq!(T::LAYOUT.kinds(), U::LAYOUT.kinds(), "two types differ in their leaves");
        Place::new(self.0.clone())
    }
}

impl<T: Element, const N: usize> Place<[T; N]> {
    /// `self[index]`. An `index` past the end raises a fault. A read then gives zero, and a write is dropped.
    pub fn item(&self, index: Val<usize>) -> Place<T> {
        let index = Index::saturating_from(index.value());
        raise(Fault::OutOfBounds, !index.lt(N as u32));
        self.item_unchecked(index)
    }

    /// [`Self::item`] that raises no fault.
    pub fn item_unchecked(&self, index: Index) -> Place<T> {
        let kinds = T::LAYOUT.kinds();
        match N * kinds.len() {
            0 => Place::variable(lit(T::zeroed())),
            _ => Place::new(self.0.item(index, N, &kinds)),
        }
    }
}
