// Every atomic operation in global and shared memory, and the loads and stores with hints.
#include "check.h"

struct Cells {
    int sum, least, swapped, claimed;
    unsigned up, down, free_running, bits;
    long long lowest;
    unsigned long long flipped, greatest;
    unsigned short shorts[2];
    float real;
    int exchanged, ordered;
    double wide;
};

__device__ void update(Cells *cells, int t) {
    atomicSub(&cells->sum, t);
    atomicAdd_block(&cells->sum, 1);
    atomicMin(&cells->least, 5 - t);
    atomicAdd(&cells->exchanged, atomicExch(&cells->swapped, t));
    atomicAdd_system(&cells->claimed, 2 * (atomicCAS(&cells->claimed, 0, 1) == 0));
    atomicInc(&cells->up, 6);
    atomicDec(&cells->down, 6);
    atomicInc(&cells->free_running, ~0u);
    atomicOr(&cells->bits, 1u << t % 8);
    atomicMin(&cells->lowest, -(1ll << t));
    atomicXor(&cells->flipped, 3ull << t);
    atomicMax(&cells->greatest, 1ull << (t + 24));
    unsigned short *counter = &cells->shorts[t % 4 == 0], seen = 0, old;
    while ((old = atomicCAS(counter, seen, (unsigned short)(seen + 1))) != seen) seen = old;
    atomicAdd(&cells->real, 0.25f);
    __nv_atomic_fetch_add(&cells->ordered, 3, __NV_ATOMIC_ACQ_REL, __NV_THREAD_SCOPE_DEVICE);
    __nv_atomic_add(&cells->wide, 0.5, __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_DEVICE);
}

__global__ void both_spaces(Cells *cells) {
    __shared__ Cells own;
    if (threadIdx.x == 0) own = cells[1];
    __syncthreads();
    update(&cells[0], threadIdx.x);
    update(&own, threadIdx.x);
    __threadfence_block();
    __syncthreads();
    if (threadIdx.x == 0) cells[1] = own;
}

__global__ void hinted(const int4 *in, int4 *out) {
    __stcg(&out[0], __ldg(&in[0]));
    __stcs(&out[1], __ldcg(&in[0]));
    __stwt(&out[2].x, __ldcv(&in->w) + __ldcs(&in->y));
    int expected = 1;
    out[2].y = __nv_atomic_compare_exchange_n(&out[2].x, &expected, 9, false, __NV_ATOMIC_RELAXED,
                                              __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_DEVICE);
    __nv_atomic_store_n(&out[2].z, expected, __NV_ATOMIC_RELEASE, __NV_THREAD_SCOPE_DEVICE);
    out[2].w = __nv_atomic_load_n(&out[0].z, __NV_ATOMIC_ACQUIRE, __NV_THREAD_SCOPE_DEVICE);
}

int main() {
    Cells *cells = upload(std::vector<Cells>(2));
    both_spaces<<<1, 40>>>(cells);
    for (Cells got : download(cells, 2)) {
        EXPECT(got.sum == 40 - 780 && got.least == -34 && got.swapped + got.exchanged == 780);
        EXPECT(got.claimed == 3 && got.up == 40 % 7 && got.down == 7 - 40 % 7 &&
               got.free_running == 40);
        EXPECT(got.bits == 0xff && got.lowest == -(1ll << 39) && got.flipped == (1ull << 40) + 1);
        EXPECT(got.greatest == 1ull << 63 && got.shorts[0] == 30 && got.shorts[1] == 10);
        EXPECT(got.real == 10 && got.ordered == 120 && got.wide == 20);
    }

    int4 *out = upload(std::vector<int4>(3));
    hinted<<<1, 1>>>(upload(std::vector<int4>{make_int4(1, 2, 3, 4)}), out);
    EXPECT(download((int *)out, 12) == (std::vector<int>{1, 2, 3, 4, 1, 2, 3, 4, 6, 0, 6, 3}));
    return verdict();
}
