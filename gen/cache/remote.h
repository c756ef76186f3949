// A cache on an HTTP server. One thread of its own does all the talking, so that asking and
// offering never wait for the network. Trouble with the server is a miss, and one warning.
#ifndef SPVGEN_CACHE_REMOTE_H
#define SPVGEN_CACHE_REMOTE_H

#include "base/diag.h"
#include "base/hash.h"
#include "cache/options.h"

typedef struct Remote Remote;
typedef struct RemoteLookup RemoteLookup; // lasts until remote_close()

// NULL if no URL is given, or with an error or a warning if it cannot be used. Loads and contacts
// nothing: that waits for the first look-up. `workers` is how many threads compile.
Remote *remote_open(const CacheOptions *options, unsigned workers, Diags *diags);
// Waits for the uploads as long as they make progress, and reports any trouble. Accepts NULL.
void remote_close(Remote *remote, Diags *diags);

// The rest is thread-safe.

Hash remote_identity(const Remote *remote); // tells one URL from another
RemoteLookup *remote_ask(Remote *remote, Digest key);
// Gives the answer once. It waits for it only while waiting has paid off; see remote_accept().
// `payload` belongs to the key, but is otherwise whatever the server's writers put there.
bool remote_take(Remote *remote, RemoteLookup *lookup, Arena *arena, Str *payload);
// The verdict on a payload. The time that it saved may be spent on waiting for others.
void remote_accept(Remote *remote, uint64_t saved_cpu_ns);
void remote_reject(Remote *remote, RemoteLookup *lookup);
// For --explain: why there was no payload.
const char *remote_miss_reason(Remote *remote, const RemoteLookup *lookup);

// After a miss. Asking first saves making a payload that would not be sent.
bool remote_wants(Remote *remote, const RemoteLookup *lookup);
void remote_offer(Remote *remote, const RemoteLookup *lookup, Str payload);

#endif
