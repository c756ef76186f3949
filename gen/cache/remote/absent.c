// remote.h for a build without the remote cache. With no Remote, nothing else is ever called.
#include "cache/remote.h"

Remote *remote_open(const CacheOptions *options, unsigned workers, Diags *diags) {
    (void)workers;
    if (options->remote_url) {
        diag_warning(diags, "remote-cache", NO_LOC,
                     "this spvgen was built with SPVGEN_WITH_REMOTE_CACHE=OFF, and cannot use the "
                     "remote cache");
    }
    return NULL;
}

void remote_close(Remote *remote, Diags *diags) {
    (void)remote, (void)diags;
}

Hash remote_identity(const Remote *remote) {
    (void)remote;
    return (Hash){0};
}

RemoteLookup *remote_ask(Remote *remote, Digest key) {
    (void)remote, (void)key;
    return NULL;
}

bool remote_take(Remote *remote, RemoteLookup *lookup, Arena *arena, Str *payload) {
    (void)remote, (void)lookup, (void)arena, (void)payload;
    return false;
}

void remote_accept(Remote *remote, uint64_t saved_cpu_ns) {
    (void)remote, (void)saved_cpu_ns;
}

void remote_reject(Remote *remote, RemoteLookup *lookup) {
    (void)remote, (void)lookup;
}

const char *remote_miss_reason(Remote *remote, const RemoteLookup *lookup) {
    (void)remote, (void)lookup;
    return NULL;
}

bool remote_wants(Remote *remote, const RemoteLookup *lookup) {
    (void)remote, (void)lookup;
    return false;
}

void remote_offer(Remote *remote, const RemoteLookup *lookup, Str payload) {
    (void)remote, (void)lookup, (void)payload;
}
