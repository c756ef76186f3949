// race. Two accesses race unless something orders them, whichever happened to come first here.
//
// Time is counted in epochs, which begin with a workgroup and at each barrier or fence. Memory is
// divided into cells, and for each kind of access a cell has the stamps of two: the last, and of
// the earlier ones that it does not follow, the one furthest from it. That is enough, since an
// invocation that follows both of those follows the others.
#include "machine.h"

enum {
    PAGE_BITS = 12,
    PAGE_SIZE = 1 << PAGE_BITS,
    LARGEST_CELL_BITS = 4,
    LANE_BITS = 10,
    LANE_MASK = (1 << LANE_BITS) - 1,
    ATOMIC_BIT = 1 << LANE_BITS,
    SITE_SHIFT = LANE_BITS + 1,
    LOG_WORDS = 1 << 16,
    POOL_SIZE = 1 << 20,
};

typedef struct Stamp {
    uint32_t epoch; // 0 for no access
    uint32_t who;   // the site, ATOMIC_BIT and the lane
} Stamp;

// Each of the first three is followed by the plane of the earlier stamps. AGREEING holds, in place
// of a stamp, the set of lanes that wrote the cell's value with nothing to order them.
enum { READS = 0, WRITES = 2, ATOMICS = 4, AGREEING = 6, PLANES };

// Its cells are as large as its accesses allow, and a plane is made when it is first needed.
typedef struct Page {
    uint32_t cell_bits;
    Stamp *planes[PLANES];
    // With several threads, what it held before its first write. Without `states`, all were
    // `state`.
    uint8_t *data, *states;
    uint8_t state;
} Page;

// Reads of shared memory that nothing has written since the barrier cannot race with the past, and
// seldom do with the future. They are only listed, and dropped at the next barrier.
typedef struct LoggedRead {
    Access access;
    uint32_t epoch, first, end;
} LoggedRead;

typedef struct Workgroup {
    uint64_t index;
    uint32_t first_epoch, released;
} Workgroup;

// Whose releases a lane has seen, by reading an atomic or meeting a lane that has.
enum { SEEN_IN_WORKGROUP = 1, SEEN_IN_DEVICE = 2 };

typedef struct Races {
    uint32_t epoch, last_epoch;
    uint32_t first_epoch; // of this workgroup
    uint32_t barrier;     // the epoch that its last barrier began
    uint32_t released;    // what came before this epoch, an atomic has published to the workgroup
    bool any_seen;
    uint32_t fences[SIM_MAX_INVOCATIONS]; // as `barrier`, for each lane
    uint32_t subgroup_barriers[SIM_MAX_INVOCATIONS];
    uint8_t seen[SIM_MAX_INVOCATIONS];

    Workgroup *workgroups; // with one thread, those that have touched a buffer with a history
    size_t workgroup_count, workgroup_capacity;

    LoggedRead *log;
    uint32_t *logged_offsets;
    uint32_t log_count;

    char *pool;
    size_t pool_left, pool_size;
} Races;

// One access being checked.
typedef struct Check {
    Machine *m;
    Races *r;
    const Access *access;
    Touch touch;
    uint32_t epoch;
    bool is_shared;
    Page *page;
} Check;

size_t sim_history_size(const History *history) {
    return (size_t)((history->end - history->start) / PAGE_SIZE + 1) * sizeof(Page *);
}

bool sim_races_create(Machine *m, uint32_t index) {
    Races *r = m->races = sim_machine_allocate(m, sizeof *r);
    if (r != NULL) {
        uint32_t share = UINT32_MAX / m->run->threads;
        r->epoch = index * share;
        r->last_epoch = r->epoch + share - 1;
    }
    return r != NULL;
}

// Zeroed. Most dispatches are small, so the pool starts so.
static void *allocate(Machine *m, size_t size) {
    Races *r = m->races;
    size = (size + 15) / 16 * 16;
    if (size > r->pool_left) {
        r->pool_size =
            r->pool_size < POOL_SIZE ? 2 * r->pool_size + 16 * (size_t)PAGE_SIZE : r->pool_size;
        r->pool = sim_machine_allocate(m, r->pool_size);
        r->pool_left = r->pool != NULL ? r->pool_size : 0;
    }
    if (r->pool == NULL) {
        return NULL;
    }
    r->pool_left -= size;
    r->pool += size;
    return r->pool - size;
}

