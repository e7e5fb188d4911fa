// Graphs, captured from streams and built by hand.
#include "check.h"

__global__ void append(int *number, int digit) { *number = *number * 10 + digit; }

void count_call(void *calls) { ++*(int *)calls; }

int main() {
    int *numbers = upload(std::vector<int>(2)), *pinned, calls = 0;
    OK(cudaMallocHost(&pinned, 2 * sizeof(int)));
    cudaStream_t origin, side;
    cudaEvent_t fork, join;
    OK(cudaStreamCreate(&origin));
    OK(cudaStreamCreate(&side));
    OK(cudaEventCreate(&fork));
    OK(cudaEventCreate(&join));

    cudaGraph_t graph;
    cudaGraphExec_t instance;
    cudaStreamCaptureStatus status;
    OK(cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal));
    for (int digit = 1; digit <= 2; digit++) append<<<1, 1, 0, origin>>>(numbers, digit);
    OK(cudaEventRecord(fork, origin));
    OK(cudaStreamWaitEvent(side, fork));
    OK(cudaStreamIsCapturing(side, &status));
    EXPECT(status == cudaStreamCaptureStatusActive);
    OK(cudaMemsetAsync(numbers + 1, 0, sizeof(int), side));
    append<<<1, 1, 0, side>>>(numbers + 1, 7);
    OK(cudaEventRecord(join, side));
    OK(cudaStreamWaitEvent(origin, join));
    OK(cudaMemcpyAsync(pinned, numbers, 2 * sizeof(int), cudaMemcpyDeviceToHost, origin));
    OK(cudaLaunchHostFunc(origin, count_call, &calls));
    OK(cudaStreamEndCapture(origin, &graph));
    EXPECT(download(numbers, 1)[0] == 0 && calls == 0);

    size_t nodes = 0;
    OK(cudaGraphGetNodes(graph, nullptr, &nodes));
    EXPECT(nodes == 6);
    OK(cudaGraphInstantiate(&instance, graph, 0));
    OK(cudaGraphDestroy(graph));
    for (int run = 0; run < 3; run++) OK(cudaGraphLaunch(instance, side));
    OK(cudaStreamSynchronize(side));
    EXPECT(pinned[0] == 121212 && pinned[1] == 7 && calls == 3);
    OK(cudaGraphExecDestroy(instance));

    OK(cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal));
    EXPECT(cudaStreamSynchronize(origin) == cudaErrorStreamCaptureUnsupported);
    EXPECT(cudaStreamEndCapture(origin, &graph) == cudaErrorStreamCaptureInvalidated);
    cudaGetLastError();

    // The edge, and not the order of the calls, puts the fill first.
    int digit = 3;
    void *arguments[] = {&numbers, &digit};
    cudaKernelNodeParams launch = {};
    launch.func = (void *)append, launch.gridDim = launch.blockDim = 1, launch.kernelParams = arguments;
    cudaMemsetParams fill = {};
    fill.dst = numbers, fill.value = 4000, fill.elementSize = 4, fill.width = 2, fill.height = 1;
    cudaGraphNode_t first, second;
    OK(cudaGraphCreate(&graph, 0));
    OK(cudaGraphAddKernelNode(&second, graph, nullptr, 0, &launch));
    OK(cudaGraphAddMemsetNode(&first, graph, nullptr, 0, &fill));
#if CUDART_VERSION < 13000
    OK(cudaGraphAddDependencies(graph, &first, &second, 1));
#else
    OK(cudaGraphAddDependencies(graph, &first, &second, nullptr, 1));
#endif
    OK(cudaGraphInstantiate(&instance, graph, 0));
    digit = 9;
    OK(cudaGraphLaunch(instance, 0));
    EXPECT(download(numbers, 2) == (std::vector<int>{40003, 4000}));
    OK(cudaGraphExecKernelNodeSetParams(instance, second, &launch));
    OK(cudaGraphLaunch(instance, 0));
    EXPECT(download(numbers, 1)[0] == 40009);
    return verdict();
}
