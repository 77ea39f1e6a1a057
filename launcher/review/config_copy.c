#include "launcher/review/config_copy.h"

#include "common/text.h"
#include "launcher/git/config.h"
#include "launcher/git/config_table.h"
#include "launcher/git/harmless_keys.h"
#include "launcher/review/journal.h"
#include "launcher/util/fd.h"

#include <fcntl.h>

enum { LOCK_WAIT_MS = 2000, LOCK_RETRY_MS = 2, MAX_RECORDS = 256 };

static const char BASE[] = "base";
static const char NAMED[] = "named";
static const char SEEN[] = "seen";

/* The first line of a copy. A `struct version` holds the text without this line. */
static const char MARK[] =
    "# A private copy, made by sbx-net. Only harmless keys reach the host.\n";

struct version {
    struct buffer text;
    bool is_read;
    bool is_marked;
    json_t *table; /* NULL until it is parsed, and if it cannot be */
};

#define AUTO_VERSION __attribute__((cleanup(version_free)))

static void version_free(struct version *version)
{
    buffer_free(&version->text);
    json_decref(version->table);
}

static struct version read_version(int folder, const char *name)
{
    struct version version = {0};
    version.is_read = git_copy_read(folder, name, GIT_CONFIG_MAX_SIZE, &version.text);
    version.is_marked = reader_starts_with(buffer_bytes(&version.text), MARK);
    if (version.is_marked)
        buffer_drop(&version.text, strlen(MARK));
    return version;
}

static bool parse(struct version *version)
{
    if (version->is_read && !version->table)
        version->table = config_table_parse(buffer_bytes(&version->text));
    return version->table != NULL;
}

static bool is_same(const struct version *a, const struct version *b)
{
    return a->is_read && b->is_read &&
           reader_equals(buffer_bytes(&a->text), buffer_bytes(&b->text));
}

/* git's own lock: a file NAME.lock, which gets the new content and then replaces NAME. */
struct lock {
    int folder;
    char *name; /* NULL once the file is no longer ours */
    int fd;
};

#define AUTO_LOCK __attribute__((cleanup(lock_release)))

static void lock_release(struct lock *lock)
{
    const int saved_errno = errno;
    if (lock->name)
        unlinkat(lock->folder, lock->name, 0);
    free(lock->name);
    memory_auto_close(&lock->fd);
    errno = saved_errno;
}

static bool lock_take(struct lock *lock, int folder, const char *file, int wait_ms)
{
    AUTO_FREE char *name = memory_format("%s.lock", file);
    for (int waited = 0;; waited += LOCK_RETRY_MS) {
        const int fd =
            openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
        if (fd >= 0) {
            *lock = (struct lock){folder, memory_string(name), fd};
            return true;
        }
        if (errno != EEXIST || waited >= wait_ms)
            return false;
        usleep(1000 * LOCK_RETRY_MS);
    }
}

static bool lock_commit(struct lock *lock, const char *file)
{
    if (renameat(lock->folder, lock->name, lock->folder, file) < 0)
        return false;
    free(lock->name);
    lock->name = NULL;
    return true;
}

/* git holds its lock for a moment only, so one that stays is a leftover. */
static bool lock_copy(const struct open_copy *open, struct lock *lock)
{
    if (lock_take(lock, open->folder, open->name, open->is_live ? 0 : LOCK_WAIT_MS))
        return true;
    if (open->is_live || errno != EEXIST)
        return false;
    AUTO_FREE char *name = memory_format("%s.lock", open->name);
    if (!git_copy_set_aside(open, name))
        return false;
    return lock_take(lock, open->folder, open->name, 0);
}

static bool commit_copy(const struct open_copy *open, struct lock *lock, struct reader text)
{
    reader_skip(&text, "\xef\xbb\xbf"); /* git takes a byte order mark only at the very start. */
    if (!fd_write_all(lock->fd, reader_of(MARK)))
        return false;
    if (!fd_write_all(lock->fd, text))
        return false;
    if (!lock_commit(lock, open->name))
        return false;
    return path_replace_file(open->copy->store, SEEN, text);
}

