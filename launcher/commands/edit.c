/* `sbx-net edit`: the editor works on a draft, which replaces the list only if it is valid. */
#include "allowlist/file.h"
#include "launcher/commands/commands.h"
#include "launcher/commands/shared.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

static const struct usage USAGE = {
    "edit",
    "Usage: sbx-net edit [OPTIONS]\n"
    "Opens your allowlist in $VISUAL or $EDITOR, and saves it only if every line is valid.\n",
    false,
    COMMANDS_USAGE_STATUS,
};

struct draft {
    char *path;
    struct buffer original;
    struct buffer text;
};

static bool write_draft(const struct list_selection *selection, struct draft *draft,
                        struct error *error)
{
    if (!allowlist_file_read(&selection->list, &draft->original, error))
        return false;
    if (!xdg_make_folder(selection->config.xdg.config, error))
        return false;
    AUTO_CLOSE const int fd = mkostemp(draft->path, O_CLOEXEC);
    if (fd < 0)
        return error_set(error, "cannot write %s: %m", draft->path);
    const struct reader bytes = buffer_bytes(&draft->original);
    if (write(fd, bytes.data, bytes.length) != (ssize_t)bytes.length)
        return error_set(error, "cannot write %s: %m", draft->path);
    return true;
}

static const char *find_editor(void)
{
    const char *visual = getenv("VISUAL");
    if (visual && *visual)
        return visual;
    const char *editor = getenv("EDITOR");
    return editor && *editor ? editor : "vi";
}

/* The editor is a shell command that may have options. The path goes in $1, so it is not parsed. */
static bool run_editor(const char *path, struct error *error)
{
    const char *editor = find_editor();
    AUTO_FREE char *script = memory_format("%s \"$1\"", editor);
    const pid_t pid = fork();
    if (pid == 0) {
        execl("/bin/sh", "sh", "-c", script, "sh", path, NULL);
        _exit(COMMANDS_USAGE_STATUS);
    }
    int status = -1;
    signal(SIGINT, SIG_IGN); /* Ctrl-C is meant for the editor. */
    if (pid > 0)
        waitpid(pid, &status, 0);
    signal(SIGINT, SIG_DFL);
    if (status != 0)
        return error_set(error, "the editor (%s) failed", editor);
    return true;
}

/* Reads the edited file into `draft->text`. Fails unless every line is valid. */
static bool load_draft(struct draft *draft, struct error *error)
{
    AUTO_POLICY struct policy *policy = policy_new();
    buffer_free(&draft->text);
    if (!file_read(draft->path, &draft->text, error))
        return false;
    return file_add_text(policy, buffer_bytes(&draft->text), draft->path, error);
}

static bool ask_to_edit_again(const struct error *error)
{
    if (!isatty(STDIN_FILENO))
        return false;
    error_report("%s", error->text);
    fputs("Edit it again? [Y/n] ", stderr);
    char line[64];
    if (!fgets(line, sizeof line, stdin))
        return false;
    return *line != 'n' && *line != 'N';
}

static bool replace_with_draft(struct reader before, struct buffer *after, void *context,
                               struct error *error)
{
    const struct draft *draft = context;
    buffer_add(after, buffer_bytes(&draft->text).data, draft->text.length);
    if (!reader_equals(before, buffer_bytes(&draft->original)))
        return error_set(error, "the list was changed while you were editing it");
    return true;
}

static bool save_draft(const struct allowlist_file *list, struct draft *draft, struct error *error)
{
    if (reader_equals(buffer_bytes(&draft->text), buffer_bytes(&draft->original)))
        return true;
    return allowlist_file_change(list, ALLOWLIST_FILE_COMMAND_WAIT_MS, replace_with_draft, draft,
                                 error);
}

static bool edit_and_save(const struct allowlist_file *list, struct draft *draft,
                          struct error *error)
{
    while (run_editor(draft->path, error)) {
        if (load_draft(draft, error))
            return save_draft(list, draft, error);
        if (!ask_to_edit_again(error))
            break;
    }
    return false;
}

int commands_edit(char *const *arguments)
{
    AUTO_LIST_SELECTION struct list_selection selection;
    shared_select_list(&selection, &USAGE, false, arguments);
    if (selection.operands.count > 0)
        options_fail(&USAGE, "to edit another file, use --allowlist FILE");

    AUTO_FREE char *path = memory_format("%s/draft-XXXXXX", selection.config.xdg.config);
    struct draft draft = {.path = path};
    struct error error;
    int status = 0;
    if (!write_draft(&selection, &draft, &error)) {
        status = shared_fail(&error);
    } else if (edit_and_save(&selection.list, &draft, &error)) {
        unlink(path);
    } else {
        error_report("%s\nNothing was saved to %s.\nYour draft is in %s", error.text,
                     selection.list.path, path);
        status = 1;
    }
    buffer_free(&draft.original);
    buffer_free(&draft.text);
    return status;
}
