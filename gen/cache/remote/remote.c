// What is sent when, and how long anybody waits.
//
// A build must be hardly slower with a bad server than with none. So workers share a balance of
// patience: waiting for an answer spends it, and each hit adds the time that it saved. With none
// left, a worker compiles what has not arrived.
//
// A request that meets passing trouble is sent again after a pause. It keeps its place among those
// in flight meanwhile, so a server that fails everything sees no further entries.
#include "cache/remote.h"

#include "cache/envelope.h"
#include "cache/remote/http.h"
#include "os/os.h"

#include <stdlib.h>

enum {
    DEFAULT_PATIENCE_MS = 600,
    FIRST_IN_FLIGHT = 4,
    MOST_BYTES_HELD = 256 << 20, // of answers not yet taken, and likewise of uploads not yet sent
    LEAST_UPLOAD_WAIT_MS = 5000,
    POLL_MS = 5,              // new requests wait this long at most while others are in flight
    FIRST_PAUSE_MS = 20,      // before a retry; it doubles with each fruitless try
    LONGEST_PAUSE_MS = 5000,  // that a server may ask for
    MOST_FRUITLESS_TRIES = 4, // in a row, while no other request succeeds either
    MOST_TRIES = 10,
    THREAD_STACK_SIZE = 1 << 20,
};
#define NS_PER_MS INT64_C(1000000)

typedef enum RequestState { REQUEST_QUEUED, REQUEST_IN_FLIGHT, REQUEST_DONE } RequestState;

// An upload is one of these too.
struct RemoteLookup {
    HttpRequest http; // first, so that a finished request leads here
    RequestState state;
    const char *miss_reason; // NULL until it is known to be a miss
    bool is_damaged;
    unsigned failed_tries;
    unsigned fruitless_tries;
    size_t successes_seen; // the remote's count when it last failed
    uint64_t retry_at;
};
typedef RemoteLookup Request;

typedef struct Queue {
    VEC(Request *) list;
    size_t first;
    size_t bytes_held;
} Queue;

struct Remote {
    Server server;
    Hash identity;
    bool ignores_existing;
    unsigned workers;
    int64_t first_patience_ns;

    OsMutex *mutex; // for all that follows
    OsCondition *has_work;
    OsCondition *has_answer;
    Arena arena;
    OsThread *thread;
    uint64_t started_at;
    VEC(Request *) requests; // all that were ever queued
    Queue lookups;
    Queue uploads;
    size_t in_flight;
    Request *paused[HTTP_MOST_IN_FLIGHT]; // which count as in flight
    size_t paused_count;
    size_t successes[2]; // of GET and of PUT
    size_t uploads_unfinished;
    size_t window;                // how many may be in flight
    uint64_t least_latency_us[2]; // of GET and of PUT
    uint64_t silent_since;

    int64_t patience_ns;
    unsigned waiters;
    uint64_t charged_until;

    bool is_asking;
    bool is_uploading;
    bool is_closing;
    const char *warning; // the first trouble
};

static const char not_asked[] = "it was not asked, after its earlier trouble";

static Request *dequeue(Queue *queue, bool from_the_back) {
    while (queue->first < queue->list.count) {
        Request *request = queue->list.items[from_the_back ? --queue->list.count : queue->first++];
        if (request->state == REQUEST_QUEUED) {
            return request;
        }
    }
    return NULL;
}

static void drop_body(Queue *queue, Request *request) {
    queue->bytes_held -= request->http.body.len;
    buf_free(&request->http.body);
}

static void note_trouble(Remote *remote, const char *consequence, const char *cause) {
    if (!remote->warning) {
        remote->warning = str_format(&remote->arena, "the remote cache at %s %s: %s",
                                     remote->server.shown, consequence, cause);
    }
}

static void stop_uploading(Remote *remote) {
    remote->is_uploading = false;
    for (Request *upload; (upload = dequeue(&remote->uploads, false)) != NULL;) {
        upload->state = REQUEST_DONE;
        drop_body(&remote->uploads, upload);
        remote->uploads_unfinished--;
    }
}

static void stop_asking(Remote *remote, const char *cause) {
    note_trouble(remote, "was not used for the rest of this run", cause);
    remote->is_asking = false;
    os_condition_wake_all(remote->has_answer);
}

// The network's thread

static const char *describe_failure(Remote *remote, const HttpRequest *http) {
    if (http->failure) {
        return http->failure;
    }
    const char *advice = server_advice(&remote->server, http->is_put, http->status);
    return str_format(&remote->arena, "it answered a %s with status %ld%s%s",
                      http->is_put ? "PUT" : "GET", http->status, advice ? "; " : "",
                      advice ? advice : "");
}

