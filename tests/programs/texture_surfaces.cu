// A kernel writes an array as a surface, and another gathers from it as a texture.
#include "check.h"

__global__ void paint(cudaSurfaceObject_t surface) {
    int x = threadIdx.x, y = threadIdx.y;
    surf2Dwrite(10 * y + x + 1, surface, x * sizeof(int), y, cudaBoundaryModeZero);
}

__global__ void look(int *out, cudaSurfaceObject_t surface, cudaTextureObject_t texture) {
    surf2Dread(out, surface, 4, 1);
    out[1] = surf2Dread<int>(surface, 40, -1, cudaBoundaryModeClamp);
    out[2] = surf2Dread<int>(surface, 12, 0, cudaBoundaryModeZero);
    out[3] = tex2D<int>(texture, 2, 1);
    *(int4 *)(out + 4) = tex2Dgather<int4>(texture, 2, 1);
}

int main() {
    cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
    cudaResourceDesc resource = {};
    OK(cudaMallocArray(&resource.res.array.array, &format, 3, 2,
                       cudaArraySurfaceLoadStore | cudaArrayTextureGather));
    cudaTextureDesc how = {};
    cudaSurfaceObject_t surface;
    cudaTextureObject_t texture;
    OK(cudaCreateSurfaceObject(&surface, &resource));
    OK(cudaCreateTextureObject(&texture, &resource, &how, nullptr));

    int *out = upload(std::vector<int>(8));
    paint<<<1, dim3(4, 3)>>>(surface);
    look<<<1, 1>>>(out, surface, texture);
    EXPECT(download(out, 8) == (std::vector<int>{12, 3, 0, 13, 12, 13, 3, 2}));
    OK(cudaDestroySurfaceObject(surface));
    OK(cudaFreeArray(resource.res.array.array));
    return verdict();
}
