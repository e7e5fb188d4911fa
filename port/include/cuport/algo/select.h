// Selections, and scans and reductions of runs of equal keys, over the device.
#pragma once
#pragma GCC system_header
#include "scan.h"

namespace __algo {

// An input, of which a copy is read if the algorithm writes over it.
template <class _It> struct Source {
    _It from;
    ValueOf<_It> *copy;

    template <class... _Outs> Source(Job &job, Index count, _It from, _Outs... outs) : from(from), copy() {
        if ((__algo::is_same_place(from, outs) || ...)) copy = job.take<ValueOf<_It>>(count);
    }
    __CUPORT_HD void save(Index i) const {
        if (copy) copy[i] = __algo::at(from, i);
    }
    __CUPORT_HD ValueOf<_It> operator()(Index i) const {
        if (copy) return copy[i];
        return __algo::at(from, i);
    }
};

// Asks `test` once about each element, since it may have effects, and saves the sources.
template <class _Test, class... _Sources> uint8_t *flags_of(Job &job, Index count, _Test test, _Sources... sources) {
    uint8_t *flags = job.take<uint8_t>(count);
    job.limit(count);
    job.each(count, [=](Index i) mutable {
        flags[i] = bool(test(i));
        (sources.save(i), ...);
    });
    return flags;
}

// Calls `emit(i, is_flagged, flagged before i)` for each element, and writes how many are flagged.
template <class _Emit, class _Count> void number(Job &job, Index count, uint8_t *flags, _Emit emit, _Count total) {
    auto load = [=](Index i) { return i < count ? unsigned(flags[i]) : 0u; };
    // One more element gets the total.
    __algo::scan<false, unsigned>(job, count + 1, load, cuda::std::plus<>(), Always<unsigned>{0},
                                  [=](Index i, unsigned before) mutable {
                                      if (i < count) emit(i, bool(flags[i]), before);
                                      else __algo::at(total, 0) = before;
                                  });
}

// Copies the elements that pass to `out`, and the others to `rest` unless that is `Nothing`.
template <class _Test, class _In, class _Out, class _Rest, class _Count>
void select(Job &job, Index count, _Test test, _In in, _Out out, _Rest rest, _Count total) {
    Source<_In> source(job, count, in, out, rest);
    auto emit = [=](Index i, bool passes, Index before) {
        if (passes) __algo::at(out, before) = source(i);
        else if constexpr (!IsSame<_Rest, Nothing>::value) __algo::at(rest, i - before) = source(i);
    };
    __algo::number(job, count, __algo::flags_of(job, count, test, source), emit, total);
}

// The total of the last run in some elements, and how many runs start in them.
template <class _Tp> struct Run {
    unsigned heads;
    _Tp total;
};
template <class _Op> struct JoinRuns {
    _Op op;
    template <class _Tp> __CUPORT_HD Run<_Tp> operator()(Run<_Tp> a, Run<_Tp> b) {
        if (b.heads == 0) b.total = op(a.total, b.total);
        b.heads += a.heads;
        return b;
    }
};

// A scan that starts again at each run. An exclusive one has a `start`.
template <class _Tp, class _Keys, class _Equal, class _In, class _Op, class _Start, class _Out>
void scan_by_key(Job &job, Index count, _Keys keys, _Equal equal, _In in, _Op op, _Start start, _Out out) {
    constexpr bool is_inclusive = IsSame<_Start, Nothing>::value;
    uint8_t *heads = __algo::flags_of(job, count, IsHead<_Keys, _Equal>{keys, equal});
    auto load = [=](Index i) mutable {
        Run<_Tp> own{heads[i], Reader<_Tp, _In>{in}(i)};
        if constexpr (!is_inclusive)
            if (own.heads) own.total = op(start, own.total);
        return own;
    };
    auto store = [=](Index i, const Run<_Tp> &run) {
        if constexpr (is_inclusive) __algo::at(out, i) = run.total;
        else __algo::at(out, i) = heads[i] ? start : run.total;
    };
    __algo::scan<is_inclusive, Run<_Tp>>(job, count, load, JoinRuns<_Op>{op}, Nothing(), store);
}

// Writes the first key and the total of each run, and how many there are.
template <class _Tp, class _Keys, class _Equal, class _In, class _Op, class _KeysOut, class _Out, class _Count>
void reduce_by_key(Job &job, Index count, _Keys keys, _Equal equal, _In in, _Op op, _KeysOut keys_out, _Out out,
                   _Count total) {
    Source<_Keys> key(job, count, keys, keys_out, out);
    Source<_In> value(job, count, in, keys_out, out);
    uint8_t *heads = __algo::flags_of(job, count, IsHead<_Keys, _Equal>{keys, equal}, key, value);
    auto load = [=](Index i) { return Run<_Tp>{heads[i], _Tp(value(i))}; };
    auto store = [=](Index i, const Run<_Tp> &run) {
        if (heads[i]) __algo::at(keys_out, run.heads - 1) = key(i);
        if (i + 1 == count || heads[i + 1]) __algo::at(out, run.heads - 1) = run.total;
        if (i + 1 == count) __algo::at(total, 0) = run.heads;
    };
    __algo::scan<true, Run<_Tp>>(job, count, load, JoinRuns<_Op>{op}, Nothing(), store);
    if (count > 0) return;
    if constexpr (Contiguous<_Count>::value) job.clear(Contiguous<_Count>::address(total), sizeof(ValueOf<_Count>));
    else job.each(1, [=](Index) { __algo::at(total, 0) = 0u; });
}

} // namespace __algo
