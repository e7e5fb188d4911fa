// The steps of Thrust's algorithms for one thread, on the host or in a kernel.
#pragma once
#pragma GCC system_header
#include "iterators.h"

#include <algorithm>
#include <vector>

namespace __algo {

template <class _It> __CUPORT_HD void swap_elements(_It first, Index i, Index j) {
    ValueOf<_It> a = __algo::at(first, i), b = __algo::at(first, j);
    __algo::at(first, i) = b, __algo::at(first, j) = a;
}

template <class _It> __host__ __device__ void reverse_span(_It first, Index from, Index to) {
    for (to--; from < to; from++, to--) __algo::swap_elements(first, from, to);
}

// The first place from `low` to `high` at which `is_before` is false.
template <class _Test> __host__ __device__ Index bisect(Index low, Index high, _Test is_before) {
    while (low < high) {
        Index middle = low + (high - low) / 2;
        if (is_before(middle)) low = middle + 1;
        else high = middle;
    }
    return low;
}

// A stable sort without memory or recursion, as a kernel has neither. It merges by rotations, each
// of which leaves two smaller merges: the lesser is done first, and the greater waits.
template <class _It, class _Less> __host__ __device__ void sort_in_place(_It first, Index count, _Less less) {
    auto precedes = [&](Index i, Index j) -> bool {
        ValueOf<_It> a = __algo::at(first, i), b = __algo::at(first, j);
        return less(a, b);
    };
    struct Merge {
        unsigned a, b, end;
    } waiting[33];
    constexpr int shortest = 16;
    for (Index i = 1; i < count; i++)
        for (Index j = i; j % shortest > 0 && precedes(j, j - 1); j--) __algo::swap_elements(first, j, j - 1);
    for (Index run = shortest; run < count; run *= 2) {
        for (Index start = 0; start + run < count; start += 2 * run) {
            waiting[0] = {unsigned(start), unsigned(start + run), unsigned(least(start + 2 * run, count))};
            for (int depth = 1; depth > 0;) {
                Merge own = waiting[--depth];
                if (own.a == own.b || own.b == own.end || !precedes(own.b, own.b - 1)) continue;
                unsigned left = own.a + (own.b - own.a) / 2, right = own.b + (own.end - own.b) / 2;
                if (own.b - own.a >= own.end - own.b)
                    right = bisect(own.b, own.end, [&](Index i) { return precedes(i, left); });
                else left = bisect(own.a, own.b, [&](Index i) { return !precedes(right, i); });
                __algo::reverse_span(first, left, own.b);
                __algo::reverse_span(first, own.b, right);
                __algo::reverse_span(first, left, right);
                unsigned middle = left + (right - own.b);
                bool is_front_less = middle - own.a < own.end - middle;
                waiting[depth + is_front_less] = {own.a, left, middle};
                waiting[depth + !is_front_less] = {middle, right, own.end};
                depth += 2;
            }
        }
    }
}

template <class _It, class _Less> void sort_on_host(_It first, Index count, _Less less) {
    // In a struct, a `bool` is not packed.
    struct Item {
        ValueOf<_It> value;
    };
    std::vector<Item> items, merged;
    items.reserve(count);
    for (Index i = 0; i < count; i++) items.push_back({Reader<ValueOf<_It>, _It>{first}(i)});
    merged = items;
    for (Index run = 1; run < count; run *= 2, items.swap(merged)) {
        for (Index start = 0; start < count; start += 2 * run) {
            Index a = start, middle = least(a + run, count), b = middle, end = least(b + run, count);
            for (Index to = start; to < end; to++) {
                bool takes_b = b < end && (a == middle || less(items[b].value, items[a].value));
                merged[to] = std::move(items[takes_b ? b++ : a++]);
            }
        }
    }
    for (Index i = 0; i < count; i++) __algo::at(first, i) = std::move(items[i].value);
}

template <class _Less> struct ByFirst {
    _Less less;
    template <class _Pair> __CUPORT_HD bool operator()(_Pair &a, _Pair &b) { return less(field<0>(a), field<0>(b)); }
};

struct Serial {
    template <class _Op> static __host__ __device__ void each(Index count, _Op op) {
        for (Index i = 0; i < count; i++) op(i);
    }

    template <class _Load, class _Tp, class _Op> static __host__ __device__ _Tp reduce(Index count, _Load load, _Tp sum, _Op op) {
        for (Index i = 0; i < count; i++) {
            auto next = load(i);
            sum = op(sum, next);
        }
        return sum;
    }

