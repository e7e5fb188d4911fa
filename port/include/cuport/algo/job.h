// The launches and the working memory of one algorithm on the device.
#pragma once
#pragma GCC system_header
#include "collectives.h"
#include "iterator.h"

namespace __algo {

template <class _Op> __global__ void __launch_bounds__(256) for_each_index(Index count, _Op op) {
    Index i = Index(blockIdx.x) * 256 + threadIdx.x;
    if (i < count) op(i);
}

// An algorithm runs twice. The first run has no memory, and only counts what it would take.
struct Job {
    char *memory;
    bool is_real;
    cudaStream_t stream;
    size_t used;
    cudaError_t error;

    template <class _Tp> _Tp *take(Index count) {
        size_t start = used;
        used += pieces(most(count, 0) * sizeof(_Tp), 256) * 256;
        return is_real ? reinterpret_cast<_Tp *>(memory + start) : nullptr;
    }

    bool goes_on() const { return is_real && error == cudaSuccess; }

    template <class... _Params>
    void launch(void (*kernel)(_Params...), Index blocks, int threads, Same<_Params>... args) {
        void *places[] = {(void *)&args...};
        if (goes_on() && blocks > 0)
            error = cudaLaunchKernel((const void *)kernel, dim3(blocks), dim3(threads), places, 0, stream);
    }

    template <class _Op> void each(Index count, _Op op) { launch(for_each_index<_Op>, pieces(count, 256), 256, count, op); }

    void clear(void *start, size_t bytes) {
        if (goes_on() && bytes > 0) error = cudaMemsetAsync(start, 0, bytes, stream);
    }

    template <class _In, class _Out> void copy(_In in, Index count, _Out out) {
        if constexpr (Contiguous<_In>::value && Contiguous<_Out>::value &&
                      IsSame<ValueOf<_In>, ValueOf<_Out>>::value) {
            if (goes_on() && count > 0)
                error = cudaMemcpyAsync((void *)Contiguous<_Out>::address(out), Contiguous<_In>::address(in),
                                        count * sizeof(ValueOf<_In>), cudaMemcpyDefault, stream);
        } else {
            each(count, [=](Index i) { __algo::at(out, i) = __algo::at(in, i); });
        }
    }

    // The algorithms that move elements about count them in 32 bits.
    void limit(Index count) {
        if (count <= Index(UINT_MAX) - (1 << 16) || error != cudaSuccess) return;
        fprintf(stderr, "cuport: a sort or selection has %lld elements, and the limit is 2^32 - 65537\n", count);
        error = cudaErrorNotSupported;
    }
};

template <class _In, class _Out> bool is_same_place(_In in, _Out out) {
    if constexpr (Contiguous<_In>::value && Contiguous<_Out>::value)
        return (const void *)Contiguous<_In>::address(in) == Contiguous<_Out>::address(out);
    else if constexpr (IsSame<_In, _Out>::value) return in == out;
    else return false;
}

// The threads of a block, and the items of each, for elements of this size.
template <size_t _Bytes, int _MostItems> struct Shape {
    static constexpr int threads = _Bytes <= 32 ? 256 : _Bytes <= 128 ? 64 : 32;
    static constexpr int items = most(int(_MostItems * 4 / most(_Bytes, 4)), 1), size = threads * items;
    typedef Block<threads> Team;
};

// Splits elements among at most `limit` blocks, in whole tiles.
struct Split {
    Index span, blocks;
    Split(Index count, int tile, int limit)
        : span(most(pieces(pieces(count, tile), limit), 1) * tile), blocks(pieces(count, span)) {}
};

} // namespace __algo
