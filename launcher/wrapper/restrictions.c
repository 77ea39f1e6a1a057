#include "launcher/wrapper/restrictions.h"

#include "launcher/util/path.h"

enum { MAX_FILE = 64 * 1024 * 1024 };

void restrictions_add(struct restrictions *restrictions, const char *path,
                      enum restriction restriction)
{
    const size_t count = restrictions->count;
    if (count > 0 && strcmp(restrictions->items[count - 1].path, path) == 0) {
        restrictions->items[count - 1].restriction = restriction;
        return;
    }
    MEMORY_APPEND(restrictions->items, restrictions->count,
                  (struct restricted_path){memory_string(path), restriction});
}

static int compare(const void *path, const void *item)
{
    return strcmp(path, ((const struct restricted_path *)item)->path);
}

static const struct restricted_path *find_nearest(const struct restrictions *restrictions,
                                                  const char *path)
{
    if (restrictions->count == 0)
        return NULL;
    for (AUTO_FREE char *above = memory_string(path);;) {
        const struct restricted_path *item =
            bsearch(above, restrictions->items, restrictions->count, sizeof *item, compare);
        if (item || !*above)
            return item;
        char *slash = strrchr(above, '/');
        *(slash ? slash : above) = '\0';
    }
}

enum restriction restrictions_of(const struct restrictions *restrictions, const char *path)
{
    const struct restricted_path *item = find_nearest(restrictions, path);
    return item ? item->restriction : RESTRICTION_NONE;
}

bool restrictions_is_unreadable(enum restriction restriction)
{
    return restriction == RESTRICTION_HIDDEN || restriction == RESTRICTION_REPLACED;
}

char *restrictions_explain(const struct restrictions *restrictions, const char *path)
{
    const struct restricted_path *item = find_nearest(restrictions, path);
    if (!item || item->restriction == RESTRICTION_OUTSIDE)
        return memory_format("%s is outside the sandbox's workspace.\nRun that command outside the "
                             "sandbox, or start the sandbox with --whole-repo.",
                             path);
    if (item->restriction == RESTRICTION_READONLY)
        return memory_format("%s is read-only in the sandbox.\nRun that command outside the "
                             "sandbox, or start the sandbox with --write %s/%s",
                             path, restrictions->root, item->path);
    return memory_format("%s is hidden in the sandbox.\nRun that command outside the sandbox.",
                         path);
}

/* The file is a list of strings that end in NUL. It lasts for one run, so it has no version. */
void restrictions_format(const struct restrictions *restrictions, struct buffer *out)
{
    buffer_format(out, "%s%c%s%c%s%c", restrictions->git, 0, restrictions->root, 0,
                  restrictions->git_folder, 0);
    for (size_t i = 0; i < restrictions->count; i++) {
        const struct restricted_path *item = &restrictions->items[i];
        buffer_format(out, "%c%s%c", (int)item->restriction, item->path, 0);
    }
}

bool restrictions_parse(struct reader bytes, struct restrictions *out)
{
    struct reader item;
    char **const fields[] = {&out->git, &out->root, &out->git_folder};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (!reader_until(&bytes, '\0', &item))
            return false;
        *fields[i] = memory_string(item.data);
    }
    for (uint8_t letter; reader_u8(&bytes, &letter);) {
        if (!reader_until(&bytes, '\0', &item))
            return false;
        restrictions_add(out, item.data, (enum restriction)letter);
    }
    return true;
}

bool restrictions_read(const char *file, struct restrictions *out, struct error *error)
{
    AUTO_BUFFER struct buffer bytes = {0};
    if (!path_read_file(file, MAX_FILE, &bytes))
        return error_set(error, "cannot read %s: %m", file);
    if (!restrictions_parse(buffer_bytes(&bytes), out))
        return error_set(error, "%s is cut short", file);
    return true;
}

void restrictions_free(struct restrictions *restrictions)
{
    for (size_t i = 0; i < restrictions->count; i++)
        free(restrictions->items[i].path);
    free(restrictions->items);
    free(restrictions->git);
    free(restrictions->root);
    free(restrictions->git_folder);
    *restrictions = (struct restrictions){0};
}
