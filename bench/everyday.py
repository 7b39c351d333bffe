"""The peer of `just bench everyday`: PyTorch on the data of src/everyday, timed in the same way.

Usage: everyday.py LOG2_ITEMS CASE...

It prints "case milliseconds checksum number..." or "case error: text" for each case, and then
"end". It then keeps its CUDA context open until standard input closes, since an NVIDIA card with
no context lowers its clock between Vulkan's calls. IMPEL_PEER_DEVICE=cpu runs it on the CPU.
"""

import functools
import math
import os
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import torch
from torch import Tensor

# Each new tensor names it: `set_default_device` would run a Python hook in every timed call.
DEVICE = os.environ.get("IMPEL_PEER_DEVICE", "cuda")
WARM_UPS = 2
RUNS = 9
SLOW_RUNS = 3
SLOW_MILLISECONDS = 100
SAMPLES = 4096


def signed(word: int) -> int:
    return word - (word >> 63 << 64)


def shift(x: Tensor, bits: int) -> Tensor:
    """A logical shift to the right. PyTorch has no arithmetic on uint64."""
    return (x >> bits) & ((1 << 64 - bits) - 1)


def mix(x: Tensor) -> Tensor:
    """SplitMix64's output function."""
    x = (x + 1) * signed(0x9E3779B97F4A7C15)
    x = (x ^ shift(x, 30)) * signed(0xBF58476D1CE4E5B9)
    x = (x ^ shift(x, 27)) * signed(0x94D049BB133111EB)
    return x ^ shift(x, 31)


def random(n: int, seed: int) -> Tensor:
    return mix(torch.arange(n, device=DEVICE) + (seed << 40))


def below(end: int, n: int) -> Tensor:
    return (shift(random(n, 1), 32) * end >> 32).int()


@functools.lru_cache(maxsize=2)
def floats(n: int) -> Tensor:
    """The sum of twelve uniform numbers, less six. Cases share the tensor, and never write it."""
    total = torch.full((n,), -6 << 27, device=DEVICE)
    for seed in range(2, 8):
        bits = random(n, seed)
        total += shift(bits, 37) + (bits & (1 << 27) - 1)
    return total.float() * 2.0**-27


def matrix(height: int, width: int, dtype: torch.dtype = torch.float32) -> Tensor:
    return floats(height * width).to(dtype).view(height, width)


@dataclass
class Digest:
    """What is compared of a result: the checksum exactly, and the numbers within a tolerance."""

    checksum: int = 0
    numbers: list[float] = field(default_factory=list)


def exact(*parts: Tensor) -> Digest:
    checksum = 0
    for part in parts:
        items = part.flatten()
        if items.is_floating_point():
            items = items.float().view(torch.int32).long() & 0xFFFFFFFF
        checksum ^= int(mix(random(len(items), 0) + items).sum()) % (1 << 64)
    return Digest(checksum)


def rounded(sums: Tensor) -> Digest:
    items = sums.flatten().double()
    n = len(items)
    samples = items if n <= SAMPLES else items[below(n, SAMPLES).long()]
    projection = torch.where(random(n, 8) < 0, -items, items).sum() / math.sqrt(n)
    return Digest(n, [*samples.tolist(), float(items[-1]), float(projection)])


def moments(items: Tensor) -> Digest:
    x = items.double()
    return Digest(len(x), [float(term.mean()) for term in (x, x**2, x**4, x[1:] * x[:-1])])


@dataclass
class Case:
    """A call to time, the digest of its result, and what to do before each call."""

    run: Callable[[], Any]
    digest: Callable[[Any], Digest] = exact
    reset: Callable[[], object] = lambda: None


def on(x: Tensor, run: Callable[[Tensor], Any], digest: Callable[[Any], Digest] = exact) -> Case:
    return Case(partial(run, x), digest)


def top_k(x: Tensor, k: int) -> Case:
    # Which of equal items it takes is unspecified, so positions are not compared.
    return Case(lambda: x.topk(k), lambda top: exact(top.values))


