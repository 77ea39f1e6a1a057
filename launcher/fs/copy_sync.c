#include "launcher/fs/copy_sync.h"

#include "launcher/fs/conversations.h"
#include "launcher/fs/copy_records.h"
#include "launcher/fs/volumes.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/sendfile.h>

enum { COMPARE_SIZE = 32 * 1024, OPEN_FLAGS = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC };

struct sync {
    const struct grants *grants;
    const struct copy_list *list;
    struct copy_records *records;
    bool has_mounts;
    int volume;
    char *temporary; /* where the next file is made */
    int parent;      /* the volume's folder `parent_name`, which is the one used last */
    char *parent_name;
};

/* An item's place in the volume, and what is there now. */
struct place {
    int parent;
    const char *name;
    bool exists;
    struct stat status;
};

static bool find_place(struct sync *sync, const char *name, struct place *out)
{
    const char *last = basename(name);
    AUTO_FREE char *folder = memory_format("%.*s.", (int)(last - name), name);
    if (sync->parent < 0 || strcmp(folder, sync->parent_name) != 0) {
        memory_auto_close(&sync->parent);
        free(sync->parent_name);
        sync->parent_name = memory_string(folder);
        sync->parent = volumes_open_folder(sync->volume, folder);
    }
    if (sync->parent < 0)
        return false;
    *out = (struct place){.parent = sync->parent, .name = last};
    out->exists = fstatat(out->parent, last, &out->status, AT_SYMLINK_NOFOLLOW) == 0;
    return out->exists || errno == ENOENT;
}

/* Sets aside what a command made at this place. Our own copies, and links, hold nobody's work. */
static bool keep_work(const struct sync *sync, const struct copy_record *record,
                      const struct place *place)
{
    if (!place->exists)
        return true;
    if (S_ISDIR(place->status.st_mode)) {
        if (unlinkat(place->parent, place->name, AT_REMOVEDIR) == 0)
            return true;
    } else if (!S_ISREG(place->status.st_mode) || place->status.st_size == 0 ||
               copy_records_match(&record->copy, &place->status)) {
        return true;
    }
    return copy_records_set_aside(sync->records, place->parent, record->name);
}

static bool has_same_content(int source, const struct copy_item *item, const struct place *place)
{
    if (!place->exists || !S_ISREG(place->status.st_mode) ||
        place->status.st_size != item->status.st_size)
        return false;
    AUTO_CLOSE const int copy = openat(place->parent, place->name, OPEN_FLAGS);
    char ours[COMPARE_SIZE];
    char theirs[COMPARE_SIZE];
    for (off_t offset = 0;; offset += COMPARE_SIZE) {
        const ssize_t count = pread(source, ours, sizeof ours, offset);
        if (count <= 0)
            return count == 0;
        if (pread(copy, theirs, sizeof theirs, offset) != count)
            return false;
        if (memcmp(ours, theirs, (size_t)count) != 0)
            return false;
    }
}

/* The copy keeps the time, by which Claude Code finds the latest conversation. */
static bool fill_copy(int copy, int source, const struct stat *status)
{
    ssize_t count;
    do {
        count = sendfile(copy, source, NULL, INT_MAX);
    } while (count > 0);
    if (count < 0)
        return false;
    if (fchmod(copy, (status->st_mode & ACCESSPERMS) | S_IRUSR | S_IWUSR) < 0)
        return false;
    return futimens(copy, (struct timespec[]){status->st_atim, status->st_mtim}) == 0;
}

/* A conversation that went on in the sandbox stays, until it also goes on outside. */
static bool is_current(const struct sync *sync, const struct copy_item *item,
                       const struct copy_record *record, const struct place *place)
{
    if (!place->exists || !S_ISREG(place->status.st_mode) ||
        !copy_records_match(&record->host, &item->status))
        return false;
    return sync->list->holds_conversations || copy_records_match(&record->copy, &place->status);
}

