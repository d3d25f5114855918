/* trace.h: writes a world's per-system timings in Chrome's trace format, for Perfetto. */
#ifndef TOOLS_TRACE_H
#define TOOLS_TRACE_H

#include "ecs/json_writer.h"
#include "sim/base/file.h"

/* All zero is a trace that is off, on which the calls after trace_start do nothing. */
typedef struct trace {
    ash_file *file;
    ash_bytes events; /* Those not yet written. */
    ash__json json;
    uint64_t origin_ns;
} trace;

/* Takes the world's timing hook. The trace must stay where it is until it is stopped. */
ash_status trace_start(trace *self, ash_world *world, const char *path, ash_error *err);

/* Adds the span of a whole tick, by ash_clock_ns. Only here is the file written, so that no
 * system's time includes that. */
void trace_tick(trace *self, uint64_t tick, uint64_t begin_ns, uint64_t end_ns);

ash_status trace_stop(trace *self, ash_world *world, ash_error *err);

#endif
