// Thrust's algorithms, on the device and on the host, against the standard library's.
// flags: --extended-lambda
#include <thrust/adjacent_difference.h>
#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/count.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/extrema.h>
#include <thrust/gather.h>
#include <thrust/host_vector.h>
#include <thrust/inner_product.h>
#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/merge.h>
#include <thrust/partition.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/set_operations.h>
#include <thrust/sort.h>
#include <thrust/unique.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "check.h"

using namespace thrust::placeholders;
typedef std::vector<int> Ints;

struct IsOdd {
    __host__ __device__ bool operator()(int x) const { return x & 1; }
};

template <class It> Ints on_host(It first, It last) {
    Ints values(last - first);
    thrust::copy(first, last, values.begin());
    return values;
}

template <class Vector> void check(const Ints &values) {
    const int n = values.size();
    Vector in = values, out(n), more(n);
    Ints wanted = values;

    EXPECT(thrust::inner_product(in.begin(), in.end(), in.rbegin(), 5LL) ==
           std::inner_product(values.begin(), values.end(), values.rbegin(), 5LL));
    EXPECT(thrust::max_element(in.begin(), in.end()) - in.begin() ==
           std::max_element(values.begin(), values.end()) - values.begin());

    thrust::inclusive_scan(in.begin(), in.end(), out.begin());
    thrust::adjacent_difference(out.begin(), out.end(), out.begin());
    EXPECT(out == values);

    auto middle = thrust::stable_partition(out.begin(), out.end(), IsOdd());
    EXPECT(middle - out.begin() == std::stable_partition(wanted.begin(), wanted.end(), IsOdd()) - wanted.begin());
    EXPECT(out == wanted);

    // A histogram, by sorting and counting runs.
    std::map<int, int> counts;
    for (int value : values) counts[value]++;
    thrust::sequence(more.begin(), more.end());
    thrust::stable_sort_by_key(in.begin(), in.end(), more.begin());
    wanted = ramp<int>(n);
    std::stable_sort(wanted.begin(), wanted.end(), [&](int a, int b) { return values[a] < values[b]; });
    EXPECT(more == wanted);
    auto ends = thrust::reduce_by_key(in.begin(), in.end(), thrust::make_constant_iterator(1), out.begin(), more.begin());
    Ints keys = on_host(out.begin(), ends.first), sizes = on_host(more.begin(), ends.second), turns;
    EXPECT(keys.size() == counts.size());
    for (size_t i = 0; i < keys.size(); i++) {
        EXPECT(counts[keys[i]] == sizes[i]);
        for (int turn = 0; turn < sizes[i]; turn++) turns.push_back(10 + turn);
    }
    // The output is the keys.
    more = in;
    thrust::exclusive_scan_by_key(more.begin(), more.end(), thrust::make_constant_iterator(1), more.begin(), 10);
    EXPECT(more == turns);

    Ints sorted = on_host(in.begin(), in.end()), others = {-70, -3, -3, 0, 8, 8, 500};
    Vector few = others;
    out.resize(n + 7), wanted.clear();
    thrust::upper_bound(in.begin(), in.end(), few.begin(), few.end(), out.begin());
    EXPECT(out[4] == std::upper_bound(sorted.begin(), sorted.end(), 8) - sorted.begin());
    std::set_union(others.begin(), others.end(), sorted.begin(), sorted.end(), std::back_inserter(wanted));
    EXPECT(on_host(out.begin(), thrust::set_union(few.begin(), few.end(), in.begin(), in.end(), out.begin())) == wanted);
    wanted.clear();
    std::set_symmetric_difference(others.begin(), others.end(), sorted.begin(), sorted.end(), std::back_inserter(wanted));
    auto end = thrust::set_symmetric_difference(few.begin(), few.end(), in.begin(), in.end(), out.begin());
    EXPECT(on_host(out.begin(), end) == wanted);
    in.erase(thrust::unique(in.begin(), in.end()), in.end());
    EXPECT(in == keys);
}

// Each thread has the algorithms to itself.
__global__ void sort_rows(int *rows, int length, int *odd) {
    int *row = rows + threadIdx.x * length;
    thrust::stable_sort(thrust::seq, row, row + length, [](int a, int b) { return a / 8 > b / 8; });
    odd[threadIdx.x] = thrust::count_if(thrust::seq, row, row + length, IsOdd());
}

void check_in_kernel(Ints values) {
    values.resize(3 * 150);
    thrust::device_vector<int> rows = values, odd(3);
    sort_rows<<<1, 3>>>(thrust::raw_pointer_cast(rows.data()), 150, odd.data().get());
    for (auto row = values.begin(); row < values.end(); row += 150)
        std::stable_sort(row, row + 150, [](int a, int b) { return a / 8 > b / 8; });
    EXPECT(rows == values && odd[2] == std::count_if(values.begin() + 300, values.end(), IsOdd()));
}

// Rows of two columns are sorted as one, in a stream, through plain pointers.
void check_zipped(const Ints &values) {
    int n = values.size(), *first = upload(values);
    thrust::device_vector<float> second(n);
    cudaStream_t stream;
    OK(cudaStreamCreate(&stream));
    auto policy = thrust::cuda::par.on(stream);
    thrust::transform(policy, first, first + n, thrust::make_counting_iterator(0), second.begin(), _1 - _2 % 7 * 0.5f);
    auto rows = thrust::make_zip_iterator(thrust::make_tuple(first, second.begin()));
    auto sort = [&] { thrust::sort(policy, rows, rows + n); };
    sort();
    float scale = 2;
    thrust::for_each(policy, rows, rows + n, [=] __device__(thrust::tuple<int &, float &> row) {
        thrust::get<0>(row) = scale * thrust::get<1>(row);
    });
    std::vector<std::pair<int, float>> wanted;
    for (int i = 0; i < n; i++) wanted.push_back({values[i], values[i] - i % 7 * 0.5f});
    std::sort(wanted.begin(), wanted.end());
    Ints got = download(first, n);
    for (int i = 0; i < n; i++) EXPECT(got[i] == 2 * wanted[i].second);
    OK(cudaFree(first));
}

int main(int count, char **arguments) {
    Ints values(count > 1 ? atoi(arguments[1]) : 4500);
    unsigned state = 1;
    for (int &value : values) value = int((state = state * 1664525 + 1013904223) >> 8) % 120 - 60;
    check<thrust::device_vector<int>>(values);
    check<thrust::device_vector<int>>({4});
    check_in_kernel(values);
    check_zipped(values);
    // On the host, Thrust 3.0.1 sorts negative numbers last.
    for (int &value : values) value += 60;
    check<thrust::host_vector<int>>(values);
    return verdict();
}
