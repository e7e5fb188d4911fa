// The host's `std::log` of a `long double`, folded for 2 and for the ranges of <random>'s engines.
#pragma once
#pragma GCC system_header

extern "C++" {
namespace __cuport {

__attribute__((always_inline)) constexpr long double logarithm(long double x) {
    return !__builtin_constant_p(x) ? __builtin_logl(x)
           : x == 2                 ? 0.693147180559945309417232121458176568L
           : x == 0x1000000         ? 16.635532333438687426013570914996237634L
           : x == 0x7ffffffe        ? 21.487562596426982016885036380315007314L
           : x == 1ull << 32        ? 22.180709777918249901351427886661650178L
           : x == 1ull << 48        ? 33.271064666877374852027141829992475268L
           : x == ~0ull + 1.0L      ? 44.361419555836499802702855773323300357L
                                    : __builtin_logl(x);
}

} // namespace __cuport
}
