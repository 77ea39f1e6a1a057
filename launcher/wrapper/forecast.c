#include "launcher/wrapper/forecast.h"

#include "common/text.h"

/* The words of a command that are not options. */
struct operands {
    struct strings before; /* before any "--" */
    struct strings paths;  /* after it */
    const char *base;      /* the value of rebase's --onto, or of restore's --source */
};

#define AUTO_OPERANDS __attribute__((cleanup(free_operands)))

static void free_operands(struct operands *operands)
{
    memory_strings_free(&operands->before);
    memory_strings_free(&operands->paths);
}

/* `with_value` lists the options whose value is the next word. */
static struct operands find_operands(const struct git_command *command, const char *with_value,
                                     const char *base_options)
{
    struct operands operands = {0};
    char *const *word = command->words.items + 1;
    for (; *word && strcmp(*word, "--") != 0; word++) {
        if (text_starts_with(*word, "--onto=") || text_starts_with(*word, "--source="))
            operands.base = strchr(*word, '=') + 1;
        else if (word[1] && command_is_listed(*word, base_options))
            operands.base = *++word;
        else if (word[1] && command_is_listed(*word, with_value))
            word++;
        else if (strcmp(*word, "-") == 0)
            memory_strings_add(&operands.before, "@{-1}");
        else if (**word != '-')
            memory_strings_add(&operands.before, *word);
    }
    for (; *word && word[1]; word++)
        memory_strings_add(&operands.paths, word[1]);
    return operands;
}

/* Adds the paths that `git diff` or `git log` lists for these arguments. */
static void add_listed(const struct git_command *command, const char *const *start,
                       const struct strings *rest, struct strings *out)
{
    static const char *const FORMAT[] = {"--name-only", "-z", "--no-renames", "--no-relative",
                                         "--ignore-submodules"};
    AUTO_STRINGS struct strings words = {0};
    memory_strings_add(&words, *start);
    for (size_t i = 0; i < COUNT_OF(FORMAT); i++)
        memory_strings_add(&words, FORMAT[i]);
    for (start++; *start; start++)
        memory_strings_add(&words, *start);
    if (rest)
        memory_strings_add_all(&words, rest);
    AUTO_BUFFER struct buffer output = {0};
    if (!command_query(command, (const char *const *)words.items, &output))
        return;
    struct reader paths = buffer_bytes(&output);
    for (struct reader path; reader_until(&paths, '\0', &path);)
        memory_strings_add(out, path.data);
}

static void add_difference(const struct git_command *command, const char *from, const char *to,
                           const struct strings *pathspecs, struct strings *out)
{
    add_listed(command, (const char *[]){"diff", from, to, "--", NULL}, pathspecs, out);
}

static char *resolve_commit(const struct git_command *command, const char *name)
{
    /* A name such as ":/text" would take the suffix for a part of itself. */
    AUTO_FREE char *object =
        command_query_line(command, (const char *[]){"rev-parse", "--verify", name, NULL});
    if (!object)
        return NULL;
    AUTO_FREE char *commit = memory_format("%s^{commit}", object);
    return command_query_line(command, (const char *[]){"rev-parse", "--verify", commit, NULL});
}

/* A name that only one remote has as a branch stands for that branch. */
static char *resolve_branch(const struct git_command *command, const char *name)
{
    char *commit = resolve_commit(command, name);
    if (commit)
        return commit;
    AUTO_FREE char *pattern = memory_format("refs/remotes/*/%s", name);
    AUTO_FREE char *remote = command_query_line(
        command, (const char *[]){"for-each-ref", "--format=%(refname)", pattern, NULL});
    return remote && !strpbrk(name, "*?[") ? resolve_commit(command, remote) : NULL;
}

/* For switch, checkout and reset, whose first operand is a commit and the others paths. */
static void forecast_checkout(const struct git_command *command, struct strings *out)
{
    AUTO_OPERANDS struct operands operands =
        find_operands(command, "-b -B -c -C --create --force-create --orphan --conflict", "");
    if (operands.before.count == 0 || command_has_option(command, "-p --patch"))
        return;
    AUTO_FREE char *target = resolve_branch(command, operands.before.items[0]);
    if (!target)
        return;
    for (size_t i = 1; i < operands.before.count; i++)
        memory_strings_add(&operands.paths, operands.before.items[i]);
    add_difference(command, "HEAD", target, &operands.paths, out);
}

