#include "launcher/snapshot/store.h"

#include "launcher/util/path.h"
#include "launcher/util/sha256.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <sys/file.h>

enum { FORMAT_VERSION = 1, SILENT_WAIT_MS = 1000, WRITEBACK_SIZE = 16 << 20 };

static const char INDEX[] = "index.sqlite";

/* In `objects`, the data comes last, so that reading the other columns does not load it. */
static const char SCHEMA[] =
    "PRAGMA page_size = 16384; PRAGMA auto_vacuum = INCREMENTAL; BEGIN IMMEDIATE;"
    "CREATE TABLE IF NOT EXISTS objects (number INTEGER PRIMARY KEY, id BLOB NOT NULL UNIQUE,"
    " size INTEGER, stored_size INTEGER, encoding INTEGER, data BLOB);"
    "CREATE TABLE IF NOT EXISTS runs (number INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE,"
    " project TEXT, workspace TEXT, checkout TEXT, repository TEXT, git_folder TEXT, command TEXT,"
    " excludes BLOB, protect BLOB);"
    "CREATE TABLE IF NOT EXISTS snapshots (number INTEGER PRIMARY KEY AUTOINCREMENT,"
    " run TEXT NOT NULL REFERENCES runs (name) ON DELETE CASCADE,"
    " kind INTEGER, time_ms INTEGER, tree BLOB);"
    "CREATE INDEX IF NOT EXISTS snapshots_of_run ON snapshots (run);"
    "CREATE TABLE IF NOT EXISTS undos (number INTEGER PRIMARY KEY AUTOINCREMENT,"
    " run TEXT NOT NULL REFERENCES runs (name) ON DELETE CASCADE,"
    " target INTEGER, before INTEGER, after INTEGER, redo_before INTEGER);"
    "PRAGMA user_version = 1; COMMIT;";

static const char OPTIONS[] = "PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY;"
                              "PRAGMA cache_size = -16384; PRAGMA secure_delete = FAST;";

char *store_folder(const struct xdg_dirs *xdg, const char *root)
{
    AUTO_FREE char *name = sha256_file_name(root);
    return memory_format("%s/" STORE_PARENT "/%s", xdg->state, name);
}

char *store_workspace_link(const struct xdg_dirs *xdg, const char *workspace)
{
    AUTO_FREE char *name = sha256_file_name(workspace);
    return memory_format("%s/" STORE_PARENT "/workspaces/%s", xdg->state, name);
}

bool store_exists(const char *folder)
{
    AUTO_FREE char *index = path_join(folder, INDEX);
    return access(index, F_OK) == 0;
}

static bool open_index(struct store *store, struct error *error)
{
    AUTO_FREE char *index = path_join(store->folder, INDEX);
    /* SQLite would create the file with mode 0644. */
    store->index = open(index, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (store->index < 0)
        return error_set(error, "cannot open %s: %m", index);
    if (!database_open(index, &store->database, error))
        return false;
    int64_t version;
    if (!database_ask(&store->database, "PRAGMA user_version", NULL, &version, error))
        return false;
    if (version != 0 && version != FORMAT_VERSION)
        return error_set(error, "%s has format %" PRId64 ", which needs a newer sbx-net", index,
                         version);
    if (version == 0) {
        if (!database_script(&store->database, SCHEMA, error))
            return false;
    }
    return database_script(&store->database, OPTIONS, error);
}

bool store_open(const char *folder, struct store *out, struct error *error)
{
    *out = (struct store){.folder = memory_string(folder), .index = -1, .lock = -1, .objects = -1};
    AUTO_FREE char *objects = path_join(folder, "objects");
    if (!xdg_make_folder(objects, error))
        return false;
    out->objects = open(objects, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (out->objects < 0)
        return error_set(error, "cannot open %s: %m", objects);
    if (!compression_load(&out->compression, error))
        return false;
    return open_index(out, error);
}

bool store_lock(struct store *store, bool quiet, struct error *error)
{
    store->lock = path_lock_folder(store->folder, SILENT_WAIT_MS);
    if (store->lock >= 0)
        return true;
    if (!quiet)
        error_report("waiting for another snapshot or undo of this project");
    store->lock = open(store->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (flock(store->lock, LOCK_EX) < 0)
        return error_set(error, "cannot lock %s: %m", store->folder);
    return true;
}

void store_unlock(struct store *store)
{
    memory_auto_close(&store->lock);
    store->lock = -1;
}

void store_close(struct store *store)
{
    if (!store->folder)
        return;
    database_close(&store->database);
    memory_auto_close(&store->index);
    compression_free(&store->compression);
    store_unlock(store);
    memory_auto_close(&store->objects);
    free(store->folder);
    *store = (struct store){0};
}

void store_expect_write(struct store *store, size_t size)
{
    const uint64_t before = atomic_fetch_add(&store->written, size);
    if (before / WRITEBACK_SIZE != (before + size) / WRITEBACK_SIZE)
        sync_file_range(store->index, 0, 0, SYNC_FILE_RANGE_WRITE);
}

uint64_t store_size(const struct store *store)
{
    struct stat status;
    uint64_t size = stat(store->database.path, &status) == 0 ? (uint64_t)status.st_size : 0;
    DIR *listing = fdopendir(openat(store->objects, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!listing)
        return size;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        if (fstatat(store->objects, entry->d_name, &status, 0) == 0 && S_ISREG(status.st_mode))
            size += (uint64_t)status.st_size;
    }
    closedir(listing);
    return size;
}
