// What C++ leaves undefined and CUDA's hardware decides: long shifts, and floats out of range.
#include "check.h"
#include <climits>
#include <cmath>

__global__ void edges(long long *out, int count, float big, float nan) {
    int minus = -count;
    out[0] = 1u << count;
    out[1] = 0x80000000u >> count;
    out[2] = minus >> count;
    out[3] = 1ull << 2 * count;
    out[4] = (int)big;
    out[5] = (int)-big;
    out[6] = (unsigned)-big;
    out[7] = (int)nan;
    out[8] = (long long)big;
    out[9] = (nan != nan) + 2 * (nan < big) + 4 * !(nan >= big) + 8 * (bool)nan;
    out[10] = (unsigned char)(count * 9.5f - 100) + (char)(count * 7);
}

int main() {
    long long *out = upload(std::vector<long long>(11));
    edges<<<1, 1>>>(out, 32, 1e30f, NAN);
    std::vector<long long> want = {0, 0, -1, 0, INT_MAX, INT_MIN, 0, 0, LLONG_MAX, 13, 172}, got = download(out, 11);
    for (int i = 0; i < 11; i++)
        if (got[i] != want[i] && ++failures) printf("%d is %lld, not %lld\n", i, got[i], want[i]);
    return verdict();
}
