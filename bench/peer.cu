// The benchmark's peer: CUB and Thrust on the same data as src/cases.rs, timed in the same way.
// Usage: peer LOG2_ITEMS CASE...   It prints "case milliseconds checksum" for each way it has to
// run a case. The benchmark takes the fastest.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cub/cub.cuh>
#include <map>
#include <string>
#include <thrust/binary_search.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/sequence.h>
#include <thrust/set_operations.h>
#include <thrust/sort.h>
#include <thrust/tabulate.h>
#include <thrust/transform.h>
#include <thrust/transform_reduce.h>
#include <vector>

#if __has_include(<cub/device/device_topk.cuh>)
#include <cub/device/device_topk.cuh>
#include <cuda/execution>
#define HAS_TOP_K
#endif

using u32 = unsigned;
using u64 = unsigned long long;
template <class T> using Vec = thrust::device_vector<T>;
template <class T> T* raw(Vec<T>& v) { return thrust::raw_pointer_cast(v.data()); }

constexpr int WARM_UPS = 2, RUNS = 11;
std::string current;

void wait() {
  if (cudaDeviceSynchronize() != cudaSuccess || cudaPeekAtLastError() != cudaSuccess) {
    fprintf(stderr, "%s: %s\n", current.c_str(), cudaGetErrorString(cudaGetLastError()));
    exit(1);
  }
}

__host__ __device__ inline u64 mix(u64 x) {
  x = (x + 1) * 0x9E3779B97F4A7C15ull;
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9ull;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EBull;
  return x ^ (x >> 31);
}

template <class T> Vec<T> random(size_t n, u64 seed, u64 mask = ~0ull) {
  Vec<T> v(n);
  thrust::tabulate(v.begin(), v.end(), [=] __device__(size_t i) { return T(mix(i + (seed << 40)) & mask); });
  return v;
}

Vec<u32> sorted(Vec<u32> v) {
  thrust::sort(v.begin(), v.end());
  return v;
}

Vec<u32> reversed(Vec<u32> v) { return Vec<u32>(v.rbegin(), v.rend()); }

// The distributions of src/keys.rs, which describes them. Each makes a key of 64 random bits.

__device__ u64 bell(u64 x) { return (x & 0xFFFF) + (x >> 16 & 0xFFFF) + (x >> 32 & 0xFFFF) + (x >> 48); }

struct Zipf {
  __device__ u32 operator()(u64 x) const { return (u32(x) | 1u << 31) >> (x >> 59); }
};

struct CoarseNormal {
  __device__ u32 operator()(u64 x) const { return __float_as_uint(__fdiv_rn(bell(x), 37837.0f) - 3.464f); }
};

struct FineNormal {
  __device__ float operator()(u64 x) const {
    u64 sum = (mix(x) >> 2) + (mix(x + 1) >> 2) + (mix(x + 2) >> 2) + (mix(x + 3) >> 2);
    long long centred = sum - (1ull << 63);
    return float(centred) / float(1ull << 61);
  }
};

__device__ u64 spread(u64 x) {
  x &= 0x1FFFFF;
  x = (x | x << 32) & 0x001F00000000FFFF;
  x = (x | x << 16) & 0x001F0000FF0000FF;
  x = (x | x << 8) & 0x100F00F00F00F00F;
  x = (x | x << 4) & 0x10C30C30C30C30C3;
  return (x | x << 2) & 0x1249249249249249;
}

__device__ u64 coordinate(u64 x, u64 axis) {
  u64 cluster = x & 1023;
  u64 corner = mix(cluster) >> (21 * axis);
  u64 offset = bell(mix(x + axis)) >> (cluster & 3);
  return corner + offset;
}

struct Morton {
  __device__ u64 operator()(u64 x) const {
    return spread(coordinate(x, 0)) | spread(coordinate(x, 1)) << 1 | spread(coordinate(x, 2)) << 2;
  }
};

struct Timestamp {
  __device__ u64 operator()(u64 x) const {
    constexpr u64 MIDNIGHT = 1'767'225'600'000'000'000, DAY = 86'400'000'000'000;
    if (x >> 62 == 0) return MIDNIGHT + mix(x) % DAY;
    u64 burst = x & 4095;
    u64 start = mix(burst) % DAY;
    u64 delay = mix(x) >> (25 + (burst & 15));
    return MIDNIGHT + start + delay;
  }
};

