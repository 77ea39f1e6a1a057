#include "launcher/review/git_baseline.h"

#include "launcher/git/config.h"

#include <dirent.h>
#include <time.h>

/* Each record is a letter, a text and a NUL. The number in the name is the format's version. */
static const char FILE_NAME[] = "git-folders-1";
enum { MAX_FILE = 64 << 20, FAT_TIME_STEP_SECONDS = 2 };
enum record {
    RECORD_START = 'T',
    RECORD_WRITABLE = 'W',
    RECORD_VOLUME = 'V',
    RECORD_EXEMPT = 'X',
    RECORD_KNOWN = 'K',
    RECORD_ENTRY = 'E',
    RECORD_CHECKOUT = 'C',
    RECORD_SEARCH_PATH = 'P',
};

static void add_record(struct buffer *out, enum record kind, const char *text)
{
    buffer_format(out, "%c%s", kind, text);
    buffer_add(out, "", 1);
}

/* Returns NULL if there is no such folder. */
static char *identify(const char *folder)
{
    struct stat status;
    if (lstat(folder, &status) < 0)
        return NULL;
    return memory_format("%ju %s", (uintmax_t)status.st_ino, folder);
}

static bool has_head(const char *folder)
{
    AUTO_FREE char *head = path_join(folder, "HEAD");
    return access(head, F_OK) == 0;
}

struct recorded_config {
    struct buffer *out;
    const char *path;
};

static void record_entry(const char *key, const char *value, void *context)
{
    const struct recorded_config *config = context;
    AUTO_FREE char *entry = memory_format("%s\n%s\n%s", config->path, key, value);
    add_record(config->out, RECORD_ENTRY, entry);
}

static void record_folder(struct buffer *out, const char *folder, const char *config_name)
{
    AUTO_FREE char *identity = identify(folder);
    if (!identity)
        return;
    add_record(out, RECORD_KNOWN, identity);
    if (!config_name)
        return;
    AUTO_FREE char *config = path_join(folder, config_name);
    git_config_visit(config, record_entry, &(struct recorded_config){out, config});
}

static void record_repository(struct buffer *out, const char *repository, const char *config_name)
{
    if (!has_head(repository))
        return;
    record_folder(out, repository, config_name);
    AUTO_FREE char *worktrees = path_join(repository, "worktrees");
    DIR *listing = opendir(worktrees);
    if (!listing)
        return;
    for (const struct dirent *item = readdir(listing); item; item = readdir(listing)) {
        if (strcmp(item->d_name, ".") == 0 || strcmp(item->d_name, "..") == 0)
            continue;
        AUTO_FREE char *entry = path_join(worktrees, item->d_name);
        record_folder(out, entry, "config.worktree");
    }
    closedir(listing);
}

static void record_exempt(struct buffer *out, const char *path, const struct grants *grants)
{
    add_record(out, RECORD_EXEMPT, path);
    if (strcmp(basename(path), "config") != 0)
        return;
    AUTO_FREE char *folder = memory_string(path);
    path_go_up(folder);
    const char *own = grants->config->project.checkout.repository;
    if (!own || strcmp(own, folder) != 0)
        record_repository(out, folder, NULL);
}

/* Tells whether a path is one that git obeys, which --write then hands over to the command. */
static bool is_git_file(const struct path *path)
{
    const char *name = basename(path->text);
    if (strcmp(name, ".git") == 0)
        return S_ISREG(path->status.st_mode);
    AUTO_FREE char *folder = memory_string(path->text);
    path_go_up(folder);
    if (strcmp(basename(folder), "hooks") == 0)
        path_go_up(folder);
    else if (S_ISDIR(path->status.st_mode) && strcmp(name, "hooks") != 0)
        return false;
    return has_head(folder);
}

static void record_grants(struct buffer *out, const struct grants *grants)
{
    GRANTS_EACH(grant, &grants->writable) {
        if (is_git_file(&grant->path)) {
            record_exempt(out, grant->path.text, grants);
            continue;
        }
        add_record(out, RECORD_WRITABLE, grant->path.text);
        if (grant->line)
            record_repository(out, grant->path.text, "config");
    }
    GRANTS_EACH(grant, &grants->volumes)
        add_record(out, RECORD_VOLUME, grant->volume_folder);
    AUTO_PATH struct path state = {0};
    if (path_resolve("/", grants->config->xdg.state, &state, NULL))
        add_record(out, RECORD_VOLUME, state.text);
    const struct checkout *checkout = &grants->config->project.checkout;
    if (checkout->root)
        add_record(out, RECORD_CHECKOUT, checkout->root);
    if (checkout->repository)
        record_repository(out, checkout->repository, NULL);
    AUTO_FREE char *search_path = grants_search_path(grants);
    add_record(out, RECORD_SEARCH_PATH, search_path);
}