static void contend(Machine *m) {
    m->is_contended = m->is_stopped = true;
}

// ---- Time

static uint32_t next_epoch(Machine *m) {
    Races *r = m->races;
    if (r->epoch < r->last_epoch) {
        return ++r->epoch;
    }
    if (m->run->threads > 1) {
        contend(m); // one thread has all the epochs
    }
    sim_stop(m, SIM_TOO_LARGE, 0,
             "the dispatch is too large to simulate: it passes over 2^32 barriers");
    return r->epoch;
}

void sim_races_begin_workgroup(Machine *m) {
    Races *r = m->races;
    r->first_epoch = r->barrier = next_epoch(m);
    r->log_count = 0;
    if (r->any_seen) {
        memset(r->seen, 0, m->lanes);
        r->any_seen = false;
    }
}

// The active lanes of each run of `size` share what they have seen.
static void share_seen(Machine *m, uint32_t size) {
    uint8_t *seen = m->races->seen;
    for (uint32_t start = 0; start < m->lanes; start += size) {
        uint32_t end = smaller(start + size, m->lanes);
        uint8_t all = 0;
        for (uint32_t lane = start; lane < end; lane++) {
            all |= m->mask[lane] ? seen[lane] : 0;
        }
        for (uint32_t lane = start; lane < end; lane++) {
            seen[lane] = m->mask[lane] ? all : seen[lane];
        }
    }
}

void sim_races_barrier(Machine *m, OpCode code) {
    Races *r = m->races;
    uint32_t epoch = next_epoch(m);
    if (code == OP_WORKGROUP_BARRIER) {
        r->barrier = epoch;
        r->log_count = 0;
    } else {
        uint32_t *epochs = code == OP_FENCE ? r->fences : r->subgroup_barriers;
        for (uint32_t lane = m->first; lane < m->end; lane++) {
            epochs[lane] = m->mask[lane] ? epoch : epochs[lane];
        }
    }
    if (r->any_seen && code != OP_FENCE) {
        share_seen(m, code == OP_WORKGROUP_BARRIER ? m->lanes : m->program->subgroup_size);
    }
}

// An atomic after a fence publishes what came before the fence, to whoever later reads an atomic.
void sim_races_after_atomic(Machine *m, const Access *access, bool releases, bool acquires) {
    Races *r = m->races;
    bool is_buffer = access->resource->tags == NULL;
    uint32_t released = 0;
    for (uint32_t lane = m->first; lane < m->end; lane++) {
        if (access->offsets[lane] != NO_OFFSET) {
            released = larger(released, larger(r->barrier, r->fences[lane]));
            r->seen[lane] |= !acquires   ? 0
                             : is_buffer ? SEEN_IN_WORKGROUP | SEEN_IN_DEVICE
                                         : SEEN_IN_WORKGROUP;
        }
    }
    r->any_seen |= acquires;
    if (releases) {
        r->released = larger(r->released, released);
        Workgroup *own = r->workgroup_count != 0 ? &r->workgroups[r->workgroup_count - 1] : NULL;
        if (is_buffer && own != NULL && own->first_epoch == r->first_epoch &&
            released > r->first_epoch) {
            own->released = larger(own->released, released);
        }
    }
}

static bool note_workgroup(Machine *m) {
    Races *r = m->races;
    if (r->workgroup_count != 0 &&
        r->workgroups[r->workgroup_count - 1].first_epoch == r->first_epoch) {
        return true;
    }
    if (r->workgroup_count == r->workgroup_capacity) {
        r->workgroup_capacity = 2 * r->workgroup_capacity + 64;
        Workgroup *more = sim_machine_allocate(m, r->workgroup_capacity * sizeof *more);
        if (more == NULL) {
            return false;
        }
        for (size_t i = 0; i < r->workgroup_count; i++) {
            more[i] = r->workgroups[i];
        }
        r->workgroups = more;
    }
    r->workgroups[r->workgroup_count++] = (Workgroup){m->workgroup, r->first_epoch, 0};
    return true;
}

