//! Amends naga's SPIR-V for a kernel's [aliases](super::aliases): it marks them as such, and gives those of
//! one or two bytes their types, which naga lacks.

use std::collections::{BTreeMap, BTreeSet};

use spirv::{Capability, Decoration, Op, StorageClass};

use super::aliases::Alias;

/// The words of a module before its first instruction.
const HEADER_WORDS: usize = 5;
/// The word of the header that holds the first unused id.
const BOUND: usize = 3;

type Id = u32;

#[derive(Clone)]
struct Instruction {
    op: Op,
    operands: Vec<u32>,
}

impl Instruction {
    fn new(op: Op, operands: &[u32]) -> Self {
        Self { op, operands: operands.to_vec() }
    }

    fn words(&self) -> impl Iterator<Item = u32> {
        let first = (self.operands.len() as u32 + 1) << 16 | self.op as u32;
        [first].into_iter().chain(self.operands.iter().copied())
    }

    fn decorates(&self, id: Id) -> bool {
        matches!(self.op, Op::Decorate | Op::MemberDecorate) && self.operands[0] == id
    }
}

/// The words of a literal string.
fn literal(text: &str) -> Vec<u32> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize((text.len() + 1).next_multiple_of(4), 0);
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

fn parse(mut words: &[u32]) -> Vec<Instruction> {
    let mut instructions = Vec::new();
    while let Some(&first) = words.first() {
        let (instruction, rest) = words.split_at(first as usize >> 16);
        let op = Op::from_u32(first & 0xffff).expect("naga wrote it");
        instructions.push(Instruction::new(op, &instruction[1..]));
        words = rest;
    }
    instructions
}

/// A module's sections, at whose ends instructions can be added.
struct Module {
    header: Vec<u32>,
    capabilities: Vec<Instruction>,
    extensions: Vec<Instruction>,
    /// All from the imports to the decorations.
    annotations: Vec<Instruction>,
    /// Types, constants and global variables.
    globals: Vec<Instruction>,
    functions: Vec<Instruction>,
    /// The counterparts of types made of words that are made of items of so many bytes.
    narrow_types: BTreeMap<(Id, u32), Id>,
    /// The pointers into narrowed variables, with the bytes of their items.
    narrow_pointers: BTreeMap<Id, u32>,
}

/// Amends the module in `words` for these `aliases`.
pub fn amend(words: Vec<u32>, aliases: &BTreeSet<Alias>) -> Vec<u32> {
    if aliases.is_empty() {
        return words;
    }
    let mut module = Module::parse(&words);
    for alias in aliases {
        let variable = module.named(&alias.name()).expect("it was declared");
        if let Some(original) = module.named(alias.array) {
            module.mark_aliased(original);
            module.mark_aliased(variable);
        }
        if alias.bytes < 4 {
            module.narrow_variable(variable, alias.bytes as u32);
        }
    }
    module.narrow_accesses();
    module.words()
}

impl Module {
    fn parse(words: &[u32]) -> Self {
        let mut instructions = parse(&words[HEADER_WORDS..]).into_iter().peekable();
        let mut section = |belongs: fn(Op) -> bool| -> Vec<Instruction> {
            std::iter::from_fn(|| instructions.next_if(|it| belongs(it.op))).collect()
        };
        Self {
            header: words[..HEADER_WORDS].to_vec(),
            capabilities: section(|op| op == Op::Capability),
            extensions: section(|op| op == Op::Extension),
            // naga declares `void` before any other type.
            annotations: section(|op| op != Op::TypeVoid),
            globals: section(|op| op != Op::Function),
            functions: section(|_| true),
            narrow_types: BTreeMap::new(),
            narrow_pointers: BTreeMap::new(),
        }
    }

    fn words(&self) -> Vec<u32> {
        let sections = [
            &self.capabilities,
            &self.extensions,
            &self.annotations,
            &self.globals,
            &self.functions,
        ];
        let instructions = sections.into_iter().flatten().flat_map(Instruction::words);
        self.header.iter().copied().chain(instructions).collect()
    }

    fn new_id(&mut self) -> Id {
        self.header[BOUND] += 1;
        self.header[BOUND] - 1
    }

    fn named(&self, name: &str) -> Option<Id> {
        let name = literal(name);
        let found =
            self.annotations.iter().find(|it| it.op == Op::Name && it.operands[1..] == name);
        found.map(|it| it.operands[0])
    }

