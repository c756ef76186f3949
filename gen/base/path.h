// Paths as text, in UTF-8. Nothing here looks at the disk. Results use '/'; on Windows, '\' and
// drive letters are understood too.
#ifndef SPVGEN_BASE_PATH_H
#define SPVGEN_BASE_PATH_H

#include "base/str.h"

bool path_is_separator(char c);
bool path_is_absolute(const char *path);
const char *path_file_name(const char *path);
char *path_directory(Arena *arena, const char *path); // "" for a bare name
// `name` itself when it is absolute or `directory` is empty.
char *path_join(Arena *arena, const char *directory, const char *name);
// Removes "." and repeated separators. ".." stays, since a link may precede it.
char *path_tidy(Arena *arena, const char *path);

#endif