__device__ u64 triangular(u64 x, u64 count) { return ((x & 0xFFFF) + (x >> 16 & 0xFFFF)) * count >> 17; }

struct TileDepth {
  __device__ u64 operator()(u64 x) const {
    u64 tile = triangular(x, 68) * 120 + triangular(x >> 32, 120);
    u64 root = mix(x) >> 33;
    float depth = float(root * root + (1ull << 53)) / float(1ull << 55);
    return tile << 32 | __float_as_uint(depth);
  }
};

struct CrowdedBucket {
  __device__ u32 operator()(u64 x) const { return (x >> 32) % 100 == 0 ? 0x9E370000 | (u32(x) & 0xFFFF) : u32(x); }
};

struct CrowdedBins {
  __device__ u32 operator()(u64 x) const {
    u32 uniform = x;
    u32 crowd = u32(mix(uniform >> 16)) & 0xFFF8;
    return x >> 58 == 0 ? uniform : (uniform & 0xFFFF0007) | crowd;
  }
};

struct Correlated {
  __device__ u32 operator()(u64 x) const {
    u32 uniform = x;
    u32 second_byte = ((uniform >> 24) * 157 + (uniform >> 16 & 15)) & 0xFF;
    return (uniform & 0xFF00FFFF) | second_byte << 16;
  }
};

template <class T, class Distribution> Vec<T> draw(size_t n, Distribution distribution) {
  Vec<u64> bits = random<u64>(n, 1);
  Vec<T> keys(n);
  thrust::transform(bits.begin(), bits.end(), keys.begin(), distribution);
  return keys;
}

template <class T> u64 checksum(Vec<T>& v, size_t n) {
  const T* items = raw(v);
  auto term = [=] __host__ __device__(size_t i) -> u64 { return mix(mix(i) + items[i]); };
  thrust::counting_iterator<size_t> zero(0);
  return thrust::transform_reduce(zero, zero + n, term, 0ull, cuda::std::plus<u64>{});
}
template <class T> u64 checksum(Vec<T>& v) { return checksum(v, v.size()); }

template <class T> void clear(Vec<T>& v) { thrust::fill(v.begin(), v.end(), 0); }

template <class Reset, class Run, class Check> void measure(Reset reset, Run run, Check check) {
  std::vector<double> times;
  u64 sum = 0;
  for (int i = 0; i < WARM_UPS + RUNS; i++) {
    reset(), wait();
    auto start = std::chrono::steady_clock::now();
    run(), wait();
    std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    if (i >= WARM_UPS) times.push_back(time.count());
    sum = check();
  }
  std::sort(times.begin(), times.end());
  printf("%s %.6f %llu\n", current.c_str(), times[RUNS / 2], sum);
}

// CUB's scratch is allocated outside the timed region.
template <class Reset, class Call, class Check> void measure_cub(Reset reset, Call call, Check check) {
  size_t bytes = 0;
  call(nullptr, bytes);
  Vec<char> scratch(bytes + 1);
  measure(reset, [&] { call(raw(scratch), bytes); }, check);
}
#define CUB(function, ...) [&](void* scratch, size_t& bytes) { cub::function(scratch, bytes, __VA_ARGS__); }

// Keeps the blocks that Thrust frees and hands them out again, so that only the warm-ups allocate.
class CachingAllocator {
  std::multimap<size_t, char*> spare;

public:
  using value_type = char;

  CachingAllocator() = default;
  CachingAllocator(const CachingAllocator&) = delete;
  ~CachingAllocator() {
    for (auto [bytes, block] : spare) cudaFree(block);
  }

  char* allocate(size_t bytes) {
    if (auto found = spare.find(bytes); found != spare.end()) return spare.extract(found).mapped();
    char* block = nullptr;
    if (cudaMalloc(&block, bytes) != cudaSuccess) throw std::bad_alloc();
    return block;
  }

  void deallocate(char* block, size_t bytes) { spare.emplace(bytes, block); }
};

// `call` takes Thrust's execution policy, which caches scratch and leaves the last wait to `measure`.
template <class Reset, class Call, class Check> void measure_thrust(Reset reset, Call call, Check check) {
  CachingAllocator allocator;
  measure(reset, [&] { call(thrust::cuda::par_nosync(allocator)); }, check);
}

