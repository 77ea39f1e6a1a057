#include "launcher/backend/container/podman.h"

#include "launcher/fs/pid_files.h"
#include "launcher/tools/tools.h"

#include <inttypes.h>
#include <stdarg.h>

/*
 * The keys that only the native back end supports all grant more access, so ignoring them is safe.
 * An option is refused, but a line in a file, which applies to many runs, only gets a warning.
 */
static bool check_keys(const struct settings *settings, struct error *error)
{
    AUTO_BUFFER struct buffer ignored = {0};
    for (enum key_id id = 0; id < KEY_COUNT; id++) {
        const struct option_spec *key = &KEYS[id];
        if (!(key->traits & TRAIT_NATIVE))
            continue;
        const struct setting *line = settings_last(settings, id);
        if (line && line->layer == LAYER_OPTION)
            return settings_refuse(line, &(struct error){"--backend podman cannot honour this"},
                                   error);
        if (line && line->layer != LAYER_DEFAULT)
            buffer_format(&ignored, " %s", key->name);
    }
    if (ignored.length > 0)
        error_report("--backend podman mounts only the workspace, so these keys are left out:%.*s",
                     (int)ignored.length, ignored.memory);
    return true;
}

bool podman_find(const struct grants *grants, struct subprocess *engine, struct error *error)
{
    if (subprocess_prepare("podman", "podman", grants, engine, error))
        return true;
    return error_set(error, "--backend podman: there is no podman on your PATH. Install it, or "
                            "leave out --backend.");
}

bool podman_check(const struct grants *grants, struct error *error)
{
    const struct settings *settings = &grants->config->settings;
    if (!settings->image || *settings->image == '-')
        return error_set(error, "--backend podman needs the name of an image: --image IMAGE");
    if (settings->enforcement == ENFORCEMENT_WARN)
        return settings_refuse(settings_last(settings, KEY_ENFORCEMENT),
                               &(struct error){"--backend podman cannot honour this"}, error);
    if (!check_keys(settings, error))
        return false;
    AUTO_SUBPROCESS struct subprocess engine = {0};
    return podman_find(grants, &engine, error);
}

static void add_word(struct strings *words, const char *format, ...) PRINTF_LIKE(2, 3);

static void add_word(struct strings *words, const char *format, ...)
{
    char *word;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&word, format, arguments);
    va_end(arguments);
    memory_strings_add(words, memory_checked(length < 0 ? NULL : word));
    free(word);
}

/* A mount inside a hidden folder would expose part of that folder. */
static bool is_in_masked_folder(const struct mount_plan *plan, const char *path,
                                const char *workspace)
{
    AUTO_FREE char *above = memory_string(path);
    for (; path_within(above, workspace); path_go_up(above)) {
        if (strcmp(above, path) != 0 && mount_plan_is_under(plan, MOUNT_MASK, above))
            return true;
    }
    return false;
}

/* With `z`, SELinux stays on, and the files get a label that containers may use. */
static bool add_workspace(const struct mount_plan *plan, const char *workspace,
                          struct strings *words, struct error *error)
{
    for (const struct mount_entry *entry = plan->entries; entry < plan->entries + plan->count;
         entry++) {
        const char *path = entry->path;
        /* Of several entries for one path, only the last becomes a mount. */
        const bool is_superseded =
            entry + 1 < plan->entries + plan->count && strcmp(entry[1].path, path) == 0;
        if (is_superseded || !path_within(path, workspace) ||
            !(entry->kind == MOUNT_WRITE || mount_plan_is_overmount(entry->kind)))
            continue;
        if (is_in_masked_folder(plan, path, workspace))
            continue;
        AUTO_FREE char *closed = path_find_unsearchable_ancestor(path);
        if (closed && !mount_plan_is_under(plan, MOUNT_MASK, closed))
            return error_set(error,
                             "--backend podman cannot protect %s, as %s is closed.\n"
                             "To open it, run: chmod u+x %s",
                             path, closed, closed);
        struct stat status;
        if (lstat(path, &status) < 0)
            continue;
        if (S_ISLNK(status.st_mode))
            continue;
        if (strchr(path, ':'))
            return error_set(error, "--backend podman cannot mount %s, as it has a colon", path);
        if (entry->kind != MOUNT_MASK)
            add_word(words, "--volume=%s:%s:%s,z", path, path,
                     mount_plan_is_under(plan, MOUNT_READONLY, path) ? "ro" : "rw");
        else if (S_ISDIR(status.st_mode))
            add_word(words, "--tmpfs=%s:ro,notmpcopyup", path);
        else
            add_word(words, "--volume=/dev/null:%s:ro", path);
    }
    return true;
}

