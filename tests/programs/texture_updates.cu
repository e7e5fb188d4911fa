// A texture follows every change of its array, whichever way the kernel gets its handle.
#include "check.h"

typedef std::vector<int> Ints;
constexpr int WIDTH = 4, HEIGHT = 3, DEPTH = 2, COUNT = WIDTH * HEIGHT * DEPTH;

__device__ int element(cudaTextureObject_t texture, int at) {
    return tex3D<int>(texture, at % WIDTH, at / WIDTH % HEIGHT, at / WIDTH / HEIGHT);
}

__global__ void subtract(int *out, cudaTextureObject_t first, cudaTextureObject_t second) {
    out[threadIdx.x] = element(first, threadIdx.x) - element(second, threadIdx.x);
}

__global__ void choose(int *out, cudaTextureObject_t even, cudaTextureObject_t odd) {
    out[threadIdx.x] = element(threadIdx.x % 2 ? odd : even, threadIdx.x);
}

__global__ void mark(cudaSurfaceObject_t surface) { surf3Dwrite(-9, surface, 0, 0, 0); }

struct Volume {
    cudaResourceDesc resource = {};
    cudaTextureObject_t texture;
    Ints values = Ints(COUNT);

    Volume() {
        cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
        OK(cudaMalloc3DArray(&resource.res.array.array, &format,
                             make_cudaExtent(WIDTH, HEIGHT, DEPTH), cudaArraySurfaceLoadStore));
        fill({0, 0, 0}, {WIDTH, HEIGHT, DEPTH}, 0, 0);
        cudaTextureDesc how = {};
        OK(cudaCreateTextureObject(&texture, &resource, &how, nullptr));
    }

    void fill(cudaPos start, cudaExtent size, int first, cudaStream_t stream) {
        Ints box;
        for (size_t z = start.z; z < start.z + size.depth; z++)
            for (size_t y = start.y; y < start.y + size.height; y++)
                for (size_t x = start.x; x < start.x + size.width; x++)
                    box.push_back(values[(z * HEIGHT + y) * WIDTH + x] = first++);
        cudaMemcpy3DParms copy = {};
        copy.srcPtr = make_cudaPitchedPtr(upload(box), size.width * 4, size.width, size.height);
        copy.dstArray = resource.res.array.array, copy.dstPos = start, copy.extent = size;
        copy.kind = cudaMemcpyDeviceToDevice;
        OK(cudaMemcpy3DAsync(&copy, stream));
    }
};

int main() {
    Volume first, second;
    int *out = upload(Ints(COUNT));
    auto agrees = [&] {
        Ints difference, mixture;
        for (int at = 0; at < COUNT; at++) {
            difference.push_back(first.values[at] - second.values[at]);
            mixture.push_back((at % 2 ? second : first).values[at]);
        }
        subtract<<<1, COUNT>>>(out, first.texture, second.texture);
        EXPECT(download(out, COUNT) == difference);
        choose<<<1, COUNT>>>(out, first.texture, second.texture);
        EXPECT(download(out, COUNT) == mixture);
    };
    first.fill({0, 0, 0}, {WIDTH, HEIGHT, DEPTH}, 100, 0);
    agrees();
    first.fill({1, 1, 1}, {2, 2, 1}, 200, 0);
    second.fill({3, 2, 0}, {1, 1, 2}, 300, 0);
    agrees();

    cudaStream_t stream;
    OK(cudaStreamCreate(&stream));
    first.fill({0, 1, 0}, {WIDTH, 1, 1}, 400, stream);
    agrees();

    cudaSurfaceObject_t surface;
    OK(cudaCreateSurfaceObject(&surface, &first.resource));
    mark<<<1, 1>>>(surface);
    first.values[0] = -9;
    agrees();
    return verdict();
}
