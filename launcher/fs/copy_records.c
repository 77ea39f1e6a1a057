#include "launcher/fs/copy_records.h"

#include "common/text.h"
#include "launcher/util/xdg.h"

#include <fcntl.h>
#include <limits.h>
#include <time.h>

enum { LOCK_WAIT_MS = 120000, MAX_INDEX_SIZE = 256 * 1024 * 1024, NS_PER_SECOND = 1000000000 };

static const char INDEX[] = "index";

static uint64_t nanoseconds(struct timespec time)
{
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

struct file_identity copy_records_identity(const struct stat *status)
{
    return (struct file_identity){status->st_ino, (uint64_t)status->st_size,
                                  nanoseconds(status->st_mtim), nanoseconds(status->st_ctim)};
}

bool copy_records_match(const struct file_identity *identity, const struct stat *status)
{
    const struct file_identity now = copy_records_identity(status);
    return memcmp(identity, &now, sizeof now) == 0;
}

bool copy_records_open(const char *volume, struct copy_records *out, struct error *error)
{
    *out = (struct copy_records){.folder = memory_format("%s.copies-1", volume), .lock = -1};
    if (!xdg_make_folder(out->folder, error))
        return false;
    out->lock = path_lock_folder(out->folder, LOCK_WAIT_MS);
    if (out->lock < 0)
        return error_set(error, "cannot lock %s: %m", out->folder);
    return true;
}

static int compare_records(const void *a, const void *b)
{
    return strcmp(((const struct copy_record *)a)->name, ((const struct copy_record *)b)->name);
}

/* Each record is its name, a NUL and the two identities. A lost record only costs a comparison. */
bool copy_records_load(struct copy_records *records, struct error *error)
{
    AUTO_FREE char *path = path_join(records->folder, INDEX);
    AUTO_BUFFER struct buffer bytes = {0};
    if (!path_read_file(path, MAX_INDEX_SIZE, &bytes)) {
        if (errno == ENOENT)
            return true;
        return error_set(error, "cannot read %s: %m", path);
    }
    struct reader rest = buffer_bytes(&bytes);
    struct reader name;
    while (reader_until(&rest, '\0', &name)) {
        struct copy_record record = {0};
        struct reader identities;
        if (!reader_take(&rest, sizeof record.host + sizeof record.copy, &identities))
            break;
        memcpy(&record.host, identities.data, sizeof record.host);
        memcpy(&record.copy, identities.data + sizeof record.host, sizeof record.copy);
        record.name = memory_string(name.data);
        MEMORY_APPEND(records->items, records->count, record);
    }
    records->sorted_count = records->count;
    if (records->count > 0)
        qsort(records->items, records->count, sizeof *records->items, compare_records);
    return true;
}

static int compare_name(const void *name, const void *record)
{
    return strcmp(name, ((const struct copy_record *)record)->name);
}

struct copy_record *copy_records_get(struct copy_records *records, const char *name)
{
    struct copy_record *found = NULL;
    if (records->sorted_count > 0)
        found = bsearch(name, records->items, records->sorted_count, sizeof *found, compare_name);
    if (found)
        return found;
    records->has_changed = true;
    MEMORY_APPEND(records->items, records->count,
                  (struct copy_record){.name = memory_string(name)});
    return &records->items[records->count - 1];
}

bool copy_records_save(struct copy_records *records, struct error *error)
{
    if (!records->has_changed)
        return true;
    AUTO_BUFFER struct buffer bytes = {0};
    for (size_t i = 0; i < records->count; i++) {
        const struct copy_record *record = &records->items[i];
        if (!record->is_listed)
            continue;
        buffer_add(&bytes, record->name, strlen(record->name) + 1);
        buffer_add(&bytes, &record->host, sizeof record->host);
        buffer_add(&bytes, &record->copy, sizeof record->copy);
    }
    if (!path_replace_file(records->folder, INDEX, buffer_bytes(&bytes)))
        return error_set(error, "cannot write to %s: %m", records->folder);
    return true;
}

static bool make_replaced_folder(struct copy_records *records)
{
    AUTO_FREE char *parent = path_join(records->folder, "replaced");
    mkdir(parent, S_IRWXU);
    const time_t now = time(NULL);
    struct tm parts;
    char date[sizeof "20000101-000000"] = "";
    strftime(date, sizeof date, "%Y%m%d-%H%M%S", gmtime_r(&now, &parts));
    AUTO_FREE char *folder = memory_format("%s/%s-XXXXXX", parent, date);
    if (!mkdtemp(folder))
        return false;
    records->replaced = memory_string(folder);
    return true;
}

bool copy_records_set_aside(struct copy_records *records, int parent, const char *name)
{
    enum { MAX_KEPT_NAME = NAME_MAX - 32 };
    if (!records->replaced) {
        if (!make_replaced_folder(records))
            return false;
        records->first_replaced = memory_string(name);
    }
    const char *last = basename(name);
    AUTO_FREE char *kept = memory_format("%s/%zu-%.*s", records->replaced,
                                         ++records->replaced_count, MAX_KEPT_NAME, last);
    if (linkat(parent, last, AT_FDCWD, kept, 0) == 0)
        return true;
    /* Moving a folder needs the right to write in it. */
    if (fchmodat(parent, last, S_IRWXU, AT_SYMLINK_NOFOLLOW) < 0)
        return false;
    return renameat(parent, last, AT_FDCWD, kept) == 0;
}

void copy_records_close(struct copy_records *records)
{
    if (records->replaced) {
        char name[TEXT_ESCAPED_SIZE(NAME_MAX)];
        text_for_terminal(records->first_replaced, name, sizeof name);
        AUTO_FREE char *more = memory_format(" and %zu more", records->replaced_count - 1);
        error_report("the host's version has replaced the sandbox's %s%s, kept in %s", name,
                     records->replaced_count > 1 ? more : "", records->replaced);
    }
    for (size_t i = 0; i < records->count; i++)
        free(records->items[i].name);
    free(records->items);
    free(records->replaced);
    free(records->first_replaced);
    if (records->folder)
        memory_auto_close(&records->lock);
    free(records->folder);
}