/* Podman's mounts are fixed, so only the servers that run at the start are covered. */
static bool add_pid_files(const struct sandbox_spec *spec, struct strings *words,
                          struct error *error)
{
    AUTO_SERVER_PROCESSES struct server_processes found = {0};
    pid_files_find(spec->grants, 0, &found);
    SERVER_PROCESSES_EACH(process, &found) {
        const char *path = process->pid_file;
        if (!pid_files_is_held_outside(process) ||
            !path_within(path, grants_workspace(spec->grants)))
            continue;
        /* An empty file would pass for a stale one, but a read-only mount cannot be replaced. */
        AUTO_FREE char *word = memory_format("--volume=%s:%s:ro,z", path, path);
        if (!mount_plan_is_visible(spec->plan, path) ||
            mount_plan_is_under(spec->plan, MOUNT_READONLY, path) ||
            memory_strings_have(words, word))
            continue;
        if (strchr(path, ':'))
            return error_set(error, "--backend podman cannot mount %s, as it has a colon", path);
        memory_strings_add(words, word);
    }
    return true;
}

static void add_limits(const struct limit_state *limit_state, struct strings *words)
{
    const struct limits *limits = &limit_state->limits;
    for (size_t i = 0; i < limit_state->rlimit_count; i++) {
        const struct rlimit *limit = &limit_state->rlimits[i].limit;
        add_word(words, "--ulimit=%s=%ju:%ju", limit_state->rlimits[i].name,
                 (uintmax_t)limit->rlim_cur, (uintmax_t)limit->rlim_max);
    }
    if (limit_state->whole_tree && limits->memory) {
        add_word(words, "--memory=%" PRIu64, limits->memory);
        add_word(words, "--memory-swap=%" PRIu64, limits->memory);
    }
    if (limit_state->whole_tree && limits->cpu_percent)
        add_word(words, "--cpus=%d.%02d", limits->cpu_percent / 100, limits->cpu_percent % 100);
    if (limit_state->whole_tree && limits->pids)
        add_word(words, "--pids-limit=%d", limits->pids);
}

/* The variables go in a file, because every user can read a command line. */
static bool add_variables(const struct sandbox_spec *spec, struct strings *words,
                          struct error *error)
{
    static const char NAME[] = "variables";
    AUTO_BUFFER struct buffer text = {0};
    for (char *const *variable = spec->environment; *variable; variable++) {
        if (strpbrk(*variable, "\r\n"))
            return error_set(error, "--backend podman cannot pass %.*s, as it has several lines",
                             (int)strcspn(*variable, "="), *variable);
        buffer_format(&text, "%s\n", *variable);
    }
    add_word(words, "--env-file=%s/%s", spec->staging, NAME);
    if (!path_replace_file(spec->staging, NAME, buffer_bytes(&text)))
        return error_set(error, "cannot write %s/%s: %m", spec->staging, NAME);
    return true;
}

/* With --tty, Podman puts its pty on all three streams. */
static bool has_only_terminals(void)
{
    return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) && isatty(STDERR_FILENO);
}

bool podman_create_arguments(const struct sandbox_spec *spec, const struct grants *grants,
                             const char *name, struct strings *words, struct error *error)
{
    static const char *const ALWAYS[] = {
        "create",
        "--network=none",
        "--cap-drop=all",
        "--security-opt=no-new-privileges",
        "--pid=private",
        "--ipc=private",
        "--http-proxy=false",
        "--env-host=false",
        "--init",
        "--interactive",
        "--entrypoint=",
        "--log-driver=none",
        "--no-healthcheck",
        "--image-volume=ignore",
    };
    for (size_t i = 0; i < COUNT_OF(ALWAYS); i++)
        add_word(words, "%s", ALWAYS[i]);
    add_word(words, "--name=%s", name);
    add_word(words, "--workdir=%s", spec->folder);
    add_word(words, "--user=%u:%u", geteuid(), getegid());
    if (geteuid() != 0)
        add_word(words, "--userns=keep-id");
    if (has_only_terminals())
        add_word(words, "--tty");
    if (!path_within("/tmp", grants_workspace(grants)))
        add_word(words, "--tmpfs=/tmp:exec,mode=1777,size=%" PRIu64, spec->plan->tmp_size);
    for (const struct mount_entry *entry = spec->plan->entries;
         entry < spec->plan->entries + spec->plan->count; entry++) {
        if (entry->kind == MOUNT_FILE && path_within(entry->path, TOOLS_FOLDER)) {
            add_word(words, "--volume=%s/files:%s:ro,Z", spec->staging, TOOLS_FOLDER);
            break;
        }
    }
    add_limits(spec->limit_state, words);
    if (!add_workspace(spec->plan, grants_workspace(grants), words, error))
        return false;
    if (!add_pid_files(spec, words, error))
        return false;
    if (!add_variables(spec, words, error))
        return false;
    add_word(words, "%s", grants->config->settings.image);
    for (char *const *word = spec->command; *word; word++)
        add_word(words, "%s", *word);
    return true;
}

void podman_exec_arguments(const struct sandbox_spec *spec, const struct exec_request *request,
                           const char *name, struct strings *words)
{
    const char *folder = *request->folder ? request->folder : spec->folder;
    add_word(words, "exec");
    add_word(words, "--interactive");
    add_word(words, "--detach-keys=");
    add_word(words, "--workdir=%s", folder);
    add_word(words, "--env=PWD=%s", folder);
    if (*request->terminal_type)
        add_word(words, "--env=TERM=%s", request->terminal_type);
    if (has_only_terminals())
        add_word(words, "--tty");
    add_word(words, "%s", name);
    memory_strings_add_all(words, &request->command);
}
