// Many GETs and PUTs at once, through libcurl. A client belongs to one thread.
#ifndef SPVGEN_CACHE_REMOTE_HTTP_H
#define SPVGEN_CACHE_REMOTE_HTTP_H

#include "base/str.h"
#include "cache/remote/server.h"

enum { HTTP_MOST_IN_FLIGHT = 64 };

// Fill the first group. It must stay in place, untouched, until it has finished.
typedef struct HttpRequest {
    Digest key;
    bool is_put;
    Buf body; // to send, or as received

    const char *failure; // a constant without secrets, or NULL if there is a `status`
    long status;
    bool may_pass;       // the trouble is of a kind that another try may not meet
    uint64_t retry_ms;   // how long the server asked us to wait before that, or 0
    uint64_t latency_us; // from sending to the answer's first byte

    void *transfer;
    size_t received;
    unsigned redirections;
    unsigned folder_level; // above the entry, while a folder is being made for it
    long refusal;          // the status that set that off
    bool has_made_folder;
} HttpRequest;

typedef struct HttpClient HttpClient;

// Loads libcurl. NULL, with the `failure`, if that cannot be done.
HttpClient *http_open(const Server *server, const char **failure);
// Drops the requests that are in flight.
void http_close(HttpClient *client);
// At most HTTP_MOST_IN_FLIGHT at a time. False, with the request's `failure`, if it cannot start.
// One that has finished may be started again.
bool http_start(HttpClient *client, HttpRequest *request);
// Moves the transfers on. Gives one that has finished, or after about `timeout_ms`, NULL.
HttpRequest *http_next_finished(HttpClient *client, int timeout_ms);

#endif
