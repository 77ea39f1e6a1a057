/* Looks up absolute paths as the sandbox sees them. `root` is the sandbox's root folder. */
#pragma once

#include "launcher/util/path.h"

struct inner_path {
    char *text; /* with no link or dot in the part that exists */
    bool exists;
    bool has_parent; /* the path's folder exists */
};

/* Opens with O_PATH, which has no effect on the file. */
int inner_path_open(int root, const char *path, int flags);

/* With `follows`, a link in the last component is followed too. The caller frees `out->text`. */
bool inner_path_resolve(int root, const char *path, bool follows, struct inner_path *out);

/* Tells whether the path is an executable file. One under /proc is assumed to be. */
bool inner_path_is_program(int root, const char *path);
