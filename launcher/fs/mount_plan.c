#include "launcher/fs/mount_plan.h"

#include <string.h>

/*
 * Returns the index of the first entry that does not sort before this path and kind. All base
 * mounts sort as one kind.
 */
static size_t lower_bound(const struct mount_plan *plan, const char *path, enum mount_kind kind)
{
    size_t low = 0;
    for (size_t high = plan->count; low < high;) {
        const size_t middle = (low + high) / 2;
        const struct mount_entry *entry = &plan->entries[middle];
        const int order = strcmp(entry->path, path);
        if (order < 0 || (order == 0 && mount_plan_is_overmount(kind) && entry->kind < kind))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct mount_entry *find(const struct mount_plan *plan, const char *path,
                                enum mount_kind kind)
{
    const size_t position = lower_bound(plan, path, kind);
    if (position == plan->count || strcmp(plan->entries[position].path, path) != 0)
        return NULL;
    struct mount_entry *entry = &plan->entries[position];
    if (mount_plan_is_overmount(kind))
        return entry->kind == kind ? entry : NULL;
    return mount_plan_is_overmount(entry->kind) ? NULL : entry;
}

void mount_plan_add(struct mount_plan *plan, enum mount_kind kind, const char *path,
                    const char *text)
{
    struct mount_entry *entry = find(plan, path, kind);
    if (entry && entry->kind >= kind)
        return;
    if (!entry) {
        const size_t position = lower_bound(plan, path, kind);
        plan->entries = memory_grow(plan->entries, plan->count, sizeof *entry);
        entry = &plan->entries[position];
        memmove(entry + 1, entry, (plan->count - position) * sizeof *entry);
        plan->count++;
        *entry = (struct mount_entry){.path = memory_string(path)};
    }
    free(entry->text);
    entry->kind = kind;
    entry->text = text ? memory_string(text) : NULL;
}

void mount_plan_add_source(struct mount_plan *plan, enum mount_kind kind, const struct path *source)
{
    mount_plan_add(plan, kind, source->text, NULL);
    struct mount_entry *entry = find(plan, source->text, kind);
    entry->device = source->status.st_dev;
    entry->inode = source->status.st_ino;
    for (size_t i = 0; i < source->links.count; i++)
        mount_plan_add(plan, MOUNT_LINK, source->links.items[i], source->targets.items[i]);
}

struct mount_entry *mount_plan_replace(struct mount_plan *plan, enum mount_kind kind,
                                       const char *path, const char *text)
{
    mount_plan_add(plan, kind, path, NULL);
    struct mount_entry *entry = find(plan, path, kind);
    free(entry->text);
    *entry = (struct mount_entry){
        .kind = kind, .path = entry->path, .text = text ? memory_string(text) : NULL};
    return entry;
}

void mount_plan_add_overmount(struct mount_plan *plan, enum mount_kind kind, const char *path)
{
    mount_plan_add(plan, kind, path, NULL);
    AUTO_FREE char *above = memory_string(path);
    while (path_go_up(above)) {
        const struct mount_entry *base = mount_plan_base_of(plan, above);
        if (mount_plan_is_writable(base->kind) && strcmp(base->path, above) != 0)
            mount_plan_add(plan, MOUNT_PIN, above, NULL);
    }
}

void mount_plan_remove_within(struct mount_plan *plan, const char *path)
{
    size_t kept = 0;
    for (size_t i = 0; i < plan->count; i++) {
        if (path_within(plan->entries[i].path, path)) {
            free(plan->entries[i].path);
            free(plan->entries[i].text);
        } else {
            plan->entries[kept++] = plan->entries[i];
        }
    }
    plan->count = kept;
}

void mount_plan_remove_hidden(struct mount_plan *plan, enum mount_kind kind, const char *path)
{
    for (size_t i = plan->count; i-- > 0;) {
        struct mount_entry *entry = &plan->entries[i];
        if (entry->kind != kind || !path_within(entry->path, path) ||
            mount_plan_is_visible(plan, entry->path))
            continue;
        free(entry->path);
        free(entry->text);
        plan->count--;
        memmove(entry, entry + 1, (plan->count - i) * sizeof *entry);
    }
}

bool mount_plan_is_visible(const struct mount_plan *plan, const char *path)
{
    AUTO_FREE char *above = memory_string(path);
    for (;; path_go_up(above)) {
        const struct mount_entry *base = NULL;
        for (size_t i = lower_bound(plan, above, MOUNT_EMPTY);
             i < plan->count && strcmp(plan->entries[i].path, above) == 0; i++) {
            if (plan->entries[i].kind == MOUNT_MASK)
                return false;
            if (!mount_plan_is_overmount(plan->entries[i].kind))
                base = &plan->entries[i];
        }
        if (base)
            return base->kind == MOUNT_READ || base->kind == MOUNT_MIRROR ||
                   base->kind == MOUNT_WRITE || base->kind == MOUNT_LINK;
    }
}

const struct mount_entry *mount_plan_base_at(const struct mount_plan *plan, const char *path)
{
    return find(plan, path, MOUNT_EMPTY);
}

const struct mount_entry *mount_plan_base_of(const struct mount_plan *plan, const char *path)
{
    AUTO_FREE char *above = memory_string(path);
    do {
        const struct mount_entry *base = mount_plan_base_at(plan, above);
        if (base)
            return base;
    } while (path_go_up(above));
    return NULL;
}

bool mount_plan_is_under(const struct mount_plan *plan, enum mount_kind kind, const char *path)
{
    AUTO_FREE char *above = memory_string(path);
    while (!find(plan, above, kind)) {
        if (mount_plan_base_at(plan, above))
            return false;
        if (!path_go_up(above))
            return false;
    }
    return true;
}

bool mount_plan_would_reveal(const struct mount_plan *plan, const char *folder)
{
    AUTO_FREE char *prefix = memory_format("%s/", folder);
    for (size_t i = lower_bound(plan, prefix, MOUNT_EMPTY);
         i < plan->count && path_within(plan->entries[i].path, folder); i++) {
        if (plan->entries[i].kind != MOUNT_ABSENT)
            continue;
        AUTO_FREE char *parent = memory_string(plan->entries[i].path);
        path_go_up(parent);
        if (!path_within(mount_plan_base_of(plan, parent)->path, folder))
            return true;
    }
    return false;
}

struct reader mount_plan_content(const struct mount_entry *entry)
{
    return (struct reader){entry->text, entry->length ? entry->length : strlen(entry->text)};
}

void mount_plan_write_files(const struct mount_plan *plan, struct buffer *out)
{
    for (size_t i = 0; i < plan->count; i++) {
        const struct mount_entry *entry = &plan->entries[i];
        buffer_add(out, entry->path, strlen(entry->path) + 1);
        buffer_add(out, &entry->length, sizeof entry->length);
        buffer_add(out, entry->text, entry->length);
    }
}

bool mount_plan_next_file(struct reader *bytes, const char **path, struct reader *content)
{
    struct reader field;
    if (!reader_until(bytes, '\0', &field))
        return false;
    *path = field.data;
    size_t length;
    if (!reader_take(bytes, sizeof length, &field))
        return false;
    memcpy(&length, field.data, sizeof length);
    return reader_take(bytes, length, content);
}

void mount_plan_free(struct mount_plan *plan)
{
    for (size_t i = 0; i < plan->count; i++) {
        free(plan->entries[i].path);
        free(plan->entries[i].text);
    }
    free(plan->entries);
    *plan = (struct mount_plan){0};
}
