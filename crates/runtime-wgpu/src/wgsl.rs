//! WGSL from a traced kernel.

use cubecl::ir::{ElemType, UIntKind};
use cubecl::{Compiler, ExecutionMode};
use cubecl_wgpu::WgslCompiler;
use impel_core::Result;
use impel_core::trace::{Binding, Trace, UNIFORM_LOAD};

use crate::failed;

/// The WGSL that CubeCL generates, edited to add what CubeCL's IR cannot express.
pub fn generate(trace: Trace) -> Result<String> {
    let address = ElemType::UInt(UIntKind::U32).into();
    let options = Default::default();
    let shader = WgslCompiler::default().compile(
        trace.definition,
        &options,
        ExecutionMode::Unchecked,
        address,
    );
    let generated = shader.map_err(failed)?.to_string();

    let mut text = String::with_capacity(generated.len());
    let mut previous = "";
    for (number, line) in generated.lines().map(str::trim).enumerate() {
        let edited = match previous.strip_prefix("// ") {
            Some(UNIFORM_LOAD) => uniform_load(line),
            _ => read_only_declaration(line, &trace.bindings)
                .or_else(|| strong_exchange(line, number)),
        };
        text += edited.as_deref().unwrap_or(line);
        text += "\n";
        previous = line;
    }
    Ok(text)
}

/// Declares a buffer read-only if the kernel never writes it. CubeCL declares every buffer
/// writable, which keeps drivers from caching and reordering reads.
fn read_only_declaration(line: &str, bindings: &[Binding]) -> Option<String> {
    let rest = line.strip_prefix("var<storage, read_write> buffer_")?;
    let number: usize = rest.split_once("_global: ")?.0.parse().ok()?;
    (!bindings[number].written).then(|| format!("var<storage, read> buffer_{rest}"))
}

/// Wraps a compare-and-swap in a retry loop. WGSL's compare-and-swap may fail spuriously, and
/// CubeCL drops the flag that reports the failure.
fn strong_exchange(line: &str, number: usize) -> Option<String> {
    let (result, operands) =
        line.strip_suffix(").old_value;")?.split_once(" = atomicCompareExchangeWeak(")?;
    let expected = operands.split(", ").nth(1)?;
    let attempt = format!("atomicCompareExchangeWeak({operands})");
    let last = format!("exchange_{number}");
    Some(format!(
        "var {last} = {attempt};\n\
         while (!{last}.exchanged && {last}.old_value == {expected}) {{ {last} = {attempt}; }}\n\
         {result} = {last}.old_value;"
    ))
}

/// Turns a read of shared memory into `workgroupUniformLoad`, so that the compiler knows that every
/// unit gets the same value.
fn uniform_load(line: &str) -> Option<String> {
    let (result, place) = line.strip_suffix(';')?.split_once(" = ")?;
    Some(format!("{result} = workgroupUniformLoad(&{place});"))
}

#[cfg(test)]
mod tests {
    use impel_core::trace::{SharedItems, Target, Traced, lit, trace};
    use impel_core::{Capabilities, Kind, Slot};

    #[test]
    fn every_edit_finds_its_line_and_no_other() {
        let body = || {
            let input = Slot(0).load(&[Kind::U32], 0.into()).words()[0];
            let old = Slot(1).atomic(0.into()).compare_and_swap(lit(3u32), input);
            let shared = SharedItems::new(1, 1);
            shared.set(lit(0), old);
            Slot(2).store(0.into(), (shared.uniform_word() + shared.word(lit(0))).value());
        };
        let target = Target::new(Capabilities::BASELINE, 64);
        let text = super::generate(trace("probe", &target, body).unwrap()).unwrap();
        let needles =
            ["read> buffer_0", "read_write> buffer_", ".exchanged", "workgroupUniformLoad"];
        assert_eq!(needles.map(|needle| text.matches(needle).count()), [1, 2, 1, 1], "{text}");
    }
}
