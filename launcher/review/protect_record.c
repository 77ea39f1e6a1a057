#include "launcher/review/protect_record.h"

#include <dirent.h>
#include <fcntl.h>

/*
 * Both files are a series of 64-bit numbers, and of byte strings that follow their length. The
 * number in their names is the version of that format.
 */
static const char RECORD[] = "protect-1";
static const char NOTES[] = "protect-notes-1";

enum { MAX_RECORD = 4 * PROTECT_MAX_BYTES };

struct decoder {
    struct reader rest;
    bool has_failed;
};

static void put_number(struct buffer *out, uint64_t number)
{
    buffer_add(out, &number, sizeof number);
}

static uint64_t get_number(struct decoder *in)
{
    uint64_t number = 0;
    struct reader bytes;
    if (reader_take(&in->rest, sizeof number, &bytes))
        memcpy(&number, bytes.data, sizeof number);
    else
        in->has_failed = true;
    return number;
}

static void put_bytes(struct buffer *out, struct reader bytes)
{
    put_number(out, bytes.length);
    buffer_add(out, bytes.data, bytes.length);
}

static struct reader get_bytes(struct decoder *in)
{
    struct reader bytes = reader_of("");
    const uint64_t length = get_number(in);
    if (!reader_take(&in->rest, length, &bytes))
        in->has_failed = true;
    return bytes;
}

static char *get_string(struct decoder *in)
{
    const struct reader bytes = get_bytes(in);
    return memory_checked(strndup(bytes.data, bytes.length));
}

static void put_strings(struct buffer *out, const struct strings *strings)
{
    put_number(out, strings->count);
    for (size_t i = 0; i < strings->count; i++)
        put_bytes(out, reader_of(strings->items[i]));
}

static struct strings get_strings(struct decoder *in)
{
    struct strings strings = {0};
    for (uint64_t left = get_number(in); left > 0 && !in->has_failed; left--) {
        AUTO_FREE char *text = get_string(in);
        memory_strings_add(&strings, text);
    }
    return strings;
}

static void put_file(struct buffer *out, const struct protect_file *file)
{
    put_bytes(out, reader_of(file->path));
    put_number(out, file->mode);
    put_number(out, file->is_script);
    put_number(out, file->root_length);
    put_bytes(out, buffer_bytes(&file->content));
}

static void get_file(struct decoder *in, struct protect_files *files)
{
    struct protect_file file = {.path = get_string(in)};
    file.mode = (mode_t)get_number(in);
    file.is_script = get_number(in);
    file.root_length = get_number(in);
    const struct reader content = get_bytes(in);
    buffer_add(&file.content, content.data, content.length);
    MEMORY_APPEND(files->items, files->count, file);
}

void protect_record_encode_rules(const struct protect_rules *rules, struct buffer *out)
{
    put_strings(out, &rules->trees);
    put_number(out, rules->count);
    for (size_t i = 0; i < rules->count; i++) {
        const struct protect_rule *rule = &rules->items[i];
        put_number(out, rule->kind);
        put_number(out, rule->layer);
        put_bytes(out, reader_of(rule->pattern.base));
        put_strings(out, &rule->pattern.names);
        put_number(out, rule->pattern.folders_only);
    }
}

static void get_rules(struct decoder *in, struct protect_rules *rules)
{
    rules->trees = get_strings(in);
    for (uint64_t left = get_number(in); left > 0 && !in->has_failed; left--) {
        struct protect_rule rule = {.kind = (enum protect_kind)get_number(in)};
        rule.layer = (enum layer)get_number(in);
        rule.pattern.base = get_string(in);
        rule.pattern.names = get_strings(in);
        rule.pattern.folders_only = get_number(in);
        MEMORY_APPEND(rules->items, rules->count, rule);
    }
}

bool protect_record_decode_rules(struct reader bytes, struct protect_rules *out)
{
    struct decoder in = {.rest = bytes};
    get_rules(&in, out);
    return !in.has_failed;
}

bool protect_record_write(const char *journal, const struct protect_record *record,
                          const struct protect_rules *rules, struct error *error)
{
    AUTO_BUFFER struct buffer out = {0};
    put_bytes(&out, reader_of(record->workspace));
    put_bytes(&out, reader_of(record->search_path));
    protect_record_encode_rules(rules, &out);
    put_number(&out, record->repository_count);
    for (size_t i = 0; i < record->repository_count; i++) {
        const struct protect_repository *repository = &record->repositories[i];
        put_bytes(&out, reader_of(repository->checkout.root));
        put_bytes(&out, reader_of(repository->checkout.repository));
        put_number(&out, repository->checkout.is_linked);
        put_strings(&out, &repository->tips);
    }
    put_number(&out, record->files.count);
    for (size_t i = 0; i < record->files.count; i++)
        put_file(&out, &record->files.items[i]);
    put_number(&out, record->is_strict);
    if (!path_replace_file(journal, RECORD, buffer_bytes(&out)))
        return error_set(error, "cannot copy the protected files to %s: %m", journal);
    return true;
}

