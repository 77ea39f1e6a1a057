#include "launcher/review/git_host_config.h"

#include "common/text.h"
#include "launcher/git/config.h"
#include "launcher/git/config_table.h"
#include "launcher/git/harmless_keys.h"
#include "launcher/review/git_copy_files.h"
#include "launcher/review/journal.h"

#include <fcntl.h>

enum { MAX_JOURNAL = 256 * 1024 * 1024, MAX_RECORDS = 256 };

/* In the journal: the path and the text of each config, each followed by a NUL. */
static const char JOURNAL_FILE[] = "git-host-config";

bool git_host_config_begin(const struct review_start *start, struct error *error)
{
    const struct git_copies *copies = &start->layout->git_copies;
    AUTO_BUFFER struct buffer list = {0};
    for (size_t i = 0; i < copies->count; i++) {
        const struct git_copy *copy = &copies->items[i];
        if (copy->is_hooks)
            continue;
        AUTO_BUFFER struct buffer text = {0};
        if (!git_copy_read(AT_FDCWD, copy->path, GIT_CONFIG_MAX_SIZE, &text))
            return error_set(error, "cannot read %s: %m", copy->path);
        struct reader rest = buffer_bytes(&text);
        const struct reader up_to_nul = reader_item(&rest, '\0');
        buffer_add(&list, copy->path, strlen(copy->path) + 1);
        buffer_add(&list, up_to_nul.data, up_to_nul.length);
        buffer_add(&list, "", 1);
    }
    if (list.length == 0)
        return true;
    if (!path_replace_file(start->journal, JOURNAL_FILE, buffer_bytes(&list)))
        return error_set(error, "cannot write in %s: %m", start->journal);
    return true;
}

/* Everyday commands set these keys, and none of them runs a program or names a new place. */
static bool is_routine(const char *key, const char *value, const json_t *config)
{
    if (harmless_key(key, value))
        return true;
    if (git_config_key_is(key, "branch.*.remote")) {
        AUTO_FREE char *url_key = memory_format("remote.%s.url", value);
        return strcmp(value, ".") == 0 || json_object_get(config, url_key);
    }
    return git_config_key_is(key, "branch.*.merge") || git_config_key_is(key, "remote.*.fetch") ||
           strcmp(key, "user.name") == 0 || strcmp(key, "user.email") == 0;
}

static void describe(const char *key, const json_t *values, const json_t *config,
                     struct strings *lines)
{
    for (size_t i = 0; i < json_array_size(values); i++) {
        const char *text = json_string_value(json_array_get(values, i));
        const char *value = text ? text : "true";
        if (is_routine(key, value, config))
            continue;
        AUTO_FREE char *line = memory_format("%s = %s", key, value);
        text_drop_userinfo(line);
        memory_strings_add(lines, line);
    }
}

static void log_key(const struct review_end *end, const char *path, const char *key)
{
    AUTO_FREE char *shown = memory_string(key);
    text_drop_userinfo(shown);
    audit_review(end->audit, &(struct audit_review){.kind = "git-config",
                                                    .path = path,
                                                    .key = shown,
                                                    .change = "set-on-host",
                                                    .outcome = "kept"});
}

static void name_new_keys(const struct review_end *end, const char *path, struct reader old_text)
{
    AUTO_BUFFER struct buffer text = {0};
    const bool is_read = git_copy_read(AT_FDCWD, path, GIT_CONFIG_MAX_SIZE, &text);
    if (!is_read && errno == ENOENT)
        return;
    if (is_read && reader_equals(old_text, buffer_bytes(&text)))
        return;
    json_auto_t *before = config_table_parse(old_text);
    json_auto_t *after = is_read ? config_table_parse(buffer_bytes(&text)) : NULL;
    if (!before || !after) {
        error_report("%s changed during the run, and cannot be checked. Read it before you use git",
                     path);
        return;
    }
    json_auto_t *changes = config_table_changes(before, after);
    AUTO_STRINGS struct strings lines = {0};
    const char *key;
    json_t *values;
    json_object_foreach(changes, key, values) {
        const size_t earlier = lines.count;
        describe(key, values, after, &lines);
        if (lines.count > earlier && earlier < MAX_RECORDS)
            log_key(end, path, key);
    }
    AUTO_FREE char *heading = memory_format("these keys were set in %s during the run:", path);
    git_copy_print(
        heading, &lines,
        "git on the host obeys them. If one is not yours, remove it before you use git.");
}

bool git_host_config_finish(const struct review_end *end, struct error *error)
{
    AUTO_BUFFER struct buffer list = {0};
    if (!journal_read(end->journal, JOURNAL_FILE, MAX_JOURNAL, &list, error))
        return false;
    struct reader rest = buffer_bytes(&list);
    for (struct reader path, text; reader_until(&rest, '\0', &path);) {
        if (!reader_until(&rest, '\0', &text))
            break;
        name_new_keys(end, path.data, text);
    }
    return true;
}
