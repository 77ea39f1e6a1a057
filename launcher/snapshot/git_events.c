#include "launcher/snapshot/git_events.h"

#include "common/text.h"
#include "launcher/snapshot/git_state.h"

#include <inttypes.h>
#include <stdarg.h>
#include <sys/param.h>

enum {
    MAX_PER_KIND = 200,     /* so that a flood of one kind of event hides no other kind */
    MAX_GIT_FOLDERS = 1000, /* The files of any more submodules and worktrees are only counted. */
    MAX_TEXT = 1024,
    MAX_SUBJECT = 200,
    MAX_NAMED = 5,
    SHORT_ID = 7,
};

enum kind {
    KIND_REPOSITORY,
    KIND_HEAD,
    KIND_BRANCH,
    KIND_TAG,
    KIND_REMOTE_BRANCH,
    KIND_REF,
    KIND_COMMIT,
    KIND_STASH,
    KIND_REFLOG,
    KIND_INDEX,
    KIND_CONFIG,
    KIND_HOOK,
    KIND_OBJECTS,
    KIND_OTHER,
    KIND_COUNT
};

static const char *const KIND_NAMES[KIND_COUNT] = {
    "repository", "head",   "branch", "tag",    "remote-branch", "ref",     "commit",
    "stash",      "reflog", "index",  "config", "hook",          "objects", "other",
};

enum side { OLD, NEW, SIDES };

struct queued_folder {
    char *path;
    struct tree_entry entries[SIDES]; /* one that is no folder stands for a missing one */
};

struct collector {
    struct store *store;
    struct git_events *events;
    uint64_t counts[KIND_COUNT];
    struct queued_folder *queue; /* so that the refs of only one git folder are in memory at once */
    size_t queue_length;
    struct error *error;
};

/* One git folder: the outermost one, or that of a submodule or worktree in it. */
struct git_folder {
    struct collector *collector;
    const char *path; /* below the outermost one, or NULL */
    const struct tree_entry *entries[SIDES];
    struct git_refs refs[SIDES];
    char *heads[SIDES];
    struct change_counts objects;
    uint64_t other_count;
    struct strings unusual_names; /* the first few of the other files */
    struct strings routine_names;
};

struct details {
    const char *action;
    const char *name;
    const char *old;
    const char *new;
    uint64_t count;
};

static char *copy_or_null(const char *text)
{
    return text ? memory_string(text) : NULL;
}

static char *copy_start(struct reader text, size_t limit)
{
    return memory_format("%.*s", (int)MIN(text.length, limit), text.data ? text.data : "");
}

