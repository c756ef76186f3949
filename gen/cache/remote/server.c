#include "cache/remote/server.h"

#include "os/os.h"

#include <ctype.h>
#include <string.h>

typedef struct Url {
    Str scheme; // "http://", "https://", or empty if it is neither
    Str user;   // with the password and the @
    Str host;   // with the port
    Str path;
    Str query;
} Url;

static Url split(const char *text) {
    Str whole = str_from(text);
    Url url = {.scheme = str_starts_with(whole, "https://")  ? STR("https://")
                         : str_starts_with(whole, "http://") ? STR("http://")
                                                             : STR("")};
    const char *rest = text + url.scheme.len;
    url.host = (Str){rest, strcspn(rest, "/?#")};
    url.user.ptr = rest;
    rest += url.host.len;
    for (size_t at; (at = str_find(url.host, STR("@"))) != STR_NOT_FOUND;) {
        url.host = str_skip(url.host, at + 1);
    }
    url.user.len = (size_t)(url.host.ptr - url.user.ptr);
    url.path = (Str){rest, strcspn(rest, "?#")};
    url.query = str_from(rest + url.path.len);
    return url;
}

static bool is_printable(Str text) {
    for (size_t i = 0; i < text.len; i++) {
        if ((unsigned char)text.ptr[i] <= ' ' || text.ptr[i] == 0x7F) {
            return false;
        }
    }
    return true;
}

static const char *path_setting(const char *name) {
    const char *value = os_environment(name);
    return value && value[0] ? value : NULL;
}

// A secret read from a file often keeps its line end. One inside it would start another header.
static const char *header_setting(Arena *arena, const char *name, Diags *diags) {
    const char *value = os_environment(name);
    Str trimmed = str_trim(str_from(value ? value : ""));
    if (!is_printable(trimmed)) {
        diag_error(diags, NO_LOC, "$%s holds a space or a control character", name);
    }
    return trimmed.len > 0 ? str_copy(arena, trimmed) : NULL;
}

static void read_credentials(Arena *arena, Server *server, Diags *diags) {
    server->netrc_file = path_setting("NETRC");
    server->certificates_file = path_setting("CURL_CA_BUNDLE");
    if (!server->certificates_file) {
        server->certificates_file = path_setting("SSL_CERT_FILE");
    }
    server->token = header_setting(arena, "SPVGEN_REMOTE_CACHE_TOKEN", diags);
    server->s3_region = header_setting(arena, "SPVGEN_REMOTE_CACHE_S3_REGION", diags);
    if (server->s3_region) {
        server->s3_key_id = header_setting(arena, "AWS_ACCESS_KEY_ID", diags);
        server->s3_secret = header_setting(arena, "AWS_SECRET_ACCESS_KEY", diags);
        server->s3_session_token = header_setting(arena, "AWS_SESSION_TOKEN", diags);
    }
    // A job without the secrets, such as one for a fork, can still read a public bucket.
    if (!server->s3_key_id || !server->s3_secret) {
        server->lacks_s3_keys = server->s3_region != NULL;
        server->s3_region = server->s3_session_token = NULL;
    }
}

bool server_describe(Arena *arena, const char *text, Server *server, Diags *diags) {
    text = str_copy(arena, str_trim(str_from(text)));
    Url url = split(text);
    // An @ after the host is the end of a password that has a bare / or ? in it.
    const char *fault =
        url.scheme.len == 0 ? "must start with http:// or https://"
        : url.host.len == 0 ? "has no host"
        : !is_printable(str_from(text)) || strchr(text, '#') || strchr(url.path.ptr, '@')
            ? "has a space, # or @ that must be percent-encoded"
            : NULL;
    if (fault) {
        diag_error(diags, NO_LOC, "the remote cache's URL %s", fault);
        return false;
    }
    while (str_ends_with(url.path, "/")) {
        url.path.len--;
    }
    *server =
        (Server){.shown = str_format(arena, "%.*s%.*s%.*s", STR_ARG(url.scheme), STR_ARG(url.host),
                                     STR_ARG(url.path)),
                 .base = str_copy(arena, (Str){text, (size_t)(url.path.ptr - text) + url.path.len}),
                 .query = url.query.ptr};
    size_t earlier_errors = diags->error_count;
    read_credentials(arena, server, diags);
    return diags->error_count == earlier_errors;
}

