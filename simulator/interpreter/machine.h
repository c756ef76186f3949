// What runs a program. A Run is one dispatch, and a Machine is one thread's part in it, which
// executes a whole workgroup at a time, all its invocations in step. The check_*.c files are told
// of what it does, and each looks for one kind of fault.
#ifndef SPVGEN_SIMULATOR_MACHINE_H
#define SPVGEN_SIMULATOR_MACHINE_H

#include "memory.h"
#include "os.h"
#include "program.h"

#include <stdarg.h>

// A function of loops over lanes. Where the loader can choose, it is also compiled for AVX2.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && __GNUC__ >= 12 && \
    defined(__OPTIMIZE__) && !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)
#define LANE_LOOPS __attribute__((target_clones("arch=x86-64-v3", "default")))
#define IN_LANE_LOOPS inline __attribute__((always_inline))
#else
#define LANE_LOOPS
#define IN_LANE_LOOPS inline
#endif

enum {
    SPARE_ROWS = 4, // after the program's own, for a texel on its way to or from memory
    PAGE_LOCKS = 64,
    QUEUE_LOCK = PAGE_LOCKS,
};

// Who has touched each part of some memory, in this dispatch. See check_races.c.
typedef struct History {
    SimMemory *memory; // NULL for shared memory
    uint64_t start, end;
    uint64_t written_start, written_end;
    struct Page **pages;
} History;

// What a handle names.
typedef struct Resource {
    uint8_t *data, *states;
    uint32_t size;
    const SimDescriptor *descriptor;
    const SimView *view; // NULL unless it is an image, as is the next
    const struct ImageFormat *format;
    History *history; // NULL if nothing can write it
    uint64_t history_offset;
    Tag *tags; // of shared memory: one for each byte that is BYTE_TAGGED
    // Looking at every state once saves looking at each as it is read, if enough are.
    bool is_all_written;
    uint64_t reads;
    uint32_t last_write; // the epoch, in shared memory
} Resource;

typedef struct Range {
    uint32_t first, count;
} Range;

// A finding, with what orders it and tells it from others.
typedef struct Found {
    SimFinding finding;
    uint32_t site; // a machine reports each site once for each kind
    const char *variable;
    uint64_t workgroup, order;
} Found;

typedef struct Run {
    const SimProgram *program;
    const SimDispatch *dispatch;
    Range *bindings; // each one's resources
    Resource *resources;
    uint32_t resource_count;
    History *histories;
    uint32_t history_count;
    uint64_t workgroups, max_workgroup_steps, max_steps;
    uint32_t threads;
    Locks *locks; // NULL with one thread
    struct Machine *machines[MAX_THREADS];
    // Under QUEUE_LOCK:
    uint64_t next_workgroup, steps;
    bool is_stopped;
} Run;

typedef struct Machine {
    Run *run;
    const SimProgram *program;
    uint32_t lanes;
    uint32_t *values;
    Tag *tags;
    uint8_t *is_tagged; // for each row; the tags of one that is not are stale
    Resource *resources;

    uint64_t workgroup; // counting along x, then y, then z
    uint32_t *blocks;   // where each lane waits; stale for the active ones
    uint32_t *mask;     // all ones for a lane that is active
    // The active lanes all lie between these, which are multiples of LANE_CHUNK.
    uint32_t first, end;
    uint32_t active_count;
    uint32_t next_waiting; // the first block at which an inactive lane waits
    uint32_t *offsets;     // two rows for accesses to work in
    uint8_t *blocks_run;
    uint64_t steps;
    uint32_t *matrices; // room for a product of cooperative ones
    size_t matrices_size;

    struct Races *races;
    uint8_t *reported; // for each site, a bit for each kind of finding
    Found *found;
    size_t found_count, found_capacity;
    char *printed;
    size_t printed_size, printed_capacity;

    bool is_stopped;
    bool is_contended; // the order of workgroups may matter, so one thread must do it all again
    SimError error;
    void *allocations; // see sim_machine_allocate()
} Machine;

static inline uint32_t *values_of(const Machine *m, Row row) {
    return m->values + (size_t)row * m->lanes;
}

// Row 0 is never tagged, so its tags stay zero.
static inline const Tag *tags_of(const Machine *m, Row row) {
    return m->tags + (m->is_tagged[row] ? (size_t)row * m->lanes : 0);
}

static inline Tag *tags_to_change(Machine *m, Row row) {
    Tag *tags = m->tags + (size_t)row * m->lanes;
    if (!m->is_tagged[row]) {
        memset(tags, 0, m->lanes * sizeof *tags);
        m->is_tagged[row] = true;
    }
    return tags;
}

// Written like this, a compiler can see that it is a multiple of LANE_CHUNK.
static inline size_t lane_count(const Machine *m) {
    return (m->end - m->first) & ~(size_t)(LANE_CHUNK - 1);
}

static inline bool all_in_range_active(const Machine *m) {
    return m->active_count == m->end - m->first;
}

static inline uint64_t wide_value(const Machine *m, const Row *rows, uint32_t lane) {
    return (uint64_t)values_of(m, rows[1])[lane] << 32 | values_of(m, rows[0])[lane];
}

static inline const Site *site_at(const Machine *m, uint32_t site) {
    return &m->program->sites.items[site];
}

