// Counts the letters of a text on the device. It is plain CUDA: nvcc builds it too.
#include <cstdio>
#include <string>

constexpr int LETTERS = 26;

// The place of a letter in the alphabet, or -1.
__host__ __device__ int place(char c) {
    int lower = c | 32;
    return lower >= 'a' && lower <= 'z' ? lower - 'a' : -1;
}

// Each block counts in shared memory, and then adds its counts to the totals.
__global__ void count_letters(const char *text, int length, unsigned *totals) {
    __shared__ unsigned counts[LETTERS];
    if (threadIdx.x < LETTERS) counts[threadIdx.x] = 0;
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < length; i += gridDim.x * blockDim.x) {
        int letter = place(text[i]);
        if (letter >= 0) atomicAdd(&counts[letter], 1);
    }
    __syncthreads();
    if (threadIdx.x < LETTERS) atomicAdd(&totals[threadIdx.x], counts[threadIdx.x]);
}

int main() {
    std::string text;
    for (int i = 0; i < 100; i++) text += "The quick brown fox jumps over the lazy dog. ";
    int length = int(text.size()), half = length / 2;

    char *device_text;
    unsigned *device_totals, totals[LETTERS];
    cudaMalloc(&device_text, length);
    cudaMalloc(&device_totals, sizeof totals);
    cudaMemcpy(device_text, text.data(), length, cudaMemcpyHostToDevice);
    cudaMemset(device_totals, 0, sizeof totals);
    // The second launch starts in the middle of an allocation.
    count_letters<<<4, 64>>>(device_text, half, device_totals);
    count_letters<<<4, 64>>>(device_text + half, length - half, device_totals);
    cudaMemcpy(totals, device_totals, sizeof totals, cudaMemcpyDeviceToHost);
    cudaFree(device_text);
    cudaFree(device_totals);

    unsigned expected[LETTERS] = {};
    for (char c : text)
        if (place(c) >= 0) expected[place(c)]++;
    bool right = true;
    for (int i = 0; i < LETTERS; i++) right &= totals[i] == expected[i];

    cudaDeviceProp device;
    cudaGetDeviceProperties(&device, 0);
    printf("%u times e and %u times o, on %s\n", totals[place('e')], totals[place('o')], device.name);
    puts(right ? "PASS" : "FAIL");
    return !right;
}