static const Workgroup *workgroup_at(const Races *r, uint32_t epoch) {
    size_t low = 0;
    for (size_t count = r->workgroup_count; count > 1; count -= count / 2) {
        low += r->workgroups[low + count / 2].first_epoch <= epoch ? count / 2 : 0;
    }
    return &r->workgroups[low];
}

// ---- Order

typedef enum Distance { ORDERED, IN_SUBGROUP, IN_WORKGROUP, IN_DEVICE } Distance;

static inline bool is_of_this_workgroup(const Races *r, Stamp stamp) {
    return stamp.epoch - r->first_epoch <= r->epoch - r->first_epoch;
}

// The atomic that publishes is itself published.
static bool is_published(Stamp stamp, uint32_t released) {
    return stamp.epoch < released + ((stamp.who & ATOMIC_BIT) != 0);
}

static Distance distance_in_full(const Check *c, Stamp stamp, uint32_t lane) {
    const Races *r = c->r;
    if (!is_of_this_workgroup(r, stamp)) {
        return r->seen[lane] & SEEN_IN_DEVICE && c->m->run->threads == 1 &&
                       is_published(stamp, workgroup_at(r, stamp.epoch)->released)
                   ? ORDERED
                   : IN_DEVICE;
    }
    if (r->seen[lane] && r->released > r->barrier && is_published(stamp, r->released)) {
        return ORDERED;
    }
    uint32_t other = stamp.who & LANE_MASK;
    if ((other ^ lane) >= c->m->program->subgroup_size) {
        return IN_WORKGROUP;
    }
    return stamp.epoch < smaller(r->subgroup_barriers[lane], r->subgroup_barriers[other])
               ? ORDERED
               : IN_SUBGROUP;
}

// How far away an earlier access was, if nothing orders it before one by `lane`.
static inline Distance distance(const Check *c, Stamp stamp, uint32_t lane) {
    const Races *r = c->r;
    bool is_plainly_ordered = is_of_this_workgroup(r, stamp)
                                  ? stamp.epoch < r->barrier || (stamp.who & LANE_MASK) == lane
                                  : stamp.epoch == 0 || c->is_shared;
    return is_plainly_ordered ? ORDERED : distance_in_full(c, stamp, lane);
}

static const char *verb_of(bool is_atomic, bool writes) {
    return is_atomic ? (writes ? "changed atomically" : "read atomically")
           : writes  ? "written"
                     : "read";
}

static void report_race(const Check *c, uint32_t lane, uint32_t plane, Stamp stamp,
                        Distance apart) {
    Machine *m = c->m;
    if (!c->is_shared && m->run->threads > 1) {
        contend(m);
        return;
    }
    const char *name = site_at(m, c->access->site)->variable;
    SimFinding *finding = sim_report(m, SIM_RACE, c->access->site, lane, name);
    if (finding == NULL) {
        return;
    }
    uint64_t workgroup = apart == IN_DEVICE ? workgroup_at(c->r, stamp.epoch)->index : m->workgroup;
    finding->other = sim_event(m, stamp.who >> SITE_SHIFT, workgroup, stamp.who & LANE_MASK);
    const char *verb = verb_of(stamp.who & ATOMIC_BIT, plane >= WRITES);
    sim_set_message(
        finding, "%s is %s here and %s by another %s, with nothing to order them", name,
        verb_of(c->touch >= TOUCH_ATOMIC, c->touch == TOUCH_WRITE || c->touch == TOUCH_ATOMIC),
        verb, apart == IN_DEVICE ? "workgroup" : "invocation");
    sim_set_note(finding, "it is %s here", verb);
}

// ---- Cells

static inline Stamp stamp_at(const Check *c, uint32_t plane, uint32_t cell) {
    const Stamp *stamps = c->page->planes[plane];
    return stamps != NULL ? stamps[cell] : (Stamp){0};
}

