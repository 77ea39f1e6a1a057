#include "launcher/git/config.h"
#include "launcher/review/git_clean.h"

#include <regex.h>

enum { MAX_STATE_FILE = 16 << 20, MAX_OPTIONS = 4096 };

/* `NAME` makes git run git-merge-NAME, which is a path in the working tree if it has a slash. */
static bool is_built_in_strategy(struct reader name)
{
    static const char *const NAMES[] = {"octopus",   "ort",     "ours",
                                        "recursive", "resolve", "subtree"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (reader_is(name, NAMES[i]))
            return true;
    }
    return false;
}

/* Each of these fills `kept`, and tells whether it left anything out. */
typedef bool state_filter(struct reader text, struct buffer *kept);

static bool filter_todo(struct reader text, struct buffer *kept)
{
    bool has_dropped = false;
    while (text.length > 0) {
        const struct reader line = reader_item(&text, '\n');
        struct reader command = line;
        while (command.length > 0 && strchr(" \t\r\v\f", *command.data))
            reader_take(&command, 1, NULL);
        if (reader_starts_with(command, "exec") || reader_starts_with(command, "x")) {
            has_dropped = true;
            buffer_format(kept, "noop\n");
            continue;
        }
        buffer_add(kept, line.data, line.length);
        buffer_add(kept, "\n", 1);
    }
    return has_dropped;
}

static bool filter_strategy(struct reader text, struct buffer *kept)
{
    buffer_format(kept, "recursive\n");
    const struct reader name = reader_item(&text, '\n');
    return text.length > 0 || !is_built_in_strategy(name);
}

static void check_option(const struct git_config_entry *entry, void *is_harmful)
{
    if (strcmp(entry->key, "options.strategy") == 0 &&
        !is_built_in_strategy(reader_of(entry->value ? entry->value : "")))
        *(bool *)is_harmful = true;
}

static bool filter_sequencer_options(struct reader text, struct buffer *kept)
{
    (void)kept;
    bool is_harmful = false;
    const bool is_valid = git_config_parse(text, check_option, &is_harmful);
    return is_harmful || !is_valid;
}

/* Other options of `git apply`, such as --build-fake-ancestor, write to any path. */
static bool filter_apply_options(struct reader text, struct buffer *kept)
{
    static const char PATTERN[] =
        "^( '(-[Cp][0-9]+|-q|--ignore-whitespace|--ignore-space-change|--reject|"
        "--(whitespace|directory|include|exclude)=[^']*)')*\n?$";
    buffer_format(kept, "\n");
    char options[MAX_OPTIONS];
    if (!reader_to_string(text, options, sizeof options))
        return true;
    regex_t expression;
    if (regcomp(&expression, PATTERN, REG_EXTENDED | REG_NOSUB) != 0)
        return true;
    const bool matches = regexec(&expression, options, 0, NULL, 0) == 0;
    regfree(&expression);
    return !matches;
}

struct state_file {
    const char *folder;
    const char *name;
    state_filter *filter;
    const char *what;
};

static const struct state_file STATE_FILES[] = {
    {"rebase-merge", "git-rebase-todo", filter_todo, "`exec` lines"},
    {"rebase-merge", "strategy", filter_strategy, "a merge strategy"},
    {"rebase-apply", "apply-opt", filter_apply_options, "options for git apply"},
    {"sequencer", "todo", filter_todo, "`exec` lines"},
    {"sequencer", "opts", filter_sequencer_options, "a merge strategy"},
};

static void clean_state_file(struct git_scan *scan, const char *git_folder,
                             const struct state_file *state, bool is_new)
{
    AUTO_SCANNED_FILE struct scanned_file folder =
        git_scan_file(scan, git_folder, state->folder, is_new);
    if (!S_ISDIR(folder.status.st_mode))
        return;
    AUTO_SCANNED_FILE struct scanned_file file =
        git_scan_file(scan, folder.path, state->name, folder.is_suspect);
    if (!file.is_suspect)
        return;
    AUTO_BUFFER struct buffer original = {0};
    if (!git_scan_read(&file, MAX_STATE_FILE, &original)) {
        git_scan_remove(scan, file.path, "a file that cannot be checked");
        return;
    }
    AUTO_BUFFER struct buffer kept = {0};
    if (state->filter(buffer_bytes(&original), &kept))
        git_scan_rewrite(scan, file.path, buffer_bytes(&original), buffer_bytes(&kept),
                         state->what);
}

/* A file in `remotes` or `branches` defines a remote of that name. */
static void clean_remotes(struct git_scan *scan, const char *git_folder, const char *name,
                          bool is_new)
{
    AUTO_SCANNED_FILE struct scanned_file folder = git_scan_file(scan, git_folder, name, is_new);
    if (!S_ISDIR(folder.status.st_mode))
        return;
    AUTO_STRINGS struct strings names = git_scan_names(scan, folder.path);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_SCANNED_FILE struct scanned_file file =
            git_scan_file(scan, folder.path, names.items[i], folder.is_suspect);
        if (file.is_suspect)
            git_scan_remove(scan, file.path, "a remote");
    }
}

void git_clean_state(struct git_scan *scan, const char *folder, bool is_new)
{
    for (size_t i = 0; i < COUNT_OF(STATE_FILES); i++)
        clean_state_file(scan, folder, &STATE_FILES[i], is_new);
    clean_remotes(scan, folder, "remotes", is_new);
    clean_remotes(scan, folder, "branches", is_new);
}
