#include "cache/remote/http.h"

#include "cache/envelope.h"
#include "os/os.h"

#define CURL_DISABLE_TYPECHECK // its macros would replace our calls through pointers
#include <curl/curl.h>
#include <stdlib.h>

enum {
    MOST_REDIRECTIONS = 3,
    STALL_SECONDS = 5,
    LONGEST_TRANSFER_SECONDS = 120,
    // Newer than some of the headers that we build with. Older libraries ignore them.
    OPTION_AWS_SIGV4 = CURLOPTTYPE_OBJECTPOINT + 305,
    OPTION_QUICK_EXIT = CURLOPTTYPE_LONG + 322,
    INFO_CA_FILE = CURLINFO_STRING + 61,
    INFO_RETRY_AFTER = CURLINFO_OFF_T + 57,
    TRUST_THE_SYSTEM = 1 << 4, // CURLSSLOPT_NATIVE_CA
    // From 7.75 on, libcurl accepts the option to sign, but S3 refuses the result.
    OLDEST_THAT_SIGNS = 0x075700,
};

// libcurl is loaded at run time, so that spvgen starts without it, and starts as fast.
#define LIBCURL_FUNCTIONS(X)                                                      \
    X(CURLcode, global_init, long)                                                \
    X(curl_version_info_data *, version_info, CURLversion)                        \
    X(CURL *, easy_init, void)                                                    \
    X(void, easy_cleanup, CURL *)                                                 \
    X(CURLcode, easy_setopt, CURL *, CURLoption, ...)                             \
    X(CURLcode, easy_getinfo, CURL *, CURLINFO, ...)                              \
    X(const char *, easy_strerror, CURLcode)                                      \
    X(CURLM *, multi_init, void)                                                  \
    X(CURLMcode, multi_cleanup, CURLM *)                                          \
    X(CURLMcode, multi_setopt, CURLM *, CURLMoption, ...)                         \
    X(CURLMcode, multi_add_handle, CURLM *, CURL *)                               \
    X(CURLMcode, multi_remove_handle, CURLM *, CURL *)                            \
    X(CURLMcode, multi_perform, CURLM *, int *)                                   \
    X(CURLMcode, multi_wait, CURLM *, struct curl_waitfd *, unsigned, int, int *) \
    X(CURLMsg *, multi_info_read, CURLM *, int *)                                 \
    X(struct curl_slist *, slist_append, struct curl_slist *, const char *)       \
    X(void, slist_free_all, struct curl_slist *)

