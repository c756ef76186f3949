// A template's includes are looked for among the generated files, then in each -I directory.
// A file on disk looks beside itself first, as with glslc; a plain shader then tries -I before
// the generated files.
#include "compile/includes.h"

#include "base/path.h"
#include "source/source.h"

#include <errno.h>
#include <string.h>

GlslFile glsl_file_make(const char *path, Str authored, const Expansion *expansion) {
    Str text = expansion ? expansion->text : authored;
    return (GlslFile){.path = path,
                      .authored = authored,
                      .expansion = expansion,
                      .text = text,
                      .hash = hash_str(text)};
}

void include_search_init(IncludeSearch *search, StringList directories) {
    *search = (IncludeSearch){.directories = directories, .mutex = os_mutex_create()};
}

// A $ elsewhere, as in a comment's $Id$, must not expose plain GLSL to escapes and LINT markers.
static bool uses_template_language(Str text) {
    for (Str line; str_next_line(&text, &line);) {
        if (str_starts_with(str_trim(line), "$") || str_contains(line, "${")) {
            return true;
        }
    }
    return false;
}

// The directory counts, and not the file, since a header's own includes start from there.
static Hash place_of(Arena *arena, const char *path) {
    const char *directory = path_directory(arena, path);
    OsFileInfo info;
    if (!os_file_info(directory[0] ? directory : ".", &info) || info.inode == 0) {
        return hash_str(str_from(path));
    }
    Hash place = {info.device, info.inode};
    hash_add_text(&place, path_file_name(path));
    return place;
}

void include_search_add(IncludeSearch *search, const GlslFile *generated, bool has_variants) {
    map_put(&search->arena, &search->generated, str_from(generated->generated_name), generated);
    if (!has_variants && !generated->unusable && uses_template_language(generated->authored)) {
        Hash *place = ARENA_NEW(&search->arena, Hash);
        *place = place_of(&search->arena, generated->path);
        map_put(&search->arena, &search->templated, hash_as_key(place), generated);
    }
}

static const GlslFile *read_from_disk(Arena *arena, const char *path) {
    OsFileInfo info;
    bool absent =
        os_file_info(path, &info) ? info.kind == OS_DIRECTORY : errno == ENOENT || errno == ENOTDIR;
    if (absent) {
        return NULL;
    }
    Diags *diags = ARENA_NEW(arena, Diags);
    Str text = STR("");
    bool readable = source_read(arena, path, &text, diags);
    GlslFile *file = ARENA_NEW(arena, GlslFile);
    *file = glsl_file_make(path, readable ? text : STR(""), NULL);
    file->place = place_of(arena, path);
    if (readable) {
        diags_free(diags);
    } else {
        file->unusable = diags;
    }
    return file;
}

const GlslFile *include_search_probe(IncludeSearch *search, const char *path) {
    os_mutex_lock(search->mutex);
    Probe *probe = map_get(&search->probed, str_from(path));
    if (!probe) {
        probe = ARENA_NEW(&search->arena, Probe);
        probe->path = str_copy(&search->arena, str_from(path));
        probe->file = read_from_disk(&search->arena, probe->path);
        map_put(&search->arena, &search->probed, str_from(probe->path), probe);
        VEC_PUSH(&search->arena, &search->probes, probe);
    }
    os_mutex_unlock(search->mutex);
    return probe->file;
}

void include_search_free(IncludeSearch *search) {
    for (size_t i = 0; i < search->probes.count; i++) {
        const GlslFile *file = search->probes.items[i]->file;
        if (file && file->unusable) {
            diags_free((Diags *)file->unusable);
        }
    }
    os_mutex_destroy(search->mutex);
    arena_free(&search->arena);
}

// The maps of a log. Index 0, the shader, also stands for "not there".
static size_t index_in(const Map *map, Str key) {
    const size_t *index = map_get(map, key);
    return index ? *index : 0;
}

static void index_last_item(IncludeLog *log, Map *map, Str key) {
    if (!map_get(map, key)) {
        size_t *index = ARENA_NEW(log->scratch, size_t);
        *index = log->list.count - 1;
        map_put(log->scratch, map, (Str){str_copy(log->scratch, key), key.len}, index);
    }
}

static Str file_key(const GlslFile *const *file) {
    return (Str){(const char *)file, sizeof *file};
}

static Hash content_of(const GlslFile *file) {
    Hash content = file->place;
    hash_add(&content, file->hash);
    return content;
}

// Without this, headers that include each other through ".." would be new files for ever.
static const GlslFile *first_spelling(const IncludeLog *log, const GlslFile *file) {
    Hash content = file ? content_of(file) : (Hash){0};
    size_t earlier = file ? index_in(&log->by_content, hash_as_key(&content)) : 0;
    return earlier > 0 ? log->list.items[earlier].file : file;
}

static const GlslFile *look_in(const IncludeLog *log, const char *directory, const char *name) {
    const char *path = path_tidy(log->arena, path_join(log->arena, directory, name));
    const GlslFile *file = include_search_probe(log->search, path);
    const GlslFile *expanded =
        file ? map_get(&log->search->templated, hash_as_key(&file->place)) : NULL;
    return expanded ? expanded : first_spelling(log, file);
}