// What the lanes from m->first to m->end read or write in one resource: `count` parts of `size`
// bytes each. Every offset is NO_OFFSET, or leaves room for them all.
typedef struct Access {
    Resource *resource;
    const uint32_t *offsets;
    uint32_t size, count;
    uint32_t site;
    const Row *rows;    // that are loaded or stored
    uint32_t alignment; // all the offsets ORed together
    bool is_dense;      // no offset is NO_OFFSET
    bool is_uniform;    // dense, and all are equal
    bool is_adjacent;   // dense, and each lane's parts follow the last's
} Access;

// ---- Executing

void *sim_machine_allocate(Machine *m, size_t size); // zeroed; stops the machine if it gives NULL
Machine *sim_machine_create(Run *run, uint32_t index);
void sim_machine_destroy(Machine *m);
void sim_stop(Machine *m, SimStatus status, uint32_t site, const char *format, ...) SIM_PRINTF(4);
void sim_run_workgroup(Machine *m, uint64_t workgroup);
void sim_run_ops(Machine *m, const Op *op, const Op *end);

// Calls `function` with the mask narrowed to the lanes of each distinct handle in turn. For all but
// the first, `is_later` says to keep the other lanes' results. A resource may be empty, not NULL.
typedef void OnResource(Machine *m, const Op *op, Resource *resource, const uint32_t *mask,
                        bool is_later);
void sim_for_each_resource(Machine *m, const Op *op, OnResource *function);
Resource *sim_resource(Machine *m, uint32_t handle); // NULL if there is none
void sim_describe_offsets(const Machine *m, Access *access);
void sim_load(Machine *m, const Access *access, bool is_later);
void sim_store(Machine *m, const Access *access);
void sim_copy_row(Machine *m, Row to, Row from);

void sim_run_address(Machine *m, const Op *op);
void sim_run_memory(Machine *m, const Op *op);
void sim_run_local(Machine *m, const Op *op);
void sim_run_image(Machine *m, const Op *op);
void sim_run_shuffle(Machine *m, const Op *op);
void sim_run_ballot(Machine *m, const Op *op);
void sim_run_reduce(Machine *m, const Op *op);
void sim_run_matrix_product(Machine *m, const Op *op);
void sim_run_print(Machine *m, const Op *op);

bool sim_bind(Run *run); // false without memory
void sim_unbind(Run *run);

// ---- findings.c

SimEvent sim_event(const Machine *m, uint32_t site, uint64_t workgroup, uint32_t lane);
bool sim_is_reported(const Machine *m, SimFindingKind kind, uint32_t site);
// NULL if that is reported already. The caller goes on to describe it.
SimFinding *sim_report(Machine *m, SimFindingKind kind, uint32_t site, uint32_t lane,
                       const char *variable);
// These add which invocation it was.
void sim_set_message(SimFinding *finding, const char *format, ...) SIM_PRINTF(2);
void sim_set_note(SimFinding *finding, const char *format, ...) SIM_PRINTF(2);
bool sim_gather_findings(const Run *run, uint64_t last_workgroup, SimReport *report);

// ---- check_bounds.c

// For the active lanes that have NO_OFFSET. `resource` is NULL for an OP_ADDRESS.
void sim_report_bounds(Machine *m, const Op *op, const Resource *resource, const uint32_t *mask,
                       const uint32_t *offsets, uint32_t span);
void sim_report_texel_bounds(Machine *m, const Op *op, const Resource *resource,
                             const uint32_t *mask, const uint32_t *offsets);

// ---- check_definedness.c

typedef enum Use { USE_BRANCH, USE_ADDRESS, USE_OUTPUT } Use;

void sim_propagate_tags(Machine *m, const Op *op); // through arithmetic and OP_MARK
void sim_report_uses(Machine *m, Row row, const uint32_t *mask, Use use, uint32_t site);
void sim_check_loaded(Machine *m, const Access *access);
void sim_check_stored(Machine *m, const Access *access);
Tag sim_tag_in_memory(const Resource *resource, uint32_t offset, uint32_t size, uint32_t site);
void sim_tag_memory(Machine *m, const Access *access, uint32_t lane, uint32_t offset, Tag tag);

static inline void sim_check_use(Machine *m, Row row, const uint32_t *mask, Use use,
                                 uint32_t site) {
    if (m->is_tagged[row]) {
        sim_report_uses(m, row, mask, use, site);
    }
}

// ---- check_overflow.c

// The tag of a float's result, from the largest of its operands'.
Tag sim_overflow_tag(Tag operands, bool operands_finite, bool result_finite, uint32_t site);
void sim_check_overflow(Machine *m, const Op *op);
void sim_report_overflow(Machine *m, Tag tag, uint32_t site, uint32_t lane);

// ---- check_races.c

typedef enum Touch { TOUCH_READ, TOUCH_WRITE, TOUCH_ATOMIC, TOUCH_ATOMIC_READ } Touch;

bool sim_races_create(Machine *m, uint32_t index);
size_t sim_history_size(const History *history); // of its `pages`
void sim_races_begin_workgroup(Machine *m);
// Before the access. False if the machine has stopped, and it must not be made.
bool sim_check_race(Machine *m, const Access *access, Touch touch);
void sim_races_after_atomic(Machine *m, const Access *access, bool releases, bool acquires);
void sim_races_barrier(Machine *m, OpCode code);
void sim_races_undo(const Run *run); // puts back all that several threads have written

// ---- check_barriers.c

void sim_check_barrier(Machine *m, const Op *op);

#endif