static inline void set_stamp(const Check *c, uint32_t plane, uint32_t cell, Stamp stamp) {
    Stamp **stamps = &c->page->planes[plane];
    if (*stamps == NULL) {
        *stamps = allocate(c->m, (PAGE_SIZE >> c->page->cell_bits) * sizeof(Stamp));
    }
    if (*stamps != NULL) {
        (*stamps)[cell] = stamp;
    }
}

static inline void remember(const Check *c, uint32_t plane, uint32_t cell, uint32_t lane) {
    Stamp last = stamp_at(c, plane, cell);
    Distance apart = distance(c, last, lane);
    if (apart != ORDERED && apart > distance(c, stamp_at(c, plane + 1, cell), lane)) {
        set_stamp(c, plane + 1, cell, last);
    }
    uint32_t who =
        c->access->site << SITE_SHIFT | (c->touch >= TOUCH_ATOMIC ? ATOMIC_BIT : 0) | lane;
    set_stamp(c, plane, cell, (Stamp){c->epoch, who});
}

static inline void require_order(const Check *c, uint32_t plane, uint32_t cell, uint32_t lane) {
    for (uint32_t each = plane; each < plane + 2 && c->page->planes[each] != NULL; each++) {
        Stamp stamp = c->page->planes[each][cell];
        Distance apart = distance(c, stamp, lane);
        if (apart != ORDERED && !(stamp.who & ATOMIC_BIT && c->touch >= TOUCH_ATOMIC)) {
            report_race(c, lane, each, stamp, apart);
            return;
        }
    }
}

// Of the bytes that a lane stores.
static uint8_t stored_byte(const Check *c, uint32_t lane, uint32_t offset) {
    const Access *access = c->access;
    uint32_t at = offset - access->offsets[lane];
    return (uint8_t)(values_of(c->m, access->rows[at / access->size])[lane] >>
                     at % access->size * 8);
}

// Whether a lane stores what the last writer did. That may be this same store, not yet made.
static bool stores_the_same(const Check *c, uint32_t lane, uint32_t offset, Stamp last) {
    const Access *access = c->access;
    uint32_t other = last.who & LANE_MASK;
    bool is_this_store = last.epoch == c->epoch && last.who >> SITE_SHIFT == access->site &&
                         other >= c->m->first && other < lane &&
                         access->offsets[other] != NO_OFFSET &&
                         offset - access->offsets[other] < access->size * access->count;
    for (uint32_t at = offset; at < offset + (1U << c->page->cell_bits); at++) {
        if (stored_byte(c, lane, at) !=
            (is_this_store ? stored_byte(c, other, at) : access->resource->data[at])) {
            return false;
        }
    }
    return true;
}

// Lanes 64 apart share a bit, which may hide a race but never invents one.
static uint64_t lane_bit(uint32_t lane) {
    return UINT64_C(1) << lane % 64;
}

static uint64_t agreeing_writers(const Check *c, uint32_t cell) {
    Stamp halves = stamp_at(c, AGREEING, cell);
    return (uint64_t)halves.epoch << 32 | halves.who;
}

static void check_write(const Check *c, uint32_t cell, uint32_t lane, uint32_t offset) {
    Stamp last = stamp_at(c, WRITES, cell);
    Distance apart = distance(c, last, lane);
    if (apart == IN_DEVICE && c->m->run->threads > 1) {
        contend(c->m);
        return;
    }
    // Writers that agree do no harm, to each other or to those who read after one of them.
    bool follows_others =
        apart != ORDERED || distance(c, stamp_at(c, WRITES + 1, cell), lane) != ORDERED;
    uint64_t writers = 0;
    if (follows_others && !c->m->run->dispatch->strict_races &&
        stores_the_same(c, lane, offset, last)) {
        writers = is_of_this_workgroup(c->r, last)
                      ? agreeing_writers(c, cell) | lane_bit(last.who & LANE_MASK)
                      : 0;
        writers |= lane_bit(lane);
    } else {
        require_order(c, WRITES, cell, lane);
        require_order(c, READS, cell, lane);
        require_order(c, ATOMICS, cell, lane);
    }
    if (writers != 0 || c->page->planes[AGREEING] != NULL) {
        set_stamp(c, AGREEING, cell, (Stamp){(uint32_t)(writers >> 32), (uint32_t)writers});
    }
    remember(c, WRITES, cell, lane);
}

