/* clock_os.c: the system's monotonic clock. */
#include "net/sockets_private.h"

#include "net/transport.h"

#include <time.h>

#if defined(_WIN32)

uint64_t ash_clock_ns(void) {
    LARGE_INTEGER count;
    LARGE_INTEGER rate;
    (void)QueryPerformanceCounter(&count);
    (void)QueryPerformanceFrequency(&rate);
    return (uint64_t)((double)count.QuadPart * 1e9 / (double)rate.QuadPart);
}

#else

uint64_t ash_clock_ns(void) {
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * UINT64_C(1000000000) + (uint64_t)now.tv_nsec;
}

#endif
