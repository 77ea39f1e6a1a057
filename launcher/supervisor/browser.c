#include "launcher/supervisor/browser.h"

#include "launcher/tools/subprocess.h"

#include <fcntl.h>

static bool check_not_writable(const struct grants *grants, const char *file, struct error *error)
{
    AUTO_PATH struct path path = {0};
    if (!grants_resolve_path(grants, "browser", file, &path, error))
        return false;
    if (grants_writable_root(grants, path.text))
        return error_set(error, "the sandbox can write %s", file);
    return true;
}

/* By convention, %s stands for the URL. Only a whole word does here, so no shell parses the URL. */
static bool add_url(struct strings *words, const char *url, struct error *error)
{
    bool is_placed = false;
    for (size_t i = 1; i < words->count; i++) {
        if (!strstr(words->items[i], "%s"))
            continue;
        if (strcmp(words->items[i], "%s") != 0)
            return error_set(error, "in $BROWSER, %%s must be a word of its own");
        free(words->items[i]);
        words->items[i] = memory_string(url);
        is_placed = true;
    }
    if (!is_placed)
        memory_strings_add(words, url);
    return true;
}

static pid_t start_program(const struct grants *grants, const char *command, const char *url,
                           struct error *error)
{
    AUTO_SUBPROCESS struct subprocess program = {0};
    if (!subprocess_prepare("browser", command, grants, &program, error))
        return -1;
    for (size_t i = 0; i < program.files.count; i++) {
        if (!check_not_writable(grants, program.files.items[i], error))
            return -1;
    }
    if (!add_url(&program.words, url, error))
        return -1;
    program.discard_stderr = program.outlives_run = true;
    const pid_t pid = fork();
    if (pid == 0) {
        setsid();
        subprocess_exec_to(&program, open("/dev/null", O_WRONLY));
    }
    if (pid < 0)
        error_format(error, "cannot start the browser: %m");
    return pid;
}

pid_t browser_start(const struct grants *grants, const char *url, struct error *error)
{
    const char *chosen = getenv("BROWSER");
    AUTO_FREE char *commands = memory_string(chosen && *chosen ? chosen : "xdg-open");
    pid_t pid = -1;
    for (char *rest = commands; rest && pid < 0;)
        pid = start_program(grants, strsep(&rest, ":"), url, error);
    return pid;
}
