/* Notes for a profiler's timeline. None listens, so they do nothing, as under CUDA without one. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#define NVTX_VERSION 3
#define NVTX_EVENT_ATTRIB_STRUCT_SIZE ((uint16_t)sizeof(nvtxEventAttributes_t))
#define NVTX_NO_PUSH_POP_TRACKING (-2)

enum { NVTX_COLOR_UNKNOWN, NVTX_COLOR_ARGB };
enum { NVTX_MESSAGE_UNKNOWN, NVTX_MESSAGE_TYPE_ASCII, NVTX_MESSAGE_TYPE_UNICODE };

typedef uint64_t nvtxRangeId_t;
typedef struct {
    uint16_t version, size;
    uint32_t category;
    int32_t colorType;
    uint32_t color;
    int32_t payloadType, reserved0;
    union { uint64_t ullValue; int64_t llValue; double dValue; } payload;
    int32_t messageType;
    union { const char *ascii; const wchar_t *unicode; } message;
} nvtxEventAttributes_t;

#define __CUPORT_NOTE(type, name, parameter, result) \
    static __inline__ type name(parameter __note) { (void)__note; return result; }
__CUPORT_NOTE(void, nvtxMarkA, const char *, )
__CUPORT_NOTE(void, nvtxMarkEx, const nvtxEventAttributes_t *, )
__CUPORT_NOTE(int, nvtxRangePushA, const char *, NVTX_NO_PUSH_POP_TRACKING)
__CUPORT_NOTE(int, nvtxRangePushEx, const nvtxEventAttributes_t *, NVTX_NO_PUSH_POP_TRACKING)
__CUPORT_NOTE(nvtxRangeId_t, nvtxRangeStartA, const char *, 0)
__CUPORT_NOTE(nvtxRangeId_t, nvtxRangeStartEx, const nvtxEventAttributes_t *, 0)
__CUPORT_NOTE(void, nvtxRangeEnd, nvtxRangeId_t, )
#undef __CUPORT_NOTE
static __inline__ int nvtxRangePop(void) { return NVTX_NO_PUSH_POP_TRACKING; }

#define nvtxMark nvtxMarkA
#define nvtxRangePush nvtxRangePushA
#define nvtxRangeStart nvtxRangeStartA
