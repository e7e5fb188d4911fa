/* Stands in for the OpenCL loader, and makes the FPGA emulator look and act like a board. It ends
   the process on any call that a board would mishandle. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REAL(name) ((__typeof__(&name))dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), #name))
#define FORBID(name) void name(void) { refuse(#name); }

enum { PLATFORM_NAME = 0x902, DEVICE_NAME = 0x102b, COMPILER_AVAILABLE = 0x1028, BANK_BITS = 7 << 16 };

static void refuse(const char *what) {
    fprintf(stderr, "the board refuses %s\n", what);
    _Exit(3);
}

FORBID(clCreateProgramWithSource)
FORBID(clEnqueueFillBuffer)
FORBID(clEnqueueReadBufferRect)
FORBID(clEnqueueWriteBufferRect)

/* Both new names are shorter than the emulator's. */
static void rename_emulator(char *value, size_t size, const char *name) {
    if (value && strstr(value, "FPGA Emulation")) strncpy(value, name, size);
}

int clGetPlatformInfo(void *platform, unsigned which, size_t size, void *value, size_t *written) {
    int status = REAL(clGetPlatformInfo)(platform, which, size, value, written);
    if (!status && which == PLATFORM_NAME) rename_emulator(value, size, getenv("BOARD_PLATFORM"));
    return status;
}

int clGetDeviceInfo(void *device, unsigned which, size_t size, void *value, size_t *written) {
    int status = REAL(clGetDeviceInfo)(device, which, size, value, written);
    if (!status && which == DEVICE_NAME) rename_emulator(value, size, "stand-in board");
    if (!status && which == COMPILER_AVAILABLE && value) memset(value, 0, size);
    return status;
}

void *clCreateBuffer(void *context, uint64_t flags, size_t size, void *host, int *status) {
    if (flags & BANK_BITS) fprintf(stderr, "a buffer has the flag of bank %d\n", (int)(flags >> 16 & 7));
    return REAL(clCreateBuffer)(context, flags & ~(uint64_t)BANK_BITS, size, host, status);
}

/* As NVIDIA's driver does. */
int clBuildProgram(void *program, unsigned count, void *devices, char *flags, void *done, void *data) {
    srand(77);
    return REAL(clBuildProgram)(program, count, devices, flags, done, data);
}

#define ALIGNED(name)                                                                              \
    int name(void *queue, void *buffer, unsigned blocks, size_t offset, size_t size, void *host,   \
             unsigned count, void *events, void *event) {                                          \
        if ((offset | (size_t)host) % 64) refuse("an unaligned " #name);                           \
        return REAL(name)(queue, buffer, blocks, offset, size, host, count, events, event);        \
    }

ALIGNED(clEnqueueReadBuffer)
ALIGNED(clEnqueueWriteBuffer)
