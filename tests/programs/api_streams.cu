// Events, queries, host functions, and streams of many threads.
#include "check.h"
#include <atomic>
#include <thread>

__global__ void append(int *number, int digit) { *number = *number * 10 + digit; }

std::atomic<bool> released(false);

void hold(void *) {
    while (!released) std::this_thread::yield();
}

void append_on_host(void *number) { *(int *)number = *(int *)number * 10 + 5; }

void note_status(cudaStream_t, cudaError_t status, void *seen) { *(int *)seen = status; }

int main() {
    int *number = upload(std::vector<int>(1)), *pinned;
    OK(cudaMallocHost(&pinned, sizeof(int)));
    cudaStream_t blocking, apart;
    cudaEvent_t start, stop, plain;
    OK(cudaStreamCreate(&blocking));
    OK(cudaStreamCreateWithFlags(&apart, cudaStreamNonBlocking));
    OK(cudaEventCreate(&start));
    OK(cudaEventCreate(&stop));
    OK(cudaEventCreateWithFlags(&plain, cudaEventDisableTiming));

    float milliseconds = -1;
    OK(cudaEventQuery(start));
    EXPECT(cudaEventElapsedTime(&milliseconds, start, stop) == cudaErrorInvalidResourceHandle);
    cudaGetLastError();

    OK(cudaEventRecord(start));
    append<<<1, 1, 0, blocking>>>(number, 1);
    append<<<1, 1>>>(number, 2);
    append<<<1, 1, 0, cudaStreamPerThread>>>(number, 3);
    OK(cudaEventRecord(plain, cudaStreamLegacy));
    OK(cudaStreamWaitEvent(apart, plain));
    append<<<1, 1, 0, apart>>>(number, 4);
    OK(cudaMemcpyAsync(pinned, number, sizeof(int), cudaMemcpyDeviceToHost, apart));
    OK(cudaLaunchHostFunc(apart, append_on_host, pinned));
    OK(cudaMemcpyAsync(number, pinned, sizeof(int), cudaMemcpyHostToDevice, apart));
    append<<<1, 1, 0, apart>>>(number, 6);
    OK(cudaEventRecord(stop, apart));
    while (cudaEventQuery(stop) == cudaErrorNotReady) {}
    EXPECT(download(number, 1)[0] == 123456);
    OK(cudaEventElapsedTime(&milliseconds, start, stop));
    EXPECT(milliseconds > 0);

    // A host function does not hold up its caller, and a stream is busy until it returns.
    int seen = -1;
    OK(cudaLaunchHostFunc(blocking, hold, nullptr));
    EXPECT(cudaStreamQuery(blocking) == cudaErrorNotReady);
    OK(cudaGetLastError());
    released = true;
    OK(cudaStreamAddCallback(blocking, note_status, &seen, 0));
    while (cudaStreamQuery(blocking) == cudaErrorNotReady) {}
    EXPECT(seen == cudaSuccess);

    int *numbers = upload(std::vector<int>(4));
    std::vector<std::thread> threads;
    for (int t = 0; t < 4; t++)
        threads.emplace_back([=] {
            for (int i = 0; i < 5; i++) append<<<1, 1, 0, cudaStreamPerThread>>>(numbers + t, t + i);
        });
    for (auto &thread : threads) thread.join();
    EXPECT(download(numbers, 4) == (std::vector<int>{1234, 12345, 23456, 34567}));

    unsigned flags = 0;
    OK(cudaStreamGetFlags(apart, &flags));
    EXPECT(flags == cudaStreamNonBlocking);
    OK(cudaStreamDestroy(apart));
    OK(cudaStreamDestroy(blocking));
    OK(cudaEventDestroy(plain));
    return verdict();
}