// More requests at once help only while the network is what takes the time. Once answers slow
// down, they are queueing at the server, and a small one would start to drop connections.
static void adjust_window(Remote *remote, const HttpRequest *http) {
    enum { NOISE_US = 500 };
    uint64_t *least = &remote->least_latency_us[http->is_put];
    *least = *least == 0 || http->latency_us < *least ? http->latency_us : *least;
    if (http->latency_us <= 2 * *least + NOISE_US && remote->window < HTTP_MOST_IN_FLIGHT) {
        remote->window++;
    }
}

static bool is_wanted(const Remote *remote, const Request *request) {
    return request->http.is_put ? remote->is_uploading : remote->is_asking;
}

// False if the request is to fail instead.
static bool pause_for_retry(Remote *remote, Request *request) {
    const HttpRequest *http = &request->http;
    if (!http->may_pass || !is_wanted(remote, request)) {
        return false;
    }
    size_t successes = remote->successes[http->is_put];
    request->fruitless_tries =
        successes == request->successes_seen ? request->fruitless_tries + 1 : 1;
    request->successes_seen = successes;
    if (++request->failed_tries == MOST_TRIES || request->fruitless_tries == MOST_FRUITLESS_TRIES ||
        http->retry_ms > LONGEST_PAUSE_MS) {
        return false;
    }
    // The clock's low digits keep requests that failed together from coming back together.
    uint64_t now = os_clock_ns();
    uint64_t pause_ms = (uint64_t)FIRST_PAUSE_MS << (request->fruitless_tries - 1);
    pause_ms += now / 1000 % pause_ms;
    request->retry_at = now + (pause_ms > http->retry_ms ? pause_ms : http->retry_ms) * NS_PER_MS;
    remote->paused[remote->paused_count++] = request;
    remote->window = remote->window / 2 > FIRST_IN_FLIGHT ? remote->window / 2 : FIRST_IN_FLIGHT;
    return true;
}

static void conclude(Remote *remote, Request *request) {
    HttpRequest *http = &request->http;
    bool is_absent = !http->failure && !http->is_put && http->status == 404;
    bool failed = http->failure || (http->status / 100 != 2 && !is_absent);
    const char *failure = failed ? describe_failure(remote, http) : NULL;
    request->state = REQUEST_DONE;
    remote->in_flight--;
    remote->silent_since = os_clock_ns();
    if (!failed) {
        remote->successes[http->is_put]++;
        adjust_window(remote, http);
    }
    if (http->is_put) {
        remote->uploads_unfinished--;
        drop_body(&remote->uploads, request);
    } else {
        if (!request->miss_reason) {
            request->miss_reason = is_absent ? "it has no such entry" : failure;
        }
        if (request->miss_reason) {
            buf_free(&http->body);
        }
        remote->lookups.bytes_held += http->body.len;
    }
    // Others got through between its tries, so the trouble is with this entry alone.
    bool is_alone = http->may_pass && request->failed_tries > request->fruitless_tries;
    if (failed && http->is_put) {
        note_trouble(remote, "did not get all of this run's results", failure);
    } else if (failed && is_alone) {
        note_trouble(remote, "did not answer for every entry", failure);
    } else if (failed) {
        stop_asking(remote, failure);
    }
    if (failed && !is_alone) {
        stop_uploading(remote);
    }
    os_condition_wake_all(remote->has_answer);
}

// Workers without patience compile from the front, so the network then starts at the other end.
static Request *next_to_start(Remote *remote) {
    if (remote->in_flight >= remote->window) {
        return NULL;
    }
    bool may_ask =
        remote->is_asking && !remote->is_closing && remote->lookups.bytes_held < MOST_BYTES_HELD;
    Request *lookup = may_ask ? dequeue(&remote->lookups, remote->patience_ns <= 0) : NULL;
    return lookup ? lookup : dequeue(&remote->uploads, false);
}

static void start_requests(Remote *remote, HttpClient *client) {
    uint64_t now = os_clock_ns();
    for (size_t i = remote->paused_count; i-- > 0;) {
        Request *request = remote->paused[i];
        if (request->retry_at <= now || !is_wanted(remote, request)) {
            remote->paused[i] = remote->paused[--remote->paused_count];
            if (!is_wanted(remote, request) || !http_start(client, &request->http)) {
                conclude(remote, request);
            }
        }
    }
    for (Request *request; (request = next_to_start(remote)) != NULL;) {
        if (remote->in_flight++ == 0) {
            remote->silent_since = os_clock_ns();
        }
        request->state = REQUEST_IN_FLIGHT;
        if (!http_start(client, &request->http)) {
            conclude(remote, request);
        }
    }
}

// At the end, uploads may take as long again as the work did, while the server keeps answering.
static bool has_waited_enough(const Remote *remote, uint64_t closed_at) {
    uint64_t now = os_clock_ns();
    uint64_t worked = closed_at - remote->started_at;
    return (int64_t)(now - remote->silent_since) > remote->first_patience_ns * 3 / 2 ||
           (now - closed_at > worked && now - closed_at > LEAST_UPLOAD_WAIT_MS * NS_PER_MS);
}

