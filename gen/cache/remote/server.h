// Where the remote cache is, and how to prove who we are.
#ifndef SPVGEN_CACHE_REMOTE_SERVER_H
#define SPVGEN_CACHE_REMOTE_SERVER_H

#include "base/diag.h"
#include "base/hash.h"

// Only `shown` may appear in a message. Every other string may hold a secret, or be NULL.
typedef struct Server {
    const char *shown; // the URL without its user, password and query
    const char *base;  // the URL up to its query, without a last slash
    const char *query; // with its '?', or ""
    const char *token;
    const char *s3_region; // if set, requests are signed with the next three
    const char *s3_key_id;
    const char *s3_secret;
    const char *s3_session_token;
    bool lacks_s3_keys; // so requests go unsigned
    const char *netrc_file;
    const char *certificates_file;
} Server;

// Reads the credentials from the environment.
bool server_describe(Arena *arena, const char *url, Server *server, Diags *diags);
const char *server_entry_url(Arena *arena, const Server *server, Digest key);
// Level 1 holds the entries, and level 2 holds that. NULL from the server's root on.
const char *server_folder_url(Arena *arena, const Server *server, unsigned level);
// What to do about that status, or NULL if there is nothing sure to say.
const char *server_advice(const Server *server, bool is_put, long status);

typedef enum Redirection {
    REDIRECTION_REFUSED,   // to another protocol, or from HTTPS to HTTP
    REDIRECTION_ELSEWHERE, // to another host or port, which gets no credentials
    REDIRECTION_SAME_SERVER,
} Redirection;
Redirection server_judge_redirection(const Server *server, const char *url);
// `url`, which is on the same server, with the user and password of the cache's own URL.
const char *server_url_with_user(Arena *arena, const Server *server, const char *url);

#endif
