#include "launcher/review/git_scan.h"

#include "common/random.h"
#include "launcher/util/fd.h"

#include <dirent.h>
#include <fcntl.h>

enum { MAX_NAMED = 20 };

static void note_failure(struct git_scan *scan, const char *action, const char *path)
{
    if (!scan->has_failed)
        error_format(&scan->failure, "cannot %s %s: %m; do not run git there yet", action, path);
    scan->has_failed = true;
}

static bool change_mode(int place, mode_t mode)
{
    AUTO_FREE char *path = memory_format("/proc/self/fd/%d", place);
    return chmod(path, mode & ALLPERMS) == 0;
}

/* A folder that nobody could enter during the whole run is left closed. */
static void open_up_one(struct git_scan *scan, const char *folder, mode_t needed)
{
    AUTO_CLOSE const int place = fd_open_without_links(AT_FDCWD, folder, O_PATH | O_DIRECTORY);
    struct stat status;
    if (fstat(place, &status) < 0)
        return;
    if ((status.st_mode & needed) == needed || status.st_uid != geteuid())
        return;
    if (!(status.st_mode & S_IXUSR) && !git_baseline_has_changed(scan->baseline, status.st_ctim))
        return;
    if (change_mode(place, status.st_mode | needed))
        MEMORY_APPEND(scan->opened, scan->opened_count,
                      (struct opened_folder){memory_string(folder), status.st_mode});
}

static void open_up(struct git_scan *scan, const char *folder, mode_t needed)
{
    for (const char *slash = strchr(folder + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        AUTO_FREE char *above = memory_format("%.*s", (int)(slash - folder), folder);
        if (git_baseline_is_writable(scan->baseline, above))
            open_up_one(scan, above, S_IXUSR);
    }
    if (git_baseline_is_writable(scan->baseline, folder))
        open_up_one(scan, folder, needed);
}

struct scanned_file git_scan_file(struct git_scan *scan, const char *folder, const char *name,
                                  bool is_new)
{
    struct scanned_file file = {.path = path_join(folder, name)};
    int result = lstat(file.path, &file.status);
    if (result < 0 && errno == EACCES) {
        open_up(scan, folder, S_IXUSR);
        result = lstat(file.path, &file.status);
    }
    if (result < 0) {
        file.status = (struct stat){0};
        return file;
    }
    file.is_suspect = (is_new || git_baseline_has_changed(scan->baseline, file.status.st_ctim)) &&
                      !git_baseline_is_exempt(scan->baseline, file.path);
    return file;
}

void git_scan_free_file(struct scanned_file *file)
{
    free(file->path);
}

static DIR *open_listing(struct git_scan *scan, const char *folder)
{
    int fd = fd_open_without_links(AT_FDCWD, folder, O_RDONLY | O_DIRECTORY);
    if (fd < 0 && errno == EACCES) {
        open_up(scan, folder, S_IRUSR | S_IXUSR);
        fd = fd_open_without_links(AT_FDCWD, folder, O_RDONLY | O_DIRECTORY);
    }
    if (fd >= 0)
        return memory_checked(fdopendir(fd));
    if (errno == EMFILE || errno == ENFILE || errno == ENOMEM || errno == EIO || errno == ENOSYS)
        note_failure(scan, "search", folder);
    return NULL;
}

void git_scan_list(struct git_scan *scan, const char *folder, git_scan_visitor *visit,
                   void *context)
{
    DIR *listing = open_listing(scan, folder);
    if (!listing)
        return;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        unsigned char type = entry->d_type;
        if (type == DT_UNKNOWN) {
            AUTO_SCANNED_FILE struct scanned_file file =
                git_scan_file(scan, folder, entry->d_name, false);
            type = file.status.st_mode ? (unsigned char)IFTODT(file.status.st_mode) : DT_REG;
        }
        visit(entry->d_name, type, context);
    }
    closedir(listing);
}

static void add_name(const char *name, unsigned char type, void *names)
{
    (void)type;
    memory_strings_add(names, name);
}

struct strings git_scan_names(struct git_scan *scan, const char *folder)
{
    struct strings names = {0};
    git_scan_list(scan, folder, add_name, &names);
    return names;
}

