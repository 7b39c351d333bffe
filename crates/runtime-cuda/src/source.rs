//! CUDA C++ from a traced kernel.

use std::cmp::Reverse;
use std::sync::Mutex;

use cubecl::ir::{ElemType, UIntKind};
use cubecl::{Compiler, ExecutionMode};
use cubecl_cpp::shared::{Dialect, SharedMemory};
use cubecl_cuda::CudaCompiler;
use impel_core::trace::{PREFETCH, Trace};
use impel_core::{Error, Result, Shape};
use impel_runtime::lock;

pub struct Source {
    pub name: String,
    pub text: String,
    pub shared_bytes: u32,
}

/// Takes the place of CubeCL's `#include`, so that compiling needs no toolkit headers.
const PRELUDE: &str = "\
__device__ inline unsigned relaxed_load(unsigned* p) { return *(volatile unsigned*)p; }
__device__ inline void relaxed_store(unsigned* p, unsigned v) { *(volatile unsigned*)p = v; }
__device__ inline void prefetch(const void* p) { asm volatile(\"prefetch.global.L2 [%0];\" :: \"l\"(p)); }";

pub fn generate(trace: Trace, shape: Shape) -> Result<Source> {
    // CubeCL numbers temporaries from one global counter, which each compile resets.
    static COMPILER: Mutex<()> = Mutex::new(());
    let _guard = lock(&COMPILER);

    let name = trace.definition.options.kernel_name.clone();
    let mut options = <CudaCompiler as Compiler>::CompilationOptions::default();
    options.supports_features.grid_constants = true;
    let address = ElemType::UInt(UIntKind::U32).into();
    let mut kernel = CudaCompiler::default()
        .compile(trace.definition, &options, ExecutionMode::Unchecked, address)
        .map_err(|error| Error::Backend(error.to_string()))?;
    lay_out(&mut kernel.body.shared_memories);
    let mut is_prefetch = false;
    let edited = |line: &str| {
        if let Some(which) =
            PREFETCH.iter().position(|mark| line.trim_start().strip_prefix("// ") == Some(mark))
        {
            is_prefetch = which == 0;
        }
        match line.split_once(" = buffer_").filter(|_| is_prefetch) {
            Some((_, place)) => {
                format!("{line} prefetch(&buffer_{});\n", place.trim_end_matches(';'))
            }
            None => edit(line, shape) + "\n",
        }
    };
    let text = order_vector_types(kernel.to_string()).lines().map(edited).collect();
    Ok(Source { name, text, shared_bytes: kernel.shared_memory_size() as u32 })
}

/// CubeCL places shared arrays in the order of a hash map, so each process would have its own source
/// and miss the cache. The roundest sizes go first, which aligns them with no padding.
fn lay_out(arrays: &mut [SharedMemory<impl Dialect>]) {
    use SharedMemory::{Array, Value};
    arrays.sort_by_key(|array @ (Array { index, .. } | Value { index, .. })| {
        (Reverse(array.size().trailing_zeros()), *index)
    });
    let mut end = 0usize;
    for array in arrays {
        let (start, size) = (end.next_multiple_of(array.align()), array.size());
        let (Array { offset, .. } | Value { offset, .. }) = array;
        (*offset, end) = (start, start + size);
    }
}

/// CubeCL defines its vector types in the order of a hash set too.
fn order_vector_types(mut text: String) -> String {
    let (opening, closing) = ("\nstruct __align__(", "\n};");
    if let Some((first, last)) = text.find(opening).zip(text.rfind(opening)) {
        let end = last + text[last..].find(closing).expect("a struct ends") + closing.len();
        let mut types: Vec<_> = text[first..end].split_inclusive(closing).collect();
        types.sort_unstable();
        text.replace_range(first..end, &types.concat());
    }
    text
}

/// Says what CubeCL's IR cannot. It writes an atomic load as an addition of zero and a store as an
/// exchange, which cost several times a plain access; and it has no way to bound registers.
fn edit(line: &str, shape: Shape) -> String {
    if line == "#include <cuda_runtime.h>" {
        return PRELUDE.into();
    }
    if let Some((before, pointer)) =
        line.strip_suffix(", uint32(0));").and_then(|rest| rest.split_once("atomicAdd("))
    {
        return format!("{before}relaxed_load({pointer});");
    }
    if let Some((_, operands)) =
        line.split_once(" = atomicExch(").filter(|parts| parts.0.contains("_tmp_"))
    {
        return format!("relaxed_store({operands}");
    }
    let Shape { units, residents, .. } = shape;
    line.replace(
        &format!("__launch_bounds__({units})"),
        &format!("__launch_bounds__({units}, {residents}) "),
    )
}

#[cfg(test)]
mod tests {
    use impel_core::Slot;
    use impel_core::trace::{SharedItems, Target, lit, trace, unit, when_else};

    use super::*;

    fn source(body: impl Fn()) -> Source {
        let capabilities = crate::capabilities(48 << 10, 1 << 30);
        let target = Target { capabilities, units: 64, words: 0, wide: false };
        generate(
            trace("probe", &target, body).unwrap(),
            Shape { units: 64, items: 1, residents: 3, ahead: 0 },
        )
        .unwrap()
    }

    #[test]
    fn every_edit_finds_its_line() {
        let text = source(|| {
            let word = Slot(0).atomic(0.into());
            word.store(word.load() + word.fetch_add(lit(1)));
        })
        .text;
        let count = |needle| text.matches(needle).count();
        assert_eq!(
            (count("relaxed_load(l_"), count("relaxed_store(l_"), count("atomic")),
            (1, 1, 1),
            "{text}"
        );
        assert_eq!((count("#include"), count("__launch_bounds__(64, 3)")), (0, 1), "{text}");
    }

    #[test]
    fn only_marked_reads_become_prefetches() {
        let text = source(|| {
            let kinds = [impel_core::Kind::U32];
            Slot(0).prefetch(&kinds, unit().into());
            Slot(1).store(0.into(), Slot(0).load(&kinds, 0.into()));
        })
        .text;
        assert_eq!(text.matches("prefetch(&buffer_0[").count(), 1, "{text}");
    }

    #[test]
    fn shared_arrays_always_have_the_same_places() {
        let sizes = [1, 8, 3, 64, 24];
        let text = source(|| {
            sizes.iter().for_each(|&len| SharedItems::new(len, 1).set(unit(), unit()));
        })
        .text;
        let offsets: Vec<_> = text
            .lines()
            .filter_map(|line| line.split_once("&dynamic_shared_mem[")?.1.strip_suffix("]);"))
            .collect();
        assert_eq!(offsets, ["0", "256", "288", "384", "388"], "{text}");
    }

    #[test]
    fn shared_arrays_first_used_in_different_branches_do_not_overlap() {
        let source = source(|| {
            let (a, b) = (SharedItems::new(64, 1), SharedItems::new(64, 1));
            when_else(
                impel_core::trace::cube_position().eq(0),
                || a.set(unit(), unit()),
                || b.set(unit(), unit()),
            );
        });
        assert_eq!(source.shared_bytes, 2 * 64 * 4);
    }
}