/* Keeps a text in a new file in `folder`. Returns the file's path, or NULL. */
static char *save_text(const char *folder, const char *name, const struct buffer *text)
{
    if (!xdg_make_folder(folder, NULL))
        return NULL;
    AUTO_FREE char *path = memory_format("%s/%s-XXXXXX", folder, name);
    AUTO_CLOSE const int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        return NULL;
    if (!fd_write_all(fd, buffer_bytes(text)))
        return NULL;
    return memory_string(path);
}

/*
 * Makes the copy's next text. It starts from the host's text, so that nothing which the host has
 * removed stays in view, not even a comment. Fails if the copy's changes cannot be carried over.
 */
static bool merge(struct version *base, struct version *copy, struct version *host,
                  struct buffer *out, bool *has_conflict)
{
    if (!parse(base))
        return false;
    if (!parse(copy))
        return false;
    if (!parse(host))
        return false;
    json_auto_t *changes = config_table_merge(base->table, copy->table, host->table, has_conflict);
    return config_table_edit(buffer_bytes(&host->text), changes, out);
}

static bool replace_copy(const struct open_copy *open, struct version *base, struct version *host)
{
    AUTO_LOCK struct lock lock = {.fd = -1};
    if (!lock_copy(open, &lock))
        return false;
    AUTO_VERSION struct version copy = read_version(open->folder, open->name);
    AUTO_BUFFER struct buffer merged = {0};
    const struct buffer *next = &host->text;
    bool has_conflict = false;
    if (!is_same(&copy, base) && !is_same(&copy, host)) {
        if (merge(base, &copy, host, &merged, &has_conflict)) {
            next = &merged;
        } else {
            if (open->is_live) /* An editor may be halfway through either file. */
                return false;
            if (!git_copy_set_aside(open, open->name))
                return false;
        }
    }
    if (has_conflict) {
        AUTO_FREE char *saved = save_text(open->saved, open->name, &copy.text);
        if (!saved)
            return false;
    }
    return commit_copy(open, &lock, buffer_bytes(next));
}

/*
 * When the host replaces its file, the sandbox sees that file for an instant. A git that has just
 * locked the copy then rewrites the copy from the host's text, which lacks the mark. The private
 * changes are restored from the copy as it was last seen.
 */
static bool restore_private_changes(const struct open_copy *open, struct version *seen)
{
    AUTO_LOCK struct lock lock = {.fd = -1};
    if (!lock_copy(open, &lock))
        return false;
    AUTO_VERSION struct version base = read_version(open->lock, BASE);
    AUTO_VERSION struct version copy = read_version(open->folder, open->name);
    AUTO_BUFFER struct buffer merged = {0};
    if (!merge(&base, seen, &copy, &merged, &(bool){false}))
        return true;
    return commit_copy(open, &lock, buffer_bytes(&merged));
}

static bool look_at_copy(const struct open_copy *open)
{
    AUTO_VERSION struct version copy = read_version(open->folder, open->name);
    AUTO_VERSION struct version seen = read_version(open->lock, SEEN);
    if (copy.is_marked && is_same(&copy, &seen))
        return true;
    if (open->is_live && !copy.is_marked && copy.text.length == 0)
        return true; /* A program may be about to fill the file. */
    if (!parse(&copy))
        return true;
    if (!copy.is_marked)
        return restore_private_changes(open, &seen);
    return path_replace_file(open->copy->store, SEEN, buffer_bytes(&copy.text));
}

static bool is_copy_usable(const struct open_copy *open, const struct version *base)
{
    AUTO_VERSION struct version copy = read_version(open->folder, open->name);
    if (is_same(&copy, base))
        return true;
    return parse(&copy);
}

/* The base is written last. After a kill in between, both sides seem to have made the same change.
 */
