// CUB's collectives of a warp and of a block.
#include <cub/cub.cuh>

#include <algorithm>
#include <numeric>

#include "check.h"

// The map x -> a x + b. Composing such maps is associative, and does not commute.
struct Map {
    unsigned a, b;
    __host__ __device__ Map(unsigned a = 1, unsigned b = 0) : a(a), b(b) {}
    __host__ __device__ int code() const { return a * 31 + b; }
};
struct Then {
    __host__ __device__ Map operator()(Map f, Map g) const { return {f.a * g.a, f.b * g.a + g.b}; }
};
__host__ __device__ Map map_of(int i) { return {2u * i + 3, unsigned(i)}; }
int composed(int from, int to, Map start = Map()) {
    for (int i = from; i < to; i++) start = Then()(start, map_of(i));
    return start.code();
}
int sum(int from, int to) { return (to - from) * (from + to - 1) / 2; }

const int ANY = -12345;

// Compares row `row` of the output with `wanted(thread)`, unless that is ANY.
template <class F> void expect_row(const std::vector<int> &got, int threads, int row, F wanted) {
    for (int t = 0; t < threads; t++)
        if (wanted(t) != ANY && got[row * threads + t] != wanted(t) && failures++ < 10)
            printf("row %d, thread %d of %d: %d, not %d\n", row, t, threads, got[row * threads + t], wanted(t));
}
#define ROW(wanted) expect_row(got, threads, row++, [&](int t) -> int { return wanted; })
#define PUT(value) out[row++ * threads + t] = (value)

template <class Kernel> std::vector<int> run(Kernel kernel, dim3 block) {
    int *out = upload(std::vector<int>(4096));
    kernel<<<1, block>>>(out);
    std::vector<int> got = download(out, 4096);
    OK(cudaFree(out));
    return got;
}

__host__ __device__ int key_of(int i) { return i * 7919 % 601 / 3 - 100; }
struct Greater {
    __device__ bool operator()(int a, int b) const { return a > b; }
};

__global__ void warps(int *out) {
    typedef cub::WarpReduce<Map, 8> Eights;
    __shared__ Eights::TempStorage eights[8];
    __shared__ cub::WarpReduce<int>::TempStorage whole[2];
    __shared__ cub::WarpScan<int, 16>::TempStorage halves[4];
    __shared__ cub::WarpScan<int, 5>::TempStorage fives[2];
    int t = threadIdx.x, threads = 64, row = 0, value, total;
    PUT(Eights(eights[t / 8]).Reduce(map_of(t), Then()).code());
    PUT(cub::WarpReduce<int>(whole[t / 32]).Sum(t));
    PUT(cub::WarpReduce<int>(whole[t / 32]).Sum(t, 11));
    PUT(cub::WarpReduce<int>(whole[t / 32]).HeadSegmentedSum(t, t % 5 == 0));
    cub::WarpScan<int, 16>(halves[t / 16]).ExclusiveSum(t, value, total);
    PUT(value + 1000 * total);
    if (t % 32 < 5) cub::WarpScan<int, 5>(fives[t / 32]).InclusiveSum(t, value);
    PUT(value);
    PUT(cub::ShuffleUp<32>(double(t), 2, 0, ~0u) + 100 * cub::ShuffleDown<32>(t, 3, 31, ~0u));
    __shared__ cub::WarpMergeSort<int, 2, 16>::TempStorage sorts[4];
    int keys[2] = {key_of(2 * t), key_of(2 * t + 1)};
    cub::WarpMergeSort<int, 2, 16>(sorts[t / 16]).Sort(keys, Greater());
    PUT(keys[1]);
}

void check_warps() {
    std::vector<int> got = run(warps, 64);
    int threads = 64, row = 0;
    ROW(t % 8 ? ANY : composed(t, t + 8));
    ROW(t % 32 ? ANY : sum(t, t + 32));
    ROW(t % 32 ? ANY : sum(t, t + 11));
    ROW(t % 5 ? ANY : sum(t, std::min(t + 5, (t | 31) + 1)));
    ROW(sum(t & ~15, t) + 1000 * sum(t & ~15, (t | 15) + 1));
    ROW(t % 32 < 5 ? sum(t & ~31, t + 1) : ANY);
    ROW((t % 32 < 2 ? t : t - 2) + 100 * (t % 32 > 28 ? t : t + 3));
    std::vector<int> keys;
    for (int i = 0; i < 128; i++) keys.push_back(key_of(i));
    for (int i = 0; i < 128; i += 32) std::sort(&keys[i], &keys[i] + 32, std::greater<int>());
    ROW(keys[2 * t + 1]);
}

struct Running {
    int total;
    __device__ int operator()(int more) { return (total += more) - more; }
};

