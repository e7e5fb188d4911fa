// cuRAND's generators, in kernels and from the host. The expected values are those of cuRAND 10.4.
// flags: -lcurand
#include <curand_kernel.h>

#include <cmath>

#include "check.h"

#define RAND(call) EXPECT((call) == CURAND_STATUS_SUCCESS)

const unsigned long long SEED = 0x123456789abcdef;

// Whole numbers and uniform ones are exact, and the rest is as close as the device's functions.
void expect(const std::vector<double> &found, const std::vector<double> &wanted, size_t exact) {
    bool agrees = found.size() == wanted.size();
    for (size_t i = 0; agrees && i < found.size(); i++) agrees = fabs(found[i] - wanted[i]) <= (i < exact ? 0 : 2e-5);
    EXPECT(agrees);
    for (size_t i = 0; !agrees && i < found.size(); i++) printf(i < exact ? "%.17g, " : "%.7g, ", found[i]);
    if (!agrees) puts("");
}

template <class State> __device__ void more(State *, double *) {}
__device__ void more(curandStatePhilox4_32_10_t *state, double *out) {
    out[0] = curand4(state).z, out[1] = curand_uniform2_double(state).y;
}

template <class State> __global__ void draw(double *out) {
    State state;
    curand_init(SEED, 0x7f3a905e1, 0xfedcba9876543211, &state);
    out[0] = curand(&state);
    skipahead(1001, &state);
    skipahead_sequence(3, &state);
    out[1] = curand_uniform(&state), out[2] = curand_uniform_double(&state);
    more(&state, out + 3);
    out[7] = curand_normal(&state), out[8] = curand_normal(&state);
    out[9] = curand_log_normal(&state, 0.5f, 0.25f), out[10] = curand_normal2_double(&state).y;
    out[5] = curand_poisson(&state, 20), out[6] = curand(&state);
    // Between the two ends, the values of `curand_poisson` are cuport's own.
    for (int i = 0; i < 400; i++) out[11] += pow(curand_poisson(&state, 100) - 100., 2) / 400;
}

template <class State> void in_kernel(size_t size, const std::vector<double> &wanted) {
    double *out = upload(std::vector<double>(12));
    draw<State><<<1, 1>>>(out);
    std::vector<double> found = download(out, 12);
    EXPECT(sizeof(State) == size && fabs(found.back() - 100) < 25);
    found.pop_back();
    expect(found, wanted, 7);
    OK(cudaFree(out));
}

// The last value of each of several calls, which end within an item and go round the lanes.
void from_host(curandRngType_t type, bool is_hosts, unsigned long long offset, const std::vector<double> &wanted) {
    const size_t most = 4200;
    std::vector<double> memory(most), found;
    void *out = is_hosts ? memory.data() : upload(memory);
    auto last = [&](auto *typed, size_t count) {
        found.push_back(is_hosts ? typed[count - 1] : download(typed + count - 1, 1)[0]);
    };
    curandGenerator_t generator;
    RAND(is_hosts ? curandCreateGeneratorHost(&generator, type) : curandCreateGenerator(&generator, type));
    RAND(curandSetGeneratorOffset(generator, offset));
    if (type == CURAND_RNG_PSEUDO_MRG32K3A) RAND(curandSetGeneratorOrdering(generator, CURAND_ORDERING_PSEUDO_LEGACY));
    RAND(curandGenerateUniform(generator, (float *)out, 7));
    last((float *)out, 7);
    RAND(curandSetPseudoRandomGeneratorSeed(generator, SEED));
    RAND(curandGenerateNormalDouble(generator, (double *)out, 6, 1, 2));
    double normal = is_hosts ? memory[5] : download((double *)out + 5, 1)[0];
    RAND(curandGenerate(generator, (unsigned *)out, 4097));
    last((unsigned *)out, 4097);
    RAND(curandGenerateUniform(generator, (float *)out, most));
    last((float *)out, most);
    RAND(curandGenerateUniformDouble(generator, (double *)out, 3));
    last((double *)out, 3);
    found.push_back(normal);
    expect(found, wanted, 4);
    if (type != CURAND_RNG_PSEUDO_PHILOX4_32_10)
        EXPECT(curandGenerateNormal(generator, (float *)out, 3, 0, 1) == CURAND_STATUS_LENGTH_NOT_MULTIPLE);
    RAND(curandDestroyGenerator(generator));
    if (!is_hosts) OK(cudaFree(out));
}

int main() {
    in_kernel<curandState>(48,
        {988188692, 0.012225283309817314, 0.50395716368286081, 0, 0, 30, 428093633, 0.1119978,
         0.999789, 2.018807, 1.029143});
    in_kernel<curandStatePhilox4_32_10_t>(64,
        {1131375106, 0.57411849498748779, 0.66137426090426743, 442269908, 0.52605244846452281, 17,
         199041982, 2.198763, 0.160318, 2.420862, 0.2304456});
    in_kernel<curandStateMRG32k3a>(48,
        {2218495848, 0.85235822200775146, 0.8528825448016758, 0, 0, 18, 1802898070, -2.191512,
         0.08206832, 1.24567, -0.8377135});
    for (bool is_hosts : {true, false}) {
        from_host(CURAND_RNG_PSEUDO_DEFAULT, is_hosts, 123456789,
                  {0.87365841865539551, 2248046961, 0.25723260641098022, 0.66943036811195311, 1.759844});
        from_host(CURAND_RNG_PSEUDO_PHILOX4_32_10, is_hosts, 4 * 262143 + 1,
                  {0.91697674989700317, 2223816758, 0.25539723038673401, 0.96959988233625083, 0.5063966});
        from_host(CURAND_RNG_PSEUDO_MRG32K3A, is_hosts, 123456789,
                  {0.081621475517749786, 4283701669, 0.23422425985336304, 0.043400299518989077, -0.2007622});
    }
    return verdict();
}
