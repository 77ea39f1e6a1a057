/* A pattern from a project's settings, and on the next line a path that a command made. */
#include "launcher/util/path_pattern.h"
#include "tests/fuzz/fuzz.h"

/* Whatever bytes a path has, its escaped form is a pattern for just that path. */
static void check_escaping(const char *path)
{
    AUTO_FREE char *escaped = path_pattern_escape(path);
    AUTO_PATH_PATTERN struct path_pattern pattern;
    if (!path_pattern_parse(escaped, &pattern, NULL)) {
        REQUIRE(strlen(escaped) > PATH_PATTERN_MAX_LENGTH);
        return;
    }
    REQUIRE(pattern.names.count == 0);
    REQUIRE(path_pattern_matches(&pattern, pattern.base, true));
    if (!strstr(path, "//") && !strstr(path, "/.") && path[strlen(path) - 1] != '/')
        REQUIRE(strcmp(pattern.base, path) == 0);
}

FUZZ(input)
{
    const struct reader line = reader_item(&input, '\n');
    AUTO_FREE char *text = memory_format("%.*s", (int)line.length, line.length ? line.data : "");
    AUTO_FREE char *path =
        memory_format("/w/%.*s", (int)input.length, input.length ? input.data : "");
    check_escaping(path);
    AUTO_FREE char *whole = path_pattern_anchor("/w", text);
    AUTO_PATH_PATTERN struct path_pattern pattern;
    if (!path_pattern_parse(whole, &pattern, NULL))
        return;
    REQUIRE(!path_pattern_matches(&pattern, path, false) ||
            path_pattern_matches(&pattern, path, true));
    REQUIRE(*text == '/' || !path_pattern_matches(&pattern, "/other", true));
    path_pattern_widen_to_folder(&pattern);
    path_pattern_matches(&pattern, path, true);
}
