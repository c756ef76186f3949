// Where an #include is sought; docs/shaders/variants.md has the table. A shader that stands alone
// does as glslc does. In a search directory, files are also known by their flat names, which a
// template tries first and plain GLSL last.
#include "compile/includes.h"

#include "base/path.h"
#include "source/source.h"

#include <string.h>

GlslFile glsl_file_make(const char *path, Str authored, const Expansion *expansion) {
    Str text = expansion ? expansion->text : authored;
    return (GlslFile){.path = path,
                      .authored = authored,
                      .expansion = expansion,
                      .text = text,
                      .hash = hash_str(text)};
}

void include_search_init(IncludeSearch *search, SourceStore *store, StringList directories) {
    *search = (IncludeSearch){.store = store,
                              .directories = directories,
                              .mutex = os_mutex_create(),
                              .lines.mutex = os_mutex_create()};
}

void include_search_add(IncludeSearch *search, const Variant *variant, const GlslFile *file,
                        bool has_variants) {
    Arena *arena = &search->arena;
    const SourceFile *source = variant->source;
    if (source->distinct_name && !has_variants) {
        map_put(arena, &search->shared_names,
                str_from(str_format(arena, "%s.%s", source->stem, source->extension)), file);
    } else if (file->generated_name || !variant->is_shader) {
        map_put(arena, &search->flat, str_from(variant->file_name), file);
    }
    if (file->generated_name && !has_variants && !file->unusable &&
        source_has_template_syntax(file->authored)) {
        const StoredFile *stored = source_store_read(search->store, file->path);
        map_put(arena, &search->templated, hash_as_key(&stored->place), file);
    }
}

// NULL if there is no such file.
static const GlslFile *file_on_disk(IncludeSearch *search, const char *path) {
    const StoredFile *stored = source_store_read(search->store, path);
    if (stored->is_absent) {
        return NULL;
    }
    os_mutex_lock(search->mutex);
    GlslFile *file = map_get(&search->on_disk, str_from(path));
    if (!file) {
        file = ARENA_NEW(&search->arena, GlslFile);
        *file = (GlslFile){.path = stored->path,
                           .authored = stored->text,
                           .text = stored->text,
                           .hash = stored->hash,
                           .place = stored->place,
                           .unusable = stored->fault};
        map_put(&search->arena, &search->on_disk, str_from(stored->path), file);
    }
    os_mutex_unlock(search->mutex);
    return file;
}

typedef struct KnownDigest {
    Str text; // its address and length are the key, since a Hash could be forged
    Digest digest;
} KnownDigest;

Digest include_search_digest(IncludeSearch *search, const GlslFile *file) {
    os_mutex_lock(search->mutex);
    const KnownDigest *known =
        map_get(&search->digests, (Str){(const char *)&file->text, sizeof file->text});
    os_mutex_unlock(search->mutex);
    if (!known) {
        KnownDigest made = {file->text, digest_of(file->text)}; // slow, so outside the lock
        os_mutex_lock(search->mutex);
        known = arena_copy(&search->arena, &made, sizeof made);
        map_put(&search->arena, &search->digests,
                (Str){(const char *)&known->text, sizeof known->text}, known);
        os_mutex_unlock(search->mutex);
    }
    return known->digest;
}

