#include "launcher/run/host_git.h"

#include "common/clock.h"
#include "launcher/tools/subprocess.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>

enum { MAX_OUTPUT = 16 * 1024 * 1024, READ_SIZE = 16 * 1024, LIST_TIMEOUT_MS = 5000 };

static _Noreturn void exec_git(const struct subprocess *git, const struct strings *variables,
                               int input, int output)
{
    static const char *const UNSET[] = {"GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_CONFIG"};
    /* The last one is for Git Credential Manager. */
    static const char *const NO_PROMPT[][2] = {
        {"GIT_TERMINAL_PROMPT", "0"}, {"GIT_ASKPASS", ""}, {"GCM_INTERACTIVE", "never"}};
    setsid();
    for (size_t i = 0; i < COUNT_OF(UNSET); i++)
        unsetenv(UNSET[i]);
    for (size_t i = 0; i < COUNT_OF(NO_PROMPT); i++)
        setenv(NO_PROMPT[i][0], NO_PROMPT[i][1], true);
    for (size_t i = 0; variables && i < variables->count; i++)
        putenv(variables->items[i]);
    const int streams[] = {input, output, open("/dev/null", O_WRONLY)};
    for (int fd = 0; fd < (int)COUNT_OF(streams); fd++) {
        if (dup2(streams[fd], fd) < 0)
            _exit(ERROR_EXIT_STATUS);
    }
    subprocess_exec(git);
}

static bool read_to_end(int fd, int64_t deadline, struct buffer *output, struct error *error)
{
    while (output->length <= MAX_OUTPUT) {
        const int64_t left = deadline - clock_ms();
        const int ready = left > 0 ? poll(&(struct pollfd){fd, POLLIN, 0}, 1, (int)left) : 0;
        if (ready == 0)
            return error_set(error, "git did not answer in time");
        if (ready < 0)
            continue;
        const ssize_t count = read(fd, buffer_reserve(output, READ_SIZE), READ_SIZE);
        if (count < 0)
            return error_set(error, "cannot read from git: %m");
        if (count == 0)
            return true;
        output->length += (size_t)count;
    }
    return error_set(error, "git's answer is too long");
}

/* Returns the reading end of a pipe that holds `input`, or -1. */
static int pipe_of(struct reader input)
{
    int ends[2];
    errno = E2BIG;
    if (input.length > PIPE_BUF)
        return -1;
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    AUTO_CLOSE const int writer = ends[1];
    if (write(writer, input.data, input.length) >= 0)
        return ends[0];
    close(ends[0]);
    return -1;
}

static bool collect(const struct subprocess *git, const struct host_git_call *call,
                    struct buffer *output, struct error *error)
{
    AUTO_CLOSE const int input = pipe_of(call->input);
    if (input < 0)
        return error_set(error, "cannot start git: %m");
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_set(error, "cannot start git: %m");
    AUTO_CLOSE const int reader = ends[0];
    signal(SIGCHLD, SIG_DFL);
    const pid_t pid = fork();
    if (pid == 0)
        exec_git(git, call->variables, input, ends[1]);
    close(ends[1]);
    if (pid < 0)
        return error_set(error, "cannot start git: %m");
    const bool is_complete = read_to_end(reader, call->deadline, output, error);
    if (!is_complete) {
        kill(pid, SIGKILL); /* It may not have made its process group yet. */
        kill(-pid, SIGKILL);
    }
    int status = -1;
    waitpid(pid, &status, 0);
    if (is_complete && status != 0)
        return error_set(error, "git %s failed", call->arguments[0]);
    return is_complete;
}

bool host_git_run(const struct grants *grants, const struct host_git_call *call,
                  struct buffer *output, struct error *error)
{
    AUTO_SUBPROCESS struct subprocess git;
    if (!subprocess_prepare("git", "git", grants, &git, NULL))
        return error_set(error, "there is no git on your PATH");
    AUTO_PATH struct path program = {0};
    if (!path_resolve("/", git.words.items[0], &program, error))
        return false;
    if (grants_writable_root(grants, program.text))
        return error_set(error, "%s is in a writable folder", program.text);
    for (const char *const *argument = call->arguments; *argument; argument++)
        memory_strings_add(&git.words, *argument);
    return collect(&git, call, output, error);
}

/* Each setting is SCOPE, ORIGIN and KEY[\nVALUE], and each of the three ends with a NUL. */
static void parse_listing(struct host_git_config *config)
{
    struct reader rest = buffer_bytes(&config->text);
    for (;;) {
        struct reader fields[3];
        for (size_t i = 0; i < COUNT_OF(fields); i++) {
            if (!reader_until(&rest, '\0', &fields[i]))
                return;
        }
        char *key = config->text.memory + (fields[2].data - config->text.memory);
        char *line_break = strchr(key, '\n');
        if (line_break)
            *line_break = '\0';
        const struct host_git_setting setting = {
            .key = key,
            .value = line_break ? line_break + 1 : "true",
            .file = reader_skip(&fields[1], "file:") ? fields[1].data : NULL,
            .is_repository = reader_is(fields[0], "local") || reader_is(fields[0], "worktree"),
        };
        MEMORY_APPEND(config->items, config->count, setting);
    }
}

bool host_git_list_config(const struct grants *grants, struct host_git_config *out,
                          struct error *error)
{
    static const char *const ARGUMENTS[] = {"config",       "--list",        "--null",
                                            "--show-scope", "--show-origin", NULL};
    AUTO_FREE char *search_path = grants_search_path(grants);
    AUTO_FREE char *git = subprocess_locate(search_path, "git");
    if (!git)
        return true;
    /* A .git file that its repository does not confirm could lead to any other project. */
    const struct checkout *checkout = &grants->config->project.checkout;
    const char *root = checkout->repository ? checkout->root : NULL;
    AUTO_STRINGS struct strings variables = {0};
    AUTO_FREE char *git_dir = root ? memory_format("GIT_DIR=%s/.git", root) : NULL;
    memory_strings_add(&variables, git_dir ? git_dir : "GIT_DIR=/dev/null");
    const struct host_git_call call = {ARGUMENTS, &variables, reader_of(""),
                                       clock_ms() + LIST_TIMEOUT_MS};
    if (!host_git_run(grants, &call, &out->text, error)) {
        buffer_free(&out->text);
        return false;
    }
    parse_listing(out);
    return true;
}

struct strings host_git_global_files(const struct xdg_dirs *xdg)
{
    struct strings files = {0};
    const char *chosen = getenv("GIT_CONFIG_GLOBAL");
    if (chosen) {
        memory_strings_add(&files, chosen);
        return files;
    }
    AUTO_FREE char *in_config = path_join(xdg->config_home, "git/config");
    AUTO_FREE char *in_home = path_join(xdg->home, ".gitconfig");
    memory_strings_add(&files, in_config);
    memory_strings_add(&files, in_home);
    return files;
}

char *host_git_subsection(const char *key)
{
    const char *first = strchr(key, '.');
    const char *last = strrchr(key, '.');
    return first == last ? memory_string("")
                         : memory_format("%.*s", (int)(last - first - 1), first + 1);
}

void host_git_config_free(struct host_git_config *config)
{
    free(config->items);
    if (config->text.memory) /* A config may hold passwords. */
        explicit_bzero(config->text.memory, config->text.length);
    buffer_free(&config->text);
    *config = (struct host_git_config){0};
}
