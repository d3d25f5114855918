/* threads_os.c: the thread pool. A run publishes a count of unclaimed tasks, and every thread, the
 * caller included, claims them one at a time. The caller waits for tasks and never for workers, so
 * a sleeping worker delays nothing, and while workers are awake a run makes no system call. */

/* No _POSIX_C_SOURCE: on macOS and the BSDs it hides the count of processors. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "sim/base/threads.h"

#include "ecs/support.h"

#include <stdatomic.h>

static void work(ash_threads *pool);

/* ---- Each system's threads. A monitor is a lock with a condition to wait on. ---- */

#if defined(_WIN32)

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

typedef HANDLE thread;

typedef struct monitor {
    SRWLOCK lock; /* All zero is ready for use, for both. */
    CONDITION_VARIABLE condition;
} monitor;

#define monitor_open(m) true
#define monitor_close(m) ((void)(m))
#define monitor_enter(m) AcquireSRWLockExclusive(&(m)->lock)
#define monitor_leave(m) ReleaseSRWLockExclusive(&(m)->lock)
#define monitor_wait(m) SleepConditionVariableSRW(&(m)->condition, &(m)->lock, INFINITE, 0)
#define monitor_wake(m) WakeAllConditionVariable(&(m)->condition)
#define thread_yield() SwitchToThread()

static DWORD WINAPI thread_main(void *pool) {
    work(pool);
    return 0;
}

static bool thread_start(thread *worker, ash_threads *pool) {
    *worker = CreateThread(NULL, 0, thread_main, pool, 0, NULL);
    return *worker != NULL;
}

static void thread_join(thread worker) {
    WaitForSingleObject(worker, INFINITE);
    CloseHandle(worker);
}

/* The mask is empty when the process already spans several groups of processors. */
static long processor_count(void) {
    DWORD_PTR allowed = 0;
    DWORD_PTR all = 0;

    GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all);
    return (long)(allowed ? ash__count_bits(allowed)
                          : GetActiveProcessorCount(ALL_PROCESSOR_GROUPS));
}

#elif defined(__wasi__)

/* No thread ever starts, so nothing is ever waited for. */
typedef int thread;
typedef int monitor;

#define monitor_open(m) true
#define monitor_close(m) ((void)(m))
#define monitor_enter(m) ((void)(m))
#define monitor_leave(m) ((void)(m))
#define monitor_wait(m) ((void)(m))
#define monitor_wake(m) ((void)(m))
#define thread_yield() ((void)0)
#define thread_start(worker, pool) ((void)work, false)
#define thread_join(worker) ((void)(worker))
#define processor_count() 1L

#else

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#ifdef __FreeBSD__
#include <sys/param.h>

#include <sys/cpuset.h>
#endif

typedef pthread_t thread;

typedef struct monitor {
    pthread_mutex_t lock;
    pthread_cond_t condition;
} monitor;

#define monitor_enter(m) pthread_mutex_lock(&(m)->lock)
#define monitor_leave(m) pthread_mutex_unlock(&(m)->lock)
#define monitor_wait(m) pthread_cond_wait(&(m)->condition, &(m)->lock)
#define monitor_wake(m) pthread_cond_broadcast(&(m)->condition)
#define thread_yield() sched_yield()
#define thread_join(worker) pthread_join(worker, NULL)

/* Counts those that the thread may run on: more workers than that only take turns polling. */
static long processor_count(void) {
#if defined(__linux__)
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
        return CPU_COUNT(&allowed);
    }
#elif defined(__FreeBSD__)
    cpuset_t allowed;
    if (cpuset_getaffinity(CPU_LEVEL_WHICH, CPU_WHICH_TID, -1, sizeof allowed, &allowed) == 0) {
        return CPU_COUNT(&allowed);
    }
#endif
    return sysconf(_SC_NPROCESSORS_ONLN);
}

static bool monitor_open(monitor *m) {
    if (pthread_mutex_init(&m->lock, NULL) != 0) {
        return false;
    }
    if (pthread_cond_init(&m->condition, NULL) != 0) {
        pthread_mutex_destroy(&m->lock);
        return false;
    }
    return true;
}

static void monitor_close(monitor *m) {
    pthread_cond_destroy(&m->condition);
    pthread_mutex_destroy(&m->lock);
}

static void *thread_main(void *pool) {
    work(pool);
    return NULL;
}

static bool thread_start(thread *worker, ash_threads *pool) {
    return pthread_create(worker, NULL, thread_main, pool) == 0;
}

#endif

/* ---- The pool ---- */

/* A wait polls for some tens of microseconds before it sleeps: long enough to bridge the gap
 * between two systems of one tick, and too short to matter between ticks. */
enum { POLLS = 1 << 15, POLLS_PER_YIELD = 1 << 9 };

struct ash_threads {
    ash_allocator allocator;
    thread workers[ASH_MAX_THREADS];
    uint32_t worker_count;
    monitor monitor;
    _Atomic uint32_t holders; /* Its creator, and each world that has its hook. */

    /* The run in progress. A thread reads these only while it holds an unfinished task, so the
     * next run cannot be writing them. */
    void (*task)(void *context, uint32_t index);
    void *context;
    uint32_t task_count;

