// The peers: the algorithms of src/kernels.rs as a CUDA programmer writes them, with `int` indices
// and no checks. Each takes two inputs, an output and a size, so that one launcher serves all.

#define KERNEL extern "C" __global__ void

KERNEL triad(const float* __restrict__ b, const float* __restrict__ c, float* __restrict__ a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) a[i] = b[i] + 3.0f * c[i];
}

KERNEL triad_float4(const float4* __restrict__ b, const float4* __restrict__ c, float4* __restrict__ a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n / 4) {
        float4 x = b[i], y = c[i];
        a[i] = make_float4(x.x + 3.0f * y.x, x.y + 3.0f * y.y, x.z + 3.0f * y.z, x.w + 3.0f * y.w);
    }
}

KERNEL gather(const float* __restrict__ values, const float* __restrict__ shifts, float* __restrict__ out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i + 4 < n) out[i] = values[i + (int)fabsf(shifts[i])];
}

KERNEL stencil(const float* __restrict__ in, const float*, float* __restrict__ out, int n) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x > 0 && y > 0 && x < n - 1 && y < n - 1) {
        int i = y * n + x;
        out[i] = 0.5f * in[i] + 0.125f * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
    }
}

KERNEL transpose(const float* __restrict__ in, const float*, float* __restrict__ out, int n) {
    __shared__ float tile[32][33];
    int left = blockIdx.x * 32, top = blockIdx.y * 32;
    int tx = threadIdx.x, ty = threadIdx.y;
    for (int j = 0; j < 32; j += 8) {
        if (left + tx < n && top + ty + j < n) tile[ty + j][tx] = in[(top + ty + j) * n + left + tx];
    }
    __syncthreads();
    for (int j = 0; j < 32; j += 8) {
        if (top + tx < n && left + ty + j < n) out[(left + ty + j) * n + top + tx] = tile[tx][ty + j];
    }
}

__device__ float warp_total(float value) {
    for (int distance = 16; distance > 0; distance /= 2) {
        value += __shfl_down_sync(0xffffffff, value, distance);
    }
    return value;
}

KERNEL reduction(const float* __restrict__ in, const float*, float* total, int n) {
    __shared__ float partial[32];
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    float sum = 0.0f;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        sum += in[i];
    }
    sum = warp_total(sum);
    if (lane == 0) partial[warp] = sum;
    __syncthreads();
    if (warp == 0) {
        sum = warp_total(lane < blockDim.x / 32 ? partial[lane] : 0.0f);
        if (lane == 0) atomicAdd(total, sum);
    }
}

KERNEL matmul(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c, int n) {
    __shared__ float a_tile[32][32], b_tile[32][32];
    int tx = threadIdx.x, ty = threadIdx.y;
    int row = blockIdx.y * 32 + ty, column = blockIdx.x * 32 + tx;
    float sum = 0.0f;
    for (int start = 0; start < n; start += 32) {
        a_tile[ty][tx] = a[row * n + start + tx];
        b_tile[ty][tx] = b[(start + ty) * n + column];
        __syncthreads();
#pragma unroll
        for (int k = 0; k < 32; k++) sum += a_tile[ty][k] * b_tile[k][tx];
        __syncthreads();
    }
    c[row * n + column] = sum;
}

KERNEL matmul_registers(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c, int n) {
    __shared__ __align__(16) float a_tile[64][16], b_tile[16][64];
    int tx = threadIdx.x, ty = threadIdx.y;
    int top = blockIdx.y * 64, left = blockIdx.x * 64;
    float sums[4][4] = {};
    for (int start = 0; start < n; start += 16) {
#pragma unroll
        for (int i = 0; i < 4; i++) {
            a_tile[ty + 16 * i][tx] = a[(top + ty + 16 * i) * n + start + tx];
            b_tile[ty][tx + 16 * i] = b[(start + ty) * n + left + tx + 16 * i];
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < 16; k++) {
#pragma unroll
            for (int i = 0; i < 4; i++) {
#pragma unroll
                for (int j = 0; j < 4; j++) sums[i][j] += a_tile[4 * ty + i][k] * b_tile[k][4 * tx + j];
            }
        }
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < 4; i++) {
#pragma unroll
        for (int j = 0; j < 4; j++) c[(top + 4 * ty + i) * n + left + 4 * tx + j] = sums[i][j];
    }
}

KERNEL empty() {}