struct Odd {
  __device__ bool operator()(u32 x) const { return x & 1; }
};

// Floats are held as their bits.
template <class Key, class T> void sort_keys(Vec<T> keys) {
  int n = keys.size();
  Vec<T> out(n);
  measure_cub([&] { clear(out); }, CUB(DeviceRadixSort::SortKeys, (Key*)raw(keys), (Key*)raw(out), n),
              [&] { return checksum(out); });
}

template <class Key> void sort_pairs(Vec<Key> keys) {
  int n = keys.size();
  Vec<Key> out(n);
  Vec<u32> values = random<u32>(n, 2), values_out(n);
  measure_cub([&] { clear(out), clear(values_out); },
              CUB(DeviceRadixSort::SortPairs, raw(keys), raw(out), raw(values), raw(values_out), n),
              [&] { return checksum(out) ^ checksum(values_out); });
}

// SortPairs reads its values from memory, so the time includes writing the positions there.
void argsort(Vec<float> keys) {
  int n = keys.size();
  Vec<float> keys_out(n);
  Vec<u32> positions(n), out(n);
  auto call = [&](void* scratch, size_t& bytes) {
    if (scratch) thrust::sequence(thrust::cuda::par_nosync, positions.begin(), positions.end());
    cub::DeviceRadixSort::SortPairs(scratch, bytes, raw(keys), raw(keys_out), raw(positions), raw(out), n);
  };
  measure_cub([&] { clear(positions), clear(out); }, call, [&] { return checksum(out); });
}

void sort_small(int n) {
  Vec<u32> keys = random<u32>(n, 1), out(n);
  auto call = [&](auto policy) { thrust::sort(policy, out.begin(), out.end()); };
  measure_thrust([&] { out = keys; }, call, [&] { return checksum(out); });
  sort_keys<u32>(keys);
}

void top_k(int n, int k) {
  Vec<u32> keys = random<u32>(n, 1);
#ifdef HAS_TOP_K
  Vec<u32> best(k), positions(k);
  thrust::counting_iterator<u32> zero(0);
  // DeviceTopK gives its results in no order, so the check sorts them, outside the timed region.
  auto any_order = cuda::execution::require(cuda::execution::determinism::not_guaranteed,
                                            cuda::execution::output_ordering::unsorted);
  auto check = [&] {
    best = sorted(best);
    return checksum(best);
  };
  measure_cub([&] { clear(best); }, CUB(DeviceTopK::MinPairs, raw(keys), raw(best), zero, raw(positions), n, k, any_order), check);
#else
  Vec<u32> out(n);
  measure_cub([&] { clear(out); }, CUB(DeviceRadixSort::SortKeys, raw(keys), raw(out), n), [&] { return checksum(out, k); });
#endif
}

void search(int haystack, int n, bool sorted_needles = false) {
  Vec<u32> keys = sorted(random<u32>(haystack, 1)), needles = random<u32>(n / 4, 2), out(n / 4);
  if (sorted_needles) needles = sorted(needles);
  auto call = [&](auto policy) {
    thrust::lower_bound(policy, keys.begin(), keys.end(), needles.begin(), needles.end(), out.begin());
  };
  measure_thrust([&] { clear(out); }, call, [&] { return checksum(out); });
}

void transfer(int n, bool up) {
  Vec<u32> keys = random<u32>(n, 1), out(n);
  std::vector<u32> host(n);
  auto download = [&] { cudaMemcpy(host.data(), raw(keys), 4ull * n, cudaMemcpyDeviceToHost); };
  auto upload = [&] { cudaMemcpy(raw(out), host.data(), 4ull * n, cudaMemcpyHostToDevice); };
  download();
  if (up) measure([&] { clear(out); }, upload, [&] { return checksum(out); });
  else measure([&] { std::fill(host.begin(), host.end(), 0); }, download, [&] { return upload(), checksum(out); });
}

