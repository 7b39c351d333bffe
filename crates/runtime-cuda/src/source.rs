//! CUDA C++ from a traced kernel.

use std::cmp::Reverse;
use std::sync::Mutex;

use cubecl::ir::{
    AtomicOp, Branch, ElemType, Instruction, NonSemantic, Operation, Scope, UIntKind,
};
use cubecl::{Compiler, ExecutionMode};
use cubecl_cpp::cuda::CudaDialect;
use cubecl_cpp::cuda::mma::CudaWmmaCompiler;
use cubecl_cpp::shared::{CppCompiler, Dialect, SharedMemory};
use impel_core::trace::{
    BF16_ROUNDING, BRANCHED_SHARED, CASTS, FENCE, HALF_CONVERSIONS, MIDDLE_BYTES, PLANE_BARRIER,
    PREFETCH, ROLLED, Trace,
};
use impel_core::{Error, Result, Shape};
use impel_runtime::lock;

use crate::functions::define_functions;

type CudaCompiler = CppCompiler<CudaDialect<CudaWmmaCompiler>>;

/// The comments that mark an atomic load and an atomic store, each on the line before it.
const LOAD: &str = "relaxed load";
const STORE: &str = "relaxed store";

/// The last parameter of every kernel, which holds the launch's values.
pub const INFO_PARAMETER: &str = "const __grid_constant__ info_st info";

pub struct Source {
    pub name: String,
    pub text: String,
    pub shared_bytes: u32,
}

