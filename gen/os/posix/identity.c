// Telling one build of this program and its libraries from another.
#include "os/posix/posix.h"

#include "base/path.h"

#include <sys/mman.h>
#include <sys/stat.h>

typedef struct Search {
    const char *const *names;
    size_t name_count;
    OsBytesVisitor *visit;
    void *context;
    Arena *arena;
    StringList *paths; // if set, they are listed and not read
    size_t images_seen;
    bool failed;
} Search;

static bool is_wanted(const Search *search, const char *path) {
    for (size_t i = 0; i < search->name_count; i++) {
        if (strstr(path_file_name(path), search->names[i])) {
            return true;
        }
    }
    return false;
}

// Mapping is several times faster than reading for libraries that are already in memory.
static void add_file(Search *search, const char *path) {
    if (search->paths) {
        const char *kept = search->paths->count == 0 ? os_real_path(search->arena, path) : path;
        search->failed |= !kept;
        VEC_PUSH(search->arena, search->paths, kept);
        return;
    }
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    void *bytes = MAP_FAILED;
    if (descriptor >= 0 && fstat(descriptor, &status) == 0) {
        bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    }
    if (bytes == MAP_FAILED) {
        search->failed = true;
    } else {
        search->visit(search->context, (Str){bytes, (size_t)status.st_size});
        (void)munmap(bytes, (size_t)status.st_size);
    }
    if (descriptor >= 0) {
        (void)close(descriptor);
    }
}

#ifdef __APPLE__

#include <mach-o/dyld.h>

static void search_images(Search *search) {
    for (uint32_t i = 0; i < _dyld_image_count(); i++) {
        if (i == 0 || is_wanted(search, _dyld_get_image_name(i))) {
            add_file(search, _dyld_get_image_name(i));
        }
    }
}

#else

#include <link.h>

static size_t round_up(size_t size, size_t alignment) {
    return (size + alignment - 1) / alignment * alignment;
}

// The linker's hash of the image, where it left one, saves hashing megabytes on every run.
static Str find_build_id(const struct dl_phdr_info *image) {
    for (size_t i = 0; i < image->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &image->dlpi_phdr[i];
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers
        const char *notes = (const char *)(image->dlpi_addr + segment->p_vaddr);
        size_t alignment = segment->p_align == 8 ? 8 : 4;
        ElfW(Nhdr) note;
        for (size_t at = 0; segment->p_type == PT_NOTE && at + sizeof note <= segment->p_memsz;) {
            memcpy(&note, notes + at, sizeof note);
            size_t content = round_up(at + sizeof note + note.n_namesz, alignment);
            if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof "GNU" &&
                memcmp(notes + at + sizeof note, "GNU", sizeof "GNU") == 0) {
                return (Str){notes + content, note.n_descsz};
            }
            at = round_up(content + note.n_descsz, alignment);
        }
    }
    return (Str){0};
}

static int visit_image(struct dl_phdr_info *image, size_t size, void *context) {
    (void)size;
    Search *search = context;
    // It comes first. Its name is empty with glibc, and its path with musl.
    bool is_executable = search->images_seen++ == 0;
    if (is_executable || is_wanted(search, image->dlpi_name)) {
        Str build_id = find_build_id(image);
        if (build_id.len > 0 && !search->paths) {
            search->visit(search->context, build_id);
        } else {
            add_file(search, is_executable ? "/proc/self/exe" : image->dlpi_name);
        }
    }
    return 0;
}

static void search_images(Search *search) {
    (void)dl_iterate_phdr(visit_image, search);
}

#endif

bool os_identify_program(const char *const *names, size_t name_count, OsBytesVisitor *visit,
                         void *context) {
    Search search = {.names = names, .name_count = name_count, .visit = visit, .context = context};
    search_images(&search);
    return !search.failed;
}

bool os_program_files(Arena *arena, const char *const *names, size_t name_count,
                      StringList *paths) {
    Search search = {.names = names, .name_count = name_count, .arena = arena, .paths = paths};
    search_images(&search);
    return !search.failed;
}
