// cuBLAS against plain loops. The numbers are small and whole, so every result is exact.
// flags: -lcublas
#include <cublas_v2.h>

#include <cmath>
#include <complex>

#include "check.h"

#define GIVES(status, call) EXPECT((call) == CUBLAS_STATUS_##status)
#define BLAS(call) GIVES(SUCCESS, call)

using Number = std::complex<double>;
const cublasOperation_t N = CUBLAS_OP_N, T = CUBLAS_OP_T, H = CUBLAS_OP_C;
static cublasHandle_t h;

template <class E> Number get(E x) { return double(x); }
Number get(cuComplex x) { return {x.x, x.y}; }
Number get(cuDoubleComplex x) { return {x.x, x.y}; }
template <class E> E make(Number x) { return E(float(x.real())); }
template <> cuComplex make(Number x) { return {float(x.real()), float(x.imag())}; }
template <> cuDoubleComplex make(Number x) { return {x.real(), x.imag()}; }

// Elements on the device, and what they should be.
template <class E> struct Twin {
    std::vector<Number> host;
    E *device;

    explicit Twin(size_t count) {
        static unsigned state = 1;
        auto next = [] { return double(((state = state * 1664525 + 1013904223) >> 16) % 7) - 3; };
        std::vector<E> values;
        while (values.size() < count) {
            double re = next();
            values.push_back(make<E>({re, next()})), host.push_back(get(values.back()));
        }
        device = upload(values);
    }
    ~Twin() { OK(cudaFree(device)); }
    operator E *() { return device; }
    void set(size_t at, E value) {
        host[at] = get(value);
        OK(cudaMemcpy(device + at, &value, sizeof value, cudaMemcpyHostToDevice));
    }
    Number &in(int i, int n, int inc) { return host[inc > 0 ? i * inc : (i + 1 - n) * inc]; }
    Number at(cublasOperation_t op, int i, int j, int ld, int start = 0) {
        Number x = host[start + (op == N ? i + j * ld : j + i * ld)];
        return op == H ? conj(x) : x;
    }
    bool agrees() {
        std::vector<E> found = download(device, host.size());
        for (size_t i = 0; i < host.size(); i++)
            if (get(found[i]) != host[i]) return false;
        return true;
    }
};

template <class E, class Axpy, class Dot, class Amax> void vectors(Axpy axpy, Dot dot, Amax amax) {
    const int n = 2100;
    Twin<E> x(2 * n), y(3 * n);
    E alpha = make<E>({2, -1}), result;
    for (int inc : {1, -2}) {
        BLAS(axpy(h, n, &alpha, x, inc, y, 3));
        Number sum = 0;
        for (int i = 0; i < n; i++) sum += conj(x.in(i, n, inc)) * (y.in(i, n, 3) += get(alpha) * x.in(i, n, inc));
        EXPECT(y.agrees());
        BLAS(dot(h, n, x, inc, y, 3, &result));
        EXPECT(get(result) == sum);
    }
    int index = -1;
    x.set(2 * 300, make<E>(-9)), x.set(2 * 2060, make<E>(9));
    BLAS(amax(h, n, x, 2, &index));
    EXPECT(index == 301);
    BLAS(amax(h, n, x, -1, &index));
    EXPECT(index == 0);
}

void more_vectors() {
    Twin<float> x(8), y(8);
    float c = 2, s = 3, result = 0, sum = 0;
    BLAS(cublasSrot(h, 4, x, 2, y, -1, &c, &s));
    BLAS(cublasSswap(h, 8, x, 1, y, 1));
    for (int i = 0; i < 4; i++) {
        Number p = x.in(i, 4, 2), q = y.in(i, 4, -1);
        x.in(i, 4, 2) = 2. * p + 3. * q, y.in(i, 4, -1) = 2. * q - 3. * p;
    }
    x.host.swap(y.host);
    BLAS(cublasScopy(h, 3, x, -1, y, 2));
    BLAS(cublasSscal(h, 3, &s, x, 3));
    BLAS(cublasSscal(h, 3, &s, x, -1));
    for (int i = 0; i < 3; i++) y.in(i, 3, 2) = x.in(i, 3, -1);
    for (int i = 0; i < 3; i++) x.in(i, 3, 3) *= 3;
    EXPECT(x.agrees() && y.agrees());
    for (Number value : x.host) sum += abs(value);
    BLAS(cublasSasum(h, 8, x, 1, &result));
    EXPECT(result == sum);
    for (float unit : {1e-30f, 1.f, 1e30f}) {
        x.set(0, 3 * unit), x.set(1, -4 * unit);
        BLAS(cublasSnrm2(h, 2, x, 1, &result));
        EXPECT(fabs(result / unit - 5) < 1e-5);
    }
    BLAS(cublasSdot(h, 0, x, 1, y, 1, &result));
    EXPECT(result == 0);

    double a = -3, b = 4, cosine, sine, d1 = 1, d2 = 2, x1 = 4, y1 = 1, param[5] = {};
    BLAS(cublasDrotg(h, &a, &b, &cosine, &sine));
    EXPECT(fabs(a - 5) + fabs(b + 5. / 3) + fabs(cosine + 0.6) + fabs(sine - 0.8) < 1e-14);
    BLAS(cublasDrotmg(h, &d1, &d2, &x1, &y1, param));
    EXPECT(param[0] == 0 && param[2] == -0.25 && param[3] == 0.5 && x1 == 4.5);
    float entries[5] = {0, 9, -2, 3, 9};
    BLAS(cublasSrotm(h, 1, x + 4, 1, y + 4, 1, entries));
    Number p = x.host[4], q = y.host[4];
    x.host[4] = p + 3. * q, y.host[4] = q - 2. * p;
    EXPECT(x.agrees() && y.agrees());
}

