//! Random statements.

use crate::{COMPOUNDS, Generator, INTEGERS, OPTION, PRIMITIVES};

impl Generator {
    /// A few statements, and then a value of type `ty` unless that is `()`.
    pub fn block(&mut self, ty: &'static str, depth: u32) -> String {
        let outer = self.places.len();
        let statements: String = (0..=self.below(2)).map(|_| self.statement(depth)).collect();
        let value = if ty == "()" { String::new() } else { self.expr(ty, depth) };
        self.places.truncate(outer);
        format!("{{ {statements} {value} }}")
    }

    pub fn statement(&mut self, depth: u32) -> String {
        let ty = self.pick(&[&PRIMITIVES[..], &COMPOUNDS].concat());
        let inner = depth.saturating_sub(1);
        match self.below(if depth == 0 { 5 } else { 11 }) {
            0 => {
                let name = self.name();
                let value = self.expr(ty, depth);
                self.declare(&name, ty, true);
                format!("let mut {name} = {value};")
            }
            1 => format!("{} = {};", self.place(ty, true), self.expr(ty, depth)),
            2 if !self.loops.is_empty() => {
                format!("if {} {{ {} }}", self.condition(inner), self.jump())
            }
            2 if self.closure == Some(OPTION) => {
                format!("{} = {}?;", self.place("u32", true), self.expr(OPTION, depth))
            }
            2 | 3 => {
                let ty = self.pick(&INTEGERS);
                let operators: &[&str] =
                    if self.wraps { &["+", "-", "*", "^"] } else { &["^", "^", "|"] };
                format!(
                    "{} {}= {};",
                    self.place(ty, true),
                    self.pick(operators),
                    self.expr(ty, depth)
                )
            }
            4 => self.change_by_reference(depth),
            5 => format!(
                "if {} {} else {}",
                self.expr("bool", inner),
                self.block("()", inner),
                self.block("()", inner)
            ),
            6 => format!("if {} % 16 == 3 {{ {} }}", self.expr("u32", inner), self.early_return()),
            7 if !self.loops.is_empty() => {
                let name = self.name();
                let text = format!(
                    "let Some({name}) = {} else {{ {} }};",
                    self.expr(OPTION, inner),
                    self.jump()
                );
                self.declare(&name, "u32", false);
                text
            }
            _ => self.repetition(inner),
        }
    }

    fn jump(&mut self) -> String {
        format!("{} '{};", self.pick(&["break", "continue"]), self.pick(&self.loops.clone()))
    }

    fn early_return(&mut self) -> String {
        match self.closure {
            Some(ty) => format!("return {};", self.leaf(ty)),
            None => format!("return (s, t, {});", self.leaf("u32")),
        }
    }

    fn change_by_reference(&mut self, depth: u32) -> String {
        let word = self.expr("u32", depth);
        let change = match self.below(5) {
            0 => format!("{} += word;", self.place("Pair", true)),
            1 => format!("{}.grow(word);", self.place("Shape", true)),
            2 => format!(
                "if let Some(held) = &mut {} {{ *held ^= word; }}",
                self.place(OPTION, true)
            ),
            3 => format!("stir(&mut {}, word);", self.place("u32", true)),
            _ => "push_front(&mut long[word as usize % 20..], word);".into(),
        };
        format!("{{ let word = {word}; {change} }}")
    }

    fn repetition(&mut self, depth: u32) -> String {
        let turns = format!("({} % 5)", self.leaf("u8"));
        let label = self.name();
        self.loops.push(label.clone());
        let (name, body) = self.binding("u8", |this| this.block("()", depth));
        self.loops.pop();
        self.pick(&[
            format!("'{label}: for {name} in 0..{turns} {body}"),
            format!("'{label}: for {name} in (1..={turns}).rev() {body}"),
            format!("'{label}: for {name} in (0..{turns} * 2).step_by(3) {body}"),
            format!("'{label}: for &{name} in [{turns}, 7].iter() {body}"),
            format!("let mut {name} = {turns}; '{label}: while {name} > 0 {{ {name} -= 1; {body} }}"),
            format!("let mut {name} = {turns}; '{label}: while let Some(less) = {name}.checked_sub(1) {{ {name} = less; {body} }}"),
            format!("let mut {name} = {turns}; '{label}: loop {{ {name} += 1; if {name} > 4 {{ break; }} {body} }}"),
        ])
    }
}
