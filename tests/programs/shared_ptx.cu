// PTX with 32-bit addresses of shared memory, which only NVIDIA's GPUs from sm_80 on run.
// flags: -arch=sm_80
#include "check.h"

__device__ unsigned narrow(const void *place) {
    unsigned address;
    asm("{ .reg .u64 wide; cvta.to.shared.u64 wide, %1; // not generic; \n cvt.u32.u64 %0, wide; }"
        : "=r"(address) : "l"(place));
    return address;
}

// Each lane copies four words, and then has its part of four matrices of 8 rows.
__global__ void load(const unsigned *from, unsigned *to, int is_tagged) {
    __shared__ __align__(16) unsigned fixed[128];
    extern __shared__ __align__(16) unsigned dynamic[];
    const unsigned t = threadIdx.x, row = __cvta_generic_to_shared(fixed + 4 * t);
    asm volatile("cp.async.cg.shared.global [%0], [%1], %2;" ::"r"(row), "l"(from + 4 * t), "n"(16));
    asm volatile("cp.async.commit_group;");
    asm volatile("cp.async.wait_group %0;" ::"n"(0));
    asm volatile("bar.sync 1, 32;");
    unsigned part[4];
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(part[0]), "=r"(part[1]), "=r"(part[2]), "=r"(part[3]) : "r"(row));
    unsigned *either = is_tagged ? dynamic : to;
    asm volatile("st.shared.u32 [%0+4], %1;" ::"r"(narrow(either + t)), "r"(part[0] + part[3]));
    __syncthreads();
    to[t] = dynamic[32 - t];
}

int main() {
    cudaDeviceProp device;
    OK(cudaGetDeviceProperties(&device, 0));
    if (!strstr(device.name, "NVIDIA")) return verdict();
    unsigned *to = upload(ramp<unsigned>(32));
    load<<<1, 32, 33 * sizeof(unsigned)>>>(upload(ramp<unsigned>(128)), to, 1);
    auto got = download(to, 32);
    for (unsigned t = 0; t < 32; t++) EXPECT(got[t] == 2 * (31 - t) + 96);
    return verdict();
}
