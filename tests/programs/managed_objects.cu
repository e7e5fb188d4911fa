// Objects in managed memory that point to one another.
#include "check.h"

struct Tree { Tree *left, *right; int value; };

Tree *grow(int depth, int &next) {
    if (depth == 0) return nullptr;
    Tree *tree;
    OK(cudaMallocManaged(&tree, sizeof(Tree)));
    tree->left = grow(depth - 1, next);
    tree->value = next++;
    tree->right = grow(depth - 1, next);
    return tree;
}

__global__ void mirror_leftmost(Tree *tree) {
    for (; tree; tree = tree->right) {
        Tree *left = tree->left;
        tree->left = tree->right;
        tree->right = left;
        tree->value += 100;
    }
}

int main() {
    int next = 1;
    Tree *root = grow(3, next);
    mirror_leftmost<<<1, 1>>>(root);
    OK(cudaDeviceSynchronize());
    EXPECT(root->value == 104 && root->left->value == 6 && root->right->value == 102);
    EXPECT(root->right->right->value == 101 && root->right->left->value == 3);

    root->left->left->value = -100;
    mirror_leftmost<<<1, 1>>>(root);
    OK(cudaDeviceSynchronize());
    EXPECT(root->right->value == 106 && root->right->right->value == 0);
    return verdict();
}
