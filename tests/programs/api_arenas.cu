// Stored pointers to every kind of memory, across growth and reuse of the arenas.
#include "check.h"

struct Link { Link *next; int value; };

__device__ Link last = {nullptr, 1000};

__global__ void walk(Link *link, int *sum) {
    for (*sum = 0; link; link = link->next) *sum += link->value++;
}

int main() {
    Link *symbol, *pinned, *hidden, *far, *mapped;
    OK(cudaGetSymbolAddress((void **)&symbol, last));
    OK(cudaMallocHost(&pinned, sizeof(Link)));
    OK(cudaMallocHost(&hidden, sizeof(Link)));
    std::vector<Link> own(1000);
    OK(cudaHostRegister(own.data(), own.size() * sizeof(Link), cudaHostRegisterMapped));
    OK(cudaHostGetDevicePointer(&mapped, &own[500], 0));

    // This does not fit the first arena.
    const size_t many = 5 << 20;
    OK(cudaMalloc(&far, many * sizeof(Link)));
    Link link = {pinned, 1};
    OK(cudaMemcpy(far + many - 1, &link, sizeof link, cudaMemcpyHostToDevice));
    *pinned = {hidden, 10};
    *hidden = {mapped, 100};
    own[500] = {symbol, 10000};

    int *sum = upload(std::vector<int>(1));
    Link *head = upload(std::vector<Link>{{far + many - 1, 0}});
    walk<<<1, 1>>>(head, sum);
    EXPECT(download(sum, 1)[0] == 11111);
    EXPECT(pinned->value == 11 && hidden->value == 101 && own[500].value == 10001);

    hidden->value = 500;
    for (int round = 0; round < 40; round++) {
        OK(cudaFree(head));
        char *scratch;
        OK(cudaMalloc(&scratch, (round % 5 + 1) << 20));
        EXPECT(size_t(scratch) % 256 == 0);
        head = upload(std::vector<Link>{{hidden, round}});
        OK(cudaMemset(scratch, 0xFF, (round % 5 + 1) << 20));
        OK(cudaFree(scratch));
    }
    walk<<<1, 1>>>(head, sum);
    EXPECT(download(sum, 1)[0] == 39 + 500 + 10001 + 1001);
    OK(cudaHostUnregister(own.data()));
    return verdict();
}
