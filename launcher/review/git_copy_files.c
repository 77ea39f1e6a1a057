#include "launcher/review/git_copy_files.h"

#include "common/text.h"
#include "launcher/util/fd.h"

#include <fcntl.h>

enum { LOCK_WAIT_MS = 10000, MAX_SHOWN_LINES = 10, MAX_SHOWN_LINE = 120 };

bool git_copy_open(const struct git_copy *copy, const char *saved, bool is_live,
                   struct open_copy *out)
{
    *out = (struct open_copy){copy, basename(copy->path), saved, is_live, -1, -1, -1};
    AUTO_FREE char *git_folder = memory_string(copy->path);
    path_go_up(git_folder);
    out->git_folder = fd_open_without_links(AT_FDCWD, git_folder, O_PATH | O_DIRECTORY);
    if (out->git_folder < 0)
        return false;
    out->lock = path_lock_folder(copy->store, is_live ? 1 : LOCK_WAIT_MS);
    if (out->lock < 0)
        return false;
    if (!is_live) {
        /* The command may have closed the folder, but cannot have replaced it. */
        if (fchmodat(out->lock, GIT_COPY_FOLDER, S_IRWXU, 0) < 0)
            return false;
    }
    out->folder = openat(out->lock, GIT_COPY_FOLDER, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return out->folder >= 0;
}

void git_copy_close(struct open_copy *open)
{
    if (!open->copy)
        return;
    memory_auto_close(&open->folder);
    memory_auto_close(&open->git_folder);
    memory_auto_close(&open->lock);
}

bool git_copy_read(int folder, const char *name, size_t limit, struct buffer *out)
{
    AUTO_CLOSE const int fd =
        openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat status;
    if (fd < 0)
        return false;
    if (fstat(fd, &status) < 0)
        return false;
    errno = EINVAL;
    if (!S_ISREG(status.st_mode))
        return false;
    return buffer_read_file(out, fd, limit);
}

bool git_copy_set_aside(const struct open_copy *open, const char *name)
{
    AUTO_CLOSE const int fd = openat(open->folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (fd < 0)
        return errno == ENOENT;
    if (fstat(fd, &status) < 0)
        return false;
    AUTO_FREE char *link = memory_format("/proc/self/fd/%d", fd);
    if (S_ISDIR(status.st_mode)) /* Only a writable folder can get a new parent. */
        chmod(link, S_IRWXU);
    if (!xdg_make_folder(open->saved, NULL))
        return false;
    AUTO_FREE char *folder = memory_format("%s/%s-XXXXXX", open->saved, open->name);
    if (!mkdtemp(folder))
        return false;
    AUTO_FREE char *destination = path_join(folder, name);
    return renameat(open->folder, name, AT_FDCWD, destination) == 0;
}

void git_copy_print(const char *heading, const struct strings *lines, const char *ending)
{
    if (lines->count == 0)
        return;
    AUTO_BUFFER struct buffer text = {0};
    for (size_t i = 0; i < lines->count && i < MAX_SHOWN_LINES; i++) {
        char line[MAX_SHOWN_LINE];
        text_for_terminal(lines->items[i], line, sizeof line);
        const bool is_cut = strlen(line) + TEXT_ESCAPED_SIZE(1) >= sizeof line;
        buffer_format(&text, "  %s%s\n", line, is_cut ? "..." : "");
    }
    if (lines->count > MAX_SHOWN_LINES)
        buffer_format(&text, "  and %zu more\n", lines->count - MAX_SHOWN_LINES);
    error_report("%s\n%.*s%s", heading, (int)text.length, text.memory, ending);
}
