#include "launcher/approval/delegate.h"

#include "launcher/config/expand.h"
#include "launcher/confine/privileges.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static const char OPTION[] = "--approval-command";

static char *find_program(const char *search_path, const char *name)
{
    AUTO_FREE char *folders = memory_string(search_path);
    for (char *rest = folders; rest && !strchr(name, '/');) {
        AUTO_FREE char *path = path_join(strsep(&rest, ":"), name);
        if (access(path, X_OK) == 0)
            return memory_string(path);
    }
    return strchr(name, '/') && access(name, X_OK) == 0 ? memory_string(name) : NULL;
}

/* It runs in /, so a file is passed by its full name. Links stay, as some programs go by those. */
static bool add_word(struct delegate *delegate, const struct grants *grants, const char *word,
                     struct error *error)
{
    struct stat status;
    if (stat(word, &status) < 0 || !S_ISREG(status.st_mode)) {
        memory_strings_add(&delegate->words, word);
        return true;
    }
    AUTO_PATH struct path path = {0};
    AUTO_FREE char *full = *word == '/' ? memory_string(word) : path_join(grants->folder, word);
    memory_strings_add(&delegate->words, full);
    memory_strings_add(&delegate->files, full);
    return grants_resolve_path(grants, OPTION, full, &path, error);
}

bool delegate_prepare(const char *text, const struct grants *grants, struct delegate *out,
                      struct error *error)
{
    *out = (struct delegate){.search_path = grants_search_path(grants)};
    AUTO_STRINGS struct strings words = {0};
    if (!expand_words(text, &words, error)) {
        error_prefix(error, "%s: ", OPTION);
        return false;
    }
    AUTO_FREE char *program = words.count ? find_program(out->search_path, words.items[0]) : NULL;
    bool valid = program ? add_word(out, grants, program, error)
                         : error_set(error, "%s '%s': there is no such executable", OPTION, text);
    for (size_t i = 1; valid && i < words.count; i++)
        valid = add_word(out, grants, words.items[i], error);
    return valid;
}

static _Noreturn void execute(struct delegate *delegate, const struct question *question,
                              const char *run)
{
    AUTO_FREE char *port = memory_format("%u", question->destination.port);
    memory_strings_add(&delegate->words, question->destination.host.text);
    memory_strings_add(&delegate->words, port);
    const int nothing = open("/dev/null", O_RDWR);
    sigset_t none;
    sigemptyset(&none);
    if (setsid() < 0 || chdir("/") < 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 ||
        dup2(nothing, STDIN_FILENO) < 0 || dup2(nothing, STDOUT_FILENO) < 0 ||
        setenv("PATH", delegate->search_path, true) < 0 || setenv("SBX_NET_PORT", port, true) < 0 ||
        setenv("SBX_NET_HOST", question->destination.host.text, true) < 0 ||
        setenv("SBX_NET_PROGRAM", question->program, true) < 0 ||
        setenv("SBX_NET_RUN", run, true) < 0)
        error_fatal("%s: cannot start it: %m", OPTION);
    privileges_close_others(NULL, 0);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execvp(delegate->words.items[0], delegate->words.items);
    error_fatal("%s: cannot execute %s: %m", OPTION, delegate->words.items[0]);
}

int delegate_start(struct delegate *delegate, const struct question *question, const char *run)
{
    const pid_t pid = fork();
    if (pid == 0)
        execute(delegate, question, run);
    if (pid < 0)
        return -1;
    delegate->pid = pid;
    const int ended = (int)syscall(SYS_pidfd_open, pid, 0);
    if (ended < 0)
        delegate_reap(delegate, true);
    return ended;
}

int delegate_reap(struct delegate *delegate, bool kill_first)
{
    if (kill_first) {
        kill(delegate->pid, SIGKILL);
        killpg(delegate->pid, SIGKILL);
    }
    int status = -1;
    waitpid(delegate->pid, &status, 0);
    delegate->pid = 0;
    return status;
}

void delegate_free(struct delegate *delegate)
{
    memory_strings_free(&delegate->words);
    memory_strings_free(&delegate->files);
    free(delegate->search_path);
}