bool git_baseline_record(const struct review_start *start, struct error *error)
{
    AUTO_BUFFER struct buffer out = {0};
    struct timespec now; /* File times come from this clock, which lags behind the precise one. */
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    AUTO_FREE char *time = memory_format("%jd.%09ld", (intmax_t)now.tv_sec, now.tv_nsec);
    add_record(&out, RECORD_START, time);
    record_grants(&out, start->grants);
    const struct mount_plan *plan = &start->layout->plan;
    for (size_t i = 0; i < plan->count; i++) {
        const struct mount_entry *entry = &plan->entries[i];
        if (mount_plan_is_overmount(entry->kind) && entry->kind != MOUNT_PIN)
            record_exempt(&out, entry->path, start->grants);
    }
    if (!path_replace_file(start->journal, FILE_NAME, buffer_bytes(&out)))
        return error_set(error, "cannot write in %s: %m", start->journal);
    return true;
}

static void load_record(struct git_baseline *out, enum record kind, const char *text)
{
    char *fraction;
    switch (kind) {
    case RECORD_START:
        out->start.tv_sec = strtoll(text, &fraction, 10);
        out->start.tv_nsec = *fraction ? strtol(fraction + 1, NULL, 10) : 0;
        break;
    case RECORD_WRITABLE:
        memory_strings_add(&out->writable, text);
        break;
    case RECORD_VOLUME:
        memory_strings_add(&out->volumes, text);
        break;
    case RECORD_EXEMPT:
        memory_strings_add(&out->exempt, text);
        break;
    case RECORD_KNOWN:
        memory_strings_add(&out->known, text);
        break;
    case RECORD_ENTRY:
        memory_strings_add(&out->entries, text);
        break;
    case RECORD_CHECKOUT:
        free(out->checkout);
        out->checkout = memory_string(text);
        break;
    case RECORD_SEARCH_PATH:
        free(out->search_path);
        out->search_path = memory_string(text);
        break;
    }
}

bool git_baseline_load(const char *journal, struct git_baseline *out, struct error *error)
{
    AUTO_FREE char *path = path_join(journal, FILE_NAME);
    AUTO_BUFFER struct buffer file = {0};
    if (!path_read_file(path, MAX_FILE, &file)) {
        if (errno == ENOENT)
            return true;
        return error_set(error, "cannot read %s: %m", path);
    }
    struct reader rest = buffer_bytes(&file);
    for (struct reader record; reader_until(&rest, '\0', &record);) {
        if (record.length > 0)
            load_record(out, (enum record)record.data[0], record.data + 1);
    }
    memory_strings_sort(&out->exempt);
    memory_strings_sort(&out->known);
    memory_strings_sort(&out->entries);
    return true;
}

bool git_baseline_has_changed(const struct git_baseline *baseline, struct timespec time)
{
    if (time.tv_nsec == 0) /* The file system keeps only whole seconds. */
        return time.tv_sec + FAT_TIME_STEP_SECONDS > baseline->start.tv_sec;
    if (time.tv_sec != baseline->start.tv_sec)
        return time.tv_sec > baseline->start.tv_sec;
    return time.tv_nsec >= baseline->start.tv_nsec;
}

static bool is_within_any(const struct strings *folders, const char *path)
{
    for (size_t i = 0; i < folders->count; i++) {
        if (path_within(path, folders->items[i]))
            return true;
    }
    return false;
}

bool git_baseline_is_writable(const struct git_baseline *baseline, const char *path)
{
    return is_within_any(&baseline->writable, path);
}

bool git_baseline_is_in_volume(const struct git_baseline *baseline, const char *path)
{
    return is_within_any(&baseline->volumes, path);
}

static int compare_to_item(const void *key, const void *item)
{
    return strcmp(key, *(char *const *)item);
}

static bool sorted_have(const struct strings *sorted, const char *text)
{
    return sorted->count > 0 && bsearch(text, sorted->items, sorted->count, sizeof *sorted->items,
                                        compare_to_item) != NULL;
}

/* A --write inside a read-only folder is writable again, so the nearest of the two decides. */
bool git_baseline_is_exempt(const struct git_baseline *baseline, const char *path)
{
    AUTO_FREE char *above = memory_string(path);
    do {
        if (sorted_have(&baseline->exempt, above))
            return true;
        if (memory_strings_have(&baseline->writable, above))
            return false;
    } while (path_go_up(above));
    return true;
}

bool git_baseline_is_known(const struct git_baseline *baseline, const char *folder)
{
    AUTO_FREE char *identity = identify(folder);
    return identity && sorted_have(&baseline->known, identity);
}

bool git_baseline_had_entry(const struct git_baseline *baseline, const char *path, const char *key,
                            const char *value)
{
    AUTO_FREE char *entry = memory_format("%s\n%s\n%s", path, key, value);
    return sorted_have(&baseline->entries, entry);
}

void git_baseline_free(struct git_baseline *baseline)
{
    memory_strings_free(&baseline->writable);
    memory_strings_free(&baseline->volumes);
    memory_strings_free(&baseline->exempt);
    memory_strings_free(&baseline->known);
    memory_strings_free(&baseline->entries);
    free(baseline->checkout);
    free(baseline->search_path);
}