static bool was_among_writers(const Check *c, uint32_t cell, uint32_t lane) {
    return is_of_this_workgroup(c->r, stamp_at(c, WRITES, cell)) &&
           (agreeing_writers(c, cell) & lane_bit(lane)) != 0;
}

static void check_cell(const Check *c, uint32_t cell, uint32_t lane, uint32_t offset) {
    if (c->touch == TOUCH_WRITE) {
        check_write(c, cell, lane, offset);
        return;
    }
    Stamp write = stamp_at(c, WRITES, cell);
    Distance apart = distance(c, write, lane);
    if (apart != ORDERED && (c->touch == TOUCH_ATOMIC || !was_among_writers(c, cell, lane))) {
        report_race(c, lane, WRITES, write, apart);
    }
    if (c->touch != TOUCH_ATOMIC_READ) {
        require_order(c, c->touch == TOUCH_READ ? ATOMICS : READS, cell, lane);
    }
    remember(c, c->touch == TOUCH_ATOMIC ? ATOMICS : READS, cell, lane);
}

// ---- Pages

static bool split_cells(Machine *m, Page *page, uint32_t cell_bits) {
    size_t count = PAGE_SIZE >> cell_bits;
    Stamp *planes[PLANES] = {0};
    for (int plane = 0; plane < PLANES; plane++) {
        if (page->planes[plane] != NULL &&
            (planes[plane] = allocate(m, count * sizeof(Stamp))) == NULL) {
            return false;
        }
        for (size_t i = 0; i < count && planes[plane] != NULL; i++) {
            planes[plane][i] = page->planes[plane][i >> (page->cell_bits - cell_bits)];
        }
    }
    memcpy(page->planes, planes, sizeof planes);
    page->cell_bits = cell_bits;
    return true;
}

// The bytes of a page that the dispatch may write. Returns how many, and where they start.
static size_t written_part(const History *history, size_t index, uint64_t *start) {
    uint64_t first = history->start + (uint64_t)index * PAGE_SIZE;
    uint64_t end =
        first + PAGE_SIZE < history->written_end ? first + PAGE_SIZE : history->written_end;
    *start = first > history->written_start ? first : history->written_start;
    return end > *start ? (size_t)(end - *start) : 0;
}

static bool save_page(Machine *m, const History *history, size_t index) {
    Page *page = history->pages[index];
    uint64_t start;
    size_t size = written_part(history, index, &start);
    if (size == 0) {
        return true;
    }
    const uint8_t *states = history->memory->states + start;
    bool is_mixed = memcmp(states, states + 1, size - 1) != 0;
    uint8_t *saved = allocate(m, is_mixed ? 2 * size : size);
    if (saved != NULL) {
        page->data = memcpy(saved, history->memory->data + start, size);
        page->states = is_mixed ? memcpy(saved + size, states, size) : NULL;
        page->state = *states;
    }
    return saved != NULL;
}

void sim_races_undo(const Run *run) {
    for (const History *history = run->histories; history < run->histories + run->history_count;
         history++) {
        for (size_t i = 0; i < sim_history_size(history) / sizeof(Page *); i++) {
            const Page *page = history->pages[i];
            if (page != NULL && page->data != NULL) {
                uint64_t start;
                size_t size = written_part(history, i, &start);
                memcpy(history->memory->data + start, page->data, size);
                memset(history->memory->states + start, page->state, size);
                if (page->states != NULL) {
                    memcpy(history->memory->states + start, page->states, size);
                }
            }
        }
    }
}

