//! One line of the cases file, and the functors that it can name.

use std::cell::RefCell;
use std::collections::BTreeSet;

use impel::prelude::*;
use serde_json::Value;

pub struct Case<'a> {
    pub gpu: &'a Device,
    pub json: Value,
    used: RefCell<BTreeSet<String>>,
}

fn integer(value: &Value) -> i32 {
    value.as_i64().and_then(|x| x.try_into().ok()).expect("an `i32`")
}

impl<'a> Case<'a> {
    pub fn new(gpu: &'a Device, line: &str) -> Self {
        Self { gpu, json: serde_json::from_str(line).unwrap(), used: RefCell::default() }
    }

    pub fn name(&self, key: &str) -> &str {
        self.used.borrow_mut().insert(key.into());
        self.json[key].as_str().unwrap_or_else(|| panic!("there is no `{key}`"))
    }

    pub fn has(&self, field: &str) -> bool {
        self.json["in"].get(field).is_some()
    }

    fn input(&self, field: &str) -> &Value {
        self.used.borrow_mut().insert(field.into());
        self.json["in"].get(field).unwrap_or_else(|| panic!("there is no `{field}`"))
    }

    pub fn number(&self, field: &str) -> i32 {
        integer(self.input(field))
    }

    pub fn vector(&self, field: &str) -> DeviceVec<i32> {
        let items: Vec<i32> = self.input(field).as_array().unwrap().iter().map(integer).collect();
        self.gpu.upload(&items).unwrap()
    }

    /// The count of an `_n` form, or else `whole`.
    pub fn n(&self, whole: usize) -> usize {
        if self.name("algorithm").ends_with("_n") {
            self.number("n").try_into().unwrap()
        } else {
            whole
        }
    }

    /// The fields that the replay has not looked at, and so has not understood.
    pub fn unused(&self) -> Vec<String> {
        let fields =
            [&self.json, &self.json["in"]].map(|object| object.as_object().unwrap().keys());
        let unused = |key: &&String| {
            !["in", "out"].contains(&key.as_str()) && !self.used.borrow().contains(*key)
        };
        fields.into_iter().flatten().filter(unused).cloned().collect()
    }

    fn choice(&self, key: &str, names: &[&str]) -> usize {
        let name = self.name(key);
        names
            .iter()
            .position(|known| *known == name)
            .unwrap_or_else(|| panic!("`{name}` is no known {key}"))
    }

    pub fn unary(&self, key: &str) -> impl Functor<i32, Output = i32> + use<> {
        let which = self.choice(key, &["negate", "square"]);
        functor!([which: usize] |x: i32| if which == 0 { -x } else { x * x })
    }

    /// The operator that `key` names, chosen on the device so that a few kernels serve all cases.
    pub fn binary(&self, key: &str) -> impl Functor<(i32, i32), Output = i32> + use<> {
        let which =
            self.choice(key, &["plus", "minus", "multiplies", "maximum", "minimum", "last_even"]);
        functor!([which: usize] |a: i32, b: i32| match which {
            0 => a + b,
            1 => a - b,
            2 => a * b,
            3 => a.max(b),
            4 => a.min(b),
            _ if a % 2 == 0 && b % 2 != 0 => a,
            _ => b,
        })
    }

    pub fn predicate(&self) -> impl Functor<i32, Output = bool> + use<> {
        let which = self.choice("predicate", &["is_even", "is_negative"]);
        functor!([which: usize] |x: i32| if which == 0 { x % 2 == 0 } else { x < 0 })
    }

    pub fn equality(&self) -> impl Functor<(i32, i32), Output = bool> + use<> {
        let which = self.choice("predicate", &["equal_to", "equal_abs"]);
        functor!([which: usize] |a: i32, b: i32| if which == 0 { a == b } else { a.abs() == b.abs() })
    }

    pub fn comparator(&self) -> impl Functor<(i32, i32), Output = bool> + use<> {
        let which = self.choice("comparator", &["less", "greater", "less_abs"]);
        functor!([which: usize] |a: i32, b: i32| match which {
            0 => a < b,
            1 => a > b,
            _ => a.abs() < b.abs(),
        })
    }
}
