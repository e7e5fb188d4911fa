// What the kernels of `fuzz translated` start with. Each pointer keeps to one kind of memory.
struct Record { char c; unsigned char bits; bool negative; int whole; short halves[2]; };
__device__ inline Record changed(Record r, int by) { r.bits += by & 7; r.halves[1] ^= by; return r; }
__device__ inline void mix(int *to, const int *from, int by) { to[by & 1] ^= from[0] >> 1; to[0] ^= from[1]; }
__device__ inline void exchange(int &a, int &b) { int old = a; a = ~b; b ^= old; }
__device__ inline int behind(const int *at, int by) { return at[-1] ^ *(at - (by & 1)); }
__device__ inline int walk(int *at, int count) { int all = 0; while (count--) all ^= (*at++ ^= 5); return all; }

#define PARAMETERS Word *outs, int *fars, int *boards, unsigned *total, int n
#define PARTS(memory) memory->out, memory->far, memory->board, memory->total
#define START                                                                                        \
    __shared__ int rows[64][4], tile[64], lanes[64];                                                 \
    int t = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z), g = 64 * blockIdx.x; \
    int *near = rows[t], *far = fars + 4 * (g + t), *board = &boards[g];                             \
    Word *out = outs + g + t;                                                                        \
    near[0] = near[1] = t, near[2] = near[3] = tile[t] = -t;                                         \
    far[0] = board[t] = t, atomicAdd(total + 3, 1);
#define VARIABLES                                                                                    \
    int own[4] = {t, -t, 7, 1 << 30}, spare[6] = {1, t}, *p = own, *q = far;                         \
    int c1, c2, c3, w0 = 0, w1; short w2; size_t w3 = 0;                                             \
    NUMBERS                                                                                          \
    Record r = {1, 3, true, t}, s = r;