PRINTF_LIKE(4, 5)
static void add_event(const struct git_folder *folder, enum kind kind, struct details details,
                      const char *format, ...)
{
    struct collector *collector = folder->collector;
    if (++collector->counts[kind] > MAX_PER_KIND)
        return;
    char text[MAX_TEXT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    AUTO_FREE char *line = folder->path
                               ? memory_format("%.*s: %s", MAX_TEXT - 2, folder->path, text)
                               : memory_string(text);
    char shown[TEXT_ESCAPED_SIZE(2 * MAX_TEXT)];
    text_for_terminal(line, shown, sizeof shown);
    MEMORY_APPEND(collector->events->items, collector->events->count,
                  (struct git_event){KIND_NAMES[kind], details.action, copy_or_null(folder->path),
                                     copy_or_null(details.name), copy_or_null(details.old),
                                     copy_or_null(details.new), details.count,
                                     memory_string(shown)});
}

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/* Shortens the value of a ref: an id to its start, and a branch to its name. */
static char *shortened(const char *value)
{
    if (!value)
        return memory_string("nothing");
    struct reader rest = reader_of(value);
    if (!reader_skip(&rest, "ref: "))
        return copy_start(rest, SHORT_ID);
    reader_skip(&rest, "refs/heads/");
    return copy_start(rest, MAX_SUBJECT);
}

static void add_ref_event(const struct git_folder *folder, const char *ref, const char *old,
                          const char *new)
{
    static const struct {
        const char *prefix;
        enum kind kind;
        const char *noun;
    } TYPES[] = {{"refs/heads/", KIND_BRANCH, "branch"},
                 {"refs/tags/", KIND_TAG, "tag"},
                 {"refs/remotes/", KIND_REMOTE_BRANCH, "remote branch"},
                 {"", KIND_REF, "ref"}};
    size_t type = 0;
    while (!text_starts_with(ref, TYPES[type].prefix))
        type++;
    const enum kind kind = TYPES[type].kind;
    const char *noun = TYPES[type].noun;
    const char *name = ref + strlen(TYPES[type].prefix);
    AUTO_FREE char *from = shortened(old);
    AUTO_FREE char *to = shortened(new);
    if (!old)
        add_event(folder, kind, (struct details){"created", name, .new = new},
                  "%s %s created at %s", noun, name, to);
    else if (!new)
        add_event(folder, kind, (struct details){"deleted", name, .old = old},
                  "%s %s deleted, was %s", noun, name, from);
    else
        add_event(folder, kind, (struct details){"moved", name, old, new, 0},
                  "%s %s moved from %s to %s", noun, name, from, to);
}

static void describe_refs(const struct git_folder *folder, bool is_stash_described)
{
    for (enum side side = OLD; side < SIDES; side++) {
        for (size_t i = 0; i < folder->refs[side].count; i++) {
            const char *name = folder->refs[side].items[i].name;
            const char *old = git_state_ref(&folder->refs[OLD], name);
            const char *new = git_state_ref(&folder->refs[NEW], name);
            if (same_text(old, new) || (side == NEW && old))
                continue;
            if (!is_stash_described || strcmp(name, "refs/stash") != 0)
                add_ref_event(folder, name, old, new);
        }
    }
}

static void describe_head(const struct git_folder *folder)
{
    const char *old = folder->heads[OLD];
    const char *new = folder->heads[NEW];
    if (!folder->entries[OLD] || !folder->entries[NEW] || same_text(old, new))
        return;
    AUTO_FREE char *from = shortened(old);
    AUTO_FREE char *to = shortened(new);
    add_event(folder, KIND_HEAD, (struct details){"switched", .old = old, .new = new},
              "HEAD switched from %s to %s", from, to);
}

/* Both versions of a reflog. */
struct reflogs {
    struct buffer files[SIDES];
    struct reader *keys[SIDES]; /* sorted */
    size_t counts[SIDES];
};

/* A line's old id does not identify it, as git rewrites that id when it drops the line before. */
static struct reader key_of(const struct reflog_line *line)
{
    struct reader key = line->whole;
    reader_item(&key, ' ');
    return key;
}

static int compare_keys(const void *a, const void *b)
{
    const struct reader *first = a;
    const struct reader *second = b;
    if (first->length != second->length)
        return first->length < second->length ? -1 : 1;
    return memcmp(first->data, second->data, first->length);
}

static void free_reflogs(struct reflogs *reflogs)
{
    for (enum side side = OLD; side < SIDES; side++) {
        buffer_free(&reflogs->files[side]);
        free(reflogs->keys[side]);
    }
}

#define AUTO_REFLOGS __attribute__((cleanup(free_reflogs)))

static bool read_reflogs(const struct git_folder *folder, const char *path, struct reflogs *out)
{
    for (enum side side = OLD; side < SIDES; side++) {
        if (!git_state_file(folder->collector->store, folder->entries[side], path,
                            &out->files[side], folder->collector->error))
            return false;
        struct reader rest = buffer_bytes(&out->files[side]);
        for (struct reflog_line line; git_state_next_reflog_line(&rest, &line);)
            MEMORY_APPEND(out->keys[side], out->counts[side], key_of(&line));
        if (out->keys[side])
            qsort(out->keys[side], out->counts[side], sizeof(struct reader), compare_keys);
    }
    return true;
}

/* Takes from `rest` the next line that the reflog of side `other` lacks. */
static bool next_missing(const struct reflogs *reflogs, enum side other, struct reader *rest,
                         struct reflog_line *out)
{
    while (git_state_next_reflog_line(rest, out)) {
        const struct reader key = key_of(out);
        if (!reflogs->keys[other] ||
            !bsearch(&key, reflogs->keys[other], reflogs->counts[other], sizeof key, compare_keys))
            return true;
    }
    return false;
}

/* `action` is what comes before the colon in a reflog's message. */
static bool makes_commit(const char *action, const char *subject)
{
    static const char *const STARTS[] = {"commit", "cherry-pick", "revert"};
    static const char *const REBASE_STEPS[] = {"(pick)",  "(reword)",   "(edit)", "(squash)",
                                               "(fixup)", "(continue)", "(merge)"};
    bool found = strcmp(action, "am") == 0 || text_starts_with(subject, "Merge made by ");
    for (size_t i = 0; i < COUNT_OF(STARTS); i++)
        found |= text_starts_with(action, STARTS[i]);
    for (size_t i = 0; i < COUNT_OF(REBASE_STEPS); i++)
        found |= text_ends_with(action, REBASE_STEPS[i]);
    return found && strcmp(subject, "fast-forward") != 0;
}

static bool describe_commits(const struct git_folder *folder)
{
    AUTO_REFLOGS struct reflogs reflogs = {0};
    if (!read_reflogs(folder, "logs/HEAD", &reflogs))
        return false;
    struct reflog_line line;
    for (struct reader rest = buffer_bytes(&reflogs.files[NEW]);
         next_missing(&reflogs, OLD, &rest, &line);) {
        AUTO_FREE char *action = copy_start(reader_item(&line.message, ':'), MAX_SUBJECT);
        AUTO_FREE char *subject = copy_start(reader_trimmed(line.message), MAX_SUBJECT);
        AUTO_FREE char *id = copy_start(line.new_id, line.new_id.length);
        if (makes_commit(action, subject))
            add_event(folder, KIND_COMMIT, (struct details){"made", subject, .new = id},
                      "commit %.*s %s: %s", SHORT_ID, id,
                      strcmp(action, "commit (amend)") == 0 ? "made by amending" : "made", subject);
    }
    uint64_t count = 0;
    for (struct reader rest = buffer_bytes(&reflogs.files[OLD]);
         next_missing(&reflogs, NEW, &rest, &line);)
        count++;
    if (count > 0 && folder->entries[NEW])
        add_event(folder, KIND_REFLOG, (struct details){"shortened", "HEAD", .count = count},
                  "reflog of HEAD lost %" PRIu64 " %s", count, count == 1 ? "entry" : "entries");
    return true;
}

/* `is_described` tells whether the events account for the change of refs/stash. */
static bool describe_stashes(const struct git_folder *folder, bool *is_described)
{
    AUTO_REFLOGS struct reflogs reflogs = {0};
    if (!read_reflogs(folder, "logs/refs/stash", &reflogs))
        return false;
    *is_described = false;
    for (enum side side = OLD; side < SIDES; side++) {
        const char *action = side == OLD ? "dropped" : "added";
        struct reader rest = buffer_bytes(&reflogs.files[side]);
        for (struct reflog_line line;
             next_missing(&reflogs, side == OLD ? NEW : OLD, &rest, &line);) {
            AUTO_FREE char *subject = copy_start(line.message, MAX_SUBJECT);
            AUTO_FREE char *id = copy_start(line.new_id, line.new_id.length);
            const struct details details = {action, subject, side == OLD ? id : NULL,
                                            side == NEW ? id : NULL, 0};
            add_event(folder, KIND_STASH, details, "stash %.*s %s: %s", SHORT_ID, id, action,
                      subject);
            *is_described |= same_text(id, git_state_ref(&folder->refs[side], "refs/stash"));
        }
    }
    return true;
}

/* Tells whether a file holds just the value of a ref, so that the ref's event says it all. */
static bool is_plain_ref(const struct git_folder *folder, const char *path,
                         const struct tree_entry *const entries[SIDES])
{
    const bool is_head = strcmp(path, "HEAD") == 0;
    for (enum side side = OLD; side < SIDES; side++) {
        const char *value =
            is_head ? folder->heads[side] : git_state_ref(&folder->refs[side], path);
        const struct tree_entry *entry = entries[side];
        if (entry && (!value || entry->kind != TREE_FILE || entry->size != strlen(value) + 1))
            return false;
    }
    return true;
}

/* Tells whether a path is that of a loose object or a pack, with its index. */
static bool is_object_file(const char *path)
{
    struct reader rest = reader_of(path);
    if (!reader_skip(&rest, "objects/"))
        return false;
    if (text_starts_with(rest.data, "pack/pack-"))
        return true;
    return strspn(rest.data, "0123456789abcdef/") == rest.length;
}

static void add_other(struct git_folder *folder, const char *path)
{
    const bool is_routine = text_starts_with(path, "logs/") || text_ends_with(path, "_HEAD") ||
                            text_ends_with(path, ".sample") || strcmp(path, "COMMIT_EDITMSG") == 0;
    struct strings *names = is_routine ? &folder->routine_names : &folder->unusual_names;
    folder->other_count++;
    if (names->count < MAX_NAMED)
        memory_strings_add(names, path);
}

static bool describe_index(const struct git_folder *folder,
                           const struct tree_entry *const entries[SIDES], const char *action)
{
    bool same;
    if (!git_state_same_index(folder->collector->store, entries[OLD], entries[NEW], &same,
                              folder->collector->error))
        return false;
    if (!same)
        add_event(folder, KIND_INDEX, (struct details){.action = action}, "index %s", action);
    return true;
}

static bool describe_file(struct git_folder *folder, const char *path,
                          const struct tree_entry *const entries[SIDES])
{
    const char *action = "changed";
    if (!entries[OLD] || !entries[NEW])
        action = entries[NEW] ? "created" : "deleted";
    if (strcmp(path, "index") == 0)
        return describe_index(folder, entries, action);
    if (strcmp(path, "config") == 0 || strcmp(path, "config.worktree") == 0) {
        add_event(folder, KIND_CONFIG, (struct details){action, .name = path}, "%s %s", path,
                  action);
    } else if (text_starts_with(path, "hooks/") && !text_ends_with(path, ".sample")) {
        const char *name = path + strlen("hooks/");
        add_event(folder, KIND_HOOK, (struct details){action, .name = name}, "hook %s %s", name,
                  action);
    } else if (is_object_file(path)) {
        folder->objects.added += !entries[OLD];
        folder->objects.deleted += !entries[NEW];
        folder->objects.modified += entries[OLD] && entries[NEW];
    } else if (!is_plain_ref(folder, path, entries)) {
        add_other(folder, path);
    }
    return true;
}

static void describe_objects(const struct git_folder *folder, const char *action, uint64_t count)
{
    if (count > 0)
        add_event(folder, KIND_OBJECTS, (struct details){action, .count = count},
                  "%" PRIu64 " object file%s %s", count, count == 1 ? "" : "s", action);
}

static void describe_others(struct git_folder *folder)
{
    const uint64_t count = folder->other_count;
    if (count == 0)
        return;
    memory_strings_add_all(&folder->unusual_names, &folder->routine_names);
    AUTO_BUFFER struct buffer list = {0};
    for (size_t i = 0; i < MIN(count, MAX_NAMED); i++)
        buffer_format(&list, "%s%.*s", i ? ", " : "", MAX_SUBJECT, folder->unusual_names.items[i]);
    add_event(folder, KIND_OTHER, (struct details){"changed", .count = count},
              "%" PRIu64 " other file%s changed: %.*s%s", count, count == 1 ? "" : "s",
              (int)list.length, buffer_bytes(&list).data, count > MAX_NAMED ? ", ..." : "");
}

static void enqueue(struct collector *collector, const char *path,
                    const struct tree_entry *const entries[SIDES])
{
    struct queued_folder queued = {.path = copy_or_null(path)};
    for (enum side side = OLD; side < SIDES; side++) {
        if (entries[side])
            queued.entries[side] = *entries[side];
        queued.entries[side].name = NULL;
    }
    MEMORY_APPEND(collector->queue, collector->queue_length, queued);
}

static bool is_inner_git_folder(const char *path, const struct tree trees[SIDES])
{
    return (text_starts_with(path, "modules/") || text_starts_with(path, "worktrees/")) &&
           (tree_find(&trees[OLD], "HEAD") || tree_find(&trees[NEW], "HEAD"));
}

/* `path` is "" for the git folder itself. A snapshot's limit on depth bounds the recursion. */
static bool walk(struct git_folder *folder, const char *path,
                 const struct tree_entry *const entries[SIDES])
{
    if (tree_identical(entries[OLD], entries[NEW]))
        return true;
    const struct tree_entry *files[SIDES] = {0};
    const struct tree_entry *folders[SIDES] = {0};
    for (enum side side = OLD; side < SIDES; side++) {
        if (entries[side] && entries[side]->kind == TREE_SKIPPED)
            return true;
        (tree_is_folder(entries[side]) ? folders : files)[side] = entries[side];
    }
    if (!tree_same_entry(files[OLD], files[NEW])) {
        if (!describe_file(folder, path, files))
            return false;
    }
    if (folders[OLD] && folders[NEW] && folders[OLD]->mode != folders[NEW]->mode)
        add_other(folder, *path ? path : ".");
    AUTO_TREE struct tree old = {0};
    AUTO_TREE struct tree new = {0};
    if (!tree_read(folder->collector->store, folders[OLD], &old, folder->collector->error))
        return false;
    if (!tree_read(folder->collector->store, folders[NEW], &new, folder->collector->error))
        return false;
    const struct tree trees[SIDES] = {old, new};
    if (is_inner_git_folder(path, trees) && folder->collector->queue_length < MAX_GIT_FOLDERS) {
        AUTO_FREE char *inner =
            folder->path ? memory_format("%s/%s", folder->path, path) : memory_string(path);
        enqueue(folder->collector, inner, folders);
        return true;
    }
    if (!folders[OLD] != !folders[NEW] && old.count + new.count == 0 && *path)
        add_other(folder, path);
    size_t positions[SIDES] = {0};
    const struct tree_entry *children[SIDES];
    for (const char *name; (name = tree_next_name(trees, SIDES, positions, children));) {
        AUTO_FREE char *child = memory_format("%s%s%s", path, *path ? "/" : "", name);
        if (!walk(folder, child, children))
            return false;
    }
    return true;
}

static void free_git_folder(struct git_folder *folder)
{
    for (enum side side = OLD; side < SIDES; side++) {
        git_state_free_refs(&folder->refs[side]);
        free(folder->heads[side]);
    }
    memory_strings_free(&folder->unusual_names);
    memory_strings_free(&folder->routine_names);
}

static bool read_refs(struct git_folder *folder, enum side side)
{
    const struct collector *collector = folder->collector;
    AUTO_BUFFER struct buffer head = {0};
    if (!git_state_file(collector->store, folder->entries[side], "HEAD", &head, collector->error))
        return false;
    folder->heads[side] = git_state_parse_ref(buffer_bytes(&head));
    return git_state_refs(collector->store, folder->entries[side], &folder->refs[side],
                          collector->error);
}

static bool describe_git_folder(struct collector *collector, struct queued_folder queued)
{
    const char *path = queued.path;
    const struct tree_entry *const entries[SIDES] = {
        tree_is_folder(&queued.entries[OLD]) ? &queued.entries[OLD] : NULL,
        tree_is_folder(&queued.entries[NEW]) ? &queued.entries[NEW] : NULL};
    if (!entries[OLD] && !entries[NEW])
        return true;
    __attribute__((cleanup(free_git_folder))) struct git_folder folder = {
        collector, path, .entries = {entries[OLD], entries[NEW]}};
    if (!read_refs(&folder, OLD))
        return false;
    if (!read_refs(&folder, NEW))
        return false;
    if (!entries[OLD] || !entries[NEW]) {
        const char *action = entries[NEW] ? "created" : "removed";
        const bool is_worktree = path && text_starts_with(path, "worktrees/");
        add_event(&folder, KIND_REPOSITORY, (struct details){.action = action}, "%s %s",
                  is_worktree ? "worktree" : "repository", action);
    }
    describe_head(&folder);
    if (!describe_commits(&folder))
        return false;
    bool is_stash_described;
    if (!describe_stashes(&folder, &is_stash_described))
        return false;
    describe_refs(&folder, is_stash_described);
    if (!walk(&folder, "", entries))
        return false;
    describe_objects(&folder, "added", folder.objects.added);
    describe_objects(&folder, "changed", folder.objects.modified);
    describe_objects(&folder, "deleted", folder.objects.deleted);
    describe_others(&folder);
    return true;
}

bool git_events_list(struct store *store, const struct difference *folder, struct git_events *out,
                     struct error *error)
{
    *out = (struct git_events){0};
    const struct tree_entry *const entries[SIDES] = {folder->has_old ? &folder->old : NULL,
                                                     folder->has_new ? &folder->new : NULL};
    struct collector collector = {store, out, .error = error};
    enqueue(&collector, NULL, entries);
    bool ok = true;
    for (size_t i = 0; i < collector.queue_length; i++) {
        if (ok)
            ok = describe_git_folder(&collector, collector.queue[i]);
        free(collector.queue[i].path);
    }
    free(collector.queue);
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        if (collector.counts[kind] <= MAX_PER_KIND)
            continue;
        const uint64_t count = collector.counts[kind] - MAX_PER_KIND;
        MEMORY_APPEND(out->items, out->count,
                      (struct git_event){KIND_NAMES[kind], "omitted", .count = count,
                                         .text = memory_format("%" PRIu64 " more %s events", count,
                                                               KIND_NAMES[kind])});
    }
    return ok;
}

void git_events_free(struct git_events *events)
{
    for (size_t i = 0; i < events->count; i++) {
        const struct git_event *event = &events->items[i];
        free(event->folder);
        free(event->name);
        free(event->old);
        free(event->new);
        free(event->text);
    }
    free(events->items);
    *events = (struct git_events){0};
}