bool config_copy_follow(const struct open_copy *open)
{
    if (!look_at_copy(open))
        return false;
    AUTO_VERSION struct version host = read_version(open->git_folder, open->name);
    if (!host.is_read)
        return false;
    AUTO_VERSION struct version base = read_version(open->lock, BASE);
    if (is_same(&base, &host)) {
        if (open->is_live)
            return true;
        if (is_copy_usable(open, &base))
            return true;
    }
    if (!replace_copy(open, &base, &host))
        return false;
    return path_replace_file(open->copy->store, BASE, buffer_bytes(&host.text));
}

/* A shorter text is first padded with blank lines, so that the file is valid after each step. */
static bool overwrite(const struct open_copy *open, const struct buffer *text, size_t old_length)
{
    AUTO_CLOSE const int fd =
        openat(open->git_folder, open->name, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return false;
    AUTO_BUFFER struct buffer padded = {0};
    buffer_add(&padded, buffer_bytes(text).data, text->length);
    while (padded.length < old_length)
        buffer_add(&padded, "\n", 1);
    const int reserved = fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)padded.length);
    if (reserved < 0 && (errno == ENOSPC || errno == EDQUOT))
        return false;
    if (!fd_write_all(fd, buffer_bytes(&padded)))
        return false;
    return ftruncate(fd, (off_t)text->length) == 0;
}

/*
 * A rename would take the mount off the file in any other sandbox for a moment, and a command there
 * could swap the lock file beforehand. So while there is another run, the file is written in place.
 */