void include_search_free(IncludeSearch *search) {
    os_mutex_destroy(search->mutex);
    arena_free(&search->arena);
    os_mutex_destroy(search->lines.mutex);
    arena_free(&search->lines.arena);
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

// Plain GLSL that stands alone has nothing to do with the search directories or their language.
static bool sees_search_directories(const IncludeLog *log) {
    const GlslFile *shader = log->list.items[0].file;
    return !shader->stands_alone || shader->generated_name;
}

static const GlslFile *look_in(const IncludeLog *log, const char *directory, const char *name) {
    const char *path = path_tidy(log->scratch, path_join(log->scratch, directory, name));
    const GlslFile *file = file_on_disk(log->search, path);
    const GlslFile *expanded = file && sees_search_directories(log)
                                   ? map_get(&log->search->templated, hash_as_key(&file->place))
                                   : NULL;
    return expanded ? expanded : first_spelling(log, file);
}

// Plain GLSL gets a header as it is, unless it uses the template language.
static const GlslFile *look_by_flat_name(const IncludeLog *log, const char *name) {
    const GlslFile *file = map_get(&log->search->flat, str_from(name));
    if (!file || !sees_search_directories(log)) {
        return NULL;
    }
    bool is_for_plain = !log->list.items[0].file->generated_name;
    bool as_it_is =
        !file->generated_name || (is_for_plain && !source_has_template_syntax(file->authored));
    return as_it_is ? look_in(log, "", file->path) : file;
}

static Hash sealed_question(const GlslFile *shader, const GlslFile *includer, const char *name,
                            bool quoted) {
    Hash question = {(uintptr_t)shader, (uintptr_t)includer};
    hash_add_text(&question, name);
    hash_add_int(&question, quoted);
    return question;
}

void include_search_seal(IncludeSearch *search, const GlslFile *shader, const GlslFile *includer,
                         const char *requested, bool quoted, const GlslFile *answer) {
    Hash *question = ARENA_NEW(&search->arena, Hash);
    *question = sealed_question(shader, includer, path_tidy(&search->arena, requested), quoted);
    map_put(&search->arena, &search->sealed_answers, hash_as_key(question), answer);
}

static const GlslFile *find_as_glslc(const IncludeLog *log, const GlslFile *includer,
                                     const char *name, bool quoted) {
    Str beside = {includer->path, (size_t)(path_file_name(includer->path) - includer->path)};
    const GlslFile *file =
        quoted ? file_on_disk(log->search,
                              path_join(log->scratch, str_copy(log->scratch, beside), name))
               : NULL;
    for (size_t i = 0; !file && i < log->search->directories.count; i++) {
        file = file_on_disk(log->search,
                            path_join(log->scratch, log->search->directories.items[i], name));
    }
    return file;
}

// A header's own #includes depend on the directories of the files that led to it, so it counts as
// another file for each list of those.
static const GlslFile *reached_through(IncludeSearch *search, const GlslFile *file,
                                       StringList directories) {
    Hash way = hash_str(str_from(file->path));
    hash_add_list(&way, directories);
    os_mutex_lock(search->mutex);
    Arena *arena = &search->arena;
    GlslFile *copy = map_get(&search->on_disk, hash_as_key(&way));
    if (!copy) {
        copy = arena_copy(arena, file, sizeof *file);
        for (size_t i = 0; i < directories.count; i++) {
            VEC_PUSH(arena, &copy->outer_directories,
                     str_copy(arena, str_from(directories.items[i])));
        }
        map_put(arena, &search->on_disk, hash_as_key(arena_copy(arena, &way, sizeof way)), copy);
    }
    os_mutex_unlock(search->mutex);
    return copy;
}

// Quotes look beside each file that is being included, from the inside out, and then in -I.
static const GlslFile *find_as_glslang(const IncludeLog *log, const GlslFile *includer,
                                       const char *name, bool quoted) {
    Arena *scratch = log->scratch;
    size_t length = (size_t)(path_file_name(includer->path) - includer->path);
    StringList places = {0};
    VEC_PUSH(scratch, &places, length ? str_copy(scratch, (Str){includer->path, length - 1}) : ".");
    for (size_t i = 0; i < includer->outer_directories.count; i++) {
        if (strcmp(includer->outer_directories.items[i], places.items[0]) != 0) {
            VEC_PUSH(scratch, &places, includer->outer_directories.items[i]);
        }
    }
    size_t local_count = places.count;
    for (size_t i = 0; i < log->search->directories.count; i++) {
        VEC_PUSH(scratch, &places, log->search->directories.items[i]);
    }
    for (size_t i = quoted ? 0 : local_count; i < places.count; i++) {
        char *path = path_is_absolute(name) ? str_format(scratch, "%s", name)
                                            : str_format(scratch, "%s/%s", places.items[i], name);
        for (char *slash = path; (slash = strchr(slash, '\\')) != NULL;) {
            *slash = '/';
        }
        const GlslFile *file = file_on_disk(log->search, path);
        if (file) {
            places.count = local_count;
            return reached_through(log->search, file, places);
        }
    }
    return NULL;
}

static const GlslFile *find_file(const IncludeLog *log, const GlslFile *includer, const char *name,
                                 bool quoted) {
    if (log->search->is_sealed) {
        Hash question = sealed_question(log->list.items[0].file, includer, name, quoted);
        return map_get(&log->search->sealed_answers, hash_as_key(&question));
    }
    if (log->search->dialect != DIALECT_SPVGEN) {
        return (log->search->dialect == DIALECT_GLSLC ? find_as_glslc : find_as_glslang)(
            log, includer, name, quoted);
    }
    if (path_is_absolute(name)) {
        return look_in(log, "", name);
    }
    const GlslFile *shader = log->list.items[0].file;
    bool is_shared = map_get(&log->search->shared_names, str_from(name)) != NULL;
    bool flat_first = shader->generated_name && !shader->stands_alone && !is_shared;
    bool beside_first = !flat_first || !includer->generated_name;
    const char *beside = path_directory(log->scratch, includer->path);
    const GlslFile *file = quoted && beside_first ? look_in(log, beside, name) : NULL;
    if (!file && flat_first) {
        file = look_by_flat_name(log, name);
    }
    for (size_t i = 0; !file && i < log->search->directories.count; i++) {
        file = look_in(log, log->search->directories.items[i], name);
    }
    if (!file && quoted && !beside_first) {
        file = look_in(log, beside, name);
    }
    return file || flat_first || is_shared ? file : look_by_flat_name(log, name);
}

size_t include_log_find(const IncludeLog *log, Str name) {
    return index_in(&log->by_name, name);
}

bool include_log_is_first_use(const IncludeLog *log, size_t index) {
    return log->list.items[index].is_first_use;
}

// An absolute path says where the checkout lies, so only its part below the root is kept. One that
// shares no directory with the root is the system's.
static const char *path_from_root(Arena *arena, const char *root, const char *path) {
    size_t shared = 0;
    size_t directories = 0;
    for (size_t i = 0; root[i] && root[i] == path[i]; i++) {
        shared = root[i] == '/' ? i + 1 : shared;
        directories += root[i] == '/';
    }
    if (directories < 2 && (!root[0] || root[shared])) {
        return path;
    }
    Buf relative = {0};
    for (const char *rest = root + shared; *rest; rest++) {
        buf_add_text(&relative, *rest == '/' ? "../" : "");
    }
    buf_add_text(&relative, path + shared);
    return buf_finish(&relative, arena).ptr;
}

const char *include_log_name(const IncludeLog *log, const GlslFile *file, const char *requested) {
    if (file->generated_name) {
        return path_join(log->arena, log->generated_prefix, file->generated_name);
    }
    return !log->path_root ? requested
           : log->path_root[0]
               ? path_from_root(log->arena, log->path_root, path_tidy(log->arena, file->path))
               : file->path;
}

// The compiler tells us who is including only by this name, so each file needs its own.
static void choose_name(const IncludeLog *log, Inclusion *inclusion, const char *requested) {
    const GlslFile *file = inclusion->file;
    const size_t *earlier = map_get(&log->by_file, file_key(&file));
    if (earlier) {
        inclusion->name = log->list.items[*earlier].name;
        return;
    }
    const char *name = include_log_name(log, file, requested);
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
                        .path_root = log->path_root,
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
    const char *tidy = log->search->dialect == DIALECT_SPVGEN
                           ? path_tidy(log->arena, requested)
                           : str_copy(log->arena, str_from(requested));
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

static bool find_for_walk(void *context, size_t includer, const char *name, bool quoted,
                          IncludingFile *found) {
    IncludeLog *log = context;
    size_t index = log->list.count;
    if (index > INCLUDE_COUNT_LIMIT || include_log_resolve(log, includer, name, quoted) != index ||
        !include_log_is_first_use(log, index)) {
        return false;
    }
    const GlslFile *file = log->list.items[index].file;
    *found = (IncludingFile){file->text, file->hash, index};
    return true;
}

bool include_log_walk(IncludeLog *log) {
    const GlslFile *shader = log->list.items[0].file;
    include_walk(&log->search->lines, (IncludingFile){shader->text, shader->hash, 0}, find_for_walk,
                 log);
    return log->list.count <= INCLUDE_COUNT_LIMIT;
}

bool include_search_sees(IncludeSearch *search, const GlslFile *includer, const char *requested,
                         bool quoted) {
    return include_lines_have(&search->lines, (IncludingFile){includer->text, includer->hash, 0},
                              requested, quoted);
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
    if (!log->refusal && !file && sees_search_directories(log) &&
        map_get(&log->search->shared_names, str_from(log->list.items[index].requested))) {
        return "several files of the search directories have this name; write the path from here "
               "to the one that you mean";
    }
    return log->refusal     ? log->refusal
           : !file          ? "Cannot find or open include file." // as glslc words it
           : file->unusable ? "the file has errors of its own"
                            : NULL;
}
