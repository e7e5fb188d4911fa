// What the kernels of `fuzz cuda` start with.
struct Record { char c; int *p; unsigned bits : 5; int negative : 4; union { int whole; short halves[2]; }; };
__device__ inline int *pick(bool first, int *a, int *b) { if (first) return a; return b; }
__device__ inline Record changed(Record r, int by) { r.bits += by & 7; r.halves[1] ^= by; return r; }

#define PARAMETERS Memory *memory, int n
#define PARTS(memory) memory
#define START                                                                                        \
    __shared__ int rows[64][4], tile[64], lanes[64];                                                 \
    int t = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z), g = 64 * blockIdx.x; \
    int *near = rows[t], *far = memory->far + 4 * (g + t), *board = memory->board + g;               \
    unsigned *total = memory->total;                                                                 \
    Word *out = memory->out + g + t;                                                                 \
    near[0] = near[1] = t, near[2] = near[3] = tile[t] = -t;
#define VARIABLES                                                                                    \
    int own[4] = {t, -t, 7, 1 << 30}, *p = own, *q = far;                                            \
    NUMBERS                                                                                          \
    Record r = {1, near, 3, -2, {t}}, s = r;
