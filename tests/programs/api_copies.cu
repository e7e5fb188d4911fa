// Every form of copy and fill, against the same on the host.
#include "check.h"
#include <cstring>

typedef unsigned char byte;

void pitched() {
    const size_t width = 37, height = 9;
    byte *plane, *other;
    size_t pitch, other_pitch;
    OK(cudaMallocPitch(&plane, &pitch, width, height));
    OK(cudaMallocPitch(&other, &other_pitch, 600, height));
    EXPECT(pitch >= width && pitch % 256 == 0 && size_t(plane) % 256 == 0);

    auto host = ramp<byte>(40 * height);
    OK(cudaMemcpy2D(plane, pitch, host.data(), 40, width, height, cudaMemcpyHostToDevice));
    OK(cudaMemset2D(plane + 2 * pitch + 3, pitch, 0xEE, 5, 4));
    OK(cudaMemcpy2DAsync(other + 1, other_pitch, plane, pitch, width, height, cudaMemcpyDefault));
    std::vector<byte> got(width * height);
    OK(cudaMemcpy2D(got.data(), width, other + 1, other_pitch, width, height, cudaMemcpyDeviceToHost));
    for (size_t y = 0; y < height; y++)
        for (size_t x = 0; x < width; x++) {
            bool filled = y >= 2 && y < 6 && x >= 3 && x < 8;
            EXPECT(got[y * width + x] == (filled ? 0xEE : host[y * 40 + x]));
        }
    EXPECT(cudaMemcpy2D(plane, 8, host.data(), 40, width, height, cudaMemcpyHostToDevice) ==
           cudaErrorInvalidPitchValue);
    cudaGetLastError();
    OK(cudaFree(plane));
    OK(cudaFree(other));
}

void volume() {
    cudaPitchedPtr box;
    cudaExtent whole = make_cudaExtent(6 * sizeof(int), 5, 4);
    OK(cudaMalloc3D(&box, whole));
    OK(cudaMemset3D(box, 0xFF, whole));

    auto host = ramp<int>(6 * 5 * 4);
    cudaMemcpy3DParms copy = {};
    copy.srcPtr = make_cudaPitchedPtr(host.data(), whole.width, 6, 5);
    copy.srcPos = make_cudaPos(sizeof(int), 0, 2);
    copy.dstPtr = box;
    copy.dstPos = make_cudaPos(2 * sizeof(int), 1, 1);
    copy.extent = make_cudaExtent(3 * sizeof(int), 4, 2);
    copy.kind = cudaMemcpyHostToDevice;
    OK(cudaMemcpy3D(&copy));

    std::vector<int> got(host.size());
    copy = {};
    copy.srcPtr = box;
    copy.dstPtr = make_cudaPitchedPtr(got.data(), whole.width, 6, 5);
    copy.extent = whole;
    copy.kind = cudaMemcpyDeviceToHost;
    OK(cudaMemcpy3D(&copy));
    for (int i = 0; i < 120; i++) {
        int x = i % 6, y = i / 6 % 5, z = i / 30;
        bool copied = x >= 2 && x < 5 && y >= 1 && z >= 1 && z < 3;
        EXPECT(got[i] == (copied ? (z + 1) * 30 + (y - 1) * 6 + x - 1 : -1));
    }
    OK(cudaFree(box.ptr));
}

void arrays() {
    cudaArray_t array;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<short2>();
    EXPECT(format.x == 16 && format.y == 16 && format.z == 0 && format.f == cudaChannelFormatKindSigned);
    OK(cudaMallocArray(&array, &format, 5, 4));
    auto host = ramp<int>(20);
    OK(cudaMemcpy2DToArray(array, 0, 0, host.data(), 20, 20, 4, cudaMemcpyHostToDevice));
    std::vector<int> got(4);
    OK(cudaMemcpy2DFromArray(got.data(), 8, array, 12, 2, 8, 2, cudaMemcpyDeviceToHost));
    EXPECT(got == (std::vector<int>{13, 14, 18, 19}));
    EXPECT(cudaMemcpy2DFromArray(got.data(), 8, array, 16, 2, 8, 2, cudaMemcpyDeviceToHost) ==
           cudaErrorInvalidValue);
    cudaGetLastError();
    OK(cudaFreeArray(array));
}

void linear() {
    auto host = ramp<int>(64);
    int *device = upload(host), *pinned, *pooled;
    OK(cudaMallocHost(&pinned, 256));
    OK(cudaMallocAsync(&pooled, 256, 0));
    OK(cudaMemcpyAsync(pooled, device, 256, cudaMemcpyDefault));
    OK(cudaMemcpy(pinned, pooled, 256, cudaMemcpyDefault));
    OK(cudaFreeAsync(pooled, 0));
    EXPECT(!memcmp(pinned, host.data(), 256));
    OK(cudaMemset(pinned + 1, 0, 8));
    OK(cudaMemcpy(host.data(), pinned, 16, cudaMemcpyHostToHost));
    EXPECT(host[1] == 0 && host[2] == 0 && host[3] == 3);
    OK(cudaMemcpy(device, nullptr, 0, cudaMemcpyHostToDevice));

    cudaPointerAttributes facts;
    OK(cudaPointerGetAttributes(&facts, device + 3));
    EXPECT(facts.type == cudaMemoryTypeDevice && facts.devicePointer == device + 3 && !facts.hostPointer);
    OK(cudaPointerGetAttributes(&facts, pinned + 3));
    EXPECT(facts.type == cudaMemoryTypeHost && facts.hostPointer == pinned + 3);
    OK(cudaPointerGetAttributes(&facts, host.data()));
    EXPECT(facts.type == cudaMemoryTypeUnregistered);

    std::vector<int> large(1 << 20);
    EXPECT(cudaMemcpy(device, large.data(), 4 << 20, cudaMemcpyHostToDevice) == cudaErrorInvalidValue);
    EXPECT(cudaMemcpy(large.data(), device, 4, cudaMemcpyHostToDevice) == cudaErrorInvalidValue);
    EXPECT(cudaMemcpy(device, large.data(), 4, cudaMemcpyKind(7)) == cudaErrorInvalidMemcpyDirection);
    EXPECT(cudaMemset(large.data(), 0, 4) == cudaErrorInvalidValue);
    EXPECT(cudaFree(pinned) == cudaErrorInvalidValue);
    cudaGetLastError();
    OK(cudaFreeHost(pinned));
    OK(cudaFree(device));
}

int main() {
    pitched();
    volume();
    arrays();
    linear();
    return verdict();
}