static const GlslFile *find_file(const IncludeLog *log, const GlslFile *includer, const char *name,
                                 bool quoted) {
    if (path_is_absolute(name)) {
        return look_in(log, "", name);
    }
    const GlslFile *generated = map_get(&log->search->generated, str_from(name));
    bool is_plain = !log->list.items[0].file->generated_name;
    const GlslFile *file = NULL;
    if (quoted && (is_plain || !includer->generated_name)) {
        file = look_in(log, path_directory(log->arena, includer->path), name);
    }
    if (!file && !is_plain) {
        file = generated;
    }
    for (size_t i = 0; !file && i < log->search->directories.count; i++) {
        file = look_in(log, log->search->directories.items[i], name);
    }
    if (!file && generated && !uses_template_language(generated->authored)) {
        file = look_in(log, "", generated->path); // only a plain shader comes this far
    }
    return file ? file : generated;
}

size_t include_log_find(const IncludeLog *log, Str name) {
    return index_in(&log->by_name, name);
}

bool include_log_is_first_use(const IncludeLog *log, size_t index) {
    return log->list.items[index].is_first_use;
}

// The compiler tells us who is including only by this name, so each file needs its own.
static void choose_name(const IncludeLog *log, Inclusion *inclusion, const char *requested) {
    const GlslFile *file = inclusion->file;
    const size_t *earlier = map_get(&log->by_file, file_key(&file));
    if (earlier) {
        inclusion->name = log->list.items[*earlier].name;
        return;
    }
    const char *name = file->generated_name
                           ? path_join(log->arena, log->generated_prefix, file->generated_name)
                           : requested;
    while (map_get(&log->by_name, str_from(name))) {
        name = str_format(log->arena, "%s~%zu", name, log->list.count);
    }
    inclusion->name = name;
    inclusion->is_first_use = true;
}

static void add_item(IncludeLog *log, Inclusion inclusion) {
    VEC_PUSH(log->arena, &log->list, inclusion);
    if (inclusion.is_first_use) {
        index_last_item(log, &log->by_name, str_from(inclusion.name));
        index_last_item(log, &log->by_file, file_key(&inclusion.file));
    }
    if (inclusion.is_first_use && log->list.count > 1) {
        Hash content = content_of(inclusion.file);
        index_last_item(log, &log->by_content, hash_as_key(&content));
    }
}

void include_log_start(IncludeLog *log, const GlslFile *shader, const char *name) {
    *log = (IncludeLog){.search = log->search,
                        .arena = log->arena,
                        .scratch = log->scratch ? log->scratch : log->arena,
                        .generated_prefix = log->generated_prefix,
                        .list = {log->list.items, 0, log->list.capacity}};
    add_item(log, (Inclusion){.requested = "", .file = shader, .name = name, .is_first_use = true});
}

size_t include_log_resolve(IncludeLog *log, size_t includer, const char *requested, bool quoted) {
    Hash question = {includer, quoted};
    hash_add_text(&question, requested);
    size_t earlier = index_in(&log->by_question, hash_as_key(&question));
    if (earlier > 0) {
        return earlier;
    }
    const char *tidy = path_tidy(log->arena, requested);
    Inclusion inclusion = {.includer = includer,
                           .requested = str_copy(log->arena, str_from(requested)),
                           .quoted = quoted,
                           .file = find_file(log, log->list.items[includer].file, tidy, quoted),
                           .name = ""};
    if (inclusion.file) {
        choose_name(log, &inclusion, tidy);
    }
    add_item(log, inclusion);
    index_last_item(log, &log->by_question, hash_as_key(&question));
    return log->list.count - 1;
}

const char *include_log_admit(IncludeLog *log, size_t index, size_t depth) {
    // One refusal ends all including, or headers that include each other twice would never stop.
    if (!log->refusal && depth > INCLUDE_DEPTH_LIMIT) {
        log->refusal = str_format(log->arena,
                                  "includes nest past the include depth limit of %d; "
                                  "does a header lack its guard?",
                                  INCLUDE_DEPTH_LIMIT);
    }
    if (!log->refusal && ++log->requests > INCLUDE_COUNT_LIMIT) {
        log->refusal = str_format(log->arena, "past the limit of %d includes in one shader",
                                  INCLUDE_COUNT_LIMIT);
    }
    const GlslFile *file = log->list.items[index].file;
    return log->refusal     ? log->refusal
           : !file          ? "Cannot find or open include file." // as glslc words it
           : file->unusable ? "the file has errors of its own"
                            : NULL;
}

static Str skip_blanks_and_comments(Str text) {
    for (text = str_trim(text); str_starts_with(text, "/*");) {
        size_t end = str_find(str_skip(text, 2), STR("*/"));
        text = str_trim(str_skip(text, end == STR_NOT_FOUND ? text.len : end + 4));
    }
    return text;
}

bool include_parse_line(Str line, Str *requested, bool *quoted) {
    line = skip_blanks_and_comments(line);
    if (!str_starts_with(line, "#")) {
        return false;
    }
    line = skip_blanks_and_comments(str_skip(line, 1));
    if (!str_starts_with(line, "include")) {
        return false;
    }
    line = str_trim(str_skip(line, strlen("include")));
    *quoted = str_starts_with(line, "\"");
    if (!*quoted && !str_starts_with(line, "<")) {
        return false;
    }
    line = str_skip(line, 1);
    size_t end = str_find(line, *quoted ? STR("\"") : STR(">"));
    *requested = str_slice(line, 0, end != STR_NOT_FOUND ? end : 0);
    return requested->len > 0;
}
