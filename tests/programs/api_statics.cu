// Calls before `main` and after it, and an exit with work still queued.
#include "check.h"

__device__ int base = 5;

__global__ void follow(int **out, int value) { **out = base + value; }

struct Early {
    int *cell, **link;
    Early() : cell(upload(std::vector<int>(1))), link(upload(std::vector<int *>{cell})) {
        follow<<<1, 1>>>(link, 1);
    }
    ~Early() {
        cudaFree(cell);
        cudaFree(link);
    }
} early;

// It is older than the runtime, so it is destroyed after it.
struct Late {
    int *cell = nullptr;
    ~Late() { cudaFree(cell); }
};
Late late __attribute__((init_priority(200)));

void at_exit() {
    follow<<<1, 5>>>(early.link, 3);
    EXPECT(download(early.cell, 1)[0] == 8);
    if (verdict()) _Exit(1);
}

int main() {
    atexit(at_exit);
    EXPECT(download(early.cell, 1)[0] == 6);
    late.cell = upload(std::vector<int>(1));
    for (int i = 0; i < 100; i++) follow<<<2, 3>>>(early.link, 2);
}
