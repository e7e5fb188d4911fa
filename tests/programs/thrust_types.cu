// Thrust's vectors, iterators, tuples, complex numbers and random numbers.
// flags: --extended-lambda
#include <thrust/complex.h>
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>
#include <thrust/random.h>
#include <thrust/system_error.h>
#include <thrust/tabulate.h>
#include <thrust/transform_reduce.h>
#include <thrust/zip_function.h>

#include <list>
#include <sstream>

#include "check.h"

typedef std::vector<int> Ints;
typedef thrust::complex<float> Complex;

struct Point {
    int x = 3;
    float y = 4;
};

void vectors() {
    std::list<short> list = {5, 6, 7};
    thrust::device_vector<int> numbers(list.begin(), list.end()), zeros(2);
    numbers.push_back(numbers[0]);
    numbers.insert(numbers.begin() + 1, zeros.begin(), zeros.end());
    numbers.resize(8, 9);
    numbers.erase(numbers.begin() + 3);
    numbers[1] += 2, numbers[2] = numbers.back(), ++numbers[0];
    EXPECT(numbers == (Ints{6, 2, 9, 7, 5, 9, 9}));

    thrust::host_vector<double> wide = numbers;
    zeros = std::move(numbers);
    std::ostringstream text;
    thrust::copy(zeros.begin(), zeros.begin() + 2, std::ostream_iterator<int>(text, ","));
    text << zeros[3];
    EXPECT(text.str() == "6,2,7" && wide[2] == 9 && zeros.size() == 7);

    thrust::device_vector<Point> points(2);
    thrust::host_vector<bool> flags(3, true);
    EXPECT(Point(points[1]).y == 4 && *thrust::raw_pointer_cast(flags.data()));

    bool has_thrown = false;
    try {
        thrust::device_vector<char> too_large(size_t(1) << 50);
    } catch (const std::bad_alloc &) {
        has_thrown = true;
    }
    cudaGetLastError();
    EXPECT(has_thrown);
}

struct Times {
    int factor;
    __host__ __device__ int operator()(int x) const { return factor * x; }
};
struct MultiplyAdd {
    __host__ __device__ void operator()(int a, int b, int &out) const { out += a * b; }
};

// Each element comes twice.
class Twice : public thrust::iterator_adaptor<Twice, thrust::device_ptr<int>> {
    friend class thrust::iterator_core_access;
    thrust::device_ptr<int> first;
    __host__ __device__ reference dereference() const { return first[(base() - first) / 2]; }

public:
    __host__ __device__ Twice(thrust::device_ptr<int> first) : iterator_adaptor(first), first(first) {}
};

void iterators() {
    thrust::device_vector<int> numbers = Ints{1, 2, 3, 4, 5, 6}, out(6, 100);
    auto places = thrust::make_transform_iterator(thrust::counting_iterator<int>(0), Times{2});
    auto evens = thrust::make_permutation_iterator(numbers.begin(), places);
    thrust::copy(evens, evens + 3, thrust::make_transform_output_iterator(out.rbegin(), Times{-1}));
    EXPECT(out == (Ints{100, 100, 100, -5, -3, -1}) && evens[2] == 5);
    EXPECT(thrust::make_transform_iterator(numbers.begin(), Times{3})[1] == 6);

    auto rows = thrust::make_zip_iterator(Twice(numbers.data()), numbers.begin(), out.begin());
    thrust::for_each(rows, rows + 4, thrust::make_zip_function(MultiplyAdd()));
    thrust::tuple<int, int, int> row = rows[3];
    EXPECT(row == thrust::make_tuple(2, 4, 3) && row < thrust::make_tuple(2, 5, 0));
    int a, b;
    thrust::tie(a, b) = thrust::make_tuple(7, 8);
    auto [first, second] = thrust::make_pair(a, b);
    EXPECT(first == 7 && second == 8);
}

struct Draw {
    __host__ __device__ Complex operator()(int i) const {
        thrust::default_random_engine engine(77);
        engine.discard(1000 * i);
        float size = thrust::uniform_real_distribution<float>(1, 3)(engine);
        return thrust::polar(size, 0.1f * thrust::uniform_int_distribution<int>(-9, 9)(engine));
    }
};

void numbers() {
    thrust::counting_iterator<int> first(0);
    auto map = [] __host__ __device__(int i) -> Complex { return thrust::sqrt(Draw()(i)) / Complex(1, 2) + 1.f; };
    Complex sum = thrust::transform_reduce(first, first + 100, map, Complex(), thrust::plus<Complex>());
    thrust::minstd_rand engine;
    engine.discard(9999);
    EXPECT(engine() == 399268537);
    thrust::normal_distribution<double> normal(1, 2);
    double a = normal(engine), b = normal(engine);
    // These are the values of Thrust 3.0.
    EXPECT(thrust::abs(sum - Complex(127.57974f, -54.52539f)) < 1e-3);
    EXPECT(fabs(a - 2.241546164621) + fabs(b - 1.337724096606) < 1e-11);
}

int main() {
    vectors();
    iterators();
    numbers();
    return verdict();
}