// Matrices with room between their columns and between one another.
template <class In, class Out> struct Product {
    cublasOperation_t opa, opb;
    static const int m = 36, n = 5, k = 12, ld = 40, stride = ld * 36;
    Twin<In> a{3 * stride}, b{3 * stride};
    Twin<Out> c{3 * stride};

    bool gives(Number alpha, Number beta, std::vector<int> order = {0}) {
        for (int own = 0; own < int(order.size()); own++)
            for (int j = 0; j < n; j++)
                for (int i = 0; i < m; i++) {
                    Number sum = 0, &old = c.host[own * stride + i + j * ld];
                    for (int l = 0; l < k; l++)
                        sum += a.at(opa, i, l, ld, order[own] * stride) * b.at(opb, l, j, ld, own * stride);
                    old = get(make<Out>(alpha * sum + (beta == 0. ? 0 : beta * old)));
                }
        return c.agrees();
    }
};
#define SHAPE(p) h, p.opa, p.opb, p.m, p.n, p.k

template <class E, class Gemm> void product(Gemm gemm, cublasOperation_t opa, cublasOperation_t opb) {
    Product<E, E> p{opa, opb};
    E alpha = make<E>({2, 1}), beta = make<E>(0);
    p.c.set(1, make<E>(NAN));
    BLAS(gemm(SHAPE(p), &alpha, p.a, p.ld, p.b, p.ld, &beta, p.c, p.ld));
    EXPECT(p.gives(get(alpha), 0));
    BLAS(gemm(SHAPE(p), &alpha, p.a, p.ld, p.b, p.ld, &alpha, p.c, p.ld));
    EXPECT(p.gives(get(alpha), get(alpha)));
}

