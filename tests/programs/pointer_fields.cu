// Pointers in structs, in arrays and in integers, into every kind of memory.
#include "check.h"
#include <cstdint>

struct View {
    int *data;
    int stride;
    __device__ int &operator[](int i) const { return data[i * stride]; }
};
struct Pair { View views[2]; int *host_only; const int *absent; };

__constant__ const int primes[4] = {2, 3, 5, 7};

__device__ void exchange(int *&a, int *&b) { int *old = a; a = b; b = old; }
__device__ int first_or(const int *maybe, int otherwise) { return maybe ? *maybe : otherwise; }

__global__ void spaces(Pair pair, int *out) {
    __shared__ int tile[8];
    int t = threadIdx.x, own[2] = {1000 * t, 50};
    View shared = {tile, 2};
    shared[t] = pair.views[0][t] + pair.views[1][t];
    tile[2 * t + 1] = 0;
    __syncthreads();
    const int *sources[4] = {own, tile + 2, &pair.views[1][1], primes + 3};
    int *a = tile + 1, *b = out + 4, *maybe = nullptr;
    if (t & 1) exchange(a, b);
    if (t == 2) maybe = own + 1;
    atomicAdd(a, t + 1);
    __syncthreads();
    out[t] = *sources[t] + first_or(pair.absent, 0) + first_or(maybe, 0) + 100 * tile[1] + (a == tile + 1) + int(sources[0] - own);
}

// Two types carved out of dynamic shared memory, the second at a rounded address.
__global__ void carve(double *out, int count) {
    extern __shared__ char bytes[];
    short *small = (short *)bytes;
    double *large = (double *)(((uintptr_t)(small + count) + 7) & ~uintptr_t(7));
    small[threadIdx.x] = threadIdx.x;
    large[threadIdx.x] = 0.5 * threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = small[count - 1 - threadIdx.x] + large[(threadIdx.x + 1) % count];
}

// The integer is read through a member that shares its place with a pointer to `float`.
union Either { float *real; int *whole; };
__global__ void either(int *out) {
    int own = threadIdx.x + 5;
    Either place;
    place.whole = &own;
    out[threadIdx.x] = *place.whole % 7;
}

int main() {
    int *data = upload(ramp<int>(12)), *out = upload(std::vector<int>(5)), unused;
    spaces<<<1, 4>>>(Pair{{{data, 1}, {data + 4, 2}}, &unused, nullptr}, out);
    EXPECT(download(out, 5) == (std::vector<int>{401, 407, 457, 407, 6}));

    either<<<1, 3>>>(out);
    EXPECT(download(out, 3) == (std::vector<int>{5, 6, 0}));

    double *reals = upload(std::vector<double>(3));
    carve<<<1, 3, 32>>>(reals, 3);
    EXPECT(download(reals, 3) == (std::vector<double>{2.5, 2, 0}));
    return verdict();
}
