// flags: -Xcompiler -fopenmp
// Host OpenMP in a CUDA source: every construct that runs on libgomp.
#include <omp.h>

#include <cstdio>
#include <string>
#include <vector>

static int failures = 0;
#define EXPECT(cond) ((cond) ? 0 : (failures++, printf("line %d: expected %s\n", __LINE__, #cond)))

#define PRAGMA(text) _Pragma(#text)
// Each iteration runs once, and the last one's value comes out.
#define SCHEDULE(T, ...)                                                                        \
    for (int n : {0, 1, 2, 5, 1001}) {                                                          \
        std::vector<int> runs(n + 8);                                                           \
        long sum = 0, last = -1;                                                                \
        PRAGMA(omp parallel for num_threads(3) __VA_ARGS__ reduction(+ : sum) lastprivate(last)) \
        for (T i = 0; i < T(n); i++) runs[i]++, sum += i, last = i;                             \
        EXPECT(sum == long(n) * (long(n) - 1) / 2 && (n == 0 || last == long(n) - 1));          \
        for (int i = 0; i < n + 8; i++) EXPECT(runs[i] == (i < n));                             \
    }

int fibonacci(int n) {
    if (n < 2) return n;
    int a, b;
#pragma omp task shared(a) if (n > 4)
    a = fibonacci(n - 1);
#pragma omp task shared(b) untied
    b = fibonacci(n - 2);
#pragma omp taskwait
    return a + b;
}

int main() {
    SCHEDULE(int, schedule(static))
    SCHEDULE(size_t, schedule(static, 2))
    SCHEDULE(int, schedule(static, 5000))
    SCHEDULE(unsigned, schedule(dynamic))
    SCHEDULE(long, schedule(dynamic, 7))
    SCHEDULE(int, schedule(guided))
    SCHEDULE(int, schedule(runtime))
    SCHEDULE(int, schedule(auto))

    std::vector<int> order;
#pragma omp parallel for ordered schedule(dynamic, 3) num_threads(4)
    for (int i = 50; i > 0; i -= 2) {
#pragma omp ordered
        order.push_back(i);
    }
    EXPECT(order.size() == 25);
    for (size_t i = 0; i < order.size(); i++) EXPECT(order[i] == 50 - 2 * int(i));

    int mask = 0, once = 0, copies = 0, sections = 0, inner = 0, largest = 0, chain = 1, result = 0;
    std::string text = "a string that is long enough to need the heap";
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel num_threads(4)
    {
#pragma omp critical
        mask |= 1 << omp_get_thread_num();
#pragma omp master
        once += 10;
#pragma omp barrier
        int value = 0;
#pragma omp single copyprivate(value)
        value = 7, once++;
        omp_set_lock(&lock);
        copies += value;
        omp_unset_lock(&lock);
#pragma omp sections reduction(+ : sections)
        {
#pragma omp section
            sections += 1;
#pragma omp section
            sections += 2;
        }
#pragma omp for collapse(2) reduction(max : largest) schedule(dynamic)
        for (int i = 0; i < 9; i++)
            for (int j = 0; j < 9; j++) {
                largest = i * j > largest ? i * j : largest;
#pragma omp parallel for if (i < 0) schedule(dynamic)
                for (int k = 0; k < 2; k++) {
#pragma omp atomic
                    inner += omp_get_num_threads();
                }
            }
#pragma omp single
        {
#pragma omp task depend(out : chain) firstprivate(text)
            chain += text[0] == 'a';
#pragma omp task depend(inout : chain)
            chain *= 5;
            result = fibonacci(15);
        }
    }
    EXPECT(mask == 15 && once == 11 && copies == 28 && sections == 3);
    EXPECT(inner == 162 && largest == 64 && chain == 10 && result == 610);
    puts(failures ? "FAIL" : "PASS");
}
