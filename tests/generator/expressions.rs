//! Random expressions of a given type. Any operand may assign to any variable, so one that Rust would borrow
//! stands in braces, which copy it.

use std::mem::take;

use crate::{COMPOUNDS, Generator, OPTION, PRIMITIVES};

impl Generator {
    pub fn leaf(&mut self, ty: &'static str) -> String {
        match (self.below(4), ty) {
            (0, "bool") => self.pick(&["true", "false"]).into(),
            (0, "f32") => format!("{}.25f32", self.below(99)),
            (0, "Pair") => "Pair::UNIT".into(),
            (0, "Shape") => "Shape::Empty".into(),
            (0, OPTION) => "None::<u32>".into(),
            (0, _) => self.pick(&[
                format!("{ty}::MAX"),
                format!("{ty}::MIN"),
                format!("1{ty}"),
                format!("77{ty}"),
            ]),
            _ => self.place(ty, false),
        }
    }

    pub fn expr(&mut self, ty: &'static str, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(ty) };
        match (self.below(16), ty) {
            (0, _) => format!(
                "(if {} {{ {} }} else {{ {} }})",
                self.expr("bool", depth),
                self.expr(ty, depth),
                self.leaf(ty)
            ),
            (1, _) => format!("({})", self.block(ty, depth)),
            (2, _) => self.match_of_numbers(ty, depth),
            (3, _) => self.match_of_enums(ty, depth),
            (4, _) => self.through_closure(ty, depth),
            (5, _) => format!(
                "[{}, {}][{} as usize % 2]",
                self.expr(ty, depth),
                self.leaf(ty),
                self.expr("u8", depth)
            ),
            (_, "bool") => self.condition(depth),
            (_, "f32") => self.float(depth),
            (_, "Pair") => self.pair(depth),
            (_, "Shape") => self.shape(depth),
            (_, OPTION) => self.option(depth),
            (6..=8, _) => format!("({} as {ty})", self.word(depth)),
            _ => self.integer(ty, depth),
        }
    }

    /// Floats stay small and normal, where every device is exact.
    fn float(&mut self, depth: u32) -> String {
        let float = self.expr("f32", depth);
        let whole = format!("(({} | 1) as f32)", self.expr("i16", depth));
        let value = match self.below(4) {
            0 => format!("(Vec3::new({float}, 0.5, {whole}).cross(Vec3::ONE) * 0.25).dot(Vec3::X)"),
            _ => format!(
                "({float}.abs() + 0.3 {} {whole}.abs())",
                self.pick(&["+", "-", "*", "/", "%"])
            ),
        };
        format!("{value}.abs().clamp(0.1, 1e6)")
    }

    fn integer(&mut self, ty: &'static str, depth: u32) -> String {
        let a = self.expr(ty, depth);
        let other = self.pick(&PRIMITIVES);
        match (self.below(8), self.wraps) {
            (0, _) => format!("({a} ^ {} as {ty})", self.expr(other, depth)),
            (1, true) => format!("({a} {} ({} | 1))", self.pick(&["/", "%"]), self.expr(ty, depth)),
            (1, false) => {
                format!("({a} {} ({} & !1 | 2))", self.pick(&["/", "%"]), self.expr(ty, depth))
            }
            (2, wraps) => {
                let modulus = if wraps { String::new() } else { format!(" % {ty}::BITS") };
                format!("({a} {} {}{modulus})", self.pick(&["<<", ">>"]), self.expr("u32", depth))
            }
            (3, _) => format!(
                "{a}.{}({})",
                self.pick(&["min", "max", "saturating_add", "saturating_sub"]),
                self.expr(ty, depth)
            ),
            (4, _) => format!(
                "((!{a}).{}() as {ty})",
                self.pick(&["count_ones", "leading_zeros", "trailing_zeros", "reverse_bits"])
            ),
            (_, true) => format!(
                "({a} {} {})",
                self.pick(&["+", "-", "*", "&", "|", "^"]),
                self.expr(ty, depth)
            ),
            (_, false) => {
                let b = self.expr(ty, depth);
                let operation = self.pick(&["add", "sub", "mul"]);
                self.pick(&[
                    format!("({a} / 2 + {b} / 2)"),
                    format!("({a} / 16 * ({b} % 16))"),
                    format!("{a}.wrapping_{operation}({b})"),
                    format!("{a}.checked_{operation}({b}).unwrap_or(3)"),
                ])
            }
        }
    }

    /// A `u32` from a method, a helper or a table.
    fn word(&mut self, depth: u32) -> String {
        let word = self.expr("u32", depth);
        let small = format!("(({word} % 8) as f32)");
        match self.below(12) {
            0 => format!("({word} ^ {}.mixed())", self.expr("Pair", depth)),
            1 => format!("({{ {} }})[{word} as usize % 2]", self.expr("Pair", depth)),
            2 => format!("{}.unwrap_or({word})", self.expr(OPTION, depth)),
            3 => format!("TABLE[{word} as usize % TABLE.len()]"),
            4 => format!("({{ let start = {word} as usize % 21; digest(&long[start..]) }})"),
            5 => format!("{word}.div_ceil({} | 1).max(1).ilog2()", self.leaf("u32")),
            6 => format!(
                "(UVec2::new({word}, {}).yx() / 3).min(UVec2::splat(1 << 20)).x",
                self.leaf("u32")
            ),
            7 => format!("converted::<i16, u32>({word} as i16)"),
            8 => {
                let arms: String =
                    (0..14).map(|n| format!("{n} => {}, ", self.leaf("u32"))).collect();
                format!("(match {word} % 16 {{ {arms}_ => 5u32 }})")
            }
            // Each result is far from a half, so no device's precision changes how it rounds.
            9 => {
                let method = self.pick(&[
                    "exp2()",
                    "cbrt()",
                    "hypot(4.0)",
                    "ln_1p()",
                    "sin_cos().1.exp_m1()",
                ]);
                format!("({small}.{method}.round() as u32)")
            }
            _ => {
                let (total, visit) = self.binding("u32", |this| this.closure_of_word("u32", depth));
                format!(
                    "({{ let copy = long; fold(&copy[17..], {word}, |{total}: u32, {}) }})",
                    &visit[1..]
                )
            }
        }
    }

