#include <dlfcn.h>

#include <thread>

// The runtime in the module has threads and exit handlers, which must survive each `dlclose`. The
// system keeps a module loaded for as long as a thread that used it lives, so that one ends first.
int main(int, char **arguments) {
    int status = 0;
    for (int round = 0; round < 2; round++) {
        void *module = nullptr;
        std::thread([&] {
            module = dlopen(arguments[1], RTLD_NOW);
            status |= module ? reinterpret_cast<int (*)()>(dlsym(module, "run"))() : 1;
        }).join();
        if (module) dlclose(module);
        status |= !dlopen(arguments[1], RTLD_NOW | RTLD_NOLOAD);
    }
    return status;
}
