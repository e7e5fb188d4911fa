// pow, tanh, sin and cos over their whole range. cuport has its own for NVIDIA's OpenCL.
#include <cmath>
#include <random>
#include <vector>

#include "check.h"

struct Case {
    float x, y, power, tangent;
    double angle, sine, cosine;
};

__global__ void evaluate(Case *cases, int count) {
    int at = blockIdx.x * blockDim.x + threadIdx.x;
    if (at >= count) return;
    Case &own = cases[at];
    own.power = powf(own.x, own.y);
    own.tangent = tanhf(own.x);
    sincos(own.angle, &own.sine, &own.cosine);
}

template <class T> bool near(T got, long double wanted, int ulps) {
    T rounded = T(wanted), size = std::fabs(rounded);
    if (std::isnan(rounded)) return std::isnan(got);
    if (std::isinf(rounded)) return got == rounded;
    long double step = std::nextafter(size, T(INFINITY)) - size;
    return std::signbit(got) == std::signbit(rounded) && std::fabs(got - wanted) <= ulps * step;
}

int main() {
    std::vector<Case> cases;
    auto add = [&](float x, float y, double angle) { cases.push_back({x, y, 0, 0, angle, 0, 0}); };
    const float edges[] = {0, 1e-42f, 1e-30f, 0.5f, 1, 2, 3, 2.5f, 127, 3e9f, 1e38f, INFINITY, NAN};
    for (float x : edges)
        for (float y : edges)
            for (int signs = 0; signs < 4; signs++)
                add(signs & 1 ? -x : x, signs & 2 ? -y : y, double(signs & 1 ? -x : x) * y);
    std::mt19937 random(1);
    auto centred = [&] { return random() / 4294967296.0 - 0.5; };
    for (int round = 0; round < 2000; round++) {
        float x = std::exp(centred() * (round % 2 ? 2 : 150));
        double angle = centred() * std::pow(10, round % 12);
        add(x, centred() * 250 / std::log2(x), angle);
        add(-x, int(centred() * 9), std::rint(angle) * 1.5707963267948966);
    }

    Case *device = upload(cases);
    evaluate<<<cases.size() / 64 + 1, 64>>>(device, cases.size());
    for (const Case &own : download(device, cases.size())) {
        EXPECT(near(own.power, powl(own.x, own.y), 4));
        EXPECT(near(own.tangent, tanhl(own.x), 5));
        EXPECT(near(own.sine, sinl(own.angle), 4));
        EXPECT(near(own.cosine, cosl(own.angle), 4));
    }
    return verdict();
}
