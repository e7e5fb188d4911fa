// Each program here runs the case that its argument names.
//
// A comment `NAME: KIND` marks each line that `cuport check` must find in that case, and
// `NAME: made` and `NAME: freed` those of the memory. A case with no mark must give no finding.
#include <cstdio>
#include <cstdlib>
#include <cstring>

static const char *wanted;
#define CASE(name) if (!strcmp(wanted, #name))

static void cases();

// Memory that is cleared, and that is freed at the end.
static void *kept[8];
static int count;
template <class T = int> T *zeros(size_t len) {
    cudaMalloc(&kept[count], len * sizeof(T));
    cudaMemset(kept[count], 0, len * sizeof(T));
    return (T *)kept[count++];
}

int main(int, char **arguments) {
    wanted = arguments[1];
    cases();
    cudaDeviceSynchronize();
    while (count > 0) cudaFree(kept[--count]);
}
