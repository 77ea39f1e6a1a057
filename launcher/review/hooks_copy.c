#include "launcher/review/hooks_copy.h"

#include "common/text.h"
#include "launcher/git/config_table.h"
#include "launcher/util/fd.h"
#include "launcher/util/sha256.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>

enum {
    MAX_ENTRIES = 4096,
    MAX_HASHED = 64 * 1024, /* A larger file is known by its size and its time. */
    MAX_FILE = 256 * 1024 * 1024,
    MAX_LIST = 4 * 1024 * 1024,
    MAX_RECORDS = 256,
};

static const char BASE[] = "base";
static const char NAMED[] = "named";

static int open_folder(int parent, const char *name)
{
    return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* Lists a folder in order, until `budget` is used up. git never runs the samples that it ships. */
static struct strings list_names(int folder, size_t *budget)
{
    struct strings names = {0};
    const int fd = open_folder(folder, ".");
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (!listing)
        return names;
    for (const struct dirent *entry = readdir(listing); entry && *budget > 0;
         entry = readdir(listing)) {
        --*budget;
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
            !text_ends_with(entry->d_name, ".sample"))
            memory_strings_add(&names, entry->d_name);
    }
    closedir(listing);
    memory_strings_sort(&names);
    return names;
}

static void describe(int folder, const char *name, unsigned depth, size_t *budget,
                     struct buffer *out)
{
    struct stat status = {0};
    fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW);
    buffer_format(out, "%s/%o/", name, status.st_mode & (S_IFMT | S_IXUSR));
    if (S_ISLNK(status.st_mode)) {
        char target[PATH_MAX] = {0};
        if (readlinkat(folder, name, target, sizeof target - 1) > 0)
            buffer_format(out, "%s", target);
    } else if (S_ISREG(status.st_mode) && status.st_size > MAX_HASHED) {
        buffer_format(out, "%jd %jd.%ld", (intmax_t)status.st_size, (intmax_t)status.st_mtim.tv_sec,
                      status.st_mtim.tv_nsec);
    } else if (S_ISREG(status.st_mode)) {
        AUTO_BUFFER struct buffer content = {0};
        char hash[SHA256_HEX_SIZE];
        git_copy_read(folder, name, MAX_HASHED, &content);
        sha256_hex(content.length ? buffer_bytes(&content) : reader_of(""), hash);
        buffer_format(out, "%s", hash);
    } else if (S_ISDIR(status.st_mode) && depth < HOOKS_COPY_MAX_DEPTH) {
        AUTO_CLOSE const int inner = open_folder(folder, name);
        AUTO_STRINGS struct strings names = list_names(inner, budget);
        for (size_t i = 0; i < names.count; i++)
            describe(inner, names.items[i], depth + 1, budget, out);
    }
    buffer_add(out, "", 1);
}

static json_t *fingerprint(int folder, const char *name, size_t *budget)
{
    AUTO_BUFFER struct buffer description = {0};
    char hash[SHA256_HEX_SIZE];
    describe(folder, name, 0, budget, &description);
    sha256_hex(buffer_bytes(&description), hash);
    return json_string(hash);
}

/* Returns an object that maps each name to its fingerprint, so config_table can compare two. */
static json_t *fingerprint_all(int folder, size_t *budget)
{
    json_t *list = json_object();
    AUTO_STRINGS struct strings names = list_names(folder, budget);
    for (size_t i = 0; i < names.count; i++)
        json_object_set_new_nocheck(list, names.items[i],
                                    fingerprint(folder, names.items[i], budget));
    return list;
}

/* A stored list has NAME/FINGERPRINT/ for each entry, as a name can hold anything but a slash. */
static json_t *read_list(const struct open_copy *open, const char *file)
{
    json_t *list = json_object();
    AUTO_BUFFER struct buffer bytes = {0};
    git_copy_read(open->lock, file, MAX_LIST, &bytes);
    for (struct reader rest = buffer_bytes(&bytes); rest.length > 0;) {
        char name[NAME_MAX + 1];
        if (!reader_to_string(reader_item(&rest, '/'), name, sizeof name))
            break;
        const struct reader hash = reader_item(&rest, '/');
        json_object_set_new_nocheck(list, name, json_stringn(hash.data, hash.length));
    }
    return list;
}

static bool write_list(const struct open_copy *open, const char *file, json_t *list)
{
    AUTO_BUFFER struct buffer bytes = {0};
    const char *name;
    json_t *hash;
    json_object_foreach(list, name, hash)
        buffer_format(&bytes, "%s/%s/", name, json_string_value(hash));
    return path_replace_file(open->copy->store, file, buffer_bytes(&bytes));
}

