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
    if (!allowlist_file_read(&selection->list, &draft->original, error) ||
        !xdg_make_folder(selection->config.xdg.config, error))
        return false;
    AUTO_CLOSE const int fd = mkostemp(draft->path, O_CLOEXEC);
    const struct reader bytes = buffer_bytes(&draft->original);
    return (fd >= 0 && write(fd, bytes.data, bytes.length) == (ssize_t)bytes.length) ||
           error_set(error, "cannot write %s: %m", draft->path);
}

/* The variable is a command line, which may have options. The file's name goes in as data. */
static bool run_editor(const char *path, struct error *error)
{
    const char *editor = getenv("VISUAL");
    editor = editor && *editor ? editor : getenv("EDITOR");
    editor = editor && *editor ? editor : "vi";
    AUTO_FREE char *script = memory_format("%s \"$1\"", editor);
    const pid_t pid = fork();
    if (pid == 0) {
        execl("/bin/sh", "sh", "-c", script, "sh", path, NULL);
        _exit(COMMANDS_USAGE_STATUS);
    }
    int status = -1;
    signal(SIGINT, SIG_IGN); /* Ctrl-C is the editor's */
    if (pid > 0)
        waitpid(pid, &status, 0);
    signal(SIGINT, SIG_DFL);
    return status == 0 || error_set(error, "the editor (%s) failed", editor);
}

static bool load_draft(struct draft *draft, struct error *error)
{
    AUTO_POLICY struct policy *policy = policy_new();
    buffer_free(&draft->text);
    return file_read(draft->path, &draft->text, error) &&
           file_add_text(policy, buffer_bytes(&draft->text), draft->path, error);
}

static bool ask_to_edit_again(const struct error *error)
{
    if (!isatty(STDIN_FILENO))
        return false;
    error_report("%s", error->text);
    fputs("Edit it again? [Y/n] ", stderr);
    char line[64];
    return fgets(line, sizeof line, stdin) && *line != 'n' && *line != 'N';
}

static bool replace_with_draft(struct reader before, struct buffer *after, void *context,
                               struct error *error)
{
    const struct draft *draft = context;
    buffer_add(after, buffer_bytes(&draft->text).data, draft->text.length);
    return reader_equals(before, buffer_bytes(&draft->original)) ||
           error_set(error, "the list was changed while you were editing it");
}

static bool edit_and_save(const struct allowlist_file *list, struct draft *draft,
                          struct error *error)
{
    while (run_editor(draft->path, error)) {
        if (load_draft(draft, error))
            return reader_equals(buffer_bytes(&draft->text), buffer_bytes(&draft->original)) ||
                   allowlist_file_change(list, ALLOWLIST_FILE_COMMAND_WAIT_MS, replace_with_draft,
                                         draft, error);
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