void batches() {
    Product<float, float> p{N, N};
    float alpha = 2, beta = -1;
    BLAS(cublasSgemmStridedBatched(SHAPE(p), &alpha, p.a, p.ld, 0, p.b, p.ld, p.stride, &beta, p.c, p.ld, p.stride, 3));
    EXPECT(p.gives(alpha, beta, {0, 0, 0}));
    float **lists = upload<float *>({p.a + p.stride, p.a + 2 * p.stride, p.a, p.b, p.b + p.stride,
                                     p.b + 2 * p.stride, p.c, p.c + p.stride, p.c + 2 * p.stride});
    BLAS(cublasSgemmBatched(SHAPE(p), &alpha, lists, p.ld, lists + 3, p.ld, &beta, lists + 6, p.ld, 3));
    EXPECT(p.gives(alpha, beta, {1, 2, 0}));
    OK(cudaFree(lists));

    Product<__nv_bfloat16, __nv_bfloat16> narrow{N, N};
    BLAS(cublasGemmStridedBatchedEx(SHAPE(p), &alpha, narrow.a, CUDA_R_16BF, p.ld, p.stride, narrow.b, CUDA_R_16BF,
                                    p.ld, p.stride, &beta, narrow.c, CUDA_R_16BF, p.ld, p.stride, 2,
                                    CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    EXPECT(narrow.gives(alpha, beta, {0, 1}));
    Product<signed char, int> whole{T, N};
    int one = 1;
    BLAS(cublasGemmEx(SHAPE(whole), &one, whole.a, CUDA_R_8I, p.ld, whole.b, CUDA_R_8I, p.ld, &one, whole.c,
                      CUDA_R_32I, p.ld, CUDA_R_32I, CUBLAS_GEMM_DEFAULT_TENSOR_OP));
    EXPECT(whole.gives(1, 1));
}

void other_matrices() {
    const int m = 7, n = 5, ld = 9;
    Twin<float> a(ld * ld), b(ld * ld), x(2 * m), y(2 * m);
    float alpha = 2, beta = -1, zero = 0, one = 1;
    for (cublasOperation_t op : {N, T}) {
        int rows = op == N ? m : n, cols = m + n - rows, inc = op == N ? 1 : -2;
        BLAS(cublasSgemv(h, op, m, n, &alpha, a, ld, x, inc, &beta, y, inc));
        for (int i = 0; i < rows; i++) {
            y.in(i, rows, inc) *= -1;
            for (int j = 0; j < cols; j++) y.in(i, rows, inc) += 2. * a.at(op, i, j, ld) * x.in(j, cols, inc);
        }
        EXPECT(y.agrees());
    }
    BLAS(cublasSgemv(h, N, 1, 2, &one, a, ld, x, 0, &zero, y, 1));
    y.host[0] = (a.host[0] + a.host[ld]) * x.host[0];
    BLAS(cublasSger(h, m, n, &alpha, x, -1, y, 1, a, ld));
    for (int i = 0; i < m * n; i++) a.host[i % m + i / m * ld] += 2. * x.in(i % m, m, -1) * y.host[i / m];
    EXPECT(a.agrees());
    BLAS(cublasSgeam(h, T, N, m, n, &one, a, ld, &zero, nullptr, ld, b, ld));
    BLAS(cublasSgeam(h, N, N, m, n, &alpha, a, ld, &beta, b, ld, b, ld));
    for (int i = 0; i < m * n; i++) b.host[i % m + i / m * ld] = 2. * a.at(N, i % m, i / m, ld) - a.at(T, i % m, i / m, ld);
    EXPECT(b.agrees());

    GIVES(INVALID_VALUE, cublasSgemm(h, N, N, m, n, 2, &one, a, m - 1, a, ld, &one, b, ld));
    GIVES(INVALID_VALUE, cublasSgemm(h, N, N, m, n, -1, &one, a, ld, a, ld, &one, b, ld));
    GIVES(INVALID_VALUE, cublasSgemm(h, cublasOperation_t(7), N, m, n, 2, &one, a, ld, a, ld, &one, b, ld));
    GIVES(INVALID_VALUE, cublasSger(h, m, n, &one, x, 0, y, 1, a, ld));
    GIVES(INVALID_VALUE, cublasSgeam(h, T, N, m, m, &one, b, ld, &one, a, ld, b, ld));
    GIVES(NOT_INITIALIZED, cublasSscal(nullptr, 1, &one, x, 1));
    GIVES(NOT_SUPPORTED, cublasGemmEx(h, N, N, 2, 2, 2, &one, a, CUDA_R_32F, ld, a, CUDA_R_16F, ld, &one, b,
                                      CUDA_R_32F, ld, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    BLAS(cublasSgemm(h, N, N, 0, n, 2, &one, nullptr, 1, nullptr, 2, &one, nullptr, 1));
    BLAS(cublasSgemm(h, N, N, m, 1, 0, &one, a, ld, a, ld, &beta, b, ld));
    for (int i = 0; i < m; i++) b.host[i] *= -1;
    EXPECT(b.agrees());

    float rows[4] = {1, 2, 3, 4}, back[3] = {};
    BLAS(cublasSetMatrix(2, 2, sizeof(float), rows, 2, b, ld));
    BLAS(cublasGetVector(2, sizeof(float), b + 1, ld, back, 2));
    EXPECT(back[0] == 2 && back[1] == 0 && back[2] == 4);
}

__global__ void add_one(float *x) { x[threadIdx.x] += 1; }

// Scalars on the device, between kernels of a stream and of a graph, on pinned memory.
void in_order() {
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t replay;
    float *x, *scalar = upload<float>({0});
    OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    OK(cudaMallocHost(&x, 2 * sizeof(float)));
    x[0] = 0, x[1] = 1;
    BLAS(cublasSetStream(h, stream));
    BLAS(cublasSetPointerMode(h, CUBLAS_POINTER_MODE_DEVICE));
    auto round = [&] {
        add_one<<<1, 2, 0, stream>>>(x);
        BLAS(cublasDotEx(h, 1, x, CUDA_R_32F, 1, x + 1, CUDA_R_32F, 1, scalar, CUDA_R_32F, CUDA_R_32F));
        BLAS(cublasSscal(h, 2, scalar, x, 1));
    };
    round();
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    round();
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphInstantiate(&replay, graph, 0));
    OK(cudaStreamSynchronize(stream));
    EXPECT(x[0] == 2 && x[1] == 4);
    for (int i = 0; i < 2; i++) OK(cudaGraphLaunch(replay, stream));
    OK(cudaStreamSynchronize(stream));
    EXPECT(x[0] == 46 * 46 * 76 && x[1] == 76 * 46 * 76);
    OK(cudaFreeHost(x));
    OK(cudaFree(scalar));
}

int main() {
    BLAS(cublasCreate(&h));
    vectors<float>(cublasSaxpy, cublasSdot, cublasIsamax);
    vectors<cuDoubleComplex>(cublasZaxpy, cublasZdotc, cublasIzamax);
    more_vectors();
    product<float>(cublasSgemm, N, N);
    product<double>(cublasDgemm, T, T);
    product<cuComplex>(cublasCgemm, H, T);
    product<__half>(cublasHgemm, T, N);
    batches();
    other_matrices();
    in_order();
    BLAS(cublasDestroy(h));
    return verdict();
}
