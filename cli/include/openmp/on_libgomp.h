// The calls that clang makes for OpenMP, on gcc's library.
//
// nvcc's objects need only libgomp, so that is what Makefiles link, and what their other objects
// use. With these weak definitions the same holds for ours.
#pragma once
#pragma clang system_header

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

extern "C" {
void GOMP_parallel(void (*)(void *), void *, unsigned threads, unsigned flags);
void GOMP_parallel_start(void (*)(void *), void *, unsigned threads);
void GOMP_parallel_end();
void GOMP_barrier();
void GOMP_critical_name_start(void *);
void GOMP_critical_name_end(void *);
bool GOMP_single_start();
void *GOMP_single_copy_start();
void GOMP_single_copy_end(void *);
bool GOMP_loop_static_start(long, long, long, long, long *, long *);
bool GOMP_loop_dynamic_start(long, long, long, long, long *, long *);
bool GOMP_loop_guided_start(long, long, long, long, long *, long *);
bool GOMP_loop_runtime_start(long, long, long, long *, long *);
bool GOMP_loop_runtime_next(long *, long *);
bool GOMP_loop_ordered_static_start(long, long, long, long, long *, long *);
bool GOMP_loop_ordered_dynamic_start(long, long, long, long, long *, long *);
bool GOMP_loop_ordered_guided_start(long, long, long, long, long *, long *);
bool GOMP_loop_ordered_runtime_start(long, long, long, long *, long *);
bool GOMP_loop_ordered_runtime_next(long *, long *);
void GOMP_loop_end_nowait();
void GOMP_ordered_start();
void GOMP_ordered_end();
void GOMP_task(void (*)(void *), void *, void (*)(void *, void *), long size, long alignment,
               bool deferred, unsigned flags, void **depend, int priority, void *detach);
void GOMP_taskwait();
void GOMP_taskgroup_start();
void GOMP_taskgroup_end();
}