// The last warp of this block has 6 threads.
__global__ void blocks(int *out) {
    typedef cub::BlockReduce<Map, 7, cub::BLOCK_REDUCE_WARP_REDUCTIONS, 5, 2> Reduce;
    typedef cub::KeyValuePair<int, float> Pair;
    typedef cub::BlockReduce<Pair, 7, cub::BLOCK_REDUCE_RAKING, 5, 2> Best;
    typedef cub::BlockScan<Map, 7, cub::BLOCK_SCAN_RAKING, 5, 2> Scan;
    typedef cub::BlockScan<int, 7, cub::BLOCK_SCAN_WARP_SCANS, 5, 2> Sums;
    __shared__ Reduce::TempStorage reduce[2];
    __shared__ Scan::TempStorage scan;
    __shared__ Sums::TempStorage sums;
    int t = threadIdx.x + 7 * threadIdx.y + 35 * threadIdx.z, threads = 70, row = 0;
    Map maps[2] = {map_of(2 * t), map_of(2 * t + 1)}, map, total;
    PUT(Reduce(reduce[0]).Reduce(maps, Then()).code());
    PUT(Reduce(reduce[1]).Reduce(map_of(t), Then(), 41).code());
    PUT(Best().Reduce(Pair(t, t % 23), cub::ArgMax()).key);
    Scan(scan).InclusiveScan(map_of(t), map, Then());
    PUT(map.code());
    __syncthreads();
    Scan(scan).ExclusiveScan(maps, maps, Map(5, 7), Then(), total);
    PUT(maps[1].code());
    PUT(total.code());
    Running running{9};
    for (int tile = 0; tile < 2; tile++) {
        int value = 70 * tile + t;
        Sums(sums).ExclusiveSum(value, value, running);
        __syncthreads();
        PUT(value);
    }
}

void check_blocks() {
    std::vector<int> got = run(blocks, dim3(7, 5, 2));
    int threads = 70, row = 0;
    ROW(t ? ANY : composed(0, 140));
    ROW(t ? ANY : composed(0, 41));
    ROW(t ? ANY : 22);
    ROW(composed(0, t + 1));
    ROW(composed(0, 2 * t + 1, Map(5, 7)));
    ROW(composed(0, 140));
    ROW(9 + sum(0, t));
    ROW(9 + sum(0, 70 + t));
}

struct Differ {
    __device__ bool operator()(int a, int b) const { return a / 50 != b / 50; }
};

__global__ void tiles(int *out) {
    typedef cub::BlockLoad<int, 64, 4, cub::BLOCK_LOAD_WARP_TRANSPOSE> Load;
    typedef cub::BlockStore<int, 64, 4, cub::BLOCK_STORE_TRANSPOSE> Store;
    typedef cub::BlockRadixSort<float, 64, 4, int> Radix;
    typedef cub::BlockMergeSort<int, 64, 4, int> Merge;
    __shared__ union {
        Load::TempStorage load;
        Store::TempStorage store;
        Radix::TempStorage radix;
        Merge::TempStorage merge;
    } shared;
    int t = threadIdx.x, threads = 64, row = 4, items[4], other[4];
    float keys[4];
    for (int i = 0; i < 4; i++) items[i] = key_of(4 * t + i);
    Store(shared.store).Store(out, items, 250);
    __syncthreads();
    // NVIDIA's transposing store rearranges them.
    for (int i = 0; i < 4; i++) items[i] = key_of(4 * t + i);
    Load(shared.load).Load(out, other, 201, 77);
    __syncthreads();
    PUT(other[1]);
    cub::BlockLoad<int, 64, 4, cub::BLOCK_LOAD_VECTORIZE>().Load(out, other);
    PUT(other[2]);
    cub::BlockExchange<int, 64, 4>().BlockedToStriped(items, other);
    PUT(other[3]);
    cub::BlockAdjacentDifference<int, 64>().SubtractLeft(items, other, cuda::std::minus<>());
    PUT(other[0]);
    cub::BlockDiscontinuity<int, 64>().FlagTails(other, items, Differ());
    PUT(other[3]);
    for (int i = 0; i < 4; i++) keys[i] = items[i] * 0.25f, other[i] = 4 * t + i;
    Radix(shared.radix).SortBlockedToStriped(keys, other);
    __syncthreads();
    PUT(other[1]);
    for (int i = 0; i < 4; i++) other[i] = 4 * t + i;
    Merge(shared.merge).StableSort(items, other, Greater());
    PUT(other[2]);
}

void check_tiles() {
    std::vector<int> got = run(tiles, 64), rising = ramp<int>(256), falling = rising;
    std::stable_sort(rising.begin(), rising.end(), [](int a, int b) { return key_of(a) < key_of(b); });
    std::stable_sort(falling.begin(), falling.end(), [](int a, int b) { return key_of(a) > key_of(b); });
    int threads = 64, row = 4;
    for (int i = 0; i < 256; i++) EXPECT(got[i] == (i < 250 ? key_of(i) : 0));
    ROW(4 * t + 1 < 201 ? key_of(4 * t + 1) : 77);
    ROW(got[4 * t + 2]);
    ROW(key_of(192 + t));
    ROW(key_of(4 * t) - (t ? key_of(4 * t - 1) : 0));
    ROW(t == 63 || key_of(4 * t + 3) / 50 != key_of(4 * t + 4) / 50);
    ROW(rising[64 + t]);
    ROW(falling[4 * t + 2]);
}

int main() {
    check_warps();
    check_blocks();
    check_tiles();
    EXPECT(float(cuda::std::numeric_limits<__half>::lowest()) == -65504);
    EXPECT(float(cuda::std::numeric_limits<__nv_bfloat16>::epsilon()) == 1 / 128.f);
    EXPECT(cuda::maximum<>()(2, 3.5) == 3.5);
#ifdef __CUPORT__
    // CUDA 13 has dropped these.
    EXPECT(cub::Sum()(2, 3) == 5 && cub::Min()(2, 3) == 2 && cub::Traits<short>::Lowest() == -32768);
#endif
    return verdict();
}