bool git_scan_read(const struct scanned_file *file, size_t limit, struct buffer *out)
{
    if (!S_ISREG(file->status.st_mode))
        return false;
    AUTO_CLOSE const int fd =
        fd_open_without_links(AT_FDCWD, file->path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return false;
    return buffer_read_file(out, fd, limit);
}

bool git_scan_resolve(const struct git_scan *scan, const char *base, const char *text,
                      struct path *out)
{
    if (!path_resolve(base, text, out, NULL))
        return false;
    for (size_t i = 0; i < out->links.count; i++) {
        const char *link = out->links.items[i];
        if (git_baseline_is_writable(scan->baseline, link) || path_within(link, "/proc") ||
            git_baseline_is_in_volume(scan->baseline, link))
            return false;
    }
    /* What follows a missing folder is kept as written, and could lead anywhere once that exists.
     */
    if (!out->exists && strstr(out->text, "/.."))
        return false;
    return !git_baseline_is_in_volume(scan->baseline, out->text);
}

/* Makes a new folder for one original, and returns its path. Returns NULL on failure. */
static char *make_saved_folder(const struct git_scan *scan)
{
    AUTO_FREE char *saved = memory_format("%s/saved/%s", scan->end->xdg->state, scan->end->run);
    if (!xdg_make_folder(saved, NULL))
        return NULL;
    AUTO_FREE char *folder = path_join(saved, "git-XXXXXX");
    if (!mkdtemp(folder))
        return NULL;
    return memory_string(folder);
}

static void report(struct git_scan *scan, const char *path, const char *what, const char *saved)
{
    const struct audit_review record = {
        .kind = "git-folder",
        .path = path,
        .change = what,
        .outcome = "neutralised",
        .saved = saved,
    };
    audit_review(scan->end->audit, &record);
    scan->cleaned++;
    if (scan->cleaned <= MAX_NAMED)
        error_report("%s: removed %s, which git on the host would obey. The original is %s", path,
                     what, saved);
}

static int open_parent(struct git_scan *scan, const char *path)
{
    AUTO_FREE char *folder = memory_string(path);
    path_go_up(folder);
    open_up(scan, folder, S_IRWXU);
    return fd_open_without_links(AT_FDCWD, folder, O_PATH | O_DIRECTORY);
}

/* Moves a file to the state folder, and returns its new path. Returns NULL on failure. */
static char *move_to_saved(const struct git_scan *scan, int parent, const char *name)
{
    AUTO_FREE char *folder = make_saved_folder(scan);
    if (!folder)
        return NULL;
    /* A `.git` keeps no name by which git would find it. */
    AUTO_FREE char *saved = path_join(folder, *name == '.' ? "original" : name);
    if (renameat(parent, name, AT_FDCWD, saved) == 0)
        return memory_string(saved);
    rmdir(folder);
    return NULL;
}

/* If the state folder is full or on another file system, a name that git ignores has to do. */
static char *rename_in_place(int parent, const char *path)
{
    unsigned suffix;
    random_fill(&suffix, sizeof suffix);
    AUTO_FREE char *name = memory_format("%.64s.disabled-%08x", basename(path), suffix);
    if (renameat(parent, basename(path), parent, name) < 0)
        return NULL;
    return memory_format("%.*s%s", (int)(basename(path) - path), path, name);
}

void git_scan_remove(struct git_scan *scan, const char *path, const char *what)
{
    AUTO_CLOSE const int parent = open_parent(scan, path);
    if (parent < 0) {
        note_failure(scan, "remove", path);
        return;
    }
    AUTO_FREE char *saved = move_to_saved(scan, parent, basename(path));
    if (!saved)
        saved = rename_in_place(parent, path);
    if (saved)
        report(scan, path, what, saved);
    else if (errno != ENOENT) /* Another run's review was first. */
        note_failure(scan, "remove", path);
}

/* Returns the path of the copy, or NULL. */
static char *save_copy(const struct git_scan *scan, const char *name, struct reader content)
{
    AUTO_FREE char *folder = make_saved_folder(scan);
    if (!folder)
        return NULL;
    if (!path_replace_file(folder, name, content))
        return NULL;
    return path_join(folder, name);
}

void git_scan_rewrite(struct git_scan *scan, const char *path, struct reader original,
                      struct reader replacement, const char *what)
{
    AUTO_FREE char *saved = save_copy(scan, basename(path), original);
    AUTO_CLOSE const int parent = open_parent(scan, path);
    AUTO_FREE char *folder = memory_format("/proc/self/fd/%d", parent);
    bool is_replaced = false;
    if (saved)
        is_replaced = path_replace_file(folder, basename(path), replacement);
    if (is_replaced)
        report(scan, path, what, saved);
    else /* A rename works even on a full disk. */
        git_scan_remove(scan, path, what);
}

bool git_scan_finish(struct git_scan *scan, struct error *error)
{
    while (scan->opened_count > 0) {
        const struct opened_folder *folder = &scan->opened[--scan->opened_count];
        AUTO_CLOSE const int place =
            fd_open_without_links(AT_FDCWD, folder->path, O_PATH | O_DIRECTORY);
        change_mode(place, folder->mode);
        free(folder->path);
    }
    free(scan->opened);
    if (scan->cleaned > MAX_NAMED)
        error_report("%zu more of git's files were made harmless; the log names each",
                     scan->cleaned - MAX_NAMED);
    if (scan->has_failed)
        *error = scan->failure;
    return !scan->has_failed;
}
