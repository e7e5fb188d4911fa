// Unions, bit-fields, packed structs, and memory that is read as another type.
#include "agree.h"
#include <cstring>

struct Flags { char tag; unsigned low : 3; int middle : 7; bool on : 1; int whole; Word wide : 40; };
#pragma pack(push, 1)
struct Packed { char tag; int count; double weight; short pair[2]; };
#pragma pack(pop)
union Bits { float real; unsigned word; unsigned char bytes[4]; struct { short low, high; }; };
struct Nested { enum class Kind : short { A = -2, B } kind; Bits bits[2]; bool flags[3]; float4 wide; };

BOTH Flags changed(Flags flags, int i) {
    flags.low += i;
    flags.middle -= 9 * i;
    flags.on = i % 3;
    return flags;
}

BOTH Word bit_fields(int i) {
    Flags flags = changed({'a', 5, -3, false, 77, 0xfedcba9876}, i), copy;
    copy = flags;
    copy.wide += Word(i) << 36;
    return mix(mix(mix(copy.tag, copy.low), mix(copy.middle, copy.on)), mix(copy.whole, copy.wide));
}

BOTH Word packed(int i) {
    Packed all[3] = {};
    for (int n = 0; n < 3; n++) all[n] = Packed{char(n), i * n - 5, i * 0.25, {short(-n), short(i)}};
    Packed *one = all + i % 3;
    one->count++;
    return mix(mix(one->count, Word(one->weight * 8)), mix(one->pair[i & 1], sizeof all));
}

BOTH Nested nested(int i) {
    Nested value = {i & 1 ? Nested::Kind::A : Nested::Kind::B};
    value.bits[i & 1].real = i * -1.5f;
    value.bits[0].bytes[i & 3] ^= 0x11;
    value.flags[i % 3] = i;
    value.wide = make_float4(1, 2, 3, i);
    return value;
}

BOTH Word unions(int i) {
    Nested value = nested(i);
    Word hash = mix(int(value.kind), nested(i + 1).bits[1].word);
    for (Bits bits : value.bits) hash = mix(mix(hash, bits.low), bits.high);
    for (bool flag : value.flags) hash = mix(hash, flag);
    return mix(hash, Word((&value.wide.x)[i & 3]));
}

BOTH Word copies(int i) {
    char text[24] = "the quick brown fox";
    static const short table[2][3] = {{1, -2, 3}, {4, 5, -6}};
    int word, many[70] = {1, 2, 3};
    memcpy(&word, text + i % 9, sizeof word);
    memset(text + 2, i, i % 5);
    memcpy(many + 5, text, i % 17);
    double real = i;
    Word hash;
    memcpy(&hash, &real, 8);
    for (int n = 0; n < 12; n++) hash = mix(mix(hash, many[n]), text[n]);
    return mix(mix(hash, word), table[i & 1][i % 3] + "abc"[i & 3]);
}

// clang returns this by its parts, and the first part starts with a `bool`.
struct Range { bool is_valid; float low, high; };
struct Found : Range {};
BOTH Found found(int i) { return {{i % 2 == 0, float(i), 2.0f * i}}; }
__forceinline__ BOTH Found passed_on(int i) { return found(i); }
BOTH Word flagged(int i) {
    Found own = passed_on(i % 1000);
    return mix(mix(own.is_valid, int(own.low)), int(own.high));
}

BOTH Word all(int i) { return mix(mix(bit_fields(i), packed(i)), mix(unions(i), mix(copies(i), flagged(i)))); }

// nvcc keeps these accesses in order, though C++ would let it not.
__global__ void pun(float *real, int *out) {
    int *word = (int *)real;
    real[0] = 1.0f;
    word[0] += 1 << 23;
    out[0] = real[0];
    __align__(16) float four[4] = {1, 2, 3, 4};
    float4 whole = *(float4 *)four;
    out[1] = whole.y + whole.w;
}

// A narrow unsigned bit-field beside an `int` in `?:` makes an `int`, though not under g++.
__global__ void promote(int *out) {
    Flags flags = {'a', 5};
    out[0] = (out[0] ? 1 : flags.low) >= -1;
    out[1] = ((out[1] ? -1 : flags.low) - 9) / 2;
}

int main() {
    AGREE(all);
    int *out = upload(std::vector<int>(2));
    pun<<<1, 1>>>(upload(std::vector<float>(1)), out);
    EXPECT(download(out, 2) == (std::vector<int>{2, 6}));
    out = upload(std::vector<int>(2));
    promote<<<1, 1>>>(out);
    EXPECT(download(out, 2) == (std::vector<int>{1, -2}));
    return verdict();
}