static bool sync_file(const struct sync *sync, const struct copy_item *item,
                      struct copy_record *record, const struct place *place)
{
    if (is_current(sync, item, record, place))
        return true;
    AUTO_CLOSE const int source = open(item->source, OPEN_FLAGS);
    if (source < 0) /* The agent could not read such a file outside either. */
        return errno == ENOENT || errno == EACCES;
    unlink(sync->temporary);
    AUTO_CLOSE const int copy =
        open(sync->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (copy < 0)
        return false;
    if (!fill_copy(copy, source, &item->status))
        return false;
    if (!has_same_content(source, item, place)) {
        if (!keep_work(sync, record, place))
            return false;
    }
    if (renameat(AT_FDCWD, sync->temporary, place->parent, place->name) < 0)
        return false;
    struct stat status;
    if (fstat(copy, &status) < 0)
        return false;
    record->host = copy_records_identity(&item->status);
    record->copy = copy_records_identity(&status);
    sync->records->has_changed = true;
    return true;
}

static bool sync_link(const struct sync *sync, const struct copy_item *item,
                      const struct copy_record *record, const struct place *place)
{
    char target[PATH_MAX] = {0};
    if (readlinkat(place->parent, place->name, target, sizeof target - 1) > 0) {
        if (strcmp(target, item->source) == 0)
            return true;
    }
    unlink(sync->temporary);
    if (symlink(item->source, sync->temporary) < 0)
        return false;
    if (!keep_work(sync, record, place))
        return false;
    return renameat(AT_FDCWD, sync->temporary, place->parent, place->name) == 0;
}

static bool sync_folder(const struct sync *sync, const struct copy_record *record,
                        const struct place *place)
{
    if (place->exists && S_ISDIR(place->status.st_mode)) {
        if ((place->status.st_mode & S_IRWXU) == S_IRWXU)
            return true;
        return fchmodat(place->parent, place->name, S_IRWXU, AT_SYMLINK_NOFOLLOW) == 0;
    }
    if (!keep_work(sync, record, place))
        return false;
    unlinkat(place->parent, place->name, 0);
    return mkdirat(place->parent, place->name, S_IRWXU) == 0;
}

static bool sync_item(struct sync *sync, const struct copy_item *item)
{
    struct copy_record *record = copy_records_get(sync->records, item->name);
    record->is_listed = true;
    struct place place;
    if (!find_place(sync, item->name, &place))
        return false;
    if (item->kind == COPY_FILE)
        return sync_file(sync, item, record, &place);
    if (item->kind == COPY_LINK || (item->kind == COPY_MOUNT && !sync->has_mounts))
        return sync_link(sync, item, record, &place);
    if (S_ISDIR(item->status.st_mode))
        return sync_folder(sync, record, &place);
    return true;
}

/*
 * A copy that is merely missing from this run's list stays, since a live run may use it: its folder
 * may have become large, or be mounted by this run's options.
 */
static bool is_withdrawn(const struct sync *sync, const struct copy_record *record)
{
    AUTO_FREE char *path = path_join(sync->list->host, record->name);
    if (copy_list_is_hidden(sync->grants, path) ||
        copy_list_is_excepted(sync->grants, sync->list, record->name))
        return true;
    struct stat status;
    if (lstat(path, &status) == 0)
        return false;
    return errno == ENOENT || errno == ENOTDIR;
}

static bool remove_copy(struct sync *sync, const struct copy_record *record)
{
    struct place place;
    if (!find_place(sync, record->name, &place))
        return errno == ENOENT || errno == ENOTDIR || errno == ELOOP || errno == EACCES;
    if (!place.exists)
        return true;
    if (S_ISDIR(place.status.st_mode)) {
        unlinkat(place.parent, place.name, AT_REMOVEDIR); /* It stays if a command added to it. */
        return true;
    }
    if (sync->list->holds_conversations && S_ISREG(place.status.st_mode) &&
        !copy_records_match(&record->copy, &place.status))
        return true;
    if (!keep_work(sync, record, &place))
        return false;
    if (unlinkat(place.parent, place.name, 0) == 0)
        return true;
    return errno == ENOENT;
}

static bool sync_items(struct sync *sync, struct error *error)
{
    const struct copy_list *list = sync->list;
    struct copy_records *records = sync->records;
    for (size_t i = 0; i < list->count; i++) {
        if (!sync_item(sync, &list->items[i]))
            return error_set(error, "cannot copy %s to %s: %m", list->items[i].source,
                             list->volume);
    }
    /* In reverse order, a folder's content comes before the folder. */
    for (size_t i = records->sorted_count; i-- > 0;) {
        struct copy_record *record = &records->items[i];
        if (record->is_listed)
            continue;
        record->is_listed = !is_withdrawn(sync, record);
        if (record->is_listed)
            continue;
        records->has_changed = true;
        if (!remove_copy(sync, record))
            return error_set(error, "cannot remove %s from %s: %m", record->name, list->volume);
    }
    return true;
}

static bool sync_list(const struct grants *grants, const struct copy_list *list, bool has_mounts,
                      struct error *error)
{
    AUTO_COPY_RECORDS struct copy_records records = {0};
    if (!copy_records_open(list->volume, &records, error))
        return false;
    if (!copy_records_load(&records, error))
        return false;
    AUTO_CLOSE const int volume = open(list->volume, O_PATH | O_DIRECTORY | O_CLOEXEC);
    AUTO_FREE char *temporary = path_join(records.folder, "new");
    struct sync sync = {grants, list, &records, has_mounts, volume, temporary, -1, NULL};
    const bool synced = sync_items(&sync, error);
    memory_auto_close(&sync.parent);
    free(sync.parent_name);
    if (!synced) {
        unlink(temporary);
        return false;
    }
    return copy_records_save(&records, error);
}

/* The agent would start with none of the user's settings, and so with none of their guards. */
static bool check_without_mounts(const struct grants *grants, const struct copy_list *list,
                                 struct error *error)
{
    GRANTS_EACH(grant, &grants->volumes) {
        if (list->count == 0 || strcmp(grant->volume_folder, list->volume) != 0)
            continue;
        if (list->holds_conversations)
            error_report("without mounts, the conversations in %s are not shown", list->host);
        else if (!volumes_variable(grant))
            return error_set(error,
                             "without mounts, the command cannot be given a copy of %s.\nTo let it "
                             "use the folder itself, add: --read %s",
                             list->host, list->host);
    }
    return true;
}

bool copy_sync_all(const struct grants *grants, bool has_mounts, struct error *error)
{
    GRANTS_EACH(grant, &grants->volumes) {
        if (!has_mounts || grant->line->id != KEY_COPY_PROJECT)
            continue;
        if (!conversations_adopt(grants, grant, error))
            return false;
    }
    for (size_t i = 0; i < grants->copy_count; i++) {
        const struct copy_list *list = &grants->copies[i];
        if (!has_mounts) {
            if (!check_without_mounts(grants, list, error))
                return false;
            if (list->holds_conversations)
                continue;
        }
        if (!sync_list(grants, list, has_mounts, error))
            return false;
    }
    return true;
}

void copy_sync_plan_host_paths(const struct grants *grants, struct mount_plan *plan)
{
    for (size_t i = 0; i < grants->copy_count; i++) {
        const struct copy_list *list = &grants->copies[i];
        for (size_t j = 0; j < list->count && !list->holds_conversations; j++) {
            if (list->items[j].kind == COPY_FILE)
                mount_plan_add(plan, MOUNT_READ, list->items[j].source, NULL);
        }
    }
}