static void serve(Remote *remote, HttpClient *client) {
    uint64_t closed_at = 0;
    for (;;) {
        start_requests(remote, client);
        closed_at = closed_at == 0 && remote->is_closing ? os_clock_ns() : closed_at;
        if (closed_at != 0 &&
            (remote->uploads_unfinished == 0 || (!remote->is_uploading && !remote->is_asking) ||
             has_waited_enough(remote, closed_at))) {
            return;
        }
        if (remote->in_flight == remote->paused_count) {
            os_condition_wait(remote->has_work, remote->mutex, remote->in_flight ? POLL_MS : 1000);
            continue;
        }
        os_mutex_unlock(remote->mutex);
        HttpRequest *finished = http_next_finished(client, POLL_MS);
        os_mutex_lock(remote->mutex);
        if (finished && !pause_for_retry(remote, (Request *)finished)) {
            conclude(remote, (Request *)finished);
        }
    }
}

static void run_network_thread(void *argument) {
    Remote *remote = argument;
    const char *failure = NULL;
    os_ignore_broken_pipes_on_this_thread();
    HttpClient *client = http_open(&remote->server, &failure);
    os_mutex_lock(remote->mutex);
    if (client) {
        serve(remote, client);
    } else {
        stop_asking(remote, failure);
        stop_uploading(remote);
    }
    os_mutex_unlock(remote->mutex);
    if (client) {
        http_close(client);
    }
}

// The workers' side

static void enqueue(Remote *remote, Queue *queue, Request *request) {
    VEC_PUSH(&remote->arena, &queue->list, request);
    VEC_PUSH(&remote->arena, &remote->requests, request);
    os_condition_wake_all(remote->has_work);
    if (remote->started_at == 0) {
        remote->started_at = os_clock_ns();
        remote->thread = os_thread_start(run_network_thread, remote, THREAD_STACK_SIZE);
        if (!remote->thread) {
            stop_asking(remote, "the system refused a thread for it");
            stop_uploading(remote);
        }
    }
}

Hash remote_identity(const Remote *remote) {
    return remote->identity;
}

RemoteLookup *remote_ask(Remote *remote, Digest key) {
    os_mutex_lock(remote->mutex);
    Request *lookup = ARENA_NEW(&remote->arena, Request);
    lookup->http.key = key;
    if (remote->is_asking && !remote->ignores_existing) {
        enqueue(remote, &remote->lookups, lookup);
    } else {
        lookup->state = REQUEST_DONE;
        lookup->miss_reason = remote->ignores_existing ? "it is not being read" : not_asked;
    }
    os_mutex_unlock(remote->mutex);
    return lookup;
}

// Time in which several workers wait counts once.
static void charge_for_waiting(Remote *remote) {
    uint64_t now = os_clock_ns();
    remote->patience_ns -= remote->waiters > 0 ? (int64_t)(now - remote->charged_until) : 0;
    remote->charged_until = now;
}

static void await_answer(Remote *remote, const Request *lookup) {
    charge_for_waiting(remote);
    remote->waiters++;
    while (lookup->state != REQUEST_DONE && remote->is_asking && remote->patience_ns > 0) {
        os_condition_wait(remote->has_answer, remote->mutex,
                          (unsigned)(remote->patience_ns / NS_PER_MS) + 1);
        charge_for_waiting(remote);
    }
    remote->waiters--;
}

bool remote_take(Remote *remote, RemoteLookup *lookup, Arena *arena, Str *payload) {
    Buf envelope = {0};
    os_mutex_lock(remote->mutex);
    await_answer(remote, lookup);
    if (lookup->state != REQUEST_DONE) {
        lookup->miss_reason = remote->is_asking ? "it did not answer in time" : not_asked;
        lookup->state = lookup->state == REQUEST_QUEUED ? REQUEST_DONE : lookup->state;
    }
    bool arrived = !lookup->miss_reason;
    if (arrived) {
        envelope = lookup->http.body;
        lookup->http.body = (Buf){0};
        if (remote->lookups.bytes_held >= MOST_BYTES_HELD) {
            os_condition_wake_all(remote->has_work);
        }
        remote->lookups.bytes_held -= envelope.len;
    }
    os_mutex_unlock(remote->mutex);
    bool opened = arrived && envelope_open(lookup->http.key, buf_str(&envelope), arena, payload);
    if (arrived && !opened) {
        remote_reject(remote, lookup);
    }
    buf_free(&envelope);
    return opened;
}