    /// Tells the driver that `variable` may share memory with another, if it is written.
    fn mark_aliased(&mut self, variable: Id) {
        let has = |decoration: Decoration| {
            self.annotations
                .iter()
                .any(|it| it.decorates(variable) && it.operands[1] == decoration as u32)
        };
        if !has(Decoration::NonWritable) && !has(Decoration::Aliased) {
            self.annotations
                .push(Instruction::new(Op::Decorate, &[variable, Decoration::Aliased as u32]));
        }
    }

    /// Declares what items of this many `bytes` need, in shared memory or in a buffer.
    fn require(&mut self, bytes: u32, is_shared: bool) {
        let capability = match (bytes, is_shared) {
            (1, true) => Capability::Int8,
            (_, true) => Capability::Int16,
            (1, false) => Capability::StorageBuffer8BitAccess,
            (_, false) => Capability::StorageBuffer16BitAccess,
        };
        if self.capabilities.iter().any(|it| it.operands == [capability as u32]) {
            return;
        }
        self.capabilities.push(Instruction::new(Op::Capability, &[capability as u32]));
        if capability == Capability::StorageBuffer8BitAccess {
            self.extensions.push(Instruction::new(Op::Extension, &literal("SPV_KHR_8bit_storage")));
        }
    }

    /// The counterpart of the type `wide`, with items of this many `bytes` in place of its words.
    fn narrow_type(&mut self, wide: Id, bytes: u32) -> Id {
        if let Some(&narrow) = self.narrow_types.get(&(wide, bytes)) {
            return narrow;
        }
        // A type's first operand is its id. Anything else's is its type, which was declared before it.
        let declared = self.globals.iter().find(|it| it.operands[0] == wide);
        let mut declaration = declared.expect("it is a type").clone();
        let narrow = self.new_id();
        declaration.operands[0] = narrow;
        match declaration.op {
            Op::TypeInt => declaration.operands[1] = 8 * bytes,
            Op::TypePointer => {
                declaration.operands[2] = self.narrow_type(declaration.operands[2], bytes)
            }
            _ => declaration.operands[1] = self.narrow_type(declaration.operands[1], bytes),
        }
        self.globals.push(declaration);

        let decorations: Vec<_> =
            self.annotations.iter().filter(|it| it.decorates(wide)).cloned().collect();
        for mut decoration in decorations {
            decoration.operands[0] = narrow;
            if decoration.op == Op::Decorate
                && decoration.operands[1] == Decoration::ArrayStride as u32
            {
                decoration.operands[2] = bytes;
            }
            self.annotations.push(decoration);
        }
        self.narrow_types.insert((wide, bytes), narrow);
        narrow
    }

    fn narrow_variable(&mut self, variable: Id, bytes: u32) {
        let position =
            self.globals.iter().position(|it| it.op == Op::Variable && it.operands[1] == variable);
        let mut declaration = self.globals.remove(position.expect("it is a global variable"));
        self.require(bytes, declaration.operands[2] == StorageClass::Workgroup as u32);
        declaration.operands[0] = self.narrow_type(declaration.operands[0], bytes);
        self.globals.push(declaration);
        self.narrow_pointers.insert(variable, bytes);
    }

    /// Retypes the pointers into narrowed variables, and converts what is loaded and stored through them.
    fn narrow_accesses(&mut self) {
        let word =
            self.globals.iter().find(|it| it.op == Op::TypeInt && it.operands[1..] == [32, 0]);
        let word = word.expect("the arrays are of words").operands[0];
        for mut instruction in std::mem::take(&mut self.functions) {
            match (instruction.op, &instruction.operands[..]) {
                (Op::AccessChain, &[wide, pointer, base, ..])
                    if let Some(&bytes) = self.narrow_pointers.get(&base) =>
                {
                    instruction.operands[0] = self.narrow_type(wide, bytes);
                    self.narrow_pointers.insert(pointer, bytes);
                    self.functions.push(instruction);
                }
                (Op::Load, &[_, result, pointer])
                    if let Some(&bytes) = self.narrow_pointers.get(&pointer) =>
                {
                    let item_type = self.narrow_type(word, bytes);
                    let item = self.new_id();
                    self.functions.push(Instruction::new(Op::Load, &[item_type, item, pointer]));
                    self.functions.push(Instruction::new(Op::UConvert, &[word, result, item]));
                }
                (Op::Store, &[pointer, value])
                    if let Some(&bytes) = self.narrow_pointers.get(&pointer) =>
                {
                    let item_type = self.narrow_type(word, bytes);
                    let item = self.new_id();
                    self.functions.push(Instruction::new(Op::UConvert, &[item_type, item, value]));
                    self.functions.push(Instruction::new(Op::Store, &[pointer, item]));
                }
                _ => self.functions.push(instruction),
            }
        }
    }
}
