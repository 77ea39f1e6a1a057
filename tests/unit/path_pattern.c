#include "launcher/util/path_pattern.h"

#include "launcher/fs/walk.h"
#include "launcher/util/path.h"
#include "tests/unit/support.h"

#include <sys/wait.h>

static struct path_pattern pattern_in(const char *folder, const char *text)
{
    AUTO_FREE char *whole = path_pattern_anchor(folder, text);
    struct path_pattern pattern;
    cr_assert(path_pattern_parse(whole, &pattern, NULL), "%s", whole);
    return pattern;
}

TEST(path_pattern, matches_as_documented)
{
    static const struct {
        const char *pattern;
        const char *path;
        bool matches;
    } CASES[] = {
        {"*.pem", "/w[1]*/a/b/.c.pem", true},
        {"*.pem", "/w1x/c.pem", false},
        {"./*.pem", "/w[1]*/a/c.pem", false},
        {"./*.pem", "/w[1]*/c.pem", true},
        {"/etc/*.pem", "/etc/c.pem", true},
        {"/*", "/etc", true},
        {"a\\*b", "/w[1]*/a*b", true},
        {"a\\*b", "/w[1]*/axb", false},
        {"app/[id]/*.ts", "/w[1]*/app/[id]/a.ts", true},
        {"app/[id]/*.ts", "/w[1]*/app/d/a.ts", true},
        {"app/\\[id]/*.ts", "/w[1]*/app/d/a.ts", false},
        {"[^a]", "/w[1]*/b", true},
        {"a/**", "/w[1]*/a", false},
        {"a*/", "/w[1]*/a", false},
    };
    setenv("POSIXLY_CORRECT", "1", true);
    for (EACH(row, CASES)) {
        AUTO_PATH_PATTERN struct path_pattern pattern = pattern_in("/w[1]*", row->pattern);
        cr_expect_eq(path_pattern_matches(&pattern, row->path, false), row->matches, "%s on %s",
                     row->pattern, row->path);
    }
}

TEST(path_pattern, refuses_what_could_match_nothing)
{
    AUTO_BUFFER struct buffer deep = {0};
    for (int i = 0; i <= PATH_PATTERN_MAX_NAMES; i++)
        buffer_format(&deep, "/*");
    buffer_add(&deep, "", 1);
    const char *const cases[] = {"/*/../a", "/a*\\", deep.memory};
    for (EACH(text, cases)) {
        AUTO_PATH_PATTERN struct path_pattern pattern;
        cr_expect_not(path_pattern_parse(*text, &pattern, NULL), "%s", *text);
    }
}

/* A matcher that backtracks would never finish these. */
TEST(path_pattern, has_no_exponential_case)
{
    AUTO_BUFFER struct buffer stars = {0};
    AUTO_BUFFER struct buffer depths = {0};
    AUTO_BUFFER struct buffer name = {0};
    AUTO_BUFFER struct buffer path = {0};
    for (int i = 0; i < 25; i++) {
        buffer_format(&stars, "*a*[a]");
        buffer_format(&depths, "**/a/");
        buffer_format(&name, "%saaaaaaaaaa", i ? "" : "/");
        buffer_format(&path, "/a/a/a/a/a/a/a/a");
    }
    buffer_add(&stars, "b", 2);
    buffer_add(&depths, "b", 2);
    buffer_add(&name, "", 1);
    buffer_add(&path, "", 1);
    AUTO_PATH_PATTERN struct path_pattern first = pattern_in("/", stars.memory);
    AUTO_PATH_PATTERN struct path_pattern second = pattern_in("/", depths.memory);
    cr_expect_not(path_pattern_matches(&first, name.memory, false));
    cr_expect_not(path_pattern_matches(&second, path.memory, false));
}

static enum walk_reply collect(const struct walk_match *match, void *found, struct error *error)
{
    (void)error;
    memory_strings_add(found, match->path);
    return WALK_PRUNE;
}

static bool find(const char *folder, const char *text, size_t max_entries, struct strings *found)
{
    AUTO_PATH_PATTERN struct path_pattern pattern = pattern_in(folder, text);
    const struct walk walk = {(const struct path_pattern *[]){&pattern}, 1, max_entries, collect,
                              found};
    return walk_run(&walk, &(size_t){0}, NULL);
}

static void make_tree(const char *folder, int depth, struct strings *paths)
{
    static const char *const NAMES[] = {"a", "b", "ab", ".a", "a.b", "a*", "B", "a b", "-"};
    for (EACH(name, NAMES)) {
        AUTO_FREE char *path = path_join(folder, *name);
        if (depth > 0 && random_below(2))
            continue;
        memory_strings_add(paths, path);
        if (depth < 4 && random_below(2)) {
            cr_assert_eq(mkdir(path, S_IRWXU), 0);
            make_tree(path, depth + 1, paths);
        } else {
            write_file(path, BYTES(""));
        }
    }
}

