// Products of matrices that a warp holds, in each shape, type and layout, fed through a pipeline.
// flags: -arch=sm_80
#include <cuda_bf16.h>
#include <cuda_pipeline.h>
#include <mma.h>

#include "check.h"

using namespace nvcuda::wmma;

const int PITCH = 48, SIZE = 32 * PITCH;

// Each of two warps multiplies, and then doubles its own elements.
template <int M, int N, int K, class T, class Stored, class Sum, class A, class B>
__global__ void multiply(const Stored *a, const Stored *b, Sum *c, layout_t layout) {
    __shared__ __align__(32) Stored staged[SIZE];
    for (int at = 16 * threadIdx.x; at < sizeof staged; at += 16 * blockDim.x) {
        __pipeline_memcpy_async((char *)staged + at, (const char *)a + at, 16);
    }
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();

    fragment<matrix_a, M, N, K, T, A> left;
    fragment<matrix_b, M, N, K, T, B> right;
    fragment<accumulator, M, N, K, Sum> sum, threes;
    c += threadIdx.x / 32 * SIZE;
    load_matrix_sync(left, staged, PITCH);
    load_matrix_sync(right, b, PITCH);
    load_matrix_sync(sum, c, PITCH, layout);
    fill_fragment(threes, Sum(3));
    mma_sync(sum, left, right, sum);
    for (int i = 0; i < sum.num_elements; i++) sum.x[i] = sum.x[i] + sum.x[i] + threes.x[i];
    store_matrix_sync(c, sum, PITCH, layout);
}

int place(int row, int column, bool by_rows) {
    return by_rows ? row * PITCH + column : column * PITCH + row;
}

// Small whole numbers, so that every type is exact.
template <class T> std::vector<T> numbers(int count) {
    std::vector<T> values(count);
    for (T &value : values) value = T(float(rand() % 9 - 4));
    return values;
}

template <int M, int N, int K, class T, class Stored, class Sum, class A, class B>
void check(layout_t layout) {
    auto a = numbers<Stored>(SIZE), b = numbers<Stored>(SIZE);
    auto c = numbers<Sum>(2 * SIZE);
    Sum *sums = upload(c);
    multiply<M, N, K, T, Stored, Sum, A, B><<<1, 64>>>(upload(a), upload(b), sums, layout);
    for (int at = 0; at < 2 * M * N; at++) {
        int row = at / N % M, column = at % N;
        Sum &own = c[at / (M * N) * SIZE + place(row, column, layout == mem_row_major)];
        float sum = own;
        for (int k = 0; k < K; k++) {
            sum += float(a[place(row, k, std::is_same<A, row_major>())]) *
                   float(b[place(k, column, std::is_same<B, row_major>())]);
        }
        own = Sum(2 * sum + 3);
    }
    auto got = download(sums, c.size());
    for (size_t at = 0; at < c.size(); at++) EXPECT(float(got[at]) == float(c[at]));
}

int main() {
    check<16, 16, 16, half, half, float, row_major, col_major>(mem_row_major);
    // A CPU's driver takes seconds to build each.
    cudaDeviceProp device;
    OK(cudaGetDeviceProperties(&device, 0));
    if (device.integrated && !strstr(device.name, "interpreter")) return verdict();
    check<32, 8, 16, nv_bfloat16, nv_bfloat16, float, col_major, row_major>(mem_col_major);
    check<8, 32, 16, half, half, half, row_major, row_major>(mem_row_major);
    check<16, 16, 16, signed char, signed char, int, col_major, col_major>(mem_col_major);
    check<16, 16, 8, precision::tf32, float, float, row_major, row_major>(mem_row_major);
    check<8, 8, 4, double, double, double, row_major, col_major>(mem_row_major);
    return verdict();
}
