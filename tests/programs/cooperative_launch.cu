// A grid that synchronises where the device allows that, and is launched step by step elsewhere.
#include <cooperative_groups.h>

#include "check.h"

namespace cg = cooperative_groups;

const int COUNT = 40000;

__device__ void turn(const unsigned *from, unsigned *to) {
    for (int i = cg::this_grid().thread_rank(); i < COUNT; i += cg::this_grid().size()) {
        to[i] = from[COUNT - 1 - i] * 3 + from[(i + 777) % COUNT];
    }
}

__global__ void one_step(const unsigned *from, unsigned *to) { turn(from, to); }

__global__ void all_steps(unsigned *a, unsigned *b, int steps) {
    cg::grid_group grid = cg::this_grid();
    for (int step = 0; step < steps; step++) {
        turn(step % 2 ? b : a, step % 2 ? a : b);
        cg::sync(grid);
    }
}

int main() {
    cudaDeviceProp device;
    OK(cudaGetDeviceProperties(&device, 0));
    int steps = device.cooperativeLaunch ? 200 : 2;
    std::vector<unsigned> expected = ramp<unsigned>(COUNT), last;
    unsigned *a = upload(expected), *b = upload(expected);
    if (device.cooperativeLaunch) {
        int each = 0;
        void *arguments[] = {&a, &b, &steps};
        OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, all_steps, 128, 0));
        int blocks = each * device.multiProcessorCount;
        OK(cudaLaunchCooperativeKernel((void *)all_steps, blocks, 128, arguments));
        EXPECT(cudaLaunchCooperativeKernel((void *)all_steps, 100000, 128, arguments) ==
               cudaErrorCooperativeLaunchTooLarge);
        cudaGetLastError();
    } else {
        one_step<<<4, 64>>>(a, b);
        one_step<<<4, 64>>>(b, a);
    }
    for (int step = 0; step < steps; step++) {
        last = expected;
        for (int i = 0; i < COUNT; i++) expected[i] = last[COUNT - 1 - i] * 3 + last[(i + 777) % COUNT];
    }
    EXPECT(download(a, COUNT) == expected);
    return verdict();
}
