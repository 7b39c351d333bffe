//! Turns the casts that a kernel's WGSL asks for in comments into *aliases*: more variables for one binding.

use std::collections::BTreeSet;

use impel_core::trace::CASTS;

/// A variable that stands for `array`, with items of this many `bytes`. Items of under four bytes are
/// declared as words, until [`amend`](super::amend::amend) narrows them.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Alias<'a> {
    pub array: &'a str,
    pub bytes: usize,
}

impl Alias<'_> {
    pub fn name(&self) -> String {
        format!("{}_in_{}_bytes", self.array, self.bytes)
    }
}

/// `wgsl`, with an alias declared for each cast and used in its place.
pub fn declare(wgsl: &str) -> (String, BTreeSet<Alias<'_>>) {
    let mut aliases = BTreeSet::new();
    let mut text = String::with_capacity(wgsl.len());
    let mut previous = "";
    for line in wgsl.lines() {
        match cast_in(line, previous) {
            Some(alias) => {
                text += &line.replacen(alias.array, &alias.name(), 1);
                aliases.insert(alias);
            }
            None => text += line,
        }
        text += "\n";
        previous = line;
    }
    for alias in &aliases {
        match alias.array.strip_prefix("buffer_").and_then(|it| it.strip_suffix("_global")) {
            Some(binding) => text += &buffer_declaration(wgsl, alias, binding),
            None => text = replace_shared(&text, alias),
        }
    }
    (text, aliases)
}

/// The alias that `line` must index, if the `previous` line ends with one of the [`CASTS`].
fn cast_in<'a>(line: &'a str, previous: &str) -> Option<Alias<'a>> {
    let (_, marker) = previous.rsplit_once("// ")?;
    let &(bytes, _) = CASTS.iter().find(|cast| cast.1 == marker)?;
    let array = line.split_once('[')?.0.rsplit(' ').next()?;
    Some(Alias { array, bytes })
}

fn buffer_declaration(wgsl: &str, alias: &Alias, binding: &str) -> String {
    let is_written = wgsl.contains(&format!("read_write> {}:", alias.array));
    let access = if is_written { "read_write" } else { "read" };
    let item = match alias.bytes {
        ..=4 => "u32".into(),
        bytes => format!("vec{}<u32>", bytes / 4),
    };
    format!(
        "@group(0) @binding({binding}) var<storage, {access}> {}: array<{item}>;\n",
        alias.name()
    )
}

/// Shared memory has no aliases, but an array of it is only ever cast to one width, and so can be replaced.
fn replace_shared(text: &str, alias: &Alias) -> String {
    let Alias { array, bytes } = alias;
    let name = alias.name();
    let declaration = format!("{name}: array<u32, {} * ", 4 / bytes);
    let declared = text.replacen(&format!("{array}: array<u32, "), &declaration, 1);
    declared.replace(&format!("{array}["), &format!("{name}["))
}
