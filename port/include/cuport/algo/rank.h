// The step of a radix sort that orders one tile by one digit.
#pragma once
#pragma GCC system_header
#include "collectives.h"
#include "std.h"

namespace __algo {

constexpr int radix_bits = 8, radix = 1 << radix_bits;

template <class _Key>
using IsRadixKey = std::integral_constant<
    bool, (std::is_arithmetic<_Key>::value && sizeof(_Key) <= 8) || IsNarrowFloat<_Key>::value>;

// A key as an unsigned number in the same order. The two zeros of floats are equal.
template <class _Key> __CUPORT_D Unsigned<sizeof(_Key)> ordered_bits(const _Key &key) {
    static_assert(IsRadixKey<_Key>::value, "the keys of a radix sort must be numbers of up to 64 bits");
    typedef Unsigned<sizeof(_Key)> _Bits;
    constexpr _Bits sign = _Bits(1) << (8 * sizeof(_Key) - 1);
    if constexpr (IsFloat<_Key>::value) {
        _Bits bits;
        if constexpr (IsNarrowFloat<_Key>::value) bits = key.__x;
        else bits = __cuport::bits_of(key);
        return bits > sign ? ~bits : bits | sign;
    } else {
        return std::is_signed<_Key>::value ? _Bits(key) ^ sign : _Bits(key);
    }
}

// Some bits of a key. `flip` is `mask` in a descending sort, and otherwise 0.
struct Digit {
    unsigned shift, mask, flip;

    static __CUPORT_HD Digit at(int begin, int end, bool is_descending) {
        if (begin >= end) return {0, 0, 0};
        unsigned mask = low_bits(least(end - begin, radix_bits));
        return {unsigned(begin), mask, is_descending ? mask : 0};
    }
    template <class _Key> __CUPORT_D unsigned of(const _Key &key) const {
        return (unsigned(ordered_bits(key) >> shift) & mask) ^ flip;
    }
};

template <class _Block, int _Items> struct Ranker {
    static constexpr int threads = _Block::threads, warps = _Block::warps;
    static constexpr int digits_each = (radix + threads - 1) / threads;
    static_assert(threads * _Items < 1 << 16, "a tile has fewer than 65536 items");

    // After `rank` and until the next barrier, the first row has where each digit starts.
    unsigned short counts[warps][radix];
    union {
        unsigned short notes[threads * _Items];
        Scanner<unsigned, _Block> scanner;
    };

    // Turns the digits of warp-striped items into their places in a stable order.
    __device__ void rank(unsigned (&places)[_Items]) {
        unsigned short *own = counts[_Block::warp()];
        unsigned before[_Items];
        for (int digit = _Block::lane(); digit < radix; digit += _Block::width()) own[digit] = 0;
        if (__cuport_nvidia()) count_by_votes(own, places, before);
        else count_in_turn(own, places, before);
        __syncthreads();
        add_up();
        __syncthreads();
        __CUPORT_EACH(i, _Items) places[i] = own[places[i]] + before[i];
    }

private:
    __device__ void count_by_votes(unsigned short *own, unsigned (&digits)[_Items], unsigned (&before)[_Items]) {
        unsigned mask = _Block::mask(), lower = (1u << __cuport::lane_id()) - 1;
        __CUPORT_EACH(i, _Items) {
            unsigned same = mask;
            __CUPORT_EACH(bit, radix_bits) {
                bool is_set = digits[i] & 1 << bit;
                unsigned votes = __ballot_sync<>(mask, is_set);
                same &= is_set ? votes : ~votes;
            }
            __syncwarp<>(mask);
            before[i] = own[digits[i]] + __popc<>(same & lower);
            __syncwarp<>(mask);
            if ((same & ~lower) == lower + 1) own[digits[i]] = before[i] + 1;
        }
    }

    // Where votes would go through memory, it is quicker for one lane to count for its warp.
    __device__ void count_in_turn(unsigned short *own, unsigned (&digits)[_Items], unsigned (&before)[_Items]) {
        typedef WarpStriped<_Block, _Items> _Layout;
        __CUPORT_EACH(i, _Items) notes[_Layout::at(i)] = digits[i];
        __syncthreads();
        if (_Block::lane() == 0) {
            for (int at = _Layout::at(0), end = at + _Block::width() * _Items; at < end; at++) {
                unsigned digit = notes[at], seen = own[digit];
                own[digit] = seen + 1;
                notes[at] = seen;
            }
        }
        __syncthreads();
        __CUPORT_EACH(i, _Items) before[i] = notes[_Layout::at(i)];
    }

    // Scans the counts, in the order of digit and then warp.
    __device__ void add_up() {
        int first = _Block::rank() * digits_each, end = least(first + digits_each, radix);
        unsigned sum = 0, total;
        for (int digit = first; digit < end; digit++) __CUPORT_EACH(warp, warps) sum += counts[warp][digit];
        cuda::std::plus<> add;
        sum = scanner.scan(sum, add, total);
        if (first == 0) sum = 0;
        for (int digit = first; digit < end; digit++) {
            __CUPORT_EACH(warp, warps) {
                unsigned count = counts[warp][digit];
                counts[warp][digit] = sum;
                sum += count;
            }
        }
    }
};

} // namespace __algo
