#include "launcher/tools/subprocess.h"

#include "launcher/util/fd.h"
#include "launcher/util/words.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static bool is_regular_file(const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return false;
    return S_ISREG(status.st_mode);
}

static bool is_executable(const char *path)
{
    if (access(path, X_OK) < 0)
        return false;
    return is_regular_file(path);
}

char *subprocess_locate(const char *search_path, const char *name)
{
    if (strchr(name, '/')) {
        if (!is_executable(name))
            return NULL;
        return memory_string(name);
    }
    AUTO_FREE char *folders = memory_string(search_path);
    for (char *rest = folders; rest;) {
        const char *folder = strsep(&rest, ":");
        AUTO_FREE char *path = path_join(*folder ? folder : ".", name);
        if (is_executable(path))
            return memory_string(path);
    }
    return NULL;
}

/*
 * The program runs in /, so a file is passed by its absolute path. Symlinks stay unresolved, as
 * some programs act on the name that they are called by.
 */
static bool add_word(struct subprocess *program, const struct grants *grants, const char *word,
                     struct error *error)
{
    if (!is_regular_file(word)) {
        memory_strings_add(&program->words, word);
        return true;
    }
    AUTO_PATH struct path path = {0};
    AUTO_FREE char *full = *word == '/' ? memory_string(word) : path_join(grants->folder, word);
    memory_strings_add(&program->words, full);
    memory_strings_add(&program->files, full);
    return grants_resolve_path(grants, program->option, full, &path, error);
}

bool subprocess_prepare(const char *option, const char *text, const struct grants *grants,
                        struct subprocess *out, struct error *error)
{
    *out = (struct subprocess){.option = option, .search_path = grants_search_path(grants)};
    AUTO_STRINGS struct strings words = {0};
    if (!words_split(text, &words, error)) {
        error_prefix(error, "%s: ", option);
        return false;
    }
    AUTO_FREE char *found = NULL;
    if (words.count > 0)
        found = subprocess_locate(out->search_path, words.items[0]);
    if (!found)
        return error_set(error, "%s '%s': there is no such executable", option,
                         words.count ? words.items[0] : "");
    if (!add_word(out, grants, found, error))
        return false;
    for (size_t i = 1; i < words.count; i++) {
        if (!add_word(out, grants, words.items[i], error))
            return false;
    }
    return true;
}

static _Noreturn void fail_to_start(const struct subprocess *program)
{
    error_fatal("%s: cannot start it: %m", program->option);
}

void subprocess_exec(const struct subprocess *program)
{
    sigset_t none;
    sigemptyset(&none);
    if (chdir("/") < 0)
        fail_to_start(program);
    if (prctl(PR_SET_PDEATHSIG, program->outlives_run ? 0 : SIGKILL) < 0)
        fail_to_start(program);
    if (setenv("PATH", program->search_path, true) < 0)
        fail_to_start(program);
    fd_close_others(&program->extra_fd, program->extra_fd ? 1 : 0);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execvp(program->words.items[0], program->words.items);
    error_fatal("%s: cannot execute %s: %m", program->option, program->words.items[0]);
}

void subprocess_exec_to(const struct subprocess *program, int output)
{
    if (dup2(open("/dev/null", O_RDONLY), STDIN_FILENO) < 0)
        fail_to_start(program);
    if (dup2(output, STDOUT_FILENO) < 0)
        fail_to_start(program);
    if (program->discard_stderr) {
        if (dup2(open("/dev/null", O_WRONLY), STDERR_FILENO) < 0)
            fail_to_start(program);
    }
    subprocess_exec(program);
}

bool subprocess_collect(const struct subprocess *program, size_t limit, struct buffer *output)
{
    int ends[2];
    signal(SIGCHLD, SIG_DFL);
    if (pipe2(ends, O_CLOEXEC) < 0)
        fail_to_start(program);
    const pid_t pid = fork();
    if (pid < 0)
        fail_to_start(program);
    if (pid == 0)
        subprocess_exec_to(program, ends[1]);
    close(ends[1]);
    const bool is_complete = buffer_read_file(output, ends[0], limit);
    close(ends[0]);
    if (!is_complete)
        kill(pid, SIGKILL);
    int status = -1;
    waitpid(pid, &status, 0);
    return is_complete && status == 0;
}

void subprocess_free(struct subprocess *program)
{
    memory_strings_free(&program->words);
    memory_strings_free(&program->files);
    free(program->search_path);
}