void remote_accept(Remote *remote, uint64_t saved_cpu_ns) {
    const uint64_t most_believed = 10000 * NS_PER_MS;
    os_mutex_lock(remote->mutex);
    remote->patience_ns +=
        (int64_t)((saved_cpu_ns < most_believed ? saved_cpu_ns : most_believed) / remote->workers);
    os_mutex_unlock(remote->mutex);
}

void remote_reject(Remote *remote, RemoteLookup *lookup) {
    os_mutex_lock(remote->mutex);
    lookup->miss_reason = "its entry is damaged";
    lookup->is_damaged = true;
    stop_asking(remote, "it sent a damaged entry");
    os_mutex_unlock(remote->mutex);
}

const char *remote_miss_reason(Remote *remote, const RemoteLookup *lookup) {
    os_mutex_lock(remote->mutex);
    const char *reason = lookup->miss_reason;
    os_mutex_unlock(remote->mutex);
    return reason;
}

// A damaged entry is still replaced, or it would stop every later run too.
bool remote_wants(Remote *remote, const RemoteLookup *lookup) {
    os_mutex_lock(remote->mutex);
    bool wants = remote->is_uploading && lookup->miss_reason &&
                 (remote->is_asking || lookup->is_damaged) &&
                 remote->uploads.bytes_held < MOST_BYTES_HELD;
    os_mutex_unlock(remote->mutex);
    return wants;
}

void remote_offer(Remote *remote, const RemoteLookup *lookup, Str payload) {
    Buf envelope = {0};
    bool sealed = envelope_seal(lookup->http.key, payload, &envelope);
    os_mutex_lock(remote->mutex);
    if (sealed && remote->is_uploading) {
        Request *upload = ARENA_NEW(&remote->arena, Request);
        upload->http = (HttpRequest){.key = lookup->http.key, .is_put = true};
        buf_add(&upload->http.body, buf_str(&envelope)); // without the room that sealing took
        remote->uploads.bytes_held += envelope.len;
        remote->uploads_unfinished++;
        enqueue(remote, &remote->uploads, upload);
    }
    os_mutex_unlock(remote->mutex);
    buf_free(&envelope);
}

static int64_t read_patience_ms(Diags *diags) {
    static const char name[] = "SPVGEN_REMOTE_CACHE_WAIT_MS";
    const char *text = os_environment(name);
    if (!text || !text[0]) {
        return DEFAULT_PATIENCE_MS;
    }
    char *end;
    long milliseconds = strtol(text, &end, 10);
    if (*end || milliseconds < 1 || milliseconds > 1000000) {
        diag_error(diags, NO_LOC, "$%s must be a number from 1 to 1000000", name);
        return 0;
    }
    return milliseconds;
}

Remote *remote_open(const CacheOptions *options, unsigned workers, Diags *diags) {
    if (!options->remote_url) {
        return NULL;
    }
    Arena arena = {0};
    Server server;
    int64_t patience_ns = read_patience_ms(diags) * NS_PER_MS;
    if (patience_ns == 0 || !server_describe(&arena, options->remote_url, &server, diags)) {
        arena_free(&arena);
        return NULL;
    }
    Remote *remote = heap_resize(NULL, sizeof *remote);
    *remote = (Remote){.server = server,
                       .identity = hash_str(str_from(options->remote_url)),
                       .ignores_existing = options->force_rebuild,
                       .workers = workers,
                       .first_patience_ns = patience_ns,
                       .mutex = os_mutex_create(),
                       .has_work = os_condition_create(),
                       .has_answer = os_condition_create(),
                       .arena = arena,
                       .window = FIRST_IN_FLIGHT,
                       .patience_ns = patience_ns,
                       .is_asking = true,
                       .is_uploading = !options->remote_read_only};
    return remote;
}

void remote_close(Remote *remote, Diags *diags) {
    if (!remote) {
        return;
    }
    os_mutex_lock(remote->mutex);
    remote->is_closing = true;
    os_condition_wake_all(remote->has_work);
    os_mutex_unlock(remote->mutex);
    if (remote->thread) {
        os_thread_join(remote->thread);
    }
    if (remote->paused_count > 0) {
        note_trouble(remote, "did not recover in time",
                     describe_failure(remote, &remote->paused[0]->http));
    } else if (remote->in_flight > 0 || remote->uploads_unfinished > 0) {
        note_trouble(remote, "did not answer in time",
                     "SPVGEN_REMOTE_CACHE_WAIT_MS sets how long to wait for it");
    }
    if (remote->warning) {
        diag_warning(diags, "remote-cache", NO_LOC, "%s", remote->warning);
    }
    for (size_t i = 0; i < remote->requests.count; i++) {
        buf_free(&remote->requests.items[i]->http.body);
    }
    os_condition_destroy(remote->has_work);
    os_condition_destroy(remote->has_answer);
    os_mutex_destroy(remote->mutex);
    arena_free(&remote->arena);
    free(remote);
}