static char *random_pattern(void)
{
    static const char *const PIECES[] = {"a",    "b",    ".a",          "*",    "*",
                                         "?",    "[ab]", "[!a]",        "[^b]", "[a-b]",
                                         "[]a]", "\\*",  "[[:upper:]]", "\\a"};
    AUTO_BUFFER struct buffer text = {0};
    for (unsigned names = 1 + random_below(4); names > 0; names--) {
        const unsigned pieces = random_below(3);
        const char *first = pieces ? PICK(PIECES) : "**";
        const char *second = pieces == 2 ? PICK(PIECES) : "";
        buffer_format(&text, "%s%s%s", first, second, names > 1 || !random_below(5) ? "/" : "");
    }
    return memory_format("%.*s", (int)text.length, text.memory);
}

static void run_git(const char *const *arguments, struct buffer *output)
{
    int ends[2];
    cr_assert_eq(pipe(ends), 0);
    const pid_t pid = fork();
    if (pid == 0) {
        dup2(ends[1], STDOUT_FILENO);
        execvp("git", (char *const *)arguments);
        _exit(ERROR_EXIT_STATUS);
    }
    close(ends[1]);
    cr_assert(buffer_read_file(output, ends[0], SIZE_MAX / 2));
    close(ends[0]);
    int status;
    waitpid(pid, &status, 0);
    cr_assert(WIFEXITED(status) && WEXITSTATUS(status) <= 1, "git failed");
}

static bool is_found(const struct strings *found, const char *path)
{
    for (size_t i = 0; i < found->count; i++) {
        if (path_within(path, found->items[i]))
            return true;
    }
    return false;
}

Test(path_pattern, walk_agrees_with_git_check_ignore, .fini = scratch_remove)
{
    AUTO_FREE char *root = path_join(scratch_enter(), "tree");
    AUTO_BUFFER struct buffer unused = {0};
    setenv("GIT_CONFIG_GLOBAL", "/dev/null", true);
    setenv("GIT_CONFIG_NOSYSTEM", "1", true);
    setenv("XDG_CONFIG_HOME", root, true);
    run_git((const char *[]){"git", "init", "-q", "tree", NULL}, &unused);
    cr_assert_eq(chdir(root), 0);
    AUTO_STRINGS struct strings words = {0};
    memory_strings_add(&words, "git");
    memory_strings_add(&words, "check-ignore");
    make_tree(root, 0, &words);

    size_t ignored = 0;
    for (int round = 0; round < 400; round++) {
        AUTO_FREE char *text = random_pattern();
        AUTO_BUFFER struct buffer output = {0};
        AUTO_STRINGS struct strings found = {0};
        write_file(".git/info/exclude", reader_of(text));
        run_git((const char *const *)words.items, &output);
        buffer_add(&output, "", 1);
        cr_assert(find(root, text, WALK_MAX_ENTRIES, &found));
        for (size_t i = 2; i < words.count; i++) {
            AUTO_FREE char *line = memory_format("%s\n", words.items[i]);
            const bool by_git = strstr(output.memory, line);
            ignored += by_git;
            cr_assert_eq(is_found(&found, words.items[i]), by_git, "%s on %s", text, line);
        }
    }
    cr_expect_gt(ignored, 1000);
}

Test(path_pattern, walk_lists_only_what_it_needs_and_stops_at_its_limit, .fini = scratch_remove)
{
    const char *root = scratch_enter();
    cr_assert(mkdir("big", S_IRWXU) == 0 && mkdir("small", S_IRWXU) == 0);
    cr_assert_eq(symlink("big", "link"), 0);
    write_file("small/a.pem", BYTES(""));
    for (int i = 0; i < 20; i++) {
        AUTO_FREE char *name = memory_format("big/%d.txt", i);
        write_file(name, BYTES(""));
    }
    AUTO_STRINGS struct strings found = {0};
    cr_expect(find(root, "small/*.pem", 1, &found));
    cr_expect(find(root, "s*/*.pem", 4, &found));
    cr_expect(find(root, "./*.pem", 3, &found));
    cr_expect(find(root, "l*/*.txt", 3, &found));
    cr_expect(find(root, "*.pem", 24, &found));
    cr_expect_eq(found.count, 3);
    cr_expect_not(find(root, "*.pem", 23, &found));
}