static bool open_page(Check *c, size_t index, uint32_t cell_bits) {
    const History *history = c->access->resource->history;
    Page **page = &history->pages[index];
    if (*page == NULL) {
        *page = allocate(c->m, sizeof **page);
        if (*page == NULL) {
            return false;
        }
        (*page)->cell_bits = cell_bits;
    }
    c->page = *page;
    bool must_save =
        c->touch == TOUCH_WRITE && !c->is_shared && c->m->run->threads > 1 && c->page->data == NULL;
    return (c->page->cell_bits <= cell_bits || split_cells(c->m, c->page, cell_bits)) &&
           (!must_save || save_page(c->m, history, index));
}

static void check_lanes(Check *c, uint32_t first, uint32_t end) {
    const Access *access = c->access;
    const uint64_t base = access->resource->history_offset;
    const uint32_t span = access->size * access->count;
    const uint32_t alignment = access->alignment | (uint32_t)base | span | 1U << LARGEST_CELL_BITS;
    const uint32_t cell_bits = highest_bit(alignment & (0 - alignment));
    Locks *locks = c->is_shared ? NULL : c->m->run->locks;
    size_t open = SIZE_MAX;
    for (uint32_t lane = first; lane < end && !c->m->is_stopped; lane++) {
        const uint32_t start = access->offsets[lane];
        for (uint32_t at = start; start != NO_OFFSET && at < start + span;
             at += 1U << c->page->cell_bits) {
            size_t index = (size_t)((base + at) >> PAGE_BITS);
            if (c->page == NULL || index != open) {
                if (locks != NULL && open != SIZE_MAX) {
                    sim_unlock(locks, open % PAGE_LOCKS);
                }
                if (locks != NULL) {
                    sim_lock(locks, index % PAGE_LOCKS);
                }
                open = index;
                if (!open_page(c, index, cell_bits)) {
                    break;
                }
            }
            check_cell(c, (uint32_t)((base + at) % PAGE_SIZE) >> c->page->cell_bits, lane, at);
        }
    }
    if (locks != NULL && open != SIZE_MAX) {
        sim_unlock(locks, open % PAGE_LOCKS);
    }
}

// ---- The log of reads

// Enters those of one resource into its cells, or with NULL those of all.
static void enter_logged_reads(Machine *m, const Resource *resource) {
    Races *r = m->races;
    for (LoggedRead *read = r->log; read < r->log + r->log_count; read++) {
        if (read->first != read->end && (resource == NULL || read->access.resource == resource)) {
            Check check = {m, r, &read->access, TOUCH_READ, read->epoch, true, NULL};
            check_lanes(&check, read->first, read->end);
            read->end = read->first;
        }
    }
}

static void log_read(Machine *m, const Access *access) {
    Races *r = m->races;
    uint32_t capacity = LOG_WORDS / m->lanes;
    if (r->log == NULL) {
        r->log = sim_machine_allocate(m, capacity * sizeof *r->log);
        r->logged_offsets = sim_machine_allocate(m, LOG_WORDS * sizeof(uint32_t));
    } else if (r->log_count == capacity) {
        enter_logged_reads(m, NULL);
        r->log_count = 0;
    }
    if (!m->is_stopped) {
        uint32_t *offsets = r->logged_offsets + (size_t)r->log_count * m->lanes;
        memcpy(offsets + m->first, access->offsets + m->first, lane_count(m) * sizeof *offsets);
        LoggedRead *read = &r->log[r->log_count++];
        *read = (LoggedRead){*access, r->epoch, m->first, m->end};
        read->access.offsets = offsets;
    }
}

bool sim_check_race(Machine *m, const Access *access, Touch touch) {
    Races *r = m->races;
    Resource *resource = access->resource;
    Check check = {m, r, access, touch, r->epoch, resource->tags != NULL, NULL};
    if (check.is_shared && resource->last_write < r->barrier) {
        if (touch == TOUCH_READ) {
            log_read(m, access);
            return !m->is_stopped;
        }
        if (r->log_count != 0) {
            enter_logged_reads(m, resource);
        }
        resource->last_write = r->epoch;
    }
    if (check.is_shared || m->run->threads > 1 || note_workgroup(m)) {
        check_lanes(&check, m->first, m->end);
    }
    return !m->is_stopped;
}
