#include "launcher/review/journal.h"

#include "launcher/util/path.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <sys/file.h>

/* The number is the version of the journals' format. */
#define JOURNALS "unfinished-1"

enum { MAX_OPEN_FOLDERS = 32 };

static const char WORKSPACE_LINK[] = "workspace";

static int lock_folder(const char *folder)
{
    const int fd = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return -1;
    if (flock(fd, LOCK_EX | LOCK_NB) == 0)
        return fd;
    memory_auto_close(&fd);
    return -1;
}

/* The folder gets its name only once it is locked, or another command could take it for abandoned.
 */
bool journal_create(const struct xdg_dirs *xdg, const char *run, const char *workspace,
                    struct journal *out, struct error *error)
{
    AUTO_FREE char *unnamed = memory_format("%s/" JOURNALS "/.%s", xdg->state, run);
    AUTO_FREE char *folder = memory_format("%s/" JOURNALS "/%s", xdg->state, run);
    if (!xdg_make_folder(unnamed, error))
        return false;
    const int lock = lock_folder(unnamed);
    if (lock < 0)
        return error_set(error, "cannot lock %s: %m", unnamed);
    if (symlinkat(workspace, lock, WORKSPACE_LINK) < 0) {
        memory_auto_close(&lock);
        return error_set(error, "cannot write in %s: %m", unnamed);
    }
    if (rename(unnamed, folder) < 0) {
        memory_auto_close(&lock);
        return error_set(error, "cannot make the folder %s: %m", folder);
    }
    *out = (struct journal){memory_string(folder), lock};
    return true;
}

struct strings journal_list(const struct xdg_dirs *xdg)
{
    struct strings runs = {0};
    AUTO_FREE char *folder = path_join(xdg->state, JOURNALS);
    DIR *listing = opendir(folder);
    if (!listing)
        return runs;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        if (entry->d_name[0] != '.')
            memory_strings_add(&runs, entry->d_name);
    }
    closedir(listing);
    memory_strings_sort(&runs);
    return runs;
}

struct live_runs journal_live_runs(const struct xdg_dirs *xdg)
{
    struct live_runs live = {0};
    AUTO_STRINGS struct strings runs = journal_list(xdg);
    for (size_t i = 0; i < runs.count; i++) {
        AUTO_FREE char *folder = memory_format("%s/" JOURNALS "/%s", xdg->state, runs.items[i]);
        AUTO_CLOSE const int lock = lock_folder(folder);
        if (lock >= 0)
            continue;
        AUTO_FREE char *link = path_join(folder, WORKSPACE_LINK);
        char workspace[PATH_MAX] = {0};
        if (readlink(link, workspace, sizeof workspace - 1) < 0)
            continue;
        memory_strings_add(&live.names, runs.items[i]);
        memory_strings_add(&live.workspaces, workspace);
    }
    return live;
}

void journal_free_live_runs(struct live_runs *live)
{
    memory_strings_free(&live->names);
    memory_strings_free(&live->workspaces);
}

bool journal_take_over(const struct xdg_dirs *xdg, const char *run, struct journal *out)
{
    AUTO_FREE char *folder = memory_format("%s/" JOURNALS "/%s", xdg->state, run);
    const int lock = lock_folder(folder);
    if (lock < 0)
        return false;
    if (access(folder, F_OK) < 0) { /* Its run removed it between our open and our lock. */
        close(lock);
        return false;
    }
    *out = (struct journal){memory_string(folder), lock};
    return true;
}

bool journal_read(const char *folder, const char *name, size_t limit, struct buffer *out,
                  struct error *error)
{
    AUTO_FREE char *file = path_join(folder, name);
    if (path_read_file(file, limit, out))
        return true;
    if (errno == ENOENT)
        return true;
    return error_set(error, "cannot read %s: %m", file);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    remove(path);
    return 0;
}

void journal_remove(struct journal *journal)
{
    if (journal->folder)
        nftw(journal->folder, remove_entry, MAX_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    journal_close(journal);
}

void journal_close(struct journal *journal)
{
    if (journal->folder)
        close(journal->lock);
    free(journal->folder);
    journal->folder = NULL;
}
