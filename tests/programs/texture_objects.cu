// Texture objects: address modes, filtering, read modes, and each shape.
#include "check.h"
#include <cmath>

__global__ void sample(float *out, const float2 *at, cudaTextureObject_t texture) {
    out[threadIdx.x] = tex2D<float>(texture, at[threadIdx.x].x, at[threadIdx.x].y);
}

struct Others { cudaTextureObject_t linear, bytes, volume, layers; };

__global__ void read_others(int2 *fetched, float4 *colours, float *rest, Others others) {
    int i = threadIdx.x;
    fetched[i] = tex1Dfetch<int2>(others.linear, 2 * i - 1);
    colours[i] = tex1D<float4>(others.bytes, i * 0.5f + 0.5f);
    rest[i] = tex3D<float>(others.volume, 1.0f, 0.75f, 0.5f + 0.5f * i);
    rest[3 + i] = tex2DLayered<short>(others.layers, 1.9f, 0.1f, i);
}

cudaTextureObject_t create(cudaResourceDesc resource, cudaTextureAddressMode mode, bool normalized,
                           bool filters, bool scales = false) {
    cudaTextureDesc how = {};
    how.addressMode[0] = how.addressMode[1] = how.addressMode[2] = mode;
    how.normalizedCoords = normalized;
    how.filterMode = filters ? cudaFilterModeLinear : cudaFilterModePoint;
    how.readMode = scales ? cudaReadModeNormalizedFloat : cudaReadModeElementType;
    cudaTextureObject_t texture = 0;
    OK(cudaCreateTextureObject(&texture, &resource, &how, nullptr));
    return texture;
}

template <class T> cudaResourceDesc array_of(std::vector<T> values, cudaExtent size, unsigned flags = 0) {
    cudaChannelFormatDesc format = cudaCreateChannelDesc<T>();
    cudaResourceDesc resource = {};
    OK(cudaMalloc3DArray(&resource.res.array.array, &format, size, flags));
    cudaMemcpy3DParms copy = {};
    copy.extent = make_cudaExtent(size.width, size.height + !size.height, size.depth + !size.depth);
    copy.srcPtr = make_cudaPitchedPtr(values.data(), size.width * sizeof(T), size.width, copy.extent.height);
    copy.dstArray = resource.res.array.array;
    copy.kind = cudaMemcpyHostToDevice;
    OK(cudaMemcpy3D(&copy));
    return resource;
}

typedef std::vector<float> Floats;

Floats samples(cudaTextureObject_t texture, std::vector<float2> at) {
    float *out = upload(Floats(at.size()));
    sample<<<1, at.size()>>>(out, upload(at), texture);
    Floats got = download(out, at.size());
    OK(cudaDestroyTextureObject(texture));
    return got;
}

int main() {
    auto image = array_of(Floats{10, 20, 30, 40, 50, 60, 70, 80}, make_cudaExtent(4, 2, 0));
    std::vector<float2> plain = {{0, 0}, {2.99f, 1.5f}, {-3, 0}, {9, 9}};
    EXPECT(samples(create(image, cudaAddressModeClamp, 0, 0), plain) == (Floats{10, 70, 10, 80}));
    EXPECT(samples(create(image, cudaAddressModeWrap, 0, 0), plain) == (Floats{10, 70, 10, 80}));
    EXPECT(samples(create(image, cudaAddressModeBorder, 0, 0), plain) == (Floats{10, 70, 0, 0}));

    std::vector<float2> unit = {{0.3f, 0.6f}, {1.1f, 0.1f}, {-0.1f, 0.1f}, {2.6f, -0.6f}};
    EXPECT(samples(create(image, cudaAddressModeWrap, 1, 0), unit) == (Floats{60, 10, 40, 30}));
    EXPECT(samples(create(image, cudaAddressModeMirror, 1, 0), unit) == (Floats{60, 40, 10, 70}));

    // A weight has eight bits: 0.3 becomes 77/256.
    std::vector<float2> between = {{1, 0.5f}, {1, 1}, {0.8f, 0.5f}, {0, 0.5f}};
    float rounded = 10 + 10 * 77 / 256.0f;
    EXPECT(samples(create(image, cudaAddressModeClamp, 0, 1), between) == (Floats{15, 35, rounded, 10}));
    EXPECT(samples(create(image, cudaAddressModeBorder, 0, 1), between) == (Floats{15, 35, rounded, 5}));
    EXPECT(samples(create(image, cudaAddressModeWrap, 1, 1), {{0, 0.25f}, {1, 1}}) == (Floats{25, 45}));

    cudaResourceDesc plane = {}, line = {};
    auto &rows = plane.res.pitch2D;
    plane.resType = cudaResourceTypePitch2D;
    rows.desc = cudaCreateChannelDesc<float>(), rows.width = 2, rows.height = 4;
    OK(cudaMallocPitch(&rows.devPtr, &rows.pitchInBytes, 8, 4));
    OK(cudaMemcpy2D(rows.devPtr, rows.pitchInBytes, ramp<float>(8).data(), 8, 8, 4, cudaMemcpyHostToDevice));
    EXPECT(samples(create(plane, cudaAddressModeClamp, 0, 0), plain) == (Floats{0, 3, 0, 7}));

    line.resType = cudaResourceTypeLinear;
    line.res.linear = {upload(ramp<int>(8)), cudaCreateChannelDesc<int2>(), 24};
    std::vector<uchar4> colours = {{0, 255, 51, 255}, {255, 255, 153, 0}};
    Others others = {
        create(line, cudaAddressModeClamp, 0, 0),
        create(array_of(colours, make_cudaExtent(2, 0, 0)), cudaAddressModeClamp, 0, 1, true),
        create(array_of(ramp<float>(8), make_cudaExtent(2, 2, 2)), cudaAddressModeClamp, 0, 1),
        create(array_of(std::vector<short>{1, -2, 3, -4}, make_cudaExtent(2, 1, 2), cudaArrayLayered),
               cudaAddressModeClamp, 0, 0),
    };
    int *fetched = upload(std::vector<int>(6, -1));
    float *blends = upload(Floats(12)), *rest = upload(Floats(6));
    read_others<<<1, 3>>>((int2 *)fetched, (float4 *)blends, rest, others);
    EXPECT(download(fetched, 6) == (std::vector<int>{0, 0, 2, 3, 0, 0}));
    EXPECT(download(rest, 6) == (Floats{1, 3, 5, -2, -4, -4}));
    Floats got = download(blends, 12), expected = {0, 1, .2f, 1, .5f, 1, .4f, .5f, 1, 1, .6f, 0};
    for (int i = 0; i < 12; i++) EXPECT(std::fabs(got[i] - expected[i]) < 1e-4f);

    cudaTextureDesc how = {};
    cudaTextureObject_t refused;
    how.filterMode = cudaFilterModeLinear;
    auto integers = array_of(ramp<int>(4), make_cudaExtent(2, 2, 0));
    EXPECT(cudaCreateTextureObject(&refused, &integers, &how, nullptr) == cudaErrorInvalidFilterSetting);
    cudaGetLastError();
    return verdict();
}
