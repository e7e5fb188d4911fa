// A kernel's printf writes what the host's does.
#include "check.h"
#include <string>
#include <unistd.h>

__host__ __device__ void show(int i, double x, const char *text) {
    printf("plain, 100%%\n");
    printf("%d|%5d|%-5d|%05d|%+d|% d|%.3d|%u|%x|%#X|%#o|%c|%hd\n", i, i, i, i, -i, -i, i, i, i, 255, 8, 'a', 70000);
    printf("%lld|%llu|%lx|%*d\n", i * (1ll << 40), ~0ull, 1ul << 35, 4, 7);
    printf("%f|%.2f|%10.3f|%-9.1f|%e|%.2E|%g|%g|%g|%#g|%.0f|%a\n", x, x, -x, (float)x, x, x * 1e20, x, x * 1e-7, 1e5, 2.0, 2.5, 0.75);
    printf("%s|%6s|%-6s|%.2s|%s|%s\n", "literal", "ab", "ab", "abc", i < 0 ? "yes" : "no", text);
}

__global__ void speak(int i, double x, const char *text) { show(i, x, text); }

template <class F> std::string output_of(F work) {
    FILE *file = tmpfile();
    int kept = dup(1);
    fflush(stdout);
    dup2(fileno(file), 1);
    work();
    fflush(stdout);
    dup2(kept, 1);
    rewind(file);
    std::string text(1000, 0);
    text.resize(fread(&text[0], 1, text.size(), file));
    return text;
}

int main() {
    const char *text = upload(std::vector<char>{'f', 'r', 'o', 'm', ' ', 'm', 'e', 'm', 'o', 'r', 'y', 0});
    std::string want = output_of([] { show(-42, 3.14159, "from memory"); });
    std::string got = output_of([&] { speak<<<1, 1>>>(-42, 3.14159, text); cudaDeviceSynchronize(); });
    EXPECT(want.size() > 200);
    if (got != want && ++failures) printf("%s\nis not\n%s", got.c_str(), want.c_str());
    return verdict();
}
