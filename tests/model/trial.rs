//! The input of one call: items, flags, segments, and the vectors that hold them.

use impel::Device;

use crate::case::{Case, Data};
use crate::elements::{Bits, Description, Encoding, Field, Packed, mask};
use crate::host::{self, HostOrder, Op};
use crate::random::Random;
use crate::rules::Rule;
use crate::views::{Buffer, Nesting, Placement};

pub struct Trial {
    pub gpu: Device,
    pub case: Case,
    pub random: Random,
    /// The length of the main input.
    pub len: usize,
    /// The call's order. If it takes none, the natural one, which says what items are equal.
    pub order: HostOrder,
    /// The call's operator, if it takes one.
    pub op: Op,
    element: &'static Description,
    /// The values from which all items are drawn, unless the data is [`Data::Random`].
    pool: Vec<Bits>,
}

impl Trial {
    pub fn new(gpu: Device, case: Case) -> Self {
        let mut random = Random::new(case.seed, "input");
        let element = case.instance.element;
        let order = draw_order(&case, &mut random);
        let op = if case.instance.rule == Rule::Sum { element.sum } else { element.compose };
        let pool_len = if case.data == Data::Ties { 1 + random.magnitude(60) } else { 64 };
        let mut draw = || match case.data == Data::Extremes || random.one_in(8) {
            true => join(element.fields, |field| extreme(field, &mut random)),
            false => random.bits(host::width(element.fields)),
        };
        let pool = (0..pool_len).map(|_| draw()).collect();
        Self { gpu, case, random, len: case.len, order, op, element, pool }
    }

    /// The items of the main input.
    pub fn items(&mut self) -> Vec<Bits> {
        self.some_items(self.len)
    }

    pub fn some_items(&mut self, len: usize) -> Vec<Bits> {
        let width = host::width(self.element.fields);
        let longest_run = self.random.pick(&[4, 200, 1 + len / 2]);
        let mut items = Vec::with_capacity(len);
        while items.len() < len {
            match self.case.data {
                Data::Random => items.push(self.random.bits(width)),
                Data::Ties | Data::Extremes => items.push(self.random.pick(&self.pool)),
                Data::Runs => {
                    let end = items.len() + 1 + self.random.magnitude(longest_run);
                    items.resize(end.min(len), self.random.pick(&self.pool));
                }
            }
        }
        items
    }

    pub fn sorted_items(&mut self) -> Vec<Bits> {
        let items = self.items();
        self.order.sorted(&items)
    }

    /// Usually one of `items`, and otherwise a value that may be absent from them.
    pub fn one_of(&mut self, items: &[Bits]) -> Bits {
        match items.is_empty() || self.random.one_in(4) {
            true => self.random.bits(host::width(self.element.fields)),
            false => self.random.pick(items),
        }
    }

    /// A second input, of another length, that shares many values with `items`.
    pub fn related(&mut self, items: &[Bits]) -> Vec<Bits> {
        let len = self.other_len();
        let mut related = self.some_items(len);
        if !items.is_empty() {
            for item in related.iter_mut().step_by(2) {
                *item = self.random.pick(items);
            }
        }
        related
    }

    /// A length up to a little more than that of the main input.
    pub fn other_len(&mut self) -> usize {
        let most = self.len + 3;
        if self.random.one_in(2) {
            self.random.between(0, most)
        } else {
            self.random.magnitude(most)
        }
    }

    /// An initial value and the items of the main input, such that any fold of them is exact.
    pub fn operands(&mut self) -> (Bits, Vec<Bits>) {
        let mut items = self.some_items(self.len + 1);
        if self.case.instance.rule == Rule::Sum {
            let mut shift = 0;
            for &field in self.element.fields.iter().rev() {
                self.make_sums_exact(&mut items, field, shift);
                shift += field.width;
            }
        }
        (items.pop().unwrap(), items)
    }

    /// Sets a float field to 0, 1 or -1, with so few ones that no sum in any order rounds.
    fn make_sums_exact(&mut self, items: &mut [Bits], field: Field, shift: u32) {
        let Encoding::Float { fraction_bits } = field.encoding else { return };
        let one = mask(field.width - 2) & !mask(fraction_bits);
        let gap = 1 + (items.len() >> fraction_bits);
        let first = self.random.below(gap);
        for (position, item) in items.iter_mut().enumerate() {
            *item &= !(mask(field.width) << shift);
            if position % gap == first {
                let sign = Bits::from(self.random.one_in(4)) << (field.width - 1);
                *item |= (sign | one) << shift;
            }
        }
    }