static void apply_note(struct protect_files *files, const struct protect_file *rejected,
                       struct protect_file *restored)
{
    const struct protect_file *recorded = protect_files_find(files, rejected->path);
    if (!protect_files_are_same(recorded, rejected->mode ? rejected : NULL))
        return;
    for (size_t i = 0; i < files->count; i++) {
        if (strcmp(files->items[i].path, rejected->path) != 0)
            continue;
        const struct protect_file replaced = files->items[i];
        files->items[i] = *restored;
        *restored = replaced;
        return;
    }
    MEMORY_APPEND(files->items, files->count, *restored);
    *restored = (struct protect_file){0};
    protect_files_sort(files);
}

static void apply_notes(const char *journal, struct protect_record *record)
{
    AUTO_FREE char *path = path_join(journal, NOTES);
    AUTO_BUFFER struct buffer bytes = {0};
    if (!path_read_file(path, MAX_RECORD, &bytes))
        return;
    for (struct decoder in = {.rest = buffer_bytes(&bytes)}; in.rest.length > 0;) {
        AUTO_PROTECT_FILES struct protect_files pair = {0};
        get_file(&in, &pair);
        get_file(&in, &pair);
        if (in.has_failed)
            return;
        const struct protect_file *rejected = &pair.items[0];
        if (protect_rules_cover(&record->rules, rejected->path, S_ISDIR(pair.items[1].mode)))
            apply_note(&record->files, rejected, &pair.items[1]);
    }
}

bool protect_record_read(const char *journal, struct protect_record *out, struct error *error)
{
    AUTO_FREE char *path = path_join(journal, RECORD);
    if (access(path, F_OK) < 0)
        return true;
    AUTO_BUFFER struct buffer bytes = {0};
    if (!path_read_file(path, MAX_RECORD, &bytes))
        return error_set(error, "cannot read %s: %m", path);
    struct decoder in = {.rest = buffer_bytes(&bytes)};
    out->workspace = get_string(&in);
    out->search_path = get_string(&in);
    get_rules(&in, &out->rules);
    for (uint64_t left = get_number(&in); left > 0 && !in.has_failed; left--) {
        struct protect_repository repository = {.checkout.root = get_string(&in)};
        repository.checkout.repository = get_string(&in);
        repository.checkout.is_linked = get_number(&in);
        repository.tips = get_strings(&in);
        MEMORY_APPEND(out->repositories, out->repository_count, repository);
    }
    for (uint64_t left = get_number(&in); left > 0 && !in.has_failed; left--)
        get_file(&in, &out->files);
    if (in.rest.length > 0) /* A record of an earlier release ends here. */
        out->is_strict = get_number(&in);
    if (in.has_failed)
        return error_set(error, "%s is cut short", path);
    apply_notes(journal, out);
    return true;
}

void protect_record_remove(const char *journal)
{
    AUTO_FREE char *path = path_join(journal, RECORD);
    unlink(path);
}

void protect_record_note(struct buffer *notes, const struct protect_file *rejected,
                         const struct protect_file *restored)
{
    const struct protect_file missing = {.path = rejected ? rejected->path : restored->path};
    put_file(notes, rejected ? rejected : &missing);
    put_file(notes, restored ? restored : &missing);
}

/* Returns when a journal's record was written, in nanoseconds, or 0 if there is none. */
static int64_t time_of_record(const char *journal)
{
    enum { NANOSECONDS = 1000000000 };
    AUTO_FREE char *path = path_join(journal, RECORD);
    struct stat status;
    if (stat(path, &status) < 0)
        return 0;
    return (int64_t)status.st_mtim.tv_sec * NANOSECONDS + status.st_mtim.tv_nsec;
}

static void append_notes(const char *journal, struct reader notes)
{
    AUTO_FREE char *path = path_join(journal, NOTES);
    AUTO_CLOSE const int fd =
        open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (write(fd, notes.data, notes.length) != (ssize_t)notes.length)
        error_report("cannot tell another run what was put back: %s: %m", path);
}

void protect_record_tell_later_runs(const char *journal, const struct buffer *notes)
{
    if (notes->length == 0)
        return;
    AUTO_FREE char *journals = memory_string(journal);
    path_go_up(journals);
    DIR *listing = opendir(journals);
    if (!listing)
        return;
    const int64_t own_time = time_of_record(journal);
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        AUTO_FREE char *other = path_join(journals, entry->d_name);
        if (time_of_record(other) > own_time)
            append_notes(other, buffer_bytes(notes));
    }
    closedir(listing);
}

void protect_record_free(struct protect_record *record)
{
    free(record->workspace);
    free(record->search_path);
    protect_rules_free(&record->rules);
    for (size_t i = 0; i < record->repository_count; i++) {
        checkout_free(&record->repositories[i].checkout);
        memory_strings_free(&record->repositories[i].tips);
    }
    free(record->repositories);
    protect_files_free(&record->files);
}