void merge_halves(int n) {
  Vec<u32> a = sorted(random<u32>(n / 2, 1)), b = sorted(random<u32>(n / 2, 2)), out(n);
  auto reset = [&] { clear(out); };
  if (current == "merge") {
    measure_cub(reset, CUB(DeviceMerge::MergeKeys, raw(a), n / 2, raw(b), n / 2, raw(out)), [&] { return checksum(out); });
    return;
  }
  size_t count = 0;
  auto call = [&](auto policy) {
    count = thrust::set_intersection(policy, a.begin(), a.end(), b.begin(), b.end(), out.begin()) - out.begin();
  };
  measure_thrust(reset, call, [&] { return checksum(out, count); });
}

// `count` segments of `width` items. If `skewed`, the total is the same, but each segment has four
// items and the middle segment has all the rest.
void segmented(int count, int width, bool skewed = false) {
  int n = count * width;
  Vec<int> starts(count + 1);
  thrust::tabulate(starts.begin(), starts.end(), [=] __device__(int i) {
    return skewed ? 4 * i + (i > count / 2 ? (width - 4) * count : 0) : i * width;
  });
  Vec<u32> keys = random<u32>(n, 1), values = random<u32>(n, 2), out(n), values_out(n);
  auto reset = [&] { clear(out), clear(values_out); };
  int *begins = raw(starts), *ends = begins + 1;
  if (current.find("reduce") != std::string::npos) {
    measure_cub(reset, CUB(DeviceSegmentedReduce::Sum, raw(keys), raw(out), count, begins, ends),
                [&] { return checksum(out, count); });
  } else {
    measure_cub(reset,
                CUB(DeviceSegmentedSort::StableSortPairs, raw(keys), raw(out), raw(values), raw(values_out), n, count, begins, ends),
                [&] { return checksum(out) ^ checksum(values_out); });
  }
}

void histogram(int n, int bins, u64 mask) {
  Vec<u32> keys = random<u32>(n, 1, mask), out(bins);
  measure_cub([&] { clear(out); }, CUB(DeviceHistogram::HistogramEven, raw(keys), raw(out), bins + 1, 0u, 1u << 24, n),
              [&] { return checksum(out); });
}

// Each thread takes four items, in one load from each input and one store.
__global__ void fused(const uint4* __restrict__ a, const uint4* __restrict__ b, uint4* out, u32 factor, u32 quads) {
  u32 quad = blockIdx.x * blockDim.x + threadIdx.x, i = 4 * quad;
  if (quad >= quads) return;
  uint4 x = a[quads - 1 - quad], y = b[quad];
  out[quad] = {i ^ (x.w * factor + y.x), (i + 1) ^ (x.z * factor + y.y), (i + 2) ^ (x.y * factor + y.z), (i + 3) ^ (x.x * factor + y.w)};
}

void streaming(int n) {
  Vec<u32> keys = random<u32>(n, 1), values = random<u32>(n, 2), out(n), values_out(n), one(1);
  auto reset = [&] { clear(out), clear(values_out); };
  auto whole = [&] { return checksum(out); };
  if (current == "copy") {
    measure(reset, [&] { cudaMemcpyAsync(raw(out), raw(keys), 4ull * n, cudaMemcpyDeviceToDevice); }, whole);
  } else if (current == "fusion") {
    measure(reset, [&] { fused<<<n / 1024, 256>>>((uint4*)raw(keys), (uint4*)raw(values), (uint4*)raw(out), 3, n / 4); }, whole);
  } else if (current == "reduce") {
    measure_cub([] {}, CUB(DeviceReduce::Sum, raw(keys), raw(one), n), [&] { return u64(one[0]); });
  } else if (current == "scan") {
    measure_cub(reset, CUB(DeviceScan::InclusiveSum, raw(keys), raw(out), n), whole);
  } else if (current == "copy_if") {
    measure_cub(reset, CUB(DeviceSelect::If, raw(keys), raw(out), raw(one), n, Odd{}), [&] { return checksum(out, one[0]); });
  } else if (current == "unique") {
    keys = sorted(random<u32>(n, 1, n / 8 - 1));
    measure_cub(reset, CUB(DeviceSelect::Unique, raw(keys), raw(out), raw(one), n), [&] { return checksum(out, one[0]); });
  } else if (current == "sort_comparator") {
    measure_cub([&] { out = keys; }, CUB(DeviceMergeSort::StableSortKeys, raw(out), n, cuda::std::less<>{}), whole);
  } else if (current == "reduce_by_key") {
    keys = sorted(random<u32>(n, 1, n / 8 - 1));
    measure_cub(reset,
                CUB(DeviceReduce::ReduceByKey, raw(keys), raw(out), raw(values), raw(values_out), raw(one), cuda::std::plus<>{}, n),
                [&] { return checksum(out, one[0]) ^ checksum(values_out, one[0]); });
  } else {
    fprintf(stderr, "the peer has no case %s\n", current.c_str());
    exit(1);
  }
}