    /// A flag for each item: none, a few, half, most or all of them set.
    pub fn flags(&mut self) -> Vec<Bits> {
        let odds = self.random.pick(&[2, 2, 30, 1 + self.len / 2, usize::MAX]);
        let inverted = self.random.one_in(2);
        (0..self.len).map(|_| Bits::from(self.random.one_in(odds) != inverted)).collect()
    }

    /// A pivot for `Item::has_key_below`, and what that predicate says of each item.
    pub fn pivot(&mut self, items: &[Bits]) -> (Bits, Vec<Bits>) {
        let by_key =
            HostOrder { key: self.element.key, ..HostOrder::natural(self.element.key_fields) };
        let pivot = self.one_of(items);
        let limit = by_key.rank(pivot);
        (pivot, items.iter().map(|&item| Bits::from(by_key.rank(item) < limit)).collect())
    }

    /// `len` numbers below `end`.
    pub fn indices(&mut self, len: usize, end: usize) -> Vec<Bits> {
        (0..len).map(|_| self.random.below(end) as Bits).collect()
    }

    /// The vector of the main input, for the call's own nesting.
    pub fn input<T: Packed>(&mut self, items: &[Bits]) -> Buffer<T> {
        let (before, placement) = self.place(items.len(), items, T::WIDTH, size_of::<T>());
        Buffer::new(&self.gpu, before, placement, self.case.instance.nesting == Nesting::Counted)
    }

    /// The vector of another input, for `Nest::Side`.
    pub fn side<T: Packed>(&mut self, items: &[Bits]) -> Buffer<T> {
        let (before, placement) = self.place(items.len(), items, T::WIDTH, size_of::<T>());
        Buffer::new(&self.gpu, before, placement, false)
    }

    /// The vector of an output of `len` items, for `Nest::Side`.
    pub fn output<T: Packed>(&mut self, len: usize) -> Buffer<T> {
        let (before, placement) = self.place(len, &[], T::WIDTH, size_of::<T>());
        Buffer::new(&self.gpu, before, placement, false)
    }

    /// An output for `items`, of a call whose writes stop at the output's end. At times it is too
    /// short, and then `items` is cut to match.
    pub fn output_for<T: Packed>(&mut self, items: &mut Vec<Bits>) -> Buffer<T> {
        let len = match self.random.one_in(4) {
            true => self.random.between(0, items.len()),
            false => items.len() + self.random.magnitude(100),
        };
        items.truncate(len);
        self.output(len)
    }

    /// Random contents for a vector, with a view of `len` items in it that starts with `items`.
    fn place(
        &mut self,
        len: usize,
        items: &[Bits],
        width: u32,
        bytes: usize,
    ) -> (Vec<Bits>, Placement) {
        let room = (self.gpu.capabilities().max_buffer_bytes as usize / bytes).min(1 << 24);
        let placement = Placement::draw(self.case.instance.nesting, len, room, &mut self.random);
        let noise: Vec<Bits> = (0..61).map(|_| self.random.bits(width)).collect();
        let mut vector = noise.repeat(placement.vector_len.div_ceil(noise.len()));
        vector.truncate(placement.vector_len);
        placement.write(items, &mut vector);
        (vector, placement)
    }
}

fn draw_order(case: &Case, random: &mut Random) -> HostOrder {
    let element = case.instance.element;
    let natural = HostOrder::natural(element.fields);
    let by_key = HostOrder { key: element.key, ..HostOrder::natural(element.key_fields) };
    let mut window = |fields| {
        let width = host::width(fields) as usize;
        let a = random.between(0, width) as u32;
        let b = random.between(0, width) as u32;
        a.min(b)..a.max(b)
    };
    let descending = case.descending;
    match case.instance.rule {
        Rule::Descending => HostOrder { descending: true, ..natural },
        Rule::Bits => HostOrder { descending, bits: Some(window(element.fields)), ..natural },
        Rule::On => {
            let bits = case.windowed.then(|| window(element.key_fields));
            HostOrder { descending, bits, ..by_key }
        }
        Rule::By => HostOrder { descending: true, ..by_key },
        _ => natural,
    }
}

fn join(fields: &[Field], mut value: impl FnMut(Field) -> Bits) -> Bits {
    fields.iter().fold(0, |item, &field| item << field.width | value(field))
}

fn extreme(field: Field, random: &mut Random) -> Bits {
    let sign = 1 << (field.width - 1);
    let largest = sign - 1;
    let magnitude = match field.encoding {
        Encoding::Float { fraction_bits } => {
            let infinity = largest & !mask(fraction_bits);
            random.pick(&[0, 1, infinity - 1, infinity, infinity + 1, largest])
        }
        _ => random.pick(&[0, 1, largest]),
    };
    if random.one_in(2) { magnitude | sign } else { magnitude }
}
