#include "launcher/fs/copy_merge.h"

#include "common/text.h"
#include "launcher/fs/copy_list.h"
#include "launcher/fs/copy_records.h"

#include <fcntl.h>
#include <jansson.h>

enum { ESCAPE_LENGTH = sizeof "\\ud800" - 1 };

static bool is_surrogate(const char *text, const char *end, const char *third_digits)
{
    return end - text >= ESCAPE_LENGTH && strncasecmp(text, "\\ud", strlen("\\ud")) == 0 &&
           text[3] && strchr(third_digits, text[3]);
}

/* JavaScript writes half of a surrogate pair when it cuts a string, and jansson refuses that. */
static void replace_lone_surrogates(char *text, const char *end)
{
    while (text < end) {
        if (*text != '\\') {
            text++;
        } else if (!is_surrogate(text, end, "89abcdefABCDEF")) {
            text += end - text > 1 ? 2 : 1;
        } else if (is_surrogate(text, end, "89abAB") &&
                   is_surrogate(text + ESCAPE_LENGTH, end, "cdefCDEF")) {
            text += (ptrdiff_t)2 * ESCAPE_LENGTH;
        } else {
            text = mempcpy(text, "\\ufffd", ESCAPE_LENGTH);
        }
    }
}

/* Returns NULL unless the bytes are an object. Copilot starts its file with lines of comment. */
static json_t *parse_object(struct buffer *bytes)
{
    if (bytes->length == 0)
        return NULL;
    replace_lone_surrogates(bytes->memory, bytes->memory + bytes->length);
    struct reader text = buffer_bytes(bytes);
    reader_skip(&text, "\xef\xbb\xbf");
    while (reader_starts_with(text, "//"))
        reader_item(&text, '\n');
    json_t *value = json_loadb(text.data, text.length, JSON_ALLOW_NUL, NULL);
    if (json_is_object(value))
        return value;
    json_decref(value);
    return NULL;
}

static json_t *load_object(const char *path)
{
    AUTO_CLOSE const int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    if (fstat(fd, &status) < 0)
        return NULL;
    if (!S_ISREG(status.st_mode))
        return NULL;
    AUTO_BUFFER struct buffer bytes = {0};
    if (!buffer_read_file(&bytes, fd, COPY_LIST_MAX_FILE_SIZE))
        return NULL;
    return parse_object(&bytes);
}

static bool save_object(const char *folder, const char *name, const json_t *object)
{
    AUTO_FREE char *text = memory_checked(json_dumps(object, JSON_INDENT(2)));
    return path_replace_file(folder, name, reader_of(text));
}

/* Each project's entry can hold its prompts, and details of its last conversation. */
static void drop_conversations(json_t *host)
{
    const char *path;
    json_t *project;
    json_object_foreach(json_object_get(host, "projects"), path, project) {
        const char *key;
        json_t *value;
        void *next;
        json_object_foreach_safe(project, next, key, value)
        {
            if (strcmp(key, "history") == 0 || text_starts_with(key, "last"))
                json_object_del(project, key);
        }
    }
}

/* The entry of a folder above the project stays, since the agent's trust in a folder is inherited.
 */
static bool is_related(const char *folder, const char *path)
{
    return *folder == '/' && (path_within(folder, path) || path_within(path, folder));
}

/* Another project's entry names its files, its commands, and its MCP servers with their keys. */
static void drop_other_projects(json_t *host, const struct project *project)
{
    json_t *projects = json_object_get(host, "projects");
    const char *path;
    json_t *entry;
    void *next;
    json_object_foreach_safe(projects, next, path, entry)
    {
        if (!is_related(path, project->root) && !is_related(path, project->workspace))
            json_object_del(projects, path);
    }
    json_object_del(host, "githubRepoPaths");
}

/* No run may change for the next what the user's MCP servers are, or lift what the user disabled.
 */
static bool host_always_wins(const char *parent_key, const char *key, const json_t *value)
{
    return strcmp(parent_key, "mcpServers") == 0 ||
           (text_starts_with(key, "disabled") && json_array_size(value) > 0);
}

/* Tells whether `ours` has changed. `base` may be NULL. The parser has limited the depth. */
static bool merge(json_t *ours, json_t *base, json_t *host, const char *parent_key)
{
    bool has_changed = false;
    const char *key;
    json_t *value;
    json_object_foreach(base, key, value) {
        if (!json_object_get(host, key))
            has_changed |= json_object_del(ours, key) == 0;
    }
    json_object_foreach(host, key, value) {
        json_t *own = json_object_get(ours, key);
        json_t *old = json_object_get(base, key);
        const bool is_forced = host_always_wins(parent_key, key, value);
        if (!is_forced && json_is_object(value) && json_is_object(own)) {
            has_changed |= merge(own, old, value, key);
            continue;
        }
        const bool takes_host = is_forced || json_is_object(value) || !json_equal(old, value);
        if (takes_host && !json_equal(own, value)) {
            json_object_set(ours, key, value);
            has_changed = true;
        }
    }
    return has_changed;
}

/* Clears the way for the host's version, if the volume's is no JSON object. */
static bool set_aside(struct copy_records *records, const char *volume, const char *name)
{
    AUTO_CLOSE const int folder = open(volume, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct stat status;
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return errno == ENOENT;
    if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
        return true;
    return copy_records_set_aside(records, folder, name);
}

static bool merge_into(struct copy_records *records, json_t *host, const char *volume,
                       const char *name)
{
    AUTO_FREE char *base_name = memory_format("base-%s", name);
    AUTO_FREE char *base_path = path_join(records->folder, base_name);
    AUTO_FREE char *own_path = path_join(volume, name);
    json_auto_t *base = load_object(base_path);
    json_auto_t *ours = load_object(own_path);
    if (!ours) {
        if (!set_aside(records, volume, name))
            return false;
        if (!save_object(volume, name, host))
            return false;
    } else if (merge(ours, base, host, "")) {
        if (!save_object(volume, name, ours))
            return false;
    }
    if (json_equal(base, host))
        return true;
    return save_object(records->folder, base_name, host);
}

/* The agent then reports the broken file as it does outside, unless it has a version already. */
static bool copy_unparsed(const char *source, struct reader bytes, const char *volume,
                          const char *name)
{
    AUTO_FREE char *own_path = path_join(volume, name);
    struct stat status;
    if (lstat(own_path, &status) < 0)
        return path_replace_file(volume, name, bytes);
    error_report("%s is not a JSON object, so the sandbox keeps its own version", source);
    return true;
}

bool copy_merge_file(const struct config *config, const char *source, const char *volume,
                     const char *name, struct error *error)
{
    AUTO_COPY_RECORDS struct copy_records records = {0};
    if (!copy_records_open(volume, &records, error))
        return false;
    AUTO_BUFFER struct buffer bytes = {0};
    if (!path_read_file(source, COPY_LIST_MAX_FILE_SIZE, &bytes))
        return error_set(error, "cannot read %s: %m", source);
    json_auto_t *host = parse_object(&bytes);
    bool copied;
    if (host) {
        drop_conversations(host);
        if (config->settings.strict)
            drop_other_projects(host, &config->project);
        copied = merge_into(&records, host, volume, name);
    } else {
        copied = copy_unparsed(source, buffer_bytes(&bytes), volume, name);
    }
    if (!copied)
        return error_set(error, "cannot copy %s to %s: %m", source, volume);
    return true;
}
