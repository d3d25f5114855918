/* view_os.c: the pause between the ticks of a match that someone is watching. */
#define _POSIX_C_SOURCE 200809L

#include "tools/commands/view.h"

#if defined(_WIN32)
#include <windows.h>

void view_sleep(uint64_t nanoseconds) {
    Sleep((DWORD)(nanoseconds / 1000000));
}
#else
#include <time.h>

void view_sleep(uint64_t nanoseconds) {
    const struct timespec span = {(time_t)(nanoseconds / 1000000000),
                                  (long)(nanoseconds % 1000000000)};
    (void)nanosleep(&span, NULL);
}
#endif
