#include "launcher/review/protect_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>

struct scan {
    const struct protect_rules *rules;
    const struct protect_files *before;
    struct protect_files files;
    size_t bytes;
};

/* Where the scan is. */
struct place {
    const char *path;
    protect_cover cover;
    size_t root_length; /* 0 outside a protected path */
    size_t max_count;   /* of scan.files, inside a protected folder; else 0 */
    unsigned depth;
};

static char *name_in_proc(const struct protect_handle *handle)
{
    return memory_format("/proc/self/fd/%d", handle->fd);
}

bool protect_files_chmod(const struct protect_handle *handle, mode_t mode)
{
    AUTO_FREE char *name = name_in_proc(handle);
    return chmod(name, mode & ALLPERMS) == 0;
}

static void widen(struct protect_handle *handle, mode_t rights)
{
    const mode_t mode = handle->status.st_mode;
    if ((mode & rights) == rights || !(S_ISDIR(mode) || S_ISREG(mode)))
        return;
    if (protect_files_chmod(handle, mode | rights))
        handle->is_widened = true;
}

struct protect_handle protect_files_open(int folder, const char *name, mode_t rights)
{
    struct protect_handle handle = {.fd = openat(folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC)};
    if (handle.fd < 0)
        return handle;
    fstat(handle.fd, &handle.status);
    widen(&handle, rights);
    return handle;
}

void protect_files_close(struct protect_handle *handle)
{
    const int saved = errno;
    if (handle->is_widened)
        protect_files_chmod(handle, handle->status.st_mode);
    memory_auto_close(&handle->fd);
    *handle = (struct protect_handle){.fd = -1};
    errno = saved;
}

struct protect_handle protect_files_open_parent(const char *path, mode_t rights, bool make)
{
    struct protect_handle folder = protect_files_open(AT_FDCWD, "/", 0);
    AUTO_FREE char *names = memory_string(path + 1);
    char *rest = names;
    for (const char *name = strsep(&rest, "/"); rest; name = strsep(&rest, "/")) {
        if (make)
            mkdirat(folder.fd, name, S_IRWXU);
        struct protect_handle inner = protect_files_open(folder.fd, name, 0);
        protect_files_close(&folder);
        if (inner.fd < 0)
            return inner;
        if (!S_ISDIR(inner.status.st_mode)) {
            protect_files_close(&inner);
            errno = ENOTDIR;
            return inner;
        }
        folder = inner;
        widen(&folder, S_IXUSR);
    }
    widen(&folder, S_IXUSR | rights);
    return folder;
}

