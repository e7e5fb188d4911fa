// Jumps of every kind, and the order of side effects.
#include "agree.h"

BOTH Word switches(int i) {
    Word hash = 0;
    for (int round = 0; round < 3; round++) {
        switch ((signed char)(i * 37 + round) % 7) {
        case -3: hash = mix(hash, 1);
        case 0:
        case 1: hash = mix(hash, 2); if (i & 1) break;
        default: hash = mix(hash, 3);
        case 4: hash = mix(hash, 4); continue;
        case 5: return hash;
        }
        hash = mix(hash, 5);
    }
    return hash;
}

// Duff's device enters its loop in the middle.
BOTH Word duff(int i) {
    Word hash = 0;
    int rounds = (i + 4) / 4;
    switch (i % 4) {
    case 0: do { hash = mix(hash, 0);
    case 3:      hash = mix(hash, 3);
    case 2:      hash = mix(hash, 2);
    case 1:      hash = mix(hash, 1);
            } while (--rounds > 0);
    }
    return hash;
}

BOTH Word gotos(int i) {
    Word hash = 0;
    int a, b, tries = 0;
again:
    for (a = 0; a < 5; a++)
        for (b = 0; b < 5; b++) {
            if (a * b == i) goto found;
            if (a + b + tries == i % 11) goto next;
            hash = mix(hash, a * 5 + b);
        next:;
        }
    if (++tries < 3) goto again;
found:
    return mix(hash, a * 100 + b);
}

struct Counter {
    Word &hash;
    int id;
    BOTH ~Counter() { hash = mix(hash, id); }
};

BOTH void scopes(Word &hash, int i) {
    Counter outer{hash, 100};
    for (int n = 0; n < 6; n++) {
        Counter inner{hash, n};
        if (n == i % 7) break;
        if (n == i % 5) continue;
        if (n == i % 9) return;
        hash = mix(hash, 7);
    }
}

BOTH int bump(int &value) { return value += 3; }

BOTH Word effects(int i) {
    int a[4] = {1, 2, 3, 4}, n = i, *p = a, last;
    Word hash = 0;
    *p++ += n++;
    *++p = a[0]--;
    if (i & 1 && bump(n) > 20 || bump(a[1]) > 4 && i & 2) hash = 9;
    (i & 4 ? a[0] : n) += (bump(a[3]), 5);
    int old = n;
    n = a[1] = old + n;
    for (int round = 0; round < 3; round++) {
        if (round) hash = mix(hash, last);
        last = round * i;
    }
    while (old-- > 30 && bump(a[2])) {}
    for (int value : a) hash = mix(hash, value);
    scopes(hash, i);
    return mix(mix(hash, n), old);
}

BOTH Word all(int i) { return mix(mix(switches(i), duff(i)), mix(gotos(i), effects(i))); }

int main() {
    AGREE(all);
    return verdict();
}
