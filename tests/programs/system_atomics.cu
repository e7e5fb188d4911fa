// The host works on memory beside a kernel, with no synchronising call in between.
#include "check.h"

__global__ void add(int *sum) { atomicAdd_system(sum, 2); }

__global__ void announce(int *value, volatile int *is_ready) {
    *value = 7;
    __threadfence_system();
    *is_ready = 1;
}

int main() {
    int *sum, *words;
    OK(cudaMallocManaged(&sum, sizeof *sum));
    *sum = 1;
    add<<<4, 32>>>(sum);
    for (int i = 0; i < 100; i++) __atomic_fetch_add(sum, 1, __ATOMIC_SEQ_CST);
    OK(cudaDeviceSynchronize());
    EXPECT(*sum == 357);

    OK(cudaMallocHost(&words, 2 * sizeof *words));
    words[0] = words[1] = 0;
    announce<<<1, 1>>>(words, words + 1);
    for (long i = 0; i < 4000000000 && !__atomic_load_n(words + 1, __ATOMIC_ACQUIRE); i++) {}
    EXPECT(words[0] == 7 && words[1] == 1);
    return verdict();
}