// NOLINTBEGIN(bugprone-macro-parentheses): a type or a declared name cannot be in parentheses
#define AS_POINTER(Result, name, ...) Result (*name)(__VA_ARGS__);
#define AS_LOOKUP(Result, name, ...)                                                  \
    curl->name = (Result(*)(__VA_ARGS__))os_library_function(library, "curl_" #name); \
    is_complete = is_complete && curl->name;
// NOLINTEND(bugprone-macro-parentheses)

typedef struct Libcurl {
    LIBCURL_FUNCTIONS(AS_POINTER)
} Libcurl;

static bool load_libcurl(Libcurl *curl) {
    static const char *const names[] = {
#if defined(_WIN32)
        "libcurl.dll",
        "libcurl-x64.dll",
        "libcurl-4.dll"
#elif defined(__APPLE__)
        "libcurl.4.dylib"
#else
        "libcurl.so.4",
        "libcurl-gnutls.so.4"
#endif
    };
    OsLibrary *library = NULL;
    for (size_t i = 0; !library && i < COUNT_OF(names); i++) {
        library = os_library_open(names[i]);
    }
    if (!library) {
        return false;
    }
    bool is_complete = true;
    LIBCURL_FUNCTIONS(AS_LOOKUP)
    return is_complete && curl->global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
}

struct HttpClient {
    Libcurl curl;
    const Server *server;
    CURLM *multi;
    struct curl_slist *plain_headers;
    struct curl_slist *server_headers; // those, and the ones with credentials
    HttpRequest *in_flight[HTTP_MOST_IN_FLIGHT];
};

static struct curl_slist *make_headers(const Libcurl *curl, const Server *server) {
    Arena arena = {0};
    StringList lines = {0};
    VEC_PUSH(&arena, &lines, "Content-Type: application/octet-stream");
    if (server && server->s3_region) {
        // The envelope has a digest of its own.
        VEC_PUSH(&arena, &lines, "x-amz-content-sha256: UNSIGNED-PAYLOAD");
        if (server->s3_session_token) {
            VEC_PUSH(&arena, &lines,
                     str_format(&arena, "x-amz-security-token: %s", server->s3_session_token));
        }
    } else {
        VEC_PUSH(&arena, &lines, "x-ms-blob-type: BlockBlob"); // Azure's; others ignore it
        if (server && server->token) {
            VEC_PUSH(&arena, &lines, str_format(&arena, "Authorization: Bearer %s", server->token));
        }
    }
    struct curl_slist *headers = NULL;
    for (size_t i = 0; i < lines.count; i++) {
        headers = curl->slist_append(headers, lines.items[i]);
    }
    arena_free(&arena);
    return headers;
}

HttpClient *http_open(const Server *server, const char **failure) {
    Libcurl curl;
    CURLM *multi = load_libcurl(&curl) ? curl.multi_init() : NULL;
    if (!multi) {
        *failure = "libcurl is not installed, or cannot be loaded";
        return NULL;
    }
    if (server->s3_region && curl.version_info(CURLVERSION_NOW)->version_num < OLDEST_THAT_SIGNS) {
        *failure = "this libcurl is too old to sign requests for S3, which takes version 7.87";
        (void)curl.multi_cleanup(multi);
        return NULL;
    }
    (void)curl.multi_setopt(multi, CURLMOPT_PIPELINING, (long)CURLPIPE_MULTIPLEX);
    (void)curl.multi_setopt(multi, CURLMOPT_MAXCONNECTS, 2L * HTTP_MOST_IN_FLIGHT);
    HttpClient *client = heap_resize(NULL, sizeof *client);
    *client = (HttpClient){.curl = curl,
                           .server = server,
                           .multi = multi,
                           .plain_headers = make_headers(&curl, NULL),
                           .server_headers = make_headers(&curl, server)};
    return client;
}

static HttpRequest **slot_of(HttpClient *client, const HttpRequest *request) {
    HttpRequest **slot = client->in_flight;
    while (*slot != request) {
        slot++;
    }
    return slot;
}

static void end_transfer(HttpClient *client, HttpRequest *request) {
    (void)client->curl.multi_remove_handle(client->multi, request->transfer);
    client->curl.easy_cleanup(request->transfer);
    *slot_of(client, request) = NULL;
}

void http_close(HttpClient *client) {
    for (size_t i = 0; i < HTTP_MOST_IN_FLIGHT; i++) {
        if (client->in_flight[i]) {
            end_transfer(client, client->in_flight[i]);
        }
    }
    (void)client->curl.multi_cleanup(client->multi);
    client->curl.slist_free_all(client->plain_headers);
    client->curl.slist_free_all(client->server_headers);
    free(client);
}

// Returning less than was given ends the transfer.
static size_t receive(char *bytes, size_t item_size, size_t count, void *context) {
    HttpRequest *request = context;
    size_t size = item_size * count;
    request->received += size;
    if (request->received > ENVELOPE_MAX_BYTES) {
        request->failure = "its answer is larger than any entry";
        return 0;
    }
    if (!request->is_put) {
        buf_add_bytes(&request->body, bytes, size);
    }
    return size;
}

static void set_trust(const Libcurl *curl, CURL *transfer, const Server *server) {
    const char *file = server->certificates_file;
    if (file) {
        (void)curl->easy_setopt(transfer, CURLOPT_CAINFO, file);
    } else {
        (void)curl->easy_getinfo(transfer, (CURLINFO)INFO_CA_FILE, &file);
#ifdef _WIN32
        // A libcurl built on OpenSSL would look for a file that only its builder had.
        (void)curl->easy_setopt(transfer, CURLOPT_SSL_OPTIONS, (long)TRUST_THE_SYSTEM);
#endif
    }
    // If it also has a directory of certificates, libcurl parses the file anew for each connection.
    if (file) {
        (void)curl->easy_setopt(transfer, CURLOPT_CAPATH, (const char *)NULL);
    }
}

static bool set_credentials(const Libcurl *curl, CURL *transfer, const Server *server) {
    if (server->s3_region) {
        Arena arena = {0};
        const char *scope = str_format(&arena, "aws:amz:%s:s3", server->s3_region);
        // A libcurl that cannot sign would send the secret itself as a password.
        bool signs = curl->easy_setopt(transfer, (CURLoption)OPTION_AWS_SIGV4, scope) == CURLE_OK &&
                     curl->easy_setopt(transfer, CURLOPT_USERNAME, server->s3_key_id) == CURLE_OK &&
                     curl->easy_setopt(transfer, CURLOPT_PASSWORD, server->s3_secret) == CURLE_OK;
        arena_free(&arena);
        return signs;
    }
    if (!server->token) {
        (void)curl->easy_setopt(transfer, CURLOPT_NETRC, (long)CURL_NETRC_OPTIONAL);
        (void)curl->easy_setopt(transfer, CURLOPT_NETRC_FILE, server->netrc_file);
    }
    return true;
}

static bool start_transfer(HttpClient *client, HttpRequest *request, const char *url,
                           bool with_credentials) {
    const Libcurl *curl = &client->curl;
    CURL *transfer = request->transfer = curl->easy_init();
    if (!transfer) {
        request->failure = "libcurl cannot start a transfer";
        return false;
    }
    *slot_of(client, NULL) = request;
    request->received = 0;
    (void)curl->easy_setopt(transfer, CURLOPT_URL, url);
    (void)curl->easy_setopt(transfer, CURLOPT_PRIVATE, (void *)request);
    (void)curl->easy_setopt(transfer, CURLOPT_WRITEFUNCTION, receive);
    (void)curl->easy_setopt(transfer, CURLOPT_WRITEDATA, (void *)request);
    (void)curl->easy_setopt(transfer, CURLOPT_USERAGENT, "spvgen/" SPVGEN_VERSION);
    // Entries are compressed already. What a server encodes all the same is then decoded.
    (void)curl->easy_setopt(transfer, CURLOPT_ACCEPT_ENCODING, "identity");
    (void)curl->easy_setopt(transfer, CURLOPT_NOSIGNAL, 1L);
    (void)curl->easy_setopt(transfer, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_2TLS);
    (void)curl->easy_setopt(transfer, CURLOPT_PIPEWAIT,
                            (long)str_starts_with(str_from(url), "https:"));
    (void)curl->easy_setopt(transfer, CURLOPT_CONNECTTIMEOUT, (long)STALL_SECONDS);
    (void)curl->easy_setopt(transfer, CURLOPT_LOW_SPEED_LIMIT, 1L);
    (void)curl->easy_setopt(transfer, CURLOPT_LOW_SPEED_TIME, (long)STALL_SECONDS);
    (void)curl->easy_setopt(transfer, CURLOPT_TIMEOUT, (long)LONGEST_TRANSFER_SECONDS);
    // Dropping a transfer then does not wait for a name server.
    (void)curl->easy_setopt(transfer, (CURLoption)OPTION_QUICK_EXIT, 1L);
    (void)curl->easy_setopt(transfer, CURLOPT_HTTPHEADER,
                            with_credentials ? client->server_headers : client->plain_headers);
    set_trust(curl, transfer, client->server);
    if (request->folder_level > 0) {
        (void)curl->easy_setopt(transfer, CURLOPT_CUSTOMREQUEST, "MKCOL");
    } else if (request->is_put) {
        (void)curl->easy_setopt(transfer, CURLOPT_CUSTOMREQUEST, "PUT");
        (void)curl->easy_setopt(transfer, CURLOPT_POSTFIELDSIZE, (long)request->body.len);
        (void)curl->easy_setopt(transfer, CURLOPT_POSTFIELDS, request->body.data);
    } else {
        request->body.len = 0;
    }
    if (with_credentials && !set_credentials(curl, transfer, client->server)) {
        request->failure = "this libcurl was built without signing for S3";
    } else if (curl->multi_add_handle(client->multi, transfer) != CURLM_OK) {
        request->failure = "libcurl cannot start a transfer";
    }
    if (request->failure) {
        end_transfer(client, request);
    }
    return !request->failure;
}

// False, with no failure, if there is no folder at the request's level.
static bool start_at_server(HttpClient *client, HttpRequest *request) {
    Arena arena = {0};
    const char *url = request->folder_level > 0
                          ? server_folder_url(&arena, client->server, request->folder_level)
                          : server_entry_url(&arena, client->server, request->key);
    request->redirections = 0;
    bool started = url && start_transfer(client, request, url, true);
    arena_free(&arena);
    return started;
}

bool http_start(HttpClient *client, HttpRequest *request) {
    *request = (HttpRequest){.key = request->key, .is_put = request->is_put, .body = request->body};
    return start_at_server(client, request);
}

// libcurl could follow it, but would pass some credentials on, which ones depending on its version.
static bool follow(Arena *arena, HttpClient *client, HttpRequest *request, const char *url) {
    Redirection kind = server_judge_redirection(client->server, url);
    bool is_ours = kind == REDIRECTION_SAME_SERVER;
    if (kind == REDIRECTION_REFUSED) {
        request->failure = "it redirects to a less secure protocol";
    } else if (++request->redirections > MOST_REDIRECTIONS) {
        request->failure = "it redirects too often";
    }
    url = is_ours ? server_url_with_user(arena, client->server, url) : url;
    return !request->failure && start_transfer(client, request, url, is_ours);
}

// WebDAV refuses a PUT into a folder that is not there. This climbs to the first folder that can be
// made, makes each on the way down, and ends with the PUT again. True if the request goes on.
static bool make_folders(HttpClient *client, HttpRequest *request) {
    long status = request->status;
    if (request->folder_level == 0) {
        request->refusal = status;
    }
    // 405 says that it exists, so another request has just made it.
    if (request->folder_level > 0 && (status / 100 == 2 || status == 405)) {
        request->has_made_folder = true;
        request->folder_level--;
        return start_at_server(client, request);
    }
    // The standard says 409. Some servers say 404.
    if ((status == 409 || status == 404) && !request->has_made_folder) {
        request->folder_level++;
        if (start_at_server(client, request)) {
            return true;
        }
    }
    request->status = request->refusal;
    return false;
}

// A server that cannot be reached, or says nothing for seconds, is not tried again.
static bool may_pass(CURLcode result, long status) {
    // How a connection's end shows, as after HTTP/2's GOAWAY, depends on libcurl's version.
    static const CURLcode broken_off[] = {
        CURLE_SEND_ERROR, CURLE_RECV_ERROR,   CURLE_GOT_NOTHING,      CURLE_PARTIAL_FILE,
        CURLE_HTTP2,      CURLE_HTTP2_STREAM, CURLE_SEND_FAIL_REWIND,
    };
    for (size_t i = 0; i < COUNT_OF(broken_off); i++) {
        if (result == broken_off[i]) {
            return true;
        }
    }
    return result == CURLE_OK &&
           (status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504));
}

