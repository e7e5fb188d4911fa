// Runs functions of a thread's number on the device and on the host, and compares the results.
#pragma once
#include "check.h"

#define BOTH __host__ __device__

typedef unsigned long long Word;

BOTH inline Word mix(Word hash, Word value) { return (hash ^ value) * 0x100000001b3ull + (hash >> 29); }

template <Word (*Function)(int)> __global__ void each_thread(Word *out) { out[threadIdx.x] = Function(threadIdx.x); }

template <Word (*Function)(int)> void agree(const char *name) {
    const int threads = 40;
    Word *out = upload(std::vector<Word>(threads));
    each_thread<Function><<<1, threads>>>(out);
    auto got = download(out, threads);
    for (int i = 0; i < threads; i++)
        if (got[i] != Function(i) && failures++ < 10) printf("%s(%d) is %llx, not %llx\n", name, i, got[i], Function(i));
    OK(cudaFree(out));
}

#define AGREE(function) agree<function>(#function)