    _Atomic uint32_t unclaimed;
    _Atomic uint32_t unfinished;
    _Atomic uint32_t sleeping_workers;
    _Atomic uint32_t sleeping_callers;
    atomic_bool busy;
    atomic_bool stopping;
};

static bool has_work(ash_threads *pool) {
    return pool->unclaimed > 0 || pool->stopping;
}

static bool has_finished(ash_threads *pool) {
    return pool->unfinished == 0;
}

/* A sleeper is counted before its last look, and a waker looks at the count after its change, so
 * one of the two always sees the other. */
static void wait_until(ash_threads *pool, bool (*ready)(ash_threads *),
                       _Atomic uint32_t *sleepers) {
    for (uint32_t poll = 1; poll < POLLS; poll++) {
        if (ready(pool)) {
            return;
        }
        if (poll % POLLS_PER_YIELD == 0) {
            thread_yield();
        }
    }

    monitor_enter(&pool->monitor);
    atomic_fetch_add(sleepers, 1);
    while (!ready(pool)) {
        monitor_wait(&pool->monitor);
    }
    atomic_fetch_sub(sleepers, 1);
    monitor_leave(&pool->monitor);
}

static void wake(ash_threads *pool, uint32_t sleepers) {
    if (sleepers > 0) {
        /* Passing through the lock makes sure that whoever was counted is waiting by now. */
        monitor_enter(&pool->monitor);
        monitor_leave(&pool->monitor);
        monitor_wake(&pool->monitor);
    }
}

/* A task is claimed by lowering the count, and the value that it had says which task that is. */
static void do_tasks(ash_threads *pool) {
    uint32_t left = pool->unclaimed;

    while (left > 0) {
        if (atomic_compare_exchange_weak(&pool->unclaimed, &left, left - 1)) {
            pool->task(pool->context, pool->task_count - left);
            if (atomic_fetch_sub(&pool->unfinished, 1) == 1) {
                wake(pool, pool->sleeping_callers);
            }
            left = pool->unclaimed;
        }
    }
}

static void work(ash_threads *pool) {
    while (!pool->stopping) {
        do_tasks(pool);
        wait_until(pool, has_work, &pool->sleeping_workers);
    }
}

static void run(void *user, void (*task)(void *context, uint32_t index), void *context,
                uint32_t count) {
    ash_threads *pool = user;

    /* The pool is busy when worlds share it, or when a task starts a run of its own. */
    if (count < 2 || pool->worker_count == 0 || atomic_exchange(&pool->busy, true)) {
        for (uint32_t i = 0; i < count; i++) {
            task(context, i);
        }
        return;
    }

    pool->task = task;
    pool->context = context;
    pool->task_count = count;
    pool->unfinished = count;
    pool->unclaimed = count; /* Last, since this is what publishes the run. */
    wake(pool, pool->sleeping_workers);

    do_tasks(pool);
    wait_until(pool, has_finished, &pool->sleeping_callers);
    pool->busy = false;
}

/* The pool's memory lasts until the last world lets go, so worlds and threads can be destroyed in
 * any order. */
static void hold(void *user, bool held) {
    ash_threads *pool = user;

    if (held) {
        atomic_fetch_add(&pool->holders, 1);
    } else if (atomic_fetch_sub(&pool->holders, 1) == 1) {
        const ash_allocator allocator = pool->allocator;
        ash_release(&allocator, pool, 1, sizeof *pool);
    }
}

ash_threads *ash_threads_create(const ash_threads_desc *desc, ash_error *err) {
    ash_threads_desc settings = desc ? *desc : (ash_threads_desc){0};
    if (settings.count == 0) {
        const long processors = processor_count();
        settings.count = processors < 1 ? 1 : (uint32_t)ASH_MIN(processors, ASH_MAX_THREADS);
    }
    if (settings.count > ASH_MAX_THREADS) {
        ash_error_set(err, ASH_LIMIT, "%u threads is over the limit of %d",
                      (unsigned)settings.count, ASH_MAX_THREADS);
        return NULL;
    }

    ash_threads *pool = ash_obtain(&settings.allocator, 1, sizeof *pool);
    if (!pool || !monitor_open(&pool->monitor)) {
        ash_release(&settings.allocator, pool, 1, sizeof *pool);
        (void)ash_no_memory(err);
        return NULL;
    }

    pool->allocator = settings.allocator;
    pool->holders = 1;
    for (; pool->worker_count + 1 < settings.count; pool->worker_count++) {
        if (!thread_start(&pool->workers[pool->worker_count], pool)) {
            ash_error_set(err, ASH_IO, "this system gives only %u of the %u threads asked for",
                          (unsigned)pool->worker_count + 1, (unsigned)settings.count);
            ash_threads_destroy(pool);
            return NULL;
        }
    }
    return pool;
}

void ash_threads_destroy(ash_threads *threads) {
    if (!threads) {
        return;
    }

    threads->stopping = true;
    wake(threads, threads->sleeping_workers);
    for (uint32_t i = 0; i < threads->worker_count; i++) {
        thread_join(threads->workers[i]);
    }

    /* A world that outlives the threads finds no workers, and so never touches the monitor. */
    threads->worker_count = 0;
    monitor_close(&threads->monitor);
    hold(threads, false);
}

ash_workers ash_threads_workers(ash_threads *threads) {
    return threads ? (ash_workers){.run = run, .user = threads, .hold = hold} : (ash_workers){0};
}