static bool copy_file(int from, int to, const char *name, const struct stat *status)
{
    AUTO_BUFFER struct buffer content = {0};
    if (!git_copy_read(from, name, MAX_FILE, &content))
        return errno == EACCES; /* The command could not have read the file either. */
    AUTO_CLOSE const int fd =
        openat(to, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, status->st_mode & ACCESSPERMS);
    if (fd < 0)
        return false;
    if (!fd_write_all(fd, buffer_bytes(&content)))
        return false;
    return futimens(fd, (const struct timespec[]){status->st_atim, status->st_mtim}) == 0;
}

/* Links are copied as links, so the copy shows no file that the sandbox could not see. */
static bool copy_entry(int from, int to, const char *name, unsigned depth)
{
    struct stat status;
    if (fstatat(from, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return errno == ENOENT;
    if (S_ISREG(status.st_mode))
        return copy_file(from, to, name, &status);
    if (S_ISLNK(status.st_mode)) {
        char target[PATH_MAX] = {0};
        if (readlinkat(from, name, target, sizeof target - 1) < 0)
            return false;
        return symlinkat(target, to, name) == 0;
    }
    if (!S_ISDIR(status.st_mode))
        return true;
    errno = E2BIG;
    if (depth >= HOOKS_COPY_MAX_DEPTH)
        return false;
    if (mkdirat(to, name, S_IRWXU) < 0)
        return false;
    AUTO_CLOSE const int inner_from = open_folder(from, name);
    AUTO_CLOSE const int inner_to = open_folder(to, name);
    AUTO_STRINGS struct strings names = list_names(inner_from, &(size_t){MAX_ENTRIES});
    for (size_t i = 0; i < names.count; i++) {
        if (!copy_entry(inner_from, inner_to, names.items[i], depth + 1))
            return false;
    }
    return true;
}

/* What a command changed is set aside. So is a folder, which a live command may be changing. */
static bool clear_entry(const struct open_copy *open, const char *name, bool is_unchanged)
{
    if (is_unchanged) {
        if (unlinkat(open->folder, name, 0) == 0)
            return true;
    }
    return git_copy_set_aside(open, name);
}

bool hooks_copy_follow(const struct open_copy *open)
{
    AUTO_CLOSE const int source = open_folder(open->git_folder, open->name);
    if (source < 0)
        return false;
    size_t budget = MAX_ENTRIES;
    json_auto_t *host = fingerprint_all(source, &budget);
    errno = E2BIG;
    if (budget == 0)
        return false;
    json_auto_t *base = read_list(open, BASE);
    json_auto_t *changes = config_table_changes(base, host);
    if (json_object_size(changes) == 0)
        return true;
    const char *name;
    json_t *wanted;
    json_object_foreach(changes, name, wanted) {
        json_auto_t *present = fingerprint(open->folder, name, &(size_t){MAX_ENTRIES});
        if (json_equal(present, wanted))
            continue;
        if (!clear_entry(open, name, json_equal(present, json_object_get(base, name))))
            return false;
        if (!copy_entry(source, open->folder, name, 0))
            return false;
    }
    return write_list(open, BASE, host);
}

bool hooks_copy_review(const struct open_copy *open, const struct review_end *end)
{
    json_auto_t *base = read_list(open, BASE);
    json_auto_t *named = read_list(open, NAMED);
    json_auto_t *copy = fingerprint_all(open->folder, &(size_t){MAX_ENTRIES});
    json_auto_t *changes = config_table_changes(base, copy);
    json_auto_t *now_named = json_object();
    AUTO_STRINGS struct strings lines = {0};
    const char *name;
    json_t *hash;
    json_object_foreach(changes, name, hash) {
        const bool is_removed = !json_is_string(hash);
        json_object_set_new_nocheck(now_named, name,
                                    is_removed ? json_string("removed") : json_incref(hash));
        if (config_table_agree(named, now_named, name))
            continue;
        AUTO_FREE char *line = memory_format("%s%s", name, is_removed ? " (removed)" : "");
        AUTO_FREE char *path = path_join(open->copy->path, name);
        memory_strings_add(&lines, line);
        if (lines.count <= MAX_RECORDS)
            audit_review(end->audit,
                         &(struct audit_review){.kind = "git-hook",
                                                .path = path,
                                                .change = is_removed ? "removed" : "set",
                                                .outcome = "private"});
    }
    AUTO_FREE char *heading =
        memory_format("these changes to %s apply only in the sandbox:", open->copy->path);
    AUTO_FREE char *ending =
        memory_format("To adopt a hook, install it outside too (as with `git lfs install`), or "
                      "read it and copy it from %s/" GIT_COPY_FOLDER,
                      open->copy->store);
    if (!end->quiet)
        git_copy_print(heading, &lines, ending);
    if (json_equal(named, now_named))
        return true;
    return write_list(open, NAMED, now_named);
}
