// Addresses that kernels leave in global memory, for one another and for the host.
#include "check.h"

struct Node { Node *next; int value; };
struct Large { int padding[600]; int *data; };

__device__ Node *head;
__device__ int spare[2] = {40, 2};
__device__ int *chosen = spare + 1;

__global__ void link(Node *nodes, int count) {
    int t = threadIdx.x;
    nodes[t] = Node{t + 1 < count ? nodes + t + 1 : nullptr, t + 1};
    if (t == 0) head = nodes;
}

__global__ void walk(unsigned long long address, Large large) {
    int *out = (int *)address;
    for (Node node = *head;; node = *node.next) {
        out[0] += node.value;
        if (!node.next) break;
    }
    out[1] = *chosen + chosen[-1];
    large.data[0] = large.padding[599];
}

int main() {
    Node *nodes = upload(std::vector<Node>(5));
    int *out = upload(std::vector<int>(3));
    link<<<1, 5>>>(nodes, 5);
    auto linked = download(nodes, 5);
    EXPECT(linked[1].next == nodes + 2 && linked[4].next == nullptr);

    Large large = {{}, out + 2};
    large.padding[599] = 7;
    walk<<<1, 1>>>((unsigned long long)out, large);
    EXPECT(download(out, 3) == (std::vector<int>{15, 42, 7}));
    return verdict();
}
