// Legacy texture and surface references, which CUDA 12 no longer has.
#include "check.h"

#ifdef __CUPORT__
texture<int> line;
static texture<unsigned char, 2, cudaReadModeNormalizedFloat> image;
surface<void, 2> canvas;

__device__ int neighbours(texture<int> from, int i) { return tex1Dfetch(from, i - 1) + tex1Dfetch(from, i + 1); }

__global__ void step(int *out) { out[threadIdx.x] = neighbours(line, threadIdx.x); }

__global__ void paint() { surf2Dwrite((unsigned char)255, canvas, 1, 1); }

__global__ void sample(float *out, float x, float y) { *out = tex2D(image, x, y); }

int main() {
    int *a = upload(std::vector<int>{1, 2, 3, 4}), *b = upload(std::vector<int>(4, -1));
    size_t offset = 9;
    OK(cudaBindTexture(&offset, line, a, 4 * sizeof(int)));
    EXPECT(offset == 0);
    step<<<1, 4>>>(b);
    OK(cudaBindTexture(nullptr, line, b));
    step<<<1, 4>>>(a);
    OK(cudaUnbindTexture(line));
    step<<<1, 2>>>(b);
    EXPECT(download(a, 4) == (std::vector<int>{4, 8, 7, 6}));
    EXPECT(download(b, 4) == (std::vector<int>{0, 0, 6, 3}));

    cudaArray *array;
    unsigned char bytes[] = {0, 255, 51, 0};
    float *out = upload(std::vector<float>(3));
    OK(cudaMallocArray(&array, &image.channelDesc, 2, 2, cudaArraySurfaceLoadStore));
    OK(cudaMemcpyToArray(array, 0, 0, bytes, 4, cudaMemcpyHostToDevice));
    OK(cudaBindTextureToArray(image, array));
    OK(cudaBindSurfaceToArray(canvas, array));
    sample<<<1, 1>>>(out, -1, 1);
    // The settings count as they are at a launch.
    image.filterMode = cudaFilterModeLinear;
    image.normalized = true;
    sample<<<1, 1>>>(out + 1, 0.75f, 0.5f);
    paint<<<1, 1>>>();
    sample<<<1, 1>>>(out + 2, 0.75f, 0.5f);
    auto got = download(out, 3);
    EXPECT(fabsf(got[0] - 0.2f) < 1e-6f && fabsf(got[1] - 0.5f) < 1e-6f && fabsf(got[2] - 1) < 1e-6f);
    return verdict();
}
#else
int main() { return verdict(); }
#endif