namespace __cuport_openmp {

// Under other names, as the program may declare them in its own way.
int thread() __asm__("omp_get_thread_num");
int threads() __asm__("omp_get_num_threads");
int level() __asm__("omp_get_level");

inline void require(bool holds, const char *limit) {
    if (holds) return;
    fprintf(stderr, "cuport: OpenMP in a CUDA source is limited to %s; move it to a .cpp file\n", limit);
    abort();
}

// The value of a `num_threads` clause, until its region starts.
inline unsigned exchange_threads(unsigned next) {
    static __thread unsigned wanted;
    unsigned last = wanted;
    wanted = next;
    return last;
}

struct Region {
    void (*body)(int *, int *, ...);
    void *captures[128];
};

inline void enter(void *data) {
    Region *region = static_cast<Region *>(data);
    int number = thread();
    // The body takes the captures that it has, and the caller clears the rest from the stack.
#define __CUPORT_4(n) c[n], c[n + 1], c[n + 2], c[n + 3]
#define __CUPORT_16(n) __CUPORT_4(n), __CUPORT_4(n + 4), __CUPORT_4(n + 8), __CUPORT_4(n + 12)
#define __CUPORT_64(n) __CUPORT_16(n), __CUPORT_16(n + 16), __CUPORT_16(n + 32), __CUPORT_16(n + 48)
    void **c = region->captures;
    region->body(&number, &number, __CUPORT_64(0), __CUPORT_64(64));
#undef __CUPORT_4
#undef __CUPORT_16
#undef __CUPORT_64
}

// clang's numbers for schedules. An ordered one is 32 more, and higher bits are modifiers.
enum { Chunked = 33, Static = 34, Dynamic = 35, Guided = 36, Runtime = 37, Ordered = 32 };

// clang numbers the iterations of every loop from `*first` to `*last`, in steps of one.
template <class T, class Step>
void share_statically(int schedule, int *has_last, T *first, T *last, Step *stride, Step chunk) {
    typedef unsigned long long Count;
    Count count = Count(*last) - Count(*first) + 1, me = thread(), team = threads(), start, size;
    if ((schedule & 0xff) == Static) {
        // As gcc divides it.
        Count each = count / team, extra = count % team;
        size = each + (me < extra);
        start = each * me + (me < extra ? me : extra);
        *stride = Step(count);
        *has_last = size > 0 && start + size == count;
    } else {
        size = chunk < 1 ? 1 : Count(chunk) < count ? chunk : count;
        Count chunks = size ? (count + size - 1) / size : 0;
        start = me < chunks ? me * size : count;
        *stride = Step(size * (team < chunks ? team : chunks));
        *has_last = me == (chunks - 1) % team;
    }
    *first += T(start);
    *last = T(*first + size - 1);
}

struct Loop {
    long from, to, end;
    bool ordered, fresh, more;
};

inline Loop &loop() {
    static __thread Loop loops[16];
    require(level() < 16, "16 nested regions");
    return loops[level()];
}

inline void begin_loop(int schedule, long first, long last, long chunk) {
    Loop &l = loop();
    schedule &= 0xff;
    l.ordered = schedule > 2 * Ordered;
    schedule -= l.ordered ? Ordered : 0;
    l.end = last + 1;
    l.fresh = true;
    if (schedule == Runtime) {
        auto start = l.ordered ? GOMP_loop_ordered_runtime_start : GOMP_loop_runtime_start;
        l.more = start(first, l.end, 1, &l.from, &l.to);
        return;
    }
    auto start = l.ordered ? GOMP_loop_ordered_static_start : GOMP_loop_static_start;
    if (schedule == Dynamic) start = l.ordered ? GOMP_loop_ordered_dynamic_start : GOMP_loop_dynamic_start;
    if (schedule == Guided) start = l.ordered ? GOMP_loop_ordered_guided_start : GOMP_loop_guided_start;
    bool whole = schedule != Chunked && schedule != Dynamic && schedule != Guided;
    l.more = start(first, l.end, 1, whole ? 0 : chunk < 1 ? 1 : chunk, &l.from, &l.to);
}

template <class T, class Step> int next_chunk(int *has_last, T *first, T *last, Step *stride) {
    Loop &l = loop();
    // These follow the schedule that the loop began with.
    if (!l.fresh) l.more = (l.ordered ? GOMP_loop_ordered_runtime_next : GOMP_loop_runtime_next)(&l.from, &l.to);
    l.fresh = false;
    if (!l.more) {
        GOMP_loop_end_nowait();
        return 0;
    }
    *has_last = l.to == l.end;
    *first = T(l.from);
    *last = T(l.to - 1);
    *stride = 1;
    return 1;
}

// The start of clang's record of a task.
struct Task {
    void *shared;
    int (*body)(int, Task *);
    int part;
    int (*destroy)(int, Task *);
};

// It lies just before the task.
struct alignas(64) TaskState {
    bool has_destructor;
    // An untied task submits itself again for each of its parts.
    int depth;
};

inline TaskState *state(Task *task) { return reinterpret_cast<TaskState *>(task) - 1; }

inline void leave_task(Task *task) {
    if (--state(task)->depth > 0) return;
    if (state(task)->has_destructor) task->destroy(thread(), task);
    free(state(task));
}

inline void run_task(void *data) {
    Task *task = *static_cast<Task **>(data);
    state(task)->depth++;
    task->body(thread(), task);
    leave_task(task);
}

inline void submit(Task *task, bool deferred) {
    GOMP_task(run_task, &task, nullptr, sizeof task, alignof(Task *), deferred, 0, nullptr, 0, nullptr);
}

// The first parameters of each are the place in the source, and the thread's number.
#define __CUPORT_ENTRY extern "C" __attribute__((weak, visibility("hidden")))

__CUPORT_ENTRY int __kmpc_global_thread_num(void *) { return 0; }
__CUPORT_ENTRY void __kmpc_push_num_threads(void *, int, int count) { exchange_threads(count); }
__CUPORT_ENTRY void __kmpc_push_proc_bind(void *, int, int) {}

__CUPORT_ENTRY void __kmpc_fork_call(void *, int count, void (*body)(int *, int *, ...), ...) {
    require(count <= 128, "128 variables from outside a region");
    Region region = {body, {}};
    va_list list;
    va_start(list, body);
    for (int i = 0; i < count; i++) region.captures[i] = va_arg(list, void *);
    va_end(list);
    GOMP_parallel(enter, &region, exchange_threads(0), 0);
}

__CUPORT_ENTRY void __kmpc_serialized_parallel(void *, int) {
    exchange_threads(0);
    GOMP_parallel_start(nullptr, nullptr, 1);
}
__CUPORT_ENTRY void __kmpc_end_serialized_parallel(void *, int) { GOMP_parallel_end(); }

#define __CUPORT_LOOPS(suffix, T, Step)                                                                   \
    __CUPORT_ENTRY void __kmpc_for_static_init_##suffix(void *, int, int schedule, int *has_last,         \
                                                        T *first, T *last, Step *stride, Step, Step chunk) { \
        share_statically(schedule, has_last, first, last, stride, chunk);                                 \
    }                                                                                                     \
    __CUPORT_ENTRY void __kmpc_dispatch_init_##suffix(void *, int, int schedule, T first, T last, Step,   \
                                                      Step chunk) {                                       \
        begin_loop(schedule, first, last, chunk);                                                         \
    }                                                                                                     \
    __CUPORT_ENTRY int __kmpc_dispatch_next_##suffix(void *, int, int *has_last, T *first, T *last,       \
                                                     Step *stride) {                                      \
        return next_chunk(has_last, first, last, stride);                                                 \
    }                                                                                                     \
    __CUPORT_ENTRY void __kmpc_dispatch_fini_##suffix(void *, int) {}