def row_top_k(height: int, width: int, k: int, dtype: torch.dtype = torch.float32) -> Case:
    return top_k(matrix(height, width, dtype), k)


def row_median(height: int, width: int) -> Case:
    x = matrix(height, width, torch.float32)
    return Case(lambda: x.median(1), lambda medians: exact(medians.values))


def along(call: str, axis: int, height: int, width: int, dtype: torch.dtype) -> Case:
    x = matrix(height, width, dtype)
    return {
        "sum": Case(lambda: x.sum(axis), rounded),
        # On CUDA a cumsum of bf16 rounds after each addition, which is too coarse to check by.
        "cumsum": Case(lambda: x.cumsum(axis), lambda _: rounded(x.float().cumsum(axis))),
        "argmax": Case(lambda: x.argmax(axis)),
        "argsort": Case(lambda: x.argsort(dim=axis, stable=True)),
    }[call]


def argsort(x: Tensor, descending: bool = False) -> Case:
    return Case(lambda: x.argsort(descending=descending, stable=True))


def depth_sort(n: int) -> Case:
    return argsort(floats(n), descending=True)


def index_add(n: int, bins: int) -> Case:
    x = floats(n)
    indices = below(bins, n)
    sums = torch.zeros(bins, device=DEVICE)
    return Case(lambda: sums.index_add_(0, indices, x), rounded, sums.zero_)


def gather(x: Tensor) -> Case:
    indices = below(len(x), len(x))
    return Case(lambda: x.index_select(0, indices))


def distinct_with_counts(n: int) -> Case:
    x = below(1 << 20, n)
    return Case(lambda: x.unique(return_counts=True), lambda parts: exact(*parts))


def sum_u8(n: int) -> Case:
    # A wider sum would first convert the whole tensor, so the one that is timed wraps at 256.
    x = below(255, n).byte()
    return Case(lambda: x.sum(dtype=torch.uint8), lambda _: exact(x.sum() % (1 << 32)))


def histogram(n: int) -> Case:
    # `histc` rounds an item's distance from the first edge, so it misplaces a few items.
    def exact_counts(_: Tensor) -> Digest:
        bins = ((x[(x >= -4) & (x < 4)].double() + 4) * 125).long()
        return exact(bins.bincount(minlength=1000))

    x = floats(n)
    return Case(lambda: x.histc(1000, -4, 4), exact_counts)


def repeat_interleave(n: int) -> Case:
    x = floats(n)
    counts = below(8, n)
    return Case(lambda: x.repeat_interleave(counts))


def random_permutation(n: int) -> Case:
    def digest(order: Tensor) -> Digest:
        return Digest(exact(order.sort().values).checksum, moments(order / n).numbers)

    return Case(lambda: torch.randperm(n, dtype=torch.int32, device=DEVICE), digest)


def hundred_small_maps() -> Case:
    def run() -> Tensor:
        for _ in range(100):
            x.mul_(0.5)
        return x

    start = floats(10_000)
    x = start.clone()
    return Case(run, exact, lambda: x.copy_(start))