static const char *describe(const Libcurl *curl, CURLcode result) {
    return result == CURLE_PEER_FAILED_VERIFICATION
               ? "its certificate is not trusted, or not for that host; CURL_CA_BUNDLE can name "
                 "the file of a private authority"
               : curl->easy_strerror(result);
}

// NULL if the request goes on at another address.
static HttpRequest *conclude(HttpClient *client, CURL *transfer, CURLcode result) {
    const Libcurl *curl = &client->curl;
    char *owner = NULL;
    const char *location = NULL;
    curl_off_t sent_us = 0;
    curl_off_t answered_us = 0;
    curl_off_t retry_seconds = 0;
    (void)curl->easy_getinfo(transfer, CURLINFO_PRIVATE, &owner);
    HttpRequest *request = (HttpRequest *)(void *)owner;
    (void)curl->easy_getinfo(transfer, CURLINFO_RESPONSE_CODE, &request->status);
    (void)curl->easy_getinfo(transfer, CURLINFO_REDIRECT_URL, &location);
    (void)curl->easy_getinfo(transfer, CURLINFO_PRETRANSFER_TIME_T, &sent_us);
    (void)curl->easy_getinfo(transfer, CURLINFO_STARTTRANSFER_TIME_T, &answered_us);
    (void)curl->easy_getinfo(transfer, (CURLINFO)INFO_RETRY_AFTER, &retry_seconds);
    request->retry_ms =
        retry_seconds > 0 ? (uint64_t)(retry_seconds < 86400 ? retry_seconds : 86400) * 1000 : 0;
    request->may_pass = may_pass(result, request->status);
    request->latency_us = answered_us > sent_us ? (uint64_t)(answered_us - sent_us) : 0;
    if (result != CURLE_OK && !request->failure) {
        request->failure = describe(curl, result);
    }
    // "See other" says that the work is done, and where to read about it.
    if (request->is_put && request->status == 303) {
        request->status = 201;
    }
    Arena arena = {0};
    bool is_redirected = location && !request->failure && request->status / 100 == 3;
    location = is_redirected ? str_copy(&arena, str_from(location)) : NULL;
    end_transfer(client, request);
    bool may_lack_folder =
        request->is_put && !request->failure && !request->may_pass && !client->server->s3_region;
    bool goes_on = is_redirected ? follow(&arena, client, request, location)
                                 : may_lack_folder && make_folders(client, request);
    arena_free(&arena);
    return goes_on ? NULL : request;
}

static HttpRequest *take_finished(HttpClient *client) {
    HttpRequest *request = NULL;
    int left;
    for (CURLMsg *message;
         !request && (message = client->curl.multi_info_read(client->multi, &left)) != NULL;) {
        if (message->msg == CURLMSG_DONE) {
            request = conclude(client, message->easy_handle, message->data.result);
        }
    }
    return request;
}

HttpRequest *http_next_finished(HttpClient *client, int timeout_ms) {
    HttpRequest *request = take_finished(client);
    if (request) {
        return request;
    }
    int count;
    (void)client->curl.multi_wait(client->multi, NULL, 0, timeout_ms, &count);
    (void)client->curl.multi_perform(client->multi, &count);
    return take_finished(client);
}