static void forecast_restore(const struct git_command *command, struct strings *out)
{
    AUTO_OPERANDS struct operands operands = find_operands(command, "--conflict", "-s --source");
    memory_strings_add_all(&operands.paths, &operands.before);
    if (operands.base && operands.paths.count > 0)
        add_difference(command, "HEAD", operands.base, &operands.paths, out);
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* A merge writes the files that the other side has changed, unless ours are the same already. */
static void add_merged(const struct git_command *command, const char *other, struct strings *out)
{
    AUTO_FREE char *range = memory_format("HEAD...%s", other);
    AUTO_STRINGS struct strings theirs = {0};
    AUTO_STRINGS struct strings different = {0};
    add_listed(command, (const char *[]){"diff", range, "--", NULL}, NULL, &theirs);
    add_difference(command, "HEAD", other, NULL, &different);
    memory_strings_sort(&theirs);
    for (size_t i = 0; theirs.count > 0 && i < different.count; i++) {
        if (bsearch(&different.items[i], theirs.items, theirs.count, sizeof(char *), compare_paths))
            memory_strings_add(out, different.items[i]);
    }
}

static void forecast_merge(const struct git_command *command, struct strings *out)
{
    AUTO_OPERANDS struct operands operands = find_operands(
        command, "-m --message -F --file -X --strategy-option --into-name", "-s --strategy");
    if (command_has_option(command, "-sours --strategy=ours"))
        return;
    if (operands.base && strcmp(operands.base, "ours") == 0)
        return;
    if (operands.before.count == 0)
        memory_strings_add(&operands.before, "@{upstream}");
    for (size_t i = 0; i < operands.before.count; i++)
        add_merged(command, operands.before.items[i], out);
}

static bool is_ancestor(const struct git_command *command, const char *older, const char *newer)
{
    AUTO_BUFFER struct buffer output = {0};
    return command_query(
        command, (const char *[]){"merge-base", "--is-ancestor", older, newer, NULL}, &output);
}

/* A rebase checks out the new base, unless the branch is already on it. */
static void forecast_rebase(const struct git_command *command, struct strings *out)
{
    AUTO_OPERANDS struct operands operands =
        find_operands(command, "-x --exec -s --strategy -X --strategy-option", "--onto");
    if (command_has_option(command, "--root --keep-base"))
        return;
    const char *upstream = operands.before.count > 0 ? operands.before.items[0] : "@{upstream}";
    const char *branch = operands.before.count > 1 ? operands.before.items[1] : "HEAD";
    const char *base = operands.base ? operands.base : upstream;
    if (!is_ancestor(command, base, branch))
        add_difference(command, "HEAD", base, NULL, out);
    if (operands.before.count > 1)
        add_difference(command, "HEAD", branch, NULL, out);
}

static void forecast_pick(const struct git_command *command, struct strings *out)
{
    AUTO_OPERANDS struct operands operands =
        find_operands(command, "-m --mainline -X --strategy-option --strategy", "");
    if (operands.before.count == 0)
        return;
    memory_strings_add(&operands.before, "--");
    add_listed(command,
               (const char *[]){"log", "--no-walk", "--format=", "--no-show-signature", NULL},
               &operands.before, out);
}

static void forecast_stash(const struct git_command *command, struct strings *out)
{
    AUTO_OPERANDS struct operands operands = find_operands(command, "-m --message", "");
    if (operands.before.count == 0 || !command_is_listed(operands.before.items[0], "pop apply"))
        return;
    const char *name = operands.before.count > 1 ? operands.before.items[1] : "0";
    const bool is_number = name[strspn(name, "0123456789")] == '\0';
    AUTO_FREE char *stash = is_number ? memory_format("stash@{%s}", name) : memory_string(name);
    AUTO_FREE char *parent = memory_format("%s^", stash);
    add_difference(command, parent, stash, NULL, out);
}

struct strings forecast_written_paths(const struct git_command *command)
{
    static const struct {
        const char *names;
        void (*forecast)(const struct git_command *command, struct strings *out);
    } COMMANDS[] = {
        {"switch checkout reset", forecast_checkout},
        {"restore", forecast_restore},
        {"merge", forecast_merge},
        {"rebase", forecast_rebase},
        {"cherry-pick revert", forecast_pick},
        {"stash", forecast_stash},
    };
    static const char WITHOUT_TARGET[] =
        "--abort --continue --skip --quit --edit-todo --show-current-patch -h --help";
    struct strings paths = {0};
    if (command_has_option(command, WITHOUT_TARGET))
        return paths;
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++) {
        if (command_is_listed(command->name, COMMANDS[i].names))
            COMMANDS[i].forecast(command, &paths);
    }
    memory_strings_sort(&paths);
    return paths;
}
