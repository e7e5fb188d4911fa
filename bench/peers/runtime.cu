// The runtime's benchmarks as a plain CUDA program, which both nvcc and `cuport cc` build.
// It runs the groups that its arguments name, and prints a name and a figure on each line.
// src/runtime.rs does the same work in Rust.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#define CHECK(call)                                                          \
    if (cudaError_t error = (call)) {                                        \
        fprintf(stderr, "line %d: %s\n", __LINE__, cudaGetErrorName(error)); \
        exit(1);                                                             \
    }

__global__ void advance(const float* from, float* to, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) to[i] = from[i] + 1.0f;
}

__global__ void grind(float* values, int rounds) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float value = values[i];
    for (int round = 0; round < rounds; round++) value = fmaf(value, 0.5f, 1.0f);
    values[i] = value;
}

// Prints the median seconds of one call, over some rounds of so many calls and a wait.
template <class Work> void time(const std::string& name, int rounds, int calls, Work work) {
    std::vector<double> times;
    for (int round = 0; round <= rounds; round++) {
        auto start = std::chrono::steady_clock::now();
        for (int call = 0; call < calls; call++) work();
        CHECK(cudaDeviceSynchronize());
        std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
        if (round > 0) times.push_back(time.count() / calls);
    }
    std::sort(times.begin(), times.end());
    printf("%s %g\n", name.c_str(), times[times.size() / 2]);
}

void expect(const float* on_device, float value) {
    float found;
    CHECK(cudaMemcpy(&found, on_device, sizeof found, cudaMemcpyDeviceToHost));
    CHECK(found == value ? cudaSuccess : cudaErrorUnknown);
}

void copies() {
    const size_t bytes = 1 << 30;
    std::vector<char> pageable(bytes, 1);
    char *device, *pinned;
    CHECK(cudaMalloc(&device, bytes));
    CHECK(cudaMallocHost(&pinned, bytes));
    auto both = [&](const std::string& name, char* host, size_t bytes, int rounds, int calls) {
        time("copy/upload_" + name, rounds, calls, [&] { CHECK(cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice)); });
        time("copy/download_" + name, rounds, calls, [&] { CHECK(cudaMemcpy(host, device, bytes, cudaMemcpyDeviceToHost)); });
    };
    both("pageable", pageable.data(), bytes, 5, 1);
    both("pinned", pinned, bytes, 5, 1);
    for (size_t small : {4, 4096, 65536, 1 << 20}) both(std::to_string(small), pageable.data(), small, 9, 100);
    CHECK(pageable.back() == 1 ? cudaSuccess : cudaErrorUnknown);
    CHECK(cudaFree(device));
    CHECK(cudaFreeHost(pinned));
}

// One round of an image filter: 21 buffers and 22 kernels.
void picture(int pixels) {
    float* buffers[21];
    for (auto& buffer : buffers) CHECK(cudaMalloc(&buffer, pixels * sizeof(float)));
    CHECK(cudaMemset(buffers[0], 0, pixels * sizeof(float)));
    for (int k = 0; k < 22; k++) advance<<<(pixels + 255) / 256, 256>>>(buffers[k % 21], buffers[(k + 1) % 21], pixels);
    expect(buffers[1], 22);
    for (auto& buffer : buffers) CHECK(cudaFree(buffer));
}

void allocations() {
    time("allocate/pair", 5, 500, [] {
        void* buffer;
        CHECK(cudaMalloc(&buffer, 2400000));
        CHECK(cudaFree(buffer));
    });
    time("allocate/small_picture", 7, 10, [] { picture(600000); });
    time("allocate/large_picture", 5, 3, [] { picture(9 * 600000); });
}

void graphs() {
    float* values;
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t instance;
    CHECK(cudaMalloc(&values, 1024));
    CHECK(cudaMemset(values, 0, 1024));
    CHECK(cudaStreamCreate(&stream));
    auto all = [&] {
        for (int k = 0; k < 22; k++) grind<<<1, 256, 0, stream>>>(values, 1);
    };
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    all();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiateWithFlags(&instance, graph, 0));
    time("graph/replay", 9, 100, [&] { CHECK(cudaGraphLaunch(instance, stream)); });
    expect(values, 2);
    time("graph/launches", 9, 100, all);
}

// 16 parts of 16 MiB go up, through a kernel and down again, in four streams and in one.
void overlap() {
    const int part = 4 << 20, parts = 16;
    float *device, *host;
    cudaStream_t streams[4];
    CHECK(cudaMalloc(&device, parts * part * sizeof(float)));
    CHECK(cudaMallocHost(&host, parts * part * sizeof(float)));
    std::fill(host, host + parts * part, 0.0f);
    for (auto& stream : streams) CHECK(cudaStreamCreate(&stream));
    for (int count : {4, 1}) {
        time("overlap/" + std::to_string(count), 5, 1, [&] {
            for (int at = 0; at < parts * part; at += part) {
                cudaStream_t stream = streams[at / part % count];
                CHECK(cudaMemcpyAsync(device + at, host + at, part * sizeof(float), cudaMemcpyHostToDevice, stream));
                grind<<<part / 256, 256, 0, stream>>>(device + at, 2000);
                CHECK(cudaMemcpyAsync(host + at, device + at, part * sizeof(float), cudaMemcpyDeviceToHost, stream));
            }
        });
        CHECK(std::count(host, host + parts * part, 2.0f) == parts * part ? cudaSuccess : cudaErrorUnknown);
    }
}

double resident_bytes() {
    long pages = 0;
    FILE* file = fopen("/proc/self/statm", "r");
    CHECK(file && fscanf(file, "%*d %ld", &pages) == 1 ? cudaSuccess : cudaErrorOperatingSystem);
    fclose(file);
    return pages * 4096.0;
}

void soak(int launches) {
    float* values;
    CHECK(cudaMalloc(&values, 1024));
    CHECK(cudaMemset(values, 0, 1024));
    grind<<<1, 256>>>(values, 1);
    CHECK(cudaDeviceSynchronize());
    double before = resident_bytes(), most = before;
    int done = 0;
    time("soak/launch", 1, launches / 2, [&] {
        grind<<<1, 256>>>(values, 1);
        if (++done % 10000 == 0) most = std::max(most, resident_bytes());
    });
    expect(values, 2);
    printf("soak/growth %g\n", most - before);
}

int main(int count, char** words) {
    CHECK(cudaFree(0));
    for (int at = 1; at < count; at++) {
        std::string group = words[at];
        if (group == "copy") copies();
        if (group == "allocate") allocations();
        if (group == "graph") graphs();
        if (group == "overlap") overlap();
        if (group == "soak") soak(atoi(words[++at]));
        if (group == "start") picture(256);
    }
}
