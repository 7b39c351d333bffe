//! WGSL from a traced kernel.

mod browser;
mod client;
mod functions;
mod passing;
mod wide_atomics;

use cubecl::ir::{ElemType, UIntKind};
use cubecl::{Compiler, ExecutionMode};
use cubecl_wgpu::WgslCompiler;
use impel_core::Result;
use impel_core::trace::{Binding, FENCE, HALF_CONVERSIONS, PLANE_BARRIER, Trace, UNIFORM_LOAD};

pub use self::browser::for_browser;
pub use self::client::{values_for_client, wgsl_for_client};
use self::functions::define_functions;
pub use self::passing::{Passing, VECTOR_WORDS, declared_bytes};
use self::wide_atomics::{disguise_wide_atomics, wide_atomics_declaration};
use crate::failed;

/// The WGSL that CubeCL generates, edited to add what CubeCL's IR cannot express.
pub fn generate(trace: Trace, passing: Passing) -> Result<String> {
    let variable = match passing {
        Passing::Immediates => "var<immediate>",
        Passing::Uniform => "@group(1) @binding(0) var<uniform>",
    };
    generate_with(trace, variable)
}

/// The same, where `variable` is the start of the declaration of the launch's values.
fn generate_with(mut trace: Trace, variable: &str) -> Result<String> {
    let wide_atomics = disguise_wide_atomics(&mut trace.definition);
    let address = ElemType::UInt(UIntKind::U32).into();
    let options = Default::default();
    let shader = WgslCompiler::default().compile(
        trace.definition,
        &options,
        ExecutionMode::Unchecked,
        address,
    );
    let generated = declare_values(&shader.map_err(failed)?.to_string(), trace.words, variable);

    let mut text = String::with_capacity(generated.len());
    let mut previous = "";
    for (number, line) in generated.lines().map(str::trim).enumerate() {
        // CubeCL ends some statements with no line break, so a marker may follow one.
        let edited = match previous.rsplit_once("// ").map(|(_, marker)| marker) {
            Some(UNIFORM_LOAD) => uniform_load(line),
            Some(PLANE_BARRIER) => Some(line.replacen("workgroupBarrier", "subgroupBarrier", 1)),
            Some(marker) if HALF_CONVERSIONS.contains(&marker) => half_conversion(line, marker),
            _ => read_only_declaration(line, &trace.bindings)
                .or_else(|| wide_atomics_declaration(line, &wide_atomics))
                .or_else(|| value_load(line))
                .or_else(|| eager_logic(line))
                .or_else(|| strong_exchange(line, number)),
        };
        text += edited.as_deref().unwrap_or(line);
        text += "\n";
        previous = line;
    }
    Ok(define_functions(text).replace(&format!("// {FENCE}\n"), FENCE_STAND_IN))
}

/// WGSL has no fence. Only a kernel that becomes SPIR-V has one, and there this statement stands for it.
const FENCE_STAND_IN: &str = "textureBarrier();\n";

/// Declares the launch's `words` in place of CubeCL's `info`, which is a storage buffer. They are vectors,
/// because neither uniforms nor immediates can be arrays of words.
fn declare_values(generated: &str, words: usize, variable: &str) -> String {
    let (before, rest) = generated.split_once("struct info_st {").expect("a kernel has values");
    let (_, after) = rest.split_once(" info: info_st;").expect("they are declared");
    let vectors = (0..words.div_ceil(VECTOR_WORDS)).map(|n| format!("v{n}: vec4<u32>,\n"));
    let fields: String = vectors.collect();
    format!("{before}struct Values {{\n{fields}}}\n{variable} values: Values;{after}")
}

/// Reads a word of the launch's values from where [`declare_values`] has put it.
fn value_load(line: &str) -> Option<String> {
    let (result, word) = line.strip_suffix("];")?.split_once("info.scalars_u32[")?;
    let word: usize = word.parse().ok()?;
    Some(format!("{result}values.v{}[{}];", word / VECTOR_WORDS, word % VECTOR_WORDS))
}

/// Declares a buffer read-only if the kernel never writes it. CubeCL declares every buffer
/// writable, which keeps drivers from caching and reordering reads.
fn read_only_declaration(line: &str, bindings: &[Binding]) -> Option<String> {
    let rest = line.strip_prefix("var<storage, read_write> buffer_")?;
    let number: usize = rest.split_once("_global: ")?.0.parse().ok()?;
    (!bindings[number].written).then(|| format!("var<storage, read> buffer_{rest}"))
}

/// Turns `&&` into `&`, and `||` into `|`, between two values that are computed already. Naga makes a branch
/// of each short-circuit operator, which a driver then takes long to remove.
fn eager_logic(line: &str) -> Option<String> {
    let (result, expression) = line.split_once(" = ")?;
    match expression.split(' ').collect::<Vec<_>>()[..] {
        [left, "&&", right] => Some(format!("{result} = {left} & {right}")),
        [left, "||", right] => Some(format!("{result} = {left} | {right}")),
        _ => None,
    }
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

/// Turns a copy of a word into one of the [`HALF_CONVERSIONS`] of its bits.
fn half_conversion(line: &str, conversion: &str) -> Option<String> {
    let (result, bits) = line.strip_suffix(';')?.split_once(" = ")?;
    Some(match conversion == HALF_CONVERSIONS[0] {
        true => format!("{result} = bitcast<u32>(unpack2x16float({bits}).x);"),
        false => format!("{result} = pack2x16float(vec2(bitcast<f32>({bits}), 0.0));"),
    })
}

#[cfg(test)]
mod tests {
    use impel_core::trace::{SharedItems, Target, Traced, lit, sync_planes, trace};
    use impel_core::{Capabilities, Kind, Slot};

    #[test]
    fn a_plane_barrier_is_narrowed_after_any_statement() {
        let body = || {
            let word = Slot(0).atomic(0.into());
            word.fetch_add(lit(1));
            sync_planes(16);
            word.store(word.load());
            sync_planes(16);
            sync_planes(64);
        };
        let mut device = Capabilities::BASELINE;
        device.plane_width = Some(32);
        device.plane_barrier = true;
        let trace = trace("probe", &Target::new(device, 64), body).unwrap();
        let text = super::generate(trace, super::Passing::Immediates).unwrap();
        let counts = ["subgroupBarrier", "workgroupBarrier"].map(|it| text.matches(it).count());
        assert_eq!(counts, [2, 1], "{text}");
    }

    #[test]
    fn logic_on_flags_has_no_short_circuit() {
        let body = || {
            let word = Slot(0).load(&[Kind::U32], 0.into()).words()[0];
            let flag = word.gt(3) & word.lt(9) | word.eq(20);
            Slot(1).store(0.into(), flag.cast::<u32>().value());
        };
        let trace = trace("probe", &Target::new(Capabilities::BASELINE, 64), body).unwrap();
        let text = super::generate(trace, super::Passing::Uniform).unwrap();
        assert!(!text.contains("&&") && !text.contains("||") && text.contains(" | "), "{text}");
    }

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
        let text = super::generate(trace("probe", &target, body).unwrap(), super::Passing::Uniform)
            .unwrap();
        let needles =
            ["read> buffer_0", "read_write> buffer_", ".exchanged", "workgroupUniformLoad"];
        assert_eq!(needles.map(|needle| text.matches(needle).count()), [1, 2, 1, 1], "{text}");
    }
}