/// Takes the place of CubeCL's `#include`, so that compiling needs no toolkit headers.
const PRELUDE: &str = "\
template<class T> __device__ inline T relaxed_load(T* p) { return *(volatile T*)p; }
template<class T, class V> __device__ inline void relaxed_store(T* p, V v) { *(volatile T*)p = v; }
__device__ inline unsigned widen_f16(unsigned h) { unsigned f; asm(\"cvt.f32.f16 %0, %1;\" : \"=r\"(f) : \"h\"((unsigned short)h)); return f; }
__device__ inline unsigned narrow_f16(unsigned f) { unsigned short h; asm(\"cvt.rn.f16.f32 %0, %1;\" : \"=h\"(h) : \"r\"(f)); return h; }
__device__ inline unsigned narrow_bf16(unsigned f) { unsigned short h; asm(\"cvt.rn.bf16.f32 %0, %1;\" : \"=h\"(h) : \"r\"(f)); return h; }
__device__ inline unsigned byte_1(unsigned w) { return __byte_perm(w, 0, 0x4441); }
__device__ inline unsigned byte_2(unsigned w) { return __byte_perm(w, 0, 0x4442); }
__device__ inline void prefetch(const void* p) { asm volatile(\"prefetch.global.L2 [%0];\" :: \"l\"(p)); }";

/// How CubeCL's declaration of shared memory ends.
const SHARED_DECLARATION: &str = " uint8 dynamic_shared_mem[];";

/// Takes the place of that in a kernel that asks for it, and computes the address once. From sm_90 on that takes three instructions, which the
/// compiler would repeat in every branch that touches shared memory.
const PINNED_SHARED: &str = "\
extern __shared__ __align__(16) uint8 declared_shared_mem[];
unsigned shared_start = __cvta_generic_to_shared(declared_shared_mem);
asm volatile(\"mov.u32 %0, %0;\" : \"+r\"(shared_start));
uint8* dynamic_shared_mem = (uint8*)__builtin_assume_aligned(__cvta_shared_to_generic(shared_start), 16);";

pub fn generate(mut trace: Trace, shape: Shape) -> Result<Source> {
    mark_loads_and_stores(&mut trace.definition.body);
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
    let mut text = edit(&order_vector_types(kernel.to_string()), shape);
    if kernel.buffers.is_empty() {
        // CubeCL puts a comma before the last parameter even where it is the only one.
        text = text.replacen(&format!(", {INFO_PARAMETER}\n"), &format!("{INFO_PARAMETER}\n"), 1);
    }
    let text = define_functions(text).replace(&format!("// {FENCE}\n"), "__threadfence();\n");
    Ok(Source { name, text, shared_bytes: kernel.shared_memory_size() as u32 })
}

/// Lays out the shared arrays deterministically. CubeCL places them in the order of a hash map, so
/// each process would generate a different source and miss the disk cache. Sizes with the most
/// trailing zeros go first, which aligns the arrays with no padding.
fn lay_out(arrays: &mut [SharedMemory<impl Dialect>]) {
    use SharedMemory::{Array, Value};
    arrays.sort_by_key(|array @ (Array { index, .. } | Value { index, .. })| {
        (Reverse(array.size().trailing_zeros()), *index)
    });
    let mut end = 0usize;
    for array in arrays {
        let start = end.next_multiple_of(array.align());
        end = start + array.size();
        let (Array { offset, .. } | Value { offset, .. }) = array;
        *offset = start;
    }
}

/// Sorts the definitions of vector types, which CubeCL emits in the order of a hash set, so that
/// the source is deterministic.
fn order_vector_types(mut text: String) -> String {
    let opening = "\nstruct __align__(";
    let closing = "\n};";
    if let Some((first, last)) = text.find(opening).zip(text.rfind(opening)) {
        let end = last + text[last..].find(closing).expect("a struct ends") + closing.len();
        let mut types: Vec<_> = text[first..end].split_inclusive(closing).collect();
        types.sort_unstable();
        text.replace_range(first..end, &types.concat());
    }
    text
}

/// Puts a marker comment before each atomic load and store, for [`edit`]. CubeCL emits a load as
/// `atomicAdd` of zero and a store as `atomicExch`, which cost several times a plain access. The
/// markers tell these apart from real additions and exchanges.
fn mark_loads_and_stores(scope: &mut Scope) {
    for mut instruction in std::mem::take(&mut scope.instructions) {
        let mut mark = |content: &str| {
            scope
                .instructions
                .push(Instruction::no_out(NonSemantic::Comment { content: content.into() }));
        };
        match &mut instruction.operation {
            Operation::Atomic(AtomicOp::Load(_)) => mark(LOAD),
            Operation::Atomic(AtomicOp::Store(_)) => mark(STORE),
            Operation::Branch(Branch::If(branch)) => mark_loads_and_stores(&mut branch.scope),
            Operation::Branch(Branch::Loop(branch)) => mark_loads_and_stores(&mut branch.scope),
            Operation::Branch(Branch::IfElse(branch)) => {
                mark_loads_and_stores(&mut branch.scope_if);
                mark_loads_and_stores(&mut branch.scope_else);
            }
            // In other kinds of branch, which only users' kernels have, loads and stores stay as
            // CubeCL emits them. That is slower, but correct.
            _ => {}
        }
        scope.instructions.push(instruction);
    }
}

/// Edits the generated text to add what CubeCL's IR cannot express. An edited line either follows a
/// marker comment, or occurs only once in a kernel.
fn edit(generated: &str, Shape { units, residents, .. }: Shape) -> String {
    let signature = format!("extern \"C\" __global__ void __launch_bounds__({units})");
    let mut text = String::with_capacity(generated.len());
    let pins_shared = generated.contains(&format!("// {BRANCHED_SHARED}\n"));
    let mut mark = "";
    for line in generated.lines() {
        let comment = line.trim_start().strip_prefix("// ");
        let edited = match (mark, line.strip_prefix(&signature)) {
            (LOAD, _) => relaxed_load(line),
            (STORE, _) => relaxed_store(line),
            (PLANE_BARRIER, _) => Some("__syncwarp();".into()),
            (ROLLED, _) => Some(format!("#pragma unroll 1\n{line}")),
            _ if mark == PREFETCH[0] => prefetch(line),
            _ if HALF_CONVERSIONS.contains(&mark) || mark == BF16_ROUNDING => call(mark, line),
            _ if MIDDLE_BYTES.contains(&mark) => call(mark, line),
            _ if let Some(&(bytes, _)) = CASTS.iter().find(|cast| cast.1 == mark) => {
                cast(line, bytes)
            }
            _ if pins_shared && line.ends_with(SHARED_DECLARATION) => Some(PINNED_SHARED.into()),
            (_, Some(rest)) => {
                Some(format!("{}, {residents}) {rest}", &signature[..signature.len() - 1]))
            }
            _ => (line == "#include <cuda_runtime.h>").then(|| PRELUDE.into()),
        };
        text += edited.as_deref().unwrap_or(line);
        text += "\n";
        // A prefetch marker applies until the next comment, and the other markers apply to one
        // line.
        mark = comment.unwrap_or(if mark == PREFETCH[0] { mark } else { "" });
    }
    text
}

fn relaxed_load(line: &str) -> Option<String> {
    let (result, operands) = line.split_once(" = atomicAdd(")?;
    Some(format!("{result} = relaxed_load({});", operands.split_once(", ")?.0))
}

fn relaxed_store(line: &str) -> Option<String> {
    Some(format!("relaxed_store({}", line.split_once(" = atomicExch(")?.1))
}

fn prefetch(line: &str) -> Option<String> {
    let place = line.split_once(" = buffer_")?.1.strip_suffix(';')?;
    Some(format!("{line} prefetch(&buffer_{place});"))
}

/// Turns a copy into a call of `function`, which is in the prelude.
fn call(function: &str, line: &str) -> Option<String> {
    let (result, operand) = line.strip_suffix(';')?.split_once(" = ")?;
    Some(format!("{result} = {function}({operand});"))
}

/// Casts the array that a line indexes to a pointer to items of this many `bytes`.
fn cast(line: &str, bytes: usize) -> Option<String> {
    let (start, after) = line.split_once('[')?;
    let (before, array) = start.rsplit_once(' ').unwrap_or(("", start));
    let item = match bytes {
        ..=4 => format!("uint{}", 8 * bytes),
        _ => format!("uint32_{}", bytes / 4),
    };
    Some(format!("{before} (({item}*){array})[{after}"))
}

#[cfg(test)]
mod tests {
    use impel_core::Slot;
    use impel_core::trace::{SharedItems, Target, lit, trace, unit, when_else};

    use super::*;

    fn source(body: impl Fn()) -> Source {
        let capabilities = crate::capabilities(90, 48 << 10, 1 << 30);
        let target = Target::new(capabilities, 64);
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
            word.store(word.load() + word.fetch_add(lit(0)));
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
    fn a_plane_barrier_is_narrowed_after_any_statement() {
        let text = source(|| {
            let word = Slot(0).atomic(0.into());
            word.fetch_add(lit(1));
            impel_core::trace::sync_planes(16);
            word.store(word.load());
            impel_core::trace::sync_planes(16);
            impel_core::trace::sync_planes(64);
        })
        .text;
        assert_eq!(
            ["__syncwarp", "__syncthreads"].map(|it| text.matches(it).count()),
            [2, 1],
            "{text}"
        );
    }

    #[test]
    fn short_loops_are_not_unrolled() {
        let text = source(|| {
            impel_core::trace::for_short_range(lit(0), unit(), 1, |n| {
                Slot(0).atomic(n.into()).store(n)
            });
        })
        .text;
        assert_eq!(text.matches("#pragma unroll 1\nwhile").count(), 1, "{text}");
    }

    #[test]
    fn only_marked_reads_become_prefetches() {
        let text = source(|| {
            let kinds = [impel_core::Kind::U32];
            Slot(0).prefetch(&impel_core::Packing::of(&kinds), unit().into());
            Slot(1).store(0.into(), Slot(0).load(&kinds, 0.into()));
        })
        .text;
        assert_eq!(text.matches("prefetch(&buffer_0[").count(), 1, "{text}");
    }

    #[test]
    fn packets_of_bytes_are_moved_as_vectors_of_words() {
        let text = source(|| {
            let packing = impel_core::Packing::of(&[impel_core::Kind::U8]);
            let packets = impel_core::trace::Packets { starts: vec![unit().into()], items: 16 };
            Slot(1).store_packets(&packing, &packets, &Slot(0).load_packets(&packing, &packets));
        })
        .text;
        let casts = [
            "((uint32_4*)buffer_0)[",
            "((uint32*)buffer_0)[",
            "((uint32_4*)buffer_1)[",
            "((uint8*)buffer_1)[",
        ];
        assert_eq!(casts.map(|cast| text.matches(cast).count()), [1, 5, 1, 6], "{text}");
        assert!(text.contains("struct __align__(16) uint32_4"), "{text}");
    }

    #[test]
    fn middle_bytes_take_one_instruction_and_a_whole_word_none() {
        let text = source(|| {
            let packing = impel_core::Packing::of(&[impel_core::Kind::U8]);
            let packets = impel_core::trace::Packets { starts: vec![unit().into()], items: 4 };
            let word = impel_core::trace::Value::pack(&Slot(0).load_packets(&packing, &packets));
            Slot(1).atomic(0.into()).store(word);
        })
        .text;
        let counts = ["= byte_1(", "= byte_2(", " << uint32(8)"].map(|it| text.matches(it).count());
        assert_eq!(counts, [1, 1, 0], "{text}");
    }

    #[test]
    fn only_a_kernel_that_asks_pins_its_shared_memory() {
        let pins = [false, true].map(|asks| {
            let source = source(|| {
                asks.then(impel_core::trace::expect_branched_shared);
                SharedItems::new(64, 1).set(unit(), unit());
            });
            source.text.contains(PINNED_SHARED)
        });
        assert_eq!(pins, [false, true]);
    }

    #[test]
    fn halves_are_converted_by_instructions() {
        let text = source(|| {
            let half = Slot(0).load(&[impel_core::Kind::F16], unit().into());
            Slot(1).store(unit().into(), half.calculate(impel_core::Arithmetic::Mul, half));
        })
        .text;
        let calls = ["= widen_f16(", "= narrow_f16("];
        assert_eq!(calls.map(|call| text.matches(call).count()), [2, 1], "{text}");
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
            let a = SharedItems::new(64, 1);
            let b = SharedItems::new(64, 1);
            when_else(
                impel_core::trace::cube_position().eq(0),
                || a.set(unit(), unit()),
                || b.set(unit(), unit()),
            );
        });
        assert_eq!(source.shared_bytes, 2 * 64 * 4);
    }
}
