// CUDA's threads, barriers and warp functions for a host compiler. Each thread is a coroutine.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ucontext.h>

#define __device__
#define __global__
#define __constant__ const
#define __shared__ static

struct dim3 {
    unsigned x, y, z;
    dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};
static dim3 threadIdx, blockIdx, blockDim;

namespace host {

typedef unsigned long long Word;
const int THREADS = 64;
enum State { ready, at_barrier, in_warp, finished };

static struct Thread {
    ucontext_t context;
    State state;
    unsigned mask;
    Word posted, received[THREADS];
    char stack[1 << 16];
} threads[THREADS];
static ucontext_t scheduler;
static int rank;

// Posts a value, waits for the others, and gives theirs by rank. That of an absent thread is 0.
static Word *meet(State state, unsigned mask, Word value) {
    Thread &own = threads[rank];
    own.state = state, own.mask = mask, own.posted = value;
    swapcontext(&own.context, &scheduler);
    return own.received + (state == in_warp ? rank / 32 * 32 : 0);
}

// Lets the group of a waiting thread go on, if all of it is there.
static bool release(int first) {
    State state = threads[first].state;
    unsigned mask = threads[first].mask;
    bool member[THREADS];
    for (int t = 0; t < THREADS; t++) {
        member[t] = state == at_barrier ? threads[t].state != finished : t / 32 == first / 32 && mask >> t % 32 & 1;
        if (member[t] && (threads[t].state != state || threads[t].mask != mask)) return false;
    }
    for (int t = 0; t < THREADS; t++) {
        if (!member[t]) continue;
        for (int from = 0; from < THREADS; from++) threads[t].received[from] = member[from] ? threads[from].posted : 0;
        threads[t].state = ready;
    }
    return member[first];
}

template <class Kernel> void launch(unsigned blocks, dim3 shape, Kernel kernel) {
    static Kernel *running;
    running = &kernel, blockDim = shape;
    for (blockIdx.x = 0; blockIdx.x < blocks; blockIdx.x++) {
        for (Thread &thread : threads) {
            getcontext(&thread.context);
            thread.context.uc_stack = {thread.stack, 0, sizeof thread.stack};
            thread.context.uc_link = &scheduler;
            thread.state = ready;
            makecontext(&thread.context, [] { (*running)(), threads[rank].state = finished; }, 0);
        }
        for (bool moves = true; moves;) {
            moves = false;
            for (rank = 0; rank < THREADS; rank++) {
                State state = threads[rank].state;
                if (state == finished || (state != ready && !release(rank))) continue;
                threadIdx = dim3(rank % shape.x, rank / shape.x % shape.y, rank / shape.x / shape.y);
                swapcontext(&scheduler, &threads[rank].context);
                moves = true;
            }
        }
        for (Thread &thread : threads)
            if (thread.state != finished) fputs("the threads are in a deadlock\n", stderr), exit(1);
    }
}

template <class T> T shuffle(unsigned mask, T value, int source) {
    Word word = 0;
    memcpy(&word, &value, sizeof value);
    memcpy(&value, meet(in_warp, mask, word) + source, sizeof value);
    return value;
}

} // namespace host

static int __syncthreads_count(int vote) {
    host::Word *votes = host::meet(host::at_barrier, 0, vote != 0), count = 0;
    for (int t = 0; t < host::THREADS; t++) count += votes[t];
    return count;
}
static int __syncthreads_or(int vote) { return __syncthreads_count(vote) != 0; }
static void __syncthreads() { __syncthreads_count(0); }

static unsigned __ballot_sync(unsigned mask, int vote) {
    host::Word *votes = host::meet(host::in_warp, mask, vote != 0), lanes = 0;
    for (int lane = 0; lane < 32; lane++) lanes |= votes[lane] << lane;
    return lanes;
}
static unsigned __match_any_sync(unsigned mask, int value) {
    host::Word *values = host::meet(host::in_warp, mask, value), lanes = 0;
    for (int lane = 0; lane < 32; lane++) lanes |= host::Word(values[lane] == host::Word(value)) << lane;
    return lanes & mask;
}
static int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
static void __syncwarp(unsigned mask) { __ballot_sync(mask, 0); }

template <class T> T __shfl_sync(unsigned mask, T value, int source) { return host::shuffle(mask, value, source); }
template <class T> T __shfl_xor_sync(unsigned mask, T value, int by) { return host::shuffle(mask, value, host::rank % 32 ^ by); }
template <class T> T __shfl_up_sync(unsigned mask, T value, int by) {
    int lane = host::rank % 32;
    return host::shuffle(mask, value, lane < by ? lane : lane - by);
}
template <class T> T __shfl_down_sync(unsigned mask, T value, int by, int width) {
    int lane = host::rank % 32;
    return host::shuffle(mask, value, lane % width + by < width ? lane + by : lane);
}

static void atomicAdd(unsigned *cell, unsigned value) { *cell += value; }
static void atomicXor(unsigned *cell, unsigned value) { *cell ^= value; }
static void atomicMax(unsigned *cell, unsigned value) { *cell = *cell < value ? value : *cell; }
static int min(int a, int b) { return a < b ? a : b; }
static unsigned max(unsigned a, unsigned b) { return a < b ? b : a; }
static int __popc(unsigned value) { return __builtin_popcount(value); }
static int __clz(int value) { return value ? __builtin_clz(value) : 32; }
static unsigned __umulhi(unsigned a, unsigned b) { return host::Word(a) * b >> 32; }
static long long __double_as_longlong(double value) {
    long long word;
    memcpy(&word, &value, sizeof word);
    return word;
}