// This is the layout of Bazel's and ccache's HTTP caches, so a server set up for them will do.
const char *server_entry_url(Arena *arena, const Server *server, Digest key) {
    char hex[DIGEST_HEX_SIZE];
    digest_to_hex(key, hex);
    return str_format(arena, "%s/ac/%s%s", server->base, hex, server->query);
}

const char *server_folder_url(Arena *arena, const Server *server, unsigned level) {
    Str folder = str_from(str_format(arena, "%s/ac", server->base));
    size_t root = (size_t)(split(folder.ptr).path.ptr - folder.ptr);
    while (level > 1 && folder.len > root) {
        level -= folder.ptr[--folder.len] == '/';
    }
    return folder.len > root ? str_format(arena, "%.*s/%s", STR_ARG(folder), server->query) : NULL;
}

const char *server_advice(const Server *server, bool is_put, long status) {
    bool is_s3 = server->s3_region != NULL;
    switch (status) {
    case 301:
    case 400:
        return is_s3 ? "check the bucket's region, and that the session token has not expired"
               : is_put && status == 400
                   ? "if it is bazel-remote, it needs --disable_http_ac_validation"
                   : NULL;
    case 401:
    case 403:
        return server->lacks_s3_keys && !is_put ? "the request was not signed, for lack of "
                                                  "AWS_ACCESS_KEY_ID or AWS_SECRET_ACCESS_KEY"
               : is_put ? "check that the credentials may write, or pass --remote-read-only"
               : is_s3  ? "check the credentials, and that they may list the bucket"
               : server->query[0]
                   ? "check the credentials, and that the URL's signature has not expired"
                   : "check the credentials";
    case 404:
    case 409:
        return !is_put ? NULL
               : is_s3 ? (status == 404 ? "check the bucket's name" : NULL)
                       : "the URL's folder is missing, and the server would not make it";
    case 405:
    case 501:
        return is_put ? "allow PUT on the server, or pass --remote-read-only" : NULL;
    case 407:
        return "the proxy wants a user and password, which go in its URL";
    case 413:
        return "let the server take bodies of up to 16 MiB";
    case 507:
        return "it is out of space";
    default:
        return NULL;
    }
}

static Str without_usual_port(Url url) {
    const char *port = str_equal(url.scheme, STR("https://")) ? ":443" : ":80";
    return str_slice(url.host, 0,
                     url.host.len - (str_ends_with(url.host, port) ? strlen(port) : 0));
}

// A move from HTTP to HTTPS on their usual ports stays on the server.
static bool is_same_server(Url from, Url to) {
    Str left = without_usual_port(from);
    Str right = without_usual_port(to);
    bool is_same = left.len == right.len;
    for (size_t i = 0; is_same && i < left.len; i++) {
        is_same = tolower((unsigned char)left.ptr[i]) == tolower((unsigned char)right.ptr[i]);
    }
    return is_same;
}

Redirection server_judge_redirection(const Server *server, const char *url) {
    Url from = split(server->base);
    Url to = split(url);
    if (to.scheme.len < from.scheme.len) {
        return REDIRECTION_REFUSED;
    }
    return is_same_server(from, to) && !strchr(url, '\\') ? REDIRECTION_SAME_SERVER
                                                          : REDIRECTION_ELSEWHERE;
}

const char *server_url_with_user(Arena *arena, const Server *server, const char *url) {
    Url to = split(url);
    Str user = split(server->base).user;
    return str_format(arena, "%.*s%.*s%s", STR_ARG(to.scheme), STR_ARG(user), to.host.ptr);
}