static bool write_host_file(const struct open_copy *open, const struct xdg_dirs *xdg,
                            struct lock *lock, const struct buffer *text, size_t old_length)
{
    AUTO_STRINGS struct strings runs = journal_list(xdg);
    if (runs.count > 1)
        return overwrite(open, text, old_length);
    struct stat status;
    if (fstatat(open->git_folder, open->name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return false;
    if (fchmod(lock->fd, status.st_mode & ACCESSPERMS) < 0)
        return false;
    if (geteuid() == 0 && status.st_uid != 0)
        return overwrite(open, text, old_length); /* A new file would be root's. */
    if (!fd_write_all(lock->fd, buffer_bytes(text)))
        return false;
    return lock_commit(lock, open->name);
}

static void log_keys(const struct open_copy *open, const struct review_end *end, json_t *changes,
                     const char *outcome, const char *saved)
{
    size_t count = 0;
    const char *key;
    json_t *values;
    json_object_foreach(changes, key, values) {
        if (++count > MAX_RECORDS)
            return;
        AUTO_FREE char *shown = memory_string(key);
        text_drop_userinfo(shown);
        audit_review(end->audit,
                     &(struct audit_review){.kind = "git-config",
                                            .path = open->copy->path,
                                            .key = shown,
                                            .change = json_array_size(values) ? "set" : "removed",
                                            .outcome = outcome,
                                            .saved = saved});
    }
}

static json_t *select_harmless(const struct open_copy *open, const struct version *base,
                               const struct version *copy, struct version *host)
{
    if (!parse(host))
        return NULL;
    AUTO_FREE char *git_folder = memory_string(open->copy->path);
    path_go_up(git_folder);
    return harmless_keys_select(&(struct config_versions){base->table, copy->table, host->table},
                                git_folder);
}

static bool replaces_values(const json_t *table, json_t *changes)
{
    const char *key;
    json_t *values;
    json_object_foreach(changes, key, values) {
        if (json_object_get(table, key))
            return true;
    }
    return false;
}

static bool write_back(const struct open_copy *open, const struct review_end *end,
                       const struct version *base, const struct version *copy)
{
    AUTO_VERSION struct version unlocked = read_version(open->git_folder, open->name);
    json_auto_t *wanted = select_harmless(open, base, copy, &unlocked);
    if (json_object_size(wanted) == 0)
        return true;
    AUTO_LOCK struct lock lock = {.fd = -1};
    if (!lock_take(&lock, open->git_folder, open->name, LOCK_WAIT_MS))
        return false;
    AUTO_VERSION struct version host = read_version(open->git_folder, open->name);
    json_auto_t *changes = select_harmless(open, base, copy, &host);
    if (json_object_size(changes) == 0)
        return true;
    AUTO_BUFFER struct buffer next_host = {0};
    AUTO_BUFFER struct buffer next_base = {0};
    errno = EINVAL;
    if (!config_table_edit(buffer_bytes(&host.text), changes, &next_host))
        return false;
    if (!config_table_edit(buffer_bytes(&base->text), changes, &next_base))
        return false;
    AUTO_FREE char *saved = NULL;
    if (replaces_values(host.table, changes)) {
        AUTO_FREE char *folder = memory_format("%s/saved/%s", end->xdg->state, end->run);
        saved = save_text(folder, open->name, &host.text);
        if (!saved)
            return false;
    }
    if (!write_host_file(open, end->xdg, &lock, &next_host, host.text.length))
        return false;
    log_keys(open, end, changes, "adopted", saved);
    return path_replace_file(open->copy->store, BASE, buffer_bytes(&next_base));
}

static void describe(const char *key, const json_t *values, struct strings *lines)
{
    const size_t count = json_array_size(values);
    for (size_t i = 0; i < count || i == 0; i++) {
        const char *value = json_string_value(json_array_get(values, i));
        AUTO_FREE char *line = count == 0 ? memory_format("%s (removed)", key)
                                          : memory_format("%s = %s", key, value ? value : "true");
        text_drop_userinfo(line);
        memory_strings_add(lines, line);
    }
}

/* Names each key in which the copy differs from the host's file, unless it was named as it is. */
static bool name_private_keys(const struct open_copy *open, const struct review_end *end)
{
    AUTO_VERSION struct version base = read_version(open->lock, BASE);
    AUTO_VERSION struct version copy = read_version(open->folder, open->name);
    AUTO_VERSION struct version named = read_version(open->lock, NAMED);
    if (!parse(&base))
        return true;
    if (!parse(&copy))
        return true;
    json_auto_t *changes = config_table_changes(base.table, copy.table);
    json_auto_t *fresh = json_object();
    AUTO_STRINGS struct strings lines = {0};
    const bool has_named = parse(&named);
    const char *key;
    json_t *values;
    json_object_foreach(changes, key, values) {
        if (has_named && config_table_agree(named.table, copy.table, key))
            continue;
        json_object_set_nocheck(fresh, key, values);
        describe(key, values, &lines);
    }
    log_keys(open, end, fresh, "private", NULL);
    AUTO_FREE char *heading =
        memory_format("these changes to %s apply only in the sandbox:", open->copy->path);
    AUTO_FREE char *ending = memory_format(
        "To adopt one that you trust, run outside: git config -f %s KEY VALUE (or --unset KEY)\n"
        "The sandbox's copy is %s/" GIT_COPY_FOLDER "/%s",
        open->copy->path, open->copy->store, open->name);
    if (!end->quiet)
        git_copy_print(heading, &lines, ending);
    if (is_same(&named, &copy))
        return true;
    return path_replace_file(open->copy->store, NAMED, buffer_bytes(&copy.text));
}

bool config_copy_review(const struct open_copy *open, const struct review_end *end)
{
    if (!look_at_copy(open))
        return false;
    AUTO_VERSION struct version base = read_version(open->lock, BASE);
    AUTO_VERSION struct version copy = read_version(open->folder, open->name);
    if (is_same(&base, &copy)) {
        unlinkat(open->lock, NAMED, 0);
        return true;
    }
    parse(&base);
    parse(&copy);
    if (base.table && copy.table) {
        if (!write_back(open, end, &base, &copy))
            return false;
    }
    if (!config_copy_follow(open))
        return false;
    return name_private_keys(open, end);
}