static int reopen(const struct protect_handle *handle)
{
    AUTO_FREE char *name = name_in_proc(handle);
    return open(name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

bool protect_files_read(const struct protect_handle *handle, struct buffer *content)
{
    if (S_ISLNK(handle->status.st_mode)) {
        char target[PATH_MAX];
        const ssize_t length = readlinkat(handle->fd, "", target, sizeof target);
        if (length < 0)
            return false;
        buffer_add(content, target, (size_t)length);
        return true;
    }
    if (!S_ISREG(handle->status.st_mode) || handle->status.st_size > PROTECT_MAX_FILE)
        return false;
    AUTO_CLOSE const int fd = reopen(handle);
    if (fd < 0)
        return false;
    if (!buffer_read_file(content, fd, PROTECT_MAX_FILE))
        return false;
    buffer_trim(content);
    return true;
}

static bool holds_script(const struct protect_rules *rules, const char *path)
{
    for (size_t i = 0; i < rules->count; i++) {
        const struct protect_rule *rule = &rules->items[i];
        if (rule->kind == PROTECT_SCRIPT && path_within(rule->pattern.base, path))
            return true;
    }
    return false;
}

static struct protect_file *add_file(struct scan *scan, const struct place *place, mode_t mode)
{
    const struct protect_file file = {
        .path = memory_string(place->path),
        .mode = mode,
        .is_script = (place->cover & PROTECT_BY_GIT) || holds_script(scan->rules, place->path),
        .root_length = place->root_length ? place->root_length : strlen(place->path),
    };
    MEMORY_APPEND(scan->files.items, scan->files.count, file);
    return &scan->files.items[scan->files.count - 1];
}

static void drop_files(struct protect_files *files, size_t count)
{
    for (; files->count > count; files->count--) {
        free(files->items[files->count - 1].path);
        buffer_free(&files->items[files->count - 1].content);
    }
}

static void scan_file(struct scan *scan, const struct place *place, struct protect_handle *handle)
{
    const mode_t mode = handle->status.st_mode;
    struct protect_file *file = add_file(scan, place, mode);
    if (!S_ISREG(mode) && !S_ISLNK(mode))
        return;
    widen(handle, S_IRUSR);
    file->is_unread = true;
    if (scan->bytes + (size_t)handle->status.st_size <= PROTECT_MAX_BYTES)
        file->is_unread = !protect_files_read(handle, &file->content);
    scan->bytes += file->content.length;
}

static bool scan_entry(struct scan *scan, struct place place, int folder, const char *name);

/* Most entries of a folder that is not protected can be passed over by their name and type. */
static bool is_of_interest(const struct scan *scan, const struct place *place, unsigned char type)
{
    if (type == DT_UNKNOWN || protect_rules_lead_into(scan->rules, place->path, type != DT_REG))
        return true;
    return protect_rules_step(scan->rules, place->cover, place->path, type == DT_DIR) != 0 ||
           protect_files_any_inside(scan->before, place->path);
}

static bool list_folder(struct scan *scan, struct place place, struct protect_handle *handle)
{
    if (++place.depth > PROTECT_MAX_DEPTH)
        return false;
    widen(handle, S_IRUSR | S_IXUSR);
    const int fd = reopen(handle);
    if (fd < 0)
        return false;
    DIR *listing = memory_checked(fdopendir(fd));
    const char *folder = place.path;
    bool is_whole = true;
    for (const struct dirent *entry = readdir(listing); entry && is_whole;
         entry = readdir(listing)) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        AUTO_FREE char *path = path_join(folder, entry->d_name);
        place.path = path;
        if (is_of_interest(scan, &place, entry->d_type))
            is_whole = scan_entry(scan, place, fd, entry->d_name);
    }
    closedir(listing);
    return is_whole;
}

/* If a part of a protected folder cannot be listed, the folder as a whole counts as unread. */
static bool scan_protected_folder(struct scan *scan, struct place place,
                                  struct protect_handle *handle)
{
    add_file(scan, &place, handle->status.st_mode);
    if (place.max_count > 0 || place.depth == 0)
        return list_folder(scan, place, handle);
    const size_t count = scan->files.count;
    place.max_count = count + PROTECT_MAX_ENTRIES;
    if (list_folder(scan, place, handle))
        return true;
    drop_files(&scan->files, count);
    scan->files.items[count - 1].is_unread = true;
    return true;
}

static void search_folder(struct scan *scan, struct place place, struct protect_handle *handle)
{
    if (!protect_rules_lead_into(scan->rules, place.path, true))
        return;
    place.max_count = 0;
    if (list_folder(scan, place, handle))
        return;
    if (handle->status.st_uid == geteuid())
        error_report("WARNING: %.200s cannot be searched for protected files", place.path);
}

/* `place` has the entry's path, and the rest of its folder's. Fails if the entry is unread. */
static bool scan_entry(struct scan *scan, struct place place, int folder, const char *name)
{
    AUTO_PROTECT_HANDLE struct protect_handle handle = protect_files_open(folder, name, 0);
    if (handle.fd < 0)
        return errno == ENOENT;
    const mode_t mode = handle.status.st_mode;
    place.cover = protect_rules_step(scan->rules, place.cover, place.path, S_ISDIR(mode));
    if (!place.cover)
        place.root_length = 0;
    else if (!place.root_length)
        place.root_length = strlen(place.path);
    if (place.max_count > 0 && scan->files.count >= place.max_count)
        return false;
    if (S_ISDIR(mode) && place.cover)
        return scan_protected_folder(scan, place, &handle);
    if (S_ISDIR(mode))
        search_folder(scan, place, &handle);
    else if (place.cover || protect_files_any_inside(scan->before, place.path) ||
             (S_ISLNK(mode) && protect_rules_lead_into(scan->rules, place.path, false)))
        scan_file(scan, &place, &handle);
    return true;
}

static void scan_tree(struct scan *scan, const char *tree)
{
    AUTO_FREE char *above = memory_string(tree);
    path_go_up(above);
    const struct place place = {tree, .cover = protect_rules_cover(scan->rules, above, true)};
    AUTO_PROTECT_HANDLE struct protect_handle parent = protect_files_open_parent(tree, 0, false);
    if (parent.fd < 0)
        return;
    if (!scan_entry(scan, place, parent.fd, basename(tree)))
        error_report("WARNING: %s cannot be searched for protected files", tree);
}

struct protect_files protect_files_scan(const struct protect_rules *rules,
                                        const struct protect_files *before)
{
    struct scan scan = {.rules = rules, .before = before};
    for (size_t i = 0; i < rules->trees.count; i++)
        scan_tree(&scan, rules->trees.items[i]);
    protect_files_sort(&scan.files);
    return scan.files;
}

/* Returns the index of the first file whose path is not less than `path`. */
static size_t lower_bound(const struct protect_files *files, const char *path)
{
    size_t low = 0;
    for (size_t high = files->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (strcmp(files->items[middle].path, path) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct protect_file *protect_files_find(const struct protect_files *files, const char *path)
{
    const size_t index = lower_bound(files, path);
    if (index == files->count || strcmp(files->items[index].path, path) != 0)
        return NULL;
    return files->items[index].mode ? &files->items[index] : NULL;
}

bool protect_files_any_inside(const struct protect_files *files, const char *folder)
{
    AUTO_FREE char *prefix = memory_format("%s/", folder);
    const size_t index = lower_bound(files, prefix);
    return index < files->count && path_within(files->items[index].path, folder);
}

/* A checkout makes files anew under the umask, so most bits of a mode may change harmlessly. */
static mode_t significant_bits(mode_t mode)
{
    if (S_ISLNK(mode))
        return S_IFLNK;
    const mode_t bits = S_IFMT | S_IRUSR | S_IXUSR | S_IWOTH;
    return mode & (S_ISDIR(mode) ? bits : bits | S_ISUID | S_ISGID);
}

bool protect_files_is_plain_mode(mode_t mode)
{
    const mode_t bits = significant_bits(mode);
    return bits == S_IFLNK || (bits & ~(mode_t)S_IXUSR) == (S_IFREG | S_IRUSR) ||
           bits == (S_IFDIR | S_IRUSR | S_IXUSR);
}

bool protect_files_are_same(const struct protect_file *a, const struct protect_file *b)
{
    if (!a || !b)
        return a == b;
    return !a->is_unread && !b->is_unread &&
           significant_bits(a->mode) == significant_bits(b->mode) &&
           reader_equals(buffer_bytes(&a->content), buffer_bytes(&b->content));
}

static int compare_files(const void *a, const void *b)
{
    return strcmp(((const struct protect_file *)a)->path, ((const struct protect_file *)b)->path);
}

void protect_files_sort(struct protect_files *files)
{
    if (files->count > 0)
        qsort(files->items, files->count, sizeof *files->items, compare_files);
}

void protect_files_free(struct protect_files *files)
{
    drop_files(files, 0);
    free(files->items);
    files->items = NULL;
}