def cases(n: int) -> dict[str, Callable[[], Case]]:
    """What sets up each case."""
    table: dict[str, Callable[[], Case]] = {
        "argsort_f32": lambda: argsort(floats(n)),
        "argsort_f16": lambda: argsort(floats(n).half()),
        "argsort_i64": lambda: argsort(shift(random(n, 1), 2)),
        "top_k_f32_1000": lambda: top_k(floats(n), 1000),
        "top_k_small_131072": lambda: top_k(floats(131_072), 50),
        "median": lambda: on(floats(n), torch.median),
        "argmax": lambda: on(floats(n), torch.argmax),
        "index_add_1024": lambda: index_add(n, 1 << 10),
        "index_add_4194304": lambda: index_add(n, 1 << 22),
        "gather": lambda: gather(floats(n)),
        "gather_64_bytes": lambda: gather(floats(n // 16).repeat_interleave(16).view(-1, 16)),
        "distinct_with_counts": lambda: distinct_with_counts(n),
        "nonzero": lambda: on(below(2, n) == 1, torch.nonzero),
        "sum_f16": lambda: on(floats(n).half(), lambda x: x.sum(dtype=torch.float32), rounded),
        "sum_u8": lambda: sum_u8(n),
        "map_f16": lambda: on(floats(n).half(), lambda x: x * x),
        "map_u8": lambda: on(below(255, n).byte(), lambda x: x + 1),
        "cast_bf16": lambda: on(floats(n), Tensor.bfloat16),
        "cumsum_f32": lambda: on(floats(n), lambda x: x.cumsum(0), rounded),
        "cumsum_f64": lambda: on(floats(n).double(), lambda x: x.cumsum(0), rounded),
        "histogram_f32": lambda: histogram(n),
        "repeat_interleave": lambda: repeat_interleave(n // 4),
        "random_uniform": lambda: Case(lambda: torch.rand(n, device=DEVICE), moments),
        "random_normal": lambda: Case(lambda: torch.randn(n, device=DEVICE), moments),
        "random_permutation": lambda: random_permutation(n),
        "hundred_small_maps": hundred_small_maps,
        "sum_and_read_small": lambda: on(
            floats(10_000),
            lambda x: x.sum().item(),
            lambda total: rounded(torch.tensor(total, device=DEVICE)),
        ),
    }
    for log2 in (17, 20, 22):
        table[f"depth_sort_{log2}"] = partial(depth_sort, 1 << log2)

    tops = [(1, 131_072, 50), (64, 131_072, 50), (n // 256, 256, 8), (n // 65_536, 65_536, 1024)]
    for height, width, k in tops:
        table[f"row_top_k_{height}x{width}_k{k}"] = partial(row_top_k, height, width, k)

    for width in (50_257, 1 << 20):
        table[f"row_median_{width}"] = partial(row_median, n // width, width)

    for suffix, dtype in [("", torch.float32), ("_bf16", torch.bfloat16)]:
        for width in (3, 32, 100, 4096, 32_768, 50_257, 151_936, 1 << 20):
            height = max(n // width, 1)
            for call in ("sum", "cumsum", "argmax", "argsort"):
                table[f"row_{call}{suffix}_{width}"] = partial(along, call, 1, height, width, dtype)
            table[f"row_top_k{suffix}_{width}_k50"] = partial(row_top_k, height, width, 50, dtype)

    for name, width in [("4096", 4096), ("tall", 16), ("wide", n // 16)]:
        for call in ("sum", "cumsum", "argmax"):
            table[f"column_{call}_{name}"] = partial(
                along, call, 0, n // width, width, torch.float32
            )
    return table


def wait() -> None:
    if DEVICE == "cuda":
        torch.cuda.synchronize()


def measure(case: Case) -> str:
    """The median time of the call and a wait for the device, and the digest of its last result."""
    times: list[float] = []
    runs = RUNS
    while len(times) < WARM_UPS + runs:
        # The last result is freed first, so that the allocator reuses its memory.
        result = None
        case.reset()
        wait()
        start = time.perf_counter()
        result = case.run()
        wait()
        times.append(1e3 * (time.perf_counter() - start))
        if len(times) == WARM_UPS and times[-1] > SLOW_MILLISECONDS:
            runs = SLOW_RUNS
    digest = case.digest(result)
    fields = [statistics.median(times[WARM_UPS:]), digest.checksum, *digest.numbers]
    return " ".join(map(str, fields))


def main() -> None:
    log2, *names = sys.argv[1:]
    table = cases(1 << int(log2))
    # A missing device fails here, once, and not in every case.
    torch.zeros(1, device=DEVICE)
    print(f"the peer is PyTorch {torch.__version__} on {DEVICE}", file=sys.stderr)
    for name in names:
        try:
            line = measure(table[name]())
        except (KeyError, RuntimeError) as error:
            line = f"error: {error!r}"
        print(name, line, flush=True)

    floats.cache_clear()
    torch.cuda.empty_cache()
    print("end", flush=True)
    if not sys.stdin.isatty():
        sys.stdin.read()


if __name__ == "__main__":
    main()
