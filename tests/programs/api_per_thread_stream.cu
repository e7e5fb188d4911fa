// With a default stream for each thread, stream 0 is independent of other streams.
// flags: --default-stream per-thread
#include "check.h"
#include <atomic>
#include <thread>

__global__ void append(int *number, int digit) { *number = *number * 10 + digit; }

std::atomic<bool> released(false);

void hold(void *) {
    while (!released) std::this_thread::yield();
}

int main() {
    int *number = upload(std::vector<int>(1));
    append<<<1, 1>>>(number, 1);
    cudaStream_t held;
    OK(cudaStreamCreate(&held));
    OK(cudaLaunchHostFunc(held, hold, nullptr));
    append<<<1, 1, 0, cudaStreamPerThread>>>(number, 2);
    EXPECT(download(number, 1)[0] == 12);
    released = true;

    cudaGraph_t graph;
    cudaGraphExec_t instance;
    OK(cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal));
    append<<<1, 1>>>(number, 3);
    OK(cudaStreamEndCapture(0, &graph));
    OK(cudaGraphInstantiate(&instance, graph, 0));
    OK(cudaGraphLaunch(instance, 0));
    OK(cudaGraphLaunch(instance, 0));
    EXPECT(download(number, 1)[0] == 1233);
    return verdict();
}
