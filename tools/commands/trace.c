/* trace.c: a JSON object whose traceEvents are a begin and an end event for each system, inside a
 * complete event for each tick. Times are in microseconds. */
#include "tools/commands/trace.h"

#include "tools/commands/cli.h"

#include <inttypes.h>

enum { WRITE_BYTES = 1 << 16 };

/* Not as a double, whose shortest form costs more to find than a small system takes to run. */
static void put_time(trace *self, const char *key, uint64_t ns) {
    ash__json_key(&self->json, key);
    ash__put_format(&self->events, "%" PRIu64 ".%03u", ns / 1000, (unsigned)(ns % 1000));
}

/* Leaves the event's object open. */
static void open_event(trace *self, const char *name, const char *phase, uint64_t ns) {
    self->json.breaks_line = true;
    ash__json_open(&self->json, NULL, '{');
    ash__json_string(&self->json, "ph", phase);
    ash__json_uint(&self->json, "pid", 1);
    ash__json_uint(&self->json, "tid", 1);
    ash__json_string(&self->json, "name", name);
    put_time(self, "ts", ns - self->origin_ns);
}

static void begin_system(void *user, const char *name) {
    trace *self = user;
    open_event(self, name, "B", ash_clock_ns());
    ash__json_close(&self->json, '}');
}

static void end_system(void *user, const char *name) {
    trace *self = user;
    open_event(self, name, "E", ash_clock_ns());
    ash__json_close(&self->json, '}');
}

/* The file remembers a failure, for trace_stop. */
static void write_events(trace *self) {
    const ash_sink sink = ash_file_sink(self->file);
    sink.put(sink.user, self->events.data, self->events.size);
    self->events.size = 0;
}

ash_status trace_start(trace *self, ash_world *world, const char *path, ash_error *err) {
    self->file =
        ash_file_open(&(ash_file_desc){.path = path, .truncate = true, .exclusive = true}, err);
    if (!self->file) {
        return ASH_IO;
    }

    self->origin_ns = ash_clock_ns();
    self->json = (ash__json){.out = &self->events};
    ash__json_open(&self->json, NULL, '{');
    ash__json_open(&self->json, "traceEvents", '[');

    open_event(self, "process_name", "M", self->origin_ns);
    ash__json_open(&self->json, "args", '{');
    ash__json_string(&self->json, "name", "ashlar");
    ash__json_close(&self->json, '}');
    ash__json_close(&self->json, '}');

    ash_set_timing(world, &(ash_timing){begin_system, end_system, self});
    return ASH_OK;
}

void trace_tick(trace *self, uint64_t tick, uint64_t begin_ns, uint64_t end_ns) {
    if (!self->file) {
        return;
    }

    open_event(self, "tick", "X", begin_ns);
    put_time(self, "dur", end_ns - begin_ns);
    ash__json_open(&self->json, "args", '{');
    ash__json_uint(&self->json, "tick", tick);
    ash__json_close(&self->json, '}');
    ash__json_close(&self->json, '}');

    if (self->events.size >= WRITE_BYTES) {
        write_events(self);
    }
}

ash_status trace_stop(trace *self, ash_world *world, ash_error *err) {
    if (!self->file) {
        return ASH_OK;
    }

    ash_set_timing(world, NULL);
    self->json.breaks_line = true;
    ash__json_close(&self->json, ']');
    ash__json_close(&self->json, '}');
    ash__put_u8(&self->events, '\n');
    write_events(self);

    const bool whole = !self->events.failed;
    const ash_status status = ash_file_close(self->file, err);
    ash_bytes_release(&self->events);
    *self = (trace){0};
    return whole ? status : ash_no_memory(err);
}
