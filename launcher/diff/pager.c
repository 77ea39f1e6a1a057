#include "launcher/diff/pager.h"

#include "launcher/tools/subprocess.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio_ext.h>
#include <sys/wait.h>

/* Finds the folders that the run could write, and those that a run started here could. */
static bool find_writable(const struct config *config, const struct snapshot_run *run,
                          struct grants *out, struct error *error)
{
    if (!grants_resolve(config, out, NULL)) {
        grants_free(out);
        if (!grants_resolve_none(config, out, error))
            return false;
    }
    const char *const folders[] = {run->workspace, run->checkout, run->project, run->repository};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        if (*folders[i] != '/')
            continue;
        const struct grant grant = {.path.text = memory_string(folders[i])};
        MEMORY_APPEND(out->writable.items, out->writable.count, grant);
    }
    return true;
}

static bool prepare(const struct config *config, const struct snapshot_run *run,
                    const char *command, struct subprocess *out, struct error *error)
{
    AUTO_GRANTS struct grants grants = {0};
    if (!find_writable(config, run, &grants, error))
        return false;
    if (!subprocess_prepare("PAGER", command, &grants, out, error))
        return false;
    for (size_t i = 0; i < out->files.count; i++) {
        AUTO_PATH struct path path = {0};
        if (!path_resolve("/", out->files.items[i], &path, error))
            return false;
        if (grants_writable_root(&grants, path.text))
            return error_set(error, "PAGER: a sandboxed command can change %s", path.text);
    }
    return true;
}

static _Noreturn void execute(const struct subprocess *program, int input)
{
    /* As for git: quit if the text fits on the screen, pass colours, and leave the text there. */
    setenv("LESS", "FRX", false);
    dup2(input, STDIN_FILENO);
    subprocess_exec(program);
}

struct pager pager_start(const struct config *config, const struct snapshot_run *run)
{
    const struct pager none = {0};
    const char *chosen = getenv("PAGER");
    if (chosen && !*chosen)
        return none;
    AUTO_SUBPROCESS struct subprocess program = {0};
    struct error error;
    if (!prepare(config, run, chosen ? chosen : "less", &program, &error)) {
        if (chosen)
            error_report("%s\nNo pager is used.", error.text);
        return none;
    }
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return none;
    AUTO_CLOSE const int input = ends[0];
    AUTO_CLOSE const int output = ends[1];
    const pid_t pid = fork();
    if (pid < 0)
        return none;
    if (pid == 0)
        execute(&program, input);
    /* Ctrl-C is meant for the pager, and quitting it early is no failure. */
    signal(SIGINT, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    const struct pager pager = {pid, fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)};
    dup2(output, STDOUT_FILENO);
    return pager;
}

void pager_finish(const struct pager *pager)
{
    if (!pager->pid)
        return;
    fflush(stdout);
    __fpurge(stdout);
    clearerr(stdout);
    dup2(pager->terminal, STDOUT_FILENO);
    close(pager->terminal);
    waitpid(pager->pid, NULL, 0);
}