    template <class _Test> static __host__ __device__ Index find(Index count, _Test test) {
        Index i = 0;
        while (i < count && !test(i)) i++;
        return i;
    }

    // A scan that starts again where `is_head` says. `start` is `Nothing` or a `_Tp`.
    template <bool _IsInclusive, class _Tp, class _Heads, class _In, class _Op, class _Start, class _Out>
    static __host__ __device__ void scan_runs(Index count, _Heads is_head, _In in, _Op op, _Start start, _Out out) {
        // Each head is found before the element in front of it is overwritten.
        for (Index i = 0; i < count;) {
            _Tp sum = Reader<_Tp, _In>{in}(i), before = sum;
            if constexpr (!IsSame<_Start, Nothing>::value) before = start, sum = op(before, sum);
            for (;;) {
                bool is_last = i + 1 == count || is_head(i + 1);
                __algo::at(out, i++) = _IsInclusive ? sum : before;
                if (is_last) break;
                _Tp next = Reader<_Tp, _In>{in}(i);
                before = sum, sum = op(before, next);
            }
        }
    }

    template <bool _IsInclusive, class _Tp, class _In, class _Op, class _Start, class _Out>
    static __host__ __device__ void scan(Index count, _In in, _Op op, _Start start, _Out out) {
        scan_runs<_IsInclusive, _Tp>(count, [](Index) { return false; }, in, op, start, out);
    }

    template <class _Tp, class _Keys, class _Equal, class _In, class _Op, class _Start, class _Out>
    static __host__ __device__ void scan_by_key(Index count, _Keys keys, _Equal equal, _In in, _Op op, _Start start, _Out out) {
        scan_runs<IsSame<_Start, Nothing>::value, _Tp>(count, IsHead<_Keys, _Equal>{keys, equal}, in, op, start, out);
    }

    template <class _Keys, class _Equal, class _In, class _Op, class _KeysOut, class _Out>
    static __host__ __device__ Index reduce_by_key(Index count, _Keys keys, _Equal equal, _In in, _Op op, _KeysOut keys_out,
                                                   _Out out) {
        IsHead<_Keys, _Equal> is_head{keys, equal};
        Index runs = 0;
        for (Index i = 0; i < count; runs++) {
            ValueOf<_Keys> key = __algo::at(keys, i);
            ValueOf<_In> sum = __algo::at(in, i);
            while (++i < count && !is_head(i)) {
                ValueOf<_In> next = __algo::at(in, i);
                sum = op(sum, next);
            }
            __algo::at(keys_out, runs) = key, __algo::at(out, runs) = sum;
        }
        return runs;
    }

    template <class _Test, class _In, class _Out, class _Rest>
    static __host__ __device__ Index select(Index count, _Test test, _In in, _Out out, _Rest rest) {
        Index kept = 0;
        for (Index i = 0; i < count; i++) {
            if (test(i)) __algo::at(out, kept++) = Reader<ValueOf<_In>, _In>{in}(i);
            else if constexpr (!IsSame<_Rest, Nothing>::value) __algo::at(rest, i - kept) = Reader<ValueOf<_In>, _In>{in}(i);
        }
        return kept;
    }

    template <class _Test, class _It> static __host__ __device__ Index partition(Index count, _Test test, _It first) {
#ifdef __CUDA_ARCH__
        Index kept = 0;
        for (Index i = 0; i < count; i++) {
            if (!test(i)) continue;
            for (Index j = i; j > kept; j--) __algo::swap_elements(first, j, j - 1);
            kept++;
        }
#else
        std::vector<ValueOf<_It>> rest;
        Index kept = select(count, test, first, first, std::back_inserter(rest));
        for (Index i = kept; i < count; i++) __algo::at(first, i) = rest[i - kept];
#endif
        return kept;
    }

    // Without values, `values` is a null pointer to `Nothing`.
    template <class _Keys, class _Values, class _Less>
    static __host__ __device__ void sort(Index count, _Keys keys, _Values values, _Less less) {
        if constexpr (IsSame<_Values, Nothing *>::value) __CUPORT_SIDE(sort_in_place, sort_on_host)(keys, count, less);
        else sort(count, thrust::make_zip_iterator(keys, values), (Nothing *)nullptr, ByFirst<_Less>{less});
    }
};

} // namespace __algo