    fn pair(&mut self, depth: u32) -> String {
        let pair = self.expr("Pair", depth);
        match self.below(5) {
            0 => format!("Pair::new({}, {pair}.low)", self.expr("u32", depth)),
            1 => format!("(Pair {{ low: {}, ..{pair} }})", self.expr("i16", depth)),
            2 => format!("(-{pair} + {})", self.expr("Pair", depth)),
            3 => format!("({pair} * {})", self.expr("u32", depth)),
            _ => format!("{pair}.with_low({})", self.expr("i16", depth)),
        }
    }

    fn shape(&mut self, depth: u32) -> String {
        match self.below(3) {
            0 => format!("Shape::Dot({})", self.expr("u8", depth)),
            1 => format!(
                "(Shape::Line {{ width: {}, length: {} }})",
                self.expr(OPTION, depth),
                self.expr("i64", depth)
            ),
            _ => format!("shape({})", self.expr("u64", depth)),
        }
    }

    fn option(&mut self, depth: u32) -> String {
        let option = self.expr(OPTION, depth);
        match self.below(7) {
            0 => format!("{}.then_some({})", self.expr("bool", depth), self.expr("u32", depth)),
            1 => format!("{}.width()", self.expr("Shape", depth)),
            2 => format!("{option}.map({})", self.closure_of_word("u32", depth)),
            3 => format!("{option}.and_then({})", self.closure_of_word(OPTION, depth)),
            4 => format!("({{ {} }}).take()", option),
            _ => format!(
                "{option}.{}({})",
                self.pick(&["or", "and", "xor"]),
                self.expr(OPTION, depth)
            ),
        }
    }

    pub fn condition(&mut self, depth: u32) -> String {
        let (ty, operator) = match self.below(6) {
            0 => {
                let subject = self.expr("Shape", depth);
                let (name, guard) = self.binding("u8", |this| this.expr("bool", depth));
                return format!("matches!({{ {subject} }}, Shape::Dot({name} @ 1..) if {guard})");
            }
            1 => (self.pick(&COMPOUNDS), self.pick(&["==", "!="])),
            2 | 3 => ("bool", self.pick(&["&&", "||", "&", "|", "^"])),
            _ => (self.pick(&PRIMITIVES), self.pick(&["<", "<=", ">", ">=", "==", "!="])),
        };
        let mut left = self.expr(ty, depth);
        if !PRIMITIVES.contains(&ty) {
            left = format!("({{ {left} }})");
        }
        format!("({}({left} {operator} {}))", self.pick(&["", "!"]), self.expr(ty, depth))
    }

    fn match_of_numbers(&mut self, ty: &'static str, depth: u32) -> String {
        let subject = format!("({} % 8, {})", self.expr("u8", depth), self.leaf("bool"));
        let first = self.leaf(ty);
        let second = self.expr(ty, depth);
        let (name, guarded) = self
            .binding("u8", |this| format!("if {} => {}", this.expr("bool", depth), this.leaf(ty)));
        format!(
            "(match {subject} {{ (0 | 7, _) => {first}, (1..=3, true) => {second}, ({name}, _) {guarded}, _ => {} }})",
            self.leaf(ty)
        )
    }

    fn match_of_enums(&mut self, ty: &'static str, depth: u32) -> String {
        let option = self.expr(OPTION, depth);
        let (word, with_word) = self.binding("u32", |this| this.expr(ty, depth));
        let otherwise = self.leaf(ty);
        if self.below(2) == 0 {
            let test = self.leaf("bool");
            return format!(
                "(if let Some({word}) = {option} && {test} {{ {with_word} }} else {{ {otherwise} }})"
            );
        }
        let (length, with_length) = self.binding("i64", |this| this.leaf(ty));
        format!(
            "(match ({}, {option}) {{ (Shape::Dot(..9), Some({word})) | (Shape::Line {{ width: Some({word}), .. }}, None) => {with_word}, \
             (Shape::Line {{ length: {length}, .. }}, _) => {with_length}, _ => {otherwise} }})",
            self.leaf("Shape")
        )
    }

    fn through_closure(&mut self, ty: &'static str, depth: u32) -> String {
        match self.below(2) {
            0 => format!(
                "{}.map_or({}, {})",
                self.expr(OPTION, depth),
                self.leaf(ty),
                self.closure_of_word(ty, depth)
            ),
            _ => format!(
                "[{}, 9].map({})[{} as usize % 2]",
                self.leaf("u32"),
                self.closure_of_word(ty, depth),
                self.leaf("u8")
            ),
        }
    }

    /// A closure from a `u32` to a `ty`. It may change any variable, and return early.
    fn closure_of_word(&mut self, ty: &'static str, depth: u32) -> String {
        let outer_loops = take(&mut self.loops);
        let outer_closure = self.closure.replace(ty);
        let (name, body) = self.binding("u32", |this| this.block(ty, depth));
        self.loops = outer_loops;
        self.closure = outer_closure;
        format!("|{name}: u32| -> {ty} {body}")
    }
}