__CUPORT_LOOPS(4, int, int)
__CUPORT_LOOPS(4u, unsigned, int)
__CUPORT_LOOPS(8, long, long)
__CUPORT_LOOPS(8u, unsigned long, long)
#undef __CUPORT_LOOPS
__CUPORT_ENTRY void __kmpc_for_static_fini(void *, int) {}
__CUPORT_ENTRY void __kmpc_dispatch_deinit(void *, int) {}
__CUPORT_ENTRY void __kmpc_ordered(void *, int) { GOMP_ordered_start(); }
__CUPORT_ENTRY void __kmpc_end_ordered(void *, int) { GOMP_ordered_end(); }

__CUPORT_ENTRY void __kmpc_barrier(void *, int) { GOMP_barrier(); }
__CUPORT_ENTRY void __kmpc_flush(void *) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
__CUPORT_ENTRY void __kmpc_critical(void *, int, void *lock) { GOMP_critical_name_start(lock); }
__CUPORT_ENTRY void __kmpc_critical_with_hint(void *, int, void *lock, unsigned) { GOMP_critical_name_start(lock); }
__CUPORT_ENTRY void __kmpc_end_critical(void *, int, void *lock) { GOMP_critical_name_end(lock); }
__CUPORT_ENTRY int __kmpc_master(void *, int) { return thread() == 0; }
__CUPORT_ENTRY void __kmpc_end_master(void *, int) {}
__CUPORT_ENTRY int __kmpc_masked(void *, int, int filter) { return thread() == filter; }
__CUPORT_ENTRY void __kmpc_end_masked(void *, int) {}
__CUPORT_ENTRY int __kmpc_single(void *, int) { return GOMP_single_start(); }
__CUPORT_ENTRY void __kmpc_end_single(void *, int) {}

__CUPORT_ENTRY void __kmpc_copyprivate(void *, int, size_t, void *data, void (*copy)(void *, void *), int is_source) {
    void *own, **slot = static_cast<void **>(GOMP_single_copy_start());
    if (!slot) GOMP_single_copy_end(slot = &own);
    if (is_source) *slot = data;
    GOMP_barrier();
    if (!is_source) copy(data, *slot);
    GOMP_barrier();
}

// 1 tells the thread to add its part, and then to call the matching end.
__CUPORT_ENTRY int __kmpc_reduce_nowait(void *, int, int, size_t, void *, void *, void *lock) {
    GOMP_critical_name_start(lock);
    return 1;
}
__CUPORT_ENTRY void __kmpc_end_reduce_nowait(void *, int, void *lock) { GOMP_critical_name_end(lock); }
__CUPORT_ENTRY int __kmpc_reduce(void *, int, int, size_t, void *, void *, void *lock) {
    GOMP_critical_name_start(lock);
    return 1;
}
__CUPORT_ENTRY void __kmpc_end_reduce(void *, int, void *lock) {
    GOMP_critical_name_end(lock);
    GOMP_barrier();
}

__CUPORT_ENTRY Task *__kmpc_omp_task_alloc(void *, int, int flags, size_t size, size_t shared, int (*body)(int, Task *)) {
    size = (size + 15) & ~size_t(15);
    void *memory;
    require(!posix_memalign(&memory, alignof(TaskState), sizeof(TaskState) + size + shared), "the memory there is");
    Task *task = reinterpret_cast<Task *>(static_cast<TaskState *>(memory) + 1);
    *state(task) = TaskState{(flags & 8) != 0, 0};
    *task = Task{reinterpret_cast<char *>(task) + size, body, 0, nullptr};
    return task;
}
__CUPORT_ENTRY int __kmpc_omp_task(void *, int, Task *task) {
    if (state(task)->depth > 0) run_task(&task);
    else submit(task, true);
    return 0;
}
// A task that runs at once has finished before any that depends on it is made.
__CUPORT_ENTRY int __kmpc_omp_task_with_deps(void *, int, Task *task, int, void *, int, void *) {
    submit(task, false);
    return 0;
}
__CUPORT_ENTRY void __kmpc_omp_wait_deps(void *, int, int, void *, int, void *) {}
__CUPORT_ENTRY void __kmpc_omp_taskwait_deps_51(void *, int, int, void *, int, void *, int) {}
__CUPORT_ENTRY void __kmpc_omp_task_begin_if0(void *, int, Task *task) { state(task)->depth++; }
__CUPORT_ENTRY void __kmpc_omp_task_complete_if0(void *, int, Task *task) { leave_task(task); }
__CUPORT_ENTRY int __kmpc_omp_taskyield(void *, int, int) { return 0; }
__CUPORT_ENTRY int __kmpc_omp_taskwait(void *, int) {
    GOMP_taskwait();
    return 0;
}
__CUPORT_ENTRY void __kmpc_taskgroup(void *, int) { GOMP_taskgroup_start(); }
__CUPORT_ENTRY void __kmpc_end_taskgroup(void *, int) { GOMP_taskgroup_end(); }

#undef __CUPORT_ENTRY

}  // namespace __cuport_openmp
