// CUB's algorithms over the device.
#include <cub/cub.cuh>

#include <algorithm>
#include <numeric>

#include "check.h"

cub::CachingDeviceAllocator allocator;

// Asks a function for the size of its working memory, and then runs it.
#define RUN(function, ...)                                \
    do {                                                  \
        void *memory = nullptr;                           \
        size_t bytes = 0;                                 \
        OK(cub::function(memory, bytes, __VA_ARGS__));    \
        OK(allocator.DeviceAllocate(&memory, bytes));     \
        OK(cub::function(memory, bytes, __VA_ARGS__));    \
        OK(allocator.DeviceFree(memory));                 \
    } while (0)

// Several tiles and a part of one. An argument gives another size.
int n = 9001;

template <class T> std::vector<T> noise(int range, int lowest = 0) {
    std::vector<T> values(n);
    unsigned state = range;
    for (T &value : values) value = T(int((state = state * 1664525 + 1013904223) >> 8) % range + lowest);
    return values;
}

// The maps x -> a x + b, whose composition does not commute.
struct Then {
    __host__ __device__ uint2 operator()(uint2 f, uint2 g) const { return {f.x * g.x, f.y * g.x + g.y}; }
};
struct IsOdd {
    __host__ __device__ bool operator()(int x) const { return x & 1; }
};
struct ByLastDigits {
    __host__ __device__ bool operator()(int a, int b) const { return a % 100 < b % 100; }
};

void reduce_and_scan(const std::vector<int> &host, int *in, int *out) {
    RUN(DeviceReduce::Sum, in, out, n);
    RUN(DeviceReduce::Sum, in, out + 1, 0);
    EXPECT(download(out, 2) == (std::vector<int>{std::accumulate(host.begin(), host.end(), 0), 0}));
    RUN(DeviceReduce::ArgMax, in, out, out + 1, n);
    auto best = std::max_element(host.begin(), host.end());
    EXPECT(download(out, 2) == (std::vector<int>{*best, int(best - host.begin())}));

    std::vector<uint2> maps(n);
    for (int i = 0; i < n; i++) maps[i] = {2u * host[i] + 1, unsigned(i)};
    uint2 *data = upload(maps), sum = {3, 4};
    RUN(DeviceScan::ExclusiveScan, data, Then(), sum, n);
    std::vector<uint2> got = download(data, n);
    for (int i = 0; i < n; sum = Then()(sum, maps[i++])) EXPECT(got[i].x == sum.x && got[i].y == sum.y);
}

void select_and_count(const std::vector<int> &host, int *in, int *out) {
    std::vector<int> odd, bins(7);
    std::copy_if(host.begin(), host.end(), std::back_inserter(odd), IsOdd());
    int *count = upload(std::vector<int>(1));
    RUN(DeviceSelect::If, in, out, count, n, IsOdd());
    EXPECT(download(out, download(count, 1)[0]) == odd);

    for (int x : host)
        if (x >= 100 && x < 900) bins[(x - 100) * 7 / 800]++;
    RUN(DeviceHistogram::HistogramEven, in, out, 8, 100, 900, n);
    EXPECT(download(out, 7) == bins);
}

template <class Less> std::vector<int> order(std::vector<int> places, int from, int to, Less less) {
    std::stable_sort(places.begin() + from, places.begin() + to, less);
    return places;
}

void sort(const std::vector<int> &host, int *in, int *out) {
    std::vector<float> floats = noise<float>(2001, -1000);
    floats[1] = floats[8] = 0, floats[5] = -0.f;
    std::vector<int> places = ramp<int>(n);
    auto is_greater = [&](int a, int b) { return floats[a] > floats[b]; };
    float *keys = upload(floats), *keys_out = upload(floats);
    int *values = upload(places);
    RUN(DeviceRadixSort::SortPairsDescending, keys, keys_out, values, out, n);
    std::vector<int> wanted = order(places, 0, n, is_greater);
    std::vector<float> got = download(keys_out, n);
    EXPECT(download(out, n) == wanted && download(keys, n) == floats);
    for (int i = 0; i < n; i++) EXPECT(got[i] == floats[wanted[i]]);

    // One pass, over some bits of the exponent.
    cub::DoubleBuffer<float> key_sides(keys, keys_out);
    cub::DoubleBuffer<int> value_sides(values, out);
    for (float &key : floats) key = std::abs(key) + 1;
    OK(cudaMemcpy(keys, floats.data(), n * sizeof(float), cudaMemcpyHostToDevice));
    RUN(DeviceRadixSort::SortPairs, key_sides, value_sides, n, 23, 30);
    auto scale = [&](int i) { return (std::ilogb(floats[i]) + 127) % 128; };
    EXPECT(download(value_sides.Current(), n) == order(places, 0, n, [&](int a, int b) { return scale(a) < scale(b); }));

    // A short segment, an empty one and a long one.
    int *bounds = upload(std::vector<int>{0, 90, 90, 700});
    RUN(DeviceSegmentedRadixSort::SortPairsDescending, upload(floats), keys_out, upload(places), out, 700, 3, bounds, bounds + 1);
    wanted = order(order(places, 0, 90, is_greater), 90, 700, is_greater);
    EXPECT(download(out, 700) == std::vector<int>(wanted.begin(), wanted.begin() + 700));
    RUN(DeviceSegmentedReduce::Max, in, out, 3, bounds, bounds + 1);
    auto most = [&](int from, int to) { return *std::max_element(&host[from], &host[to]); };
    EXPECT(download(out, 3) == (std::vector<int>{most(0, 90), INT_MIN, most(90, 700)}));

    values = upload(places);
    RUN(DeviceMergeSort::StableSortPairs, in, values, n, ByLastDigits());
    EXPECT(download(values, n) == order(places, 0, n, [&](int a, int b) { return ByLastDigits()(host[a], host[b]); }));
}

int main(int count, char **arguments) {
    if (count > 1) n = atoi(arguments[1]);
    std::vector<int> host = noise<int>(1000);
    int *in = upload(host), *out = upload(host);
    reduce_and_scan(host, in, out);
    select_and_count(host, in, out);
    sort(host, in, out);
    return verdict();
}
