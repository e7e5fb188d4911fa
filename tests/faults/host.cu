// What the host does wrong with device memory.
#include "cases.h"

static int *wrapped(size_t bytes) {
    int *p;
    cudaMalloc(&p, bytes); // wrapper: leak
    return p;
}

static void cases() {
    int *p, host[16] = {};
    CASE(dereference) {
        cudaMalloc(&p, 64); // dereference: made
        printf("%d\n", p[3]); // dereference: host-dereference
    }
    CASE(library_call) {
        cudaMalloc(&p, 64); // library_call: made
        void *(*volatile copy)(void *, const void *, size_t) = memcpy;
        copy(p, host, 64); // library_call: host-dereference
        puts("not reached");
    }
    CASE(lost) {
        for (int i = 0; i < 3; i++) cudaMalloc(&p, 1000); // lost: leak
        cudaFree(p);
    }
    CASE(wrapper) {
        wrapped(10);
        cudaFree(wrapped(20));
    }
    CASE(reset) {
        cudaMallocHost(&p, 64); // reset: leak
        cudaDeviceReset();
    }
    CASE(twice) {
        cudaMalloc(&p, 64); // twice: made
        cudaFree(p);        // twice: freed
        cudaFree(p);        // twice: failed-call
    }
    CASE(long_copy) {
        cudaMalloc(&p, 32);                              // long_copy: made
        cudaMemcpy(p, host, 64, cudaMemcpyHostToDevice); // long_copy: failed-call
        cudaFree(p);
    }
    CASE(nothing_back) {
        cudaMalloc(&p, 64);                              // nothing_back: made
        cudaMemcpy(host, p, 64, cudaMemcpyDeviceToHost); // nothing_back: unwritten-copy
        cudaFree(p);
    }

    CASE(in_destructor) {
        static struct Owner {
            int *p = wrapped(8);
            ~Owner() { cudaFree(p); }
        } owner;
    }
}