int main(int argc, char** argv) {
  int n = 1 << atoi(argv[1]);
  for (int i = 2; i < argc; i++) {
    current = argv[i];
    if (current == "sort") sort_keys<u32>(random<u32>(n, 1));
    else if (current == "sort_pairs") sort_pairs(random<u32>(n, 1));
    else if (current == "sort_u64") sort_keys<u64>(random<u64>(n, 1));
    else if (current == "sort_u64_pairs") sort_pairs(random<u64>(n, 1));
    else if (current == "sort_narrow") sort_keys<u32>(random<u32>(n, 1, 0xFFFF));
    else if (current == "sort_sorted") sort_keys<u32>(sorted(random<u32>(n, 1)));
    else if (current == "sort_reversed") sort_keys<u32>(reversed(sorted(random<u32>(n, 1))));
    else if (current == "sort_equal") sort_keys<u32>(random<u32>(n, 1, 0));
    else if (current == "sort_few") sort_keys<u32>(random<u32>(n, 1, 0x01010101));
    else if (current == "sort_zipf") sort_keys<u32>(draw<u32>(n, Zipf{}));
    else if (current == "sort_normal") sort_keys<float>(draw<u32>(n, CoarseNormal{}));
    else if (current == "argsort_normal") argsort(draw<float>(n, FineNormal{}));
    else if (current == "sort_morton") sort_pairs(draw<u64>(n, Morton{}));
    else if (current == "sort_timestamps") sort_keys<u64>(draw<u64>(n, Timestamp{}));
    else if (current == "sort_tile_depth") sort_pairs(draw<u64>(n, TileDepth{}));
    else if (current == "sort_crowded_bucket") sort_keys<u32>(draw<u32>(n, CrowdedBucket{}));
    else if (current == "sort_crowded_bins") sort_keys<u32>(draw<u32>(n, CrowdedBins{}));
    else if (current == "sort_correlated") sort_keys<u32>(draw<u32>(n, Correlated{}));
    else if (current == "sort_uneven") sort_keys<u32>(random<u32>(n / 3 * 2 + 1, 1));
    else if (current == "sort_10") sort_small(1 << 10);
    else if (current == "sort_16") sort_small(1 << 16);
    else if (current == "sort_20") sort_small(1 << 20);
    else if (current == "merge" || current == "set_intersection") merge_halves(n);
    else if (current == "segmented_64") segmented(n / 64, 64);
    else if (current == "segmented_256") segmented(n / 256, 256);
    else if (current == "segmented_1024") segmented(n / 1024, 1024);
    else if (current == "segmented_4096") segmented(n / 4096, 4096);
    else if (current == "segmented_8192") segmented(n / 8192, 8192);
    else if (current == "segmented_even" || current == "segmented_reduce_even") segmented(n / 256, 20);
    else if (current == "segmented_skewed" || current == "segmented_reduce_skewed") segmented(n / 256, 20, true);
    else if (current == "top_k") top_k(n, 100);
    else if (current == "histogram_8") histogram(n, 1 << 8, 0xFFFFFF);
    else if (current == "histogram_8_one_bin") histogram(n, 1 << 8, 0);
    else if (current == "histogram_16") histogram(n, 1 << 16, 0xFFFFFF);
    else if (current == "histogram_16_one_bin") histogram(n, 1 << 16, 0);
    else if (current == "index_12") search(1 << 12, n);
    else if (current == "index_20") search(1 << 20, n);
    else if (current == "index_24") search(1 << 24, n);
    else if (current == "index_28" || current == "lower_bound") search(n, n);
    else if (current == "lower_bound_sorted") search(n, n, true);
    else if (current == "upload") transfer(n, true);
    else if (current == "download") transfer(n, false);
    else streaming(n);
  }
}
