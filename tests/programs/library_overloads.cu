// A program's own versions of CUDA's names, the standard library on the device, and complex
// numbers.
#include <cuComplex.h>
#include <device_launch_parameters.h>

#include <algorithm>
#include <complex>
#include <memory>

#include "check.h"

using namespace std;

template <class T> __host__ __device__ T max(T a, T b, T c) { return max(max(a, b), c); }
__host__ __device__ float2 min(float2 a, float2 b) {
    return make_float2(min(a.x, b.x), min(a.y, b.y));
}
__host__ __device__ float4 operator*(float4 a, float b) {
    return make_float4(a.x * b, a.y * b, a.z * b, a.w * b);
}
__device__ float dot(float4 a, float4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }

// What nvcc accepted for older GPUs, or accepts only with --expt-relaxed-constexpr.
#ifdef __CUPORT__
static __device__ double atomicAdd(double *place, double value) { return *place += 2 * value; }
inline float rsqrtf(float x) { return -x; }

__global__ void standard(double *out, complex<float> *z) {
    atomicAdd(&out[0], 1.0);
    out[1] =
        std::min<int>(out[0], 7) + std::max(1.5f, float(out[0])) + numeric_limits<short>::max();
    out[2] = rsqrtf(out[0] * 8);
    z[2] = z[0] * z[1] / complex<float>(0, 2) + abs(z[0]);
}
#endif

__global__ void own(float *out, cuDoubleComplex *z, int n) {
    float4 v = make_float4(1, 2, 3, n);
    dim3 size = blockDim;
    uint3 place = threadIdx;
    if (place.y != size.y - 1) return;
    out[0] = max(1, n, 2) + min(make_float2(1, 9), make_float2(2, n)).y;
    out[1] = dot(v, v * 2);
    out[2] = pow(2.0f, n) + std::abs(-n) + std::sqrt(float(n)) + sizeof(sin(1.0f));
    z[2] = cuCadd(cuCdiv(cuCmul(z[0], z[1]), cuConj(z[0])), make_cuDoubleComplex(cuCabs(z[0]), 0));
}

int main() {
    float *out = upload(vector<float>(3));
    cuDoubleComplex *z = upload(vector<cuDoubleComplex>{{3, 4}, {25, 0}, {0, 0}});
    own<<<1, dim3(1, 3)>>>(out, z, 4);
    EXPECT(download(out, 3) == (vector<float>{8, 60, 26}));
    cuDoubleComplex got = download(z, 3)[2];
    EXPECT(fabs(cuCreal(got) + 2) < 1e-12 && fabs(cuCimag(got) - 24) < 1e-12);
    EXPECT(max(1, 5, 2) == 5 && min<double>(1, 0.5) == 0.5);
    unique_ptr<void, decltype(&free)> owned(malloc(1), free);
    EXPECT(owned != nullptr);

#ifdef __CUPORT__
    double *wide = upload(vector<double>(3));
    complex<float> *w = upload(vector<complex<float>>{{3, 4}, {0, 4}, {0, 0}});
    standard<<<1, 1>>>(wide, w);
    vector<double> results = download(wide, 3);
    EXPECT(results[0] == 2 && results[1] == 32771 && fabs(results[2] - 0.25) < 1e-6 &&
           rsqrtf(2) == -2);
    EXPECT(abs(download(w, 3)[2] - complex<float>(11, 8)) < 1e-5f);
#endif
    return verdict();
}
