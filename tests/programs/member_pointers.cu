// The address of a member leads on to the members after it.
#include "check.h"

struct Point {
    float x, y, z;
};

__global__ void walk(Point *out, int count) {
    Point point = {0, 0, 0};
    for (int axis = 0; axis < 3; axis++) (&point.x)[axis] = axis + 1;
    out->y = 5;
    *(&out->x + count - 2) = point.z;
    out->x = out->y + point.y;
}

int main() {
    Point *out = upload(std::vector<Point>(1));
    walk<<<1, 1>>>(out, 3);
    EXPECT(download(out, 1)[0].x == 5);
    return verdict();
}
