// A graph that runs many times, around work of the host, with memory and arguments that change.
#include "check.h"

__device__ int calls;

__global__ void append(int *number, int digit) { *number = *number % 100000 * 10 + digit, calls++; }
__global__ void insist(const int *number) { if (*number < 0) printf("%d is negative\n", *number); }

void add_one(void *number) { ++*(int *)number; }

int main() {
    int *number = upload(std::vector<int>(1)), *pinned, *scratch;
    OK(cudaMallocHost(&pinned, 2 * sizeof(int)));
    cudaStream_t streams[2];
    for (auto &stream : streams) OK(cudaStreamCreate(&stream));
    cudaStream_t stream = streams[0];

    cudaGraph_t graph;
    cudaGraphExec_t instance;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    cudaStreamCaptureStatus status;
    unsigned long long id = 0;
    OK(cudaStreamGetCaptureInfo(stream, &status, &id));
    EXPECT(status == cudaStreamCaptureStatusActive && id != 0);
    OK(cudaMallocAsync(&scratch, sizeof(int), stream));
    OK(cudaMemcpyAsync(scratch, pinned, sizeof(int), cudaMemcpyHostToDevice, stream));
    for (int digit = 1; digit <= 2; digit++) append<<<1, 1, 0, stream>>>(scratch, digit);
    insist<<<1, 1, 0, stream>>>(scratch);
    OK(cudaMemcpyAsync(number, scratch, sizeof(int), cudaMemcpyDeviceToDevice, stream));
    OK(cudaFreeAsync(scratch, stream));
    OK(cudaMemcpyAsync(pinned + 1, number, sizeof(int), cudaMemcpyDeviceToHost, stream));
    OK(cudaLaunchHostFunc(stream, add_one, pinned + 1));
    OK(cudaMemsetAsync(number, 0, sizeof(int), stream));
    append<<<1, 1, 0, stream>>>(number, 9);
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphInstantiateWithFlags(&instance, graph, 0));
    OK(cudaGraphDestroy(graph));
    for (int run = 0; run < 6; run++) {
        pinned[0] = run;
        OK(cudaGraphLaunch(instance, streams[run % 2]));
        OK(cudaStreamSynchronize(streams[run % 2]));
        EXPECT(pinned[1] == run * 100 + 13 && download(number, 1)[0] == 9);
        OK(cudaFree(upload(std::vector<int>(1, 4))));
    }
    OK(cudaGraphExecDestroy(instance));
    int count = 0;
    OK(cudaMemcpyFromSymbol(&count, calls, sizeof count));
    EXPECT(count == 18);

    // An instance takes the arguments of a new capture, whose memory has replaced the old.
    for (int digit = 1; digit <= 3; digit++) {
        OK(cudaFree(number));
        number = upload(std::vector<int>(digit, 0));
        OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
        append<<<1, 1, 0, stream>>>(number, digit);
        append<<<1, 1, 0, stream>>>(number, 0);
        OK(cudaStreamEndCapture(stream, &graph));
        cudaGraphExecUpdateResultInfo result;
        OK(digit == 1 ? cudaGraphInstantiateWithFlags(&instance, graph, 0) : cudaGraphExecUpdate(instance, graph, &result));
        for (int run = 0; run < 3; run++) OK(cudaGraphLaunch(instance, stream));
        EXPECT(download(number, 1)[0] == digit * 101010);
        OK(cudaGraphDestroy(graph));
    }
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    OK(cudaThreadExchangeStreamCaptureMode(&mode));
    EXPECT(mode == cudaStreamCaptureModeGlobal);
    return verdict();
}
