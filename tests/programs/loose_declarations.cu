// Declarations that nvcc accepts, mostly with a warning, and clang as it is does not.
#define u64 unsigned long
#include <cooperative_groups.h>

#include "check.h"

struct Point {
    int x = 1, y = 2;
    __host__ __device__ int sum() const;
    __device__ int lane() const;
    int row() const;
};
int Point::sum() const { return x + y; }
int Point::lane() const { return threadIdx.x; }
__device__ int Point::row() const { return y - 2; }

template <class T> struct Box {
    __host__ __device__ static T twice(T value);
};
template <class T> T Box<T>::twice(T value) { return 2 * value; }

int negated(int value);
__host__ __device__ int negated(int value) { return -value; }

int on_host() { return 7; }
__host__ __device__ int never_on_device() { return on_host(); }

template <class T> __global__ void exchange(int *out) {
    static __shared__ T points[2][16], last;
    extern __shared__ int sized[32];
    __device__ __shared__ int doubled[32];
    const int t = threadIdx.x + 16 * threadIdx.y;
    points[t / 16][t % 16].x = t;
    points[t / 16][t % 16].y = 100;
    sized[t] = negated(t);
    doubled[t] = Box<int>::twice(t);
    if (t == 31) last = T();
    __syncthreads();
    out[t] = points[1 - t / 16][15 - t % 16].sum() + sized[31 - t] + doubled[31 - t] + last.sum() +
             last.lane() + last.row();
}

int main() {
    int *out = upload(ramp<int>(32));
    exchange<Point><<<{1, 1}, {16, 2}>>>(out);
    auto got = download(out, 32);
    for (int t = 0; t < 32; t++) EXPECT(got[t] == 2 * (31 - t) + 103 + t % 16);
    EXPECT(never_on_device() == 7 && Point().sum() == 3);
    // These come with cooperative groups.
    EXPECT(std::chrono::seconds(2).count() == 2 && std::string("ab").size() == 2 && FLT_MAX > 1);
    return verdict();
}
