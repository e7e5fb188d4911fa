// flags: --expt-relaxed-constexpr --extended-lambda
// Inheritance, lambdas, virtual functions, function pointers and the standard library.
#include "agree.h"
#include <algorithm>
#include <array>
#include <limits>
#include <utility>

struct Empty {};
struct Left { int a; char c; BOTH Left(int a) : a(a), c(3) {} BOTH int twice() const { return 2 * a + c; } };
struct Right { double d = 0.5; BOTH void grow() { d *= 3; } };
struct Tight : Left { char in_padding; BOTH Tight(int a) : Left(a), in_padding(9) {} };
struct Both : Empty, Tight, Right { short s; BOTH Both(int i) : Tight(i), s(-i) {} };

struct Copied {
    int value, copies = 0;
    BOTH Copied(int value = 4) : value(value) {}
    BOTH Copied(const Copied &other) : value(other.value), copies(other.copies + 1) {}
    BOTH explicit operator bool() const { return value & 1; }
};

BOTH int copies_of(Copied copied) { return copied.copies; }

BOTH Word inheritance(int i) {
    Both both(i);
    Right &right = both;
    right.grow();
    static_cast<Left &>(both) = Left(i + 1);
    Both *back = static_cast<Both *>(&right);
    Copied row[3], one(i);
    int Left::*field = &Left::a;
    return mix(mix(back->twice(), both.in_padding), mix(Word(both.d * 2) + both.s + both.*field, copies_of(one) + row[i % 3].value + bool(one)));
}

template <class F> BOTH int apply_twice(F f, int x) { return f(f(x)); }

BOTH Word lambdas(int i) {
    int total = 0, table[3] = {i, 2, 3};
    auto add = [&total, table](int n) mutable { total += table[n % 3]++; return total & 15; };
    auto outer = [&](auto n) { return apply_twice(add, n) + add(1); };
    int first = outer(i);
    return mix(first, total + table[0]);
}

BOTH Word library(int i) {
    std::array<int, 3> three = {i, 7, -i};
    std::pair<int, float> pair(i, 2.5f);
    auto [number, real] = pair;
    int least = std::min(three[0], std::max(three[1], three[2]));
    return mix(mix(least, std::min({i, 9, 30 - i})), Word(real * number) + std::numeric_limits<short>::max());
}

struct Shape { BOTH virtual int area() const = 0; int side = 0; };
struct Square : Shape { BOTH int area() const override { return side * side; } };
struct Line : Shape { BOTH int area() const override { return -side; } };

BOTH int plus(int a, int b) { return a + b; }
BOTH int times(int a, int b) { return a * b; }

BOTH Word indirect(int i) {
    Square square;
    Line line;
    Shape *shape = i % 3 ? static_cast<Shape *>(&square) : &line;
    shape->side = i;
    int (*const table[2])(int, int) = {plus, times};
    return table[i & 1](shape->area(), 5);
}

BOTH Word all(int i) { return mix(mix(inheritance(i), lambdas(i)), library(i)); }

template <class F> __global__ void for_each(F f) { f(threadIdx.x); }

int main() {
    AGREE(all);
    AGREE(indirect);
    int *data = upload(ramp<int>(4)), by = 5;
    for_each<<<1, 3>>>([=] __device__(int i) { data[i + 1] *= by; });
    EXPECT(download(data, 4) == (std::vector<int>{0, 5, 10, 15}));
    return verdict();
}
