#include "launcher/fs/conversations.h"

#include "common/text.h"
#include "launcher/fs/volumes.h"
#include "launcher/util/sha256.h"

#include <dirent.h>
#include <fcntl.h>

enum { MAX_NAME = 200, HASH_BASE = 36, HASH_DIGITS = 7, MAX_DEPTH = 16 };

/* The name is made by JavaScript, so it has a character for each UTF-16 unit of the path. */
struct name_builder {
    struct buffer text;
    uint32_t hash;
};

static void add_unit(struct name_builder *name, uint32_t unit)
{
    const bool is_kept = (unit >= '0' && unit <= '9') || (unit >= 'a' && unit <= 'z') ||
                         (unit >= 'A' && unit <= 'Z');
    const char character = (char)(is_kept ? unit : '-');
    buffer_add(&name->text, &character, 1);
    name->hash = name->hash * 31 + unit;
}

static uint32_t take_code_point(const unsigned char **text)
{
    uint32_t point = *(*text)++;
    if (point < 0xc0)
        return point;
    int following = 1 + (point >= 0xe0) + (point >= 0xf0);
    point &= 0x3fU >> following;
    for (; following > 0 && (**text & 0xc0) == 0x80; following--)
        point = point << 6 | (*(*text)++ & 0x3fU);
    return point;
}

char *conversations_folder_name(const char *directory)
{
    struct name_builder name = {0};
    for (const unsigned char *rest = (const unsigned char *)directory; *rest;) {
        const uint32_t point = take_code_point(&rest);
        if (point > 0xffff) {
            add_unit(&name, 0xd800 + ((point - 0x10000) >> 10));
            add_unit(&name, 0xdc00 + (point & 0x3ff));
        } else {
            add_unit(&name, point);
        }
    }
    AUTO_BUFFER struct buffer text = name.text;
    if (text.length <= MAX_NAME)
        return memory_format("%.*s", (int)text.length, text.memory);
    char digits[HASH_DIGITS + 1] = {0};
    char *first = digits + HASH_DIGITS;
    uint32_t magnitude = name.hash > INT32_MAX ? -name.hash : name.hash;
    do {
        *--first = "0123456789abcdefghijklmnopqrstuvwxyz"[magnitude % HASH_BASE];
        magnitude /= HASH_BASE;
    } while (magnitude > 0);
    return memory_format("%.*s-%s", MAX_NAME, text.memory, first);
}

/* A common prefix is not enough: `app-2` and `app/2` have the same name. */
static bool is_named_after(const char *name, const char *directory)
{
    AUTO_FREE char *own = conversations_folder_name(directory);
    if (!text_starts_with(name, own))
        return false;
    const char *rest = name + strlen(own);
    return !*rest || text_starts_with(rest, "--claude-worktrees-");
}

bool conversations_belong_here(const struct grants *grants, const char *name)
{
    const char *workspace = grants_workspace(grants);
    if (is_named_after(name, workspace))
        return true;
    if (is_named_after(name, grants->config->project.root))
        return true;
    return path_within(grants->folder, workspace) && is_named_after(name, grants->folder);
}

char *conversations_volume(const struct grants *grants, const char *state, const char *name)
{
    AUTO_FREE char *project = sha256_file_name(grants->config->project.root);
    return memory_format("%s.%s/%s", state, name, project);
}

/* Moves entries, and merges folders that both sides have. Of two files, both stay in place. */
static bool move_entries(const struct grants *grants, int from, int to, unsigned depth)
{
    DIR *listing = fdopendir(openat(from, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!listing)
        return errno == EACCES;
    bool moved = true;
    for (const struct dirent *entry = readdir(listing); entry && moved; entry = readdir(listing)) {
        const char *name = entry->d_name;
        if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
            continue;
        if (depth == 0 && !conversations_belong_here(grants, name))
            continue;
        struct stat status;
        if (fstatat(to, name, &status, AT_SYMLINK_NOFOLLOW) < 0) {
            if (renameat(from, name, to, name) < 0)
                moved = errno == ENOENT || errno == EACCES || errno == ENOTEMPTY;
            continue;
        }
        AUTO_CLOSE const int inner_from = volumes_open_folder(from, name);
        AUTO_CLOSE const int inner_to = volumes_open_folder(to, name);
        if (inner_from >= 0 && inner_to >= 0 && depth < MAX_DEPTH)
            moved = move_entries(grants, inner_from, inner_to, depth + 1);
    }
    const int cause = errno;
    closedir(listing);
    errno = cause;
    return moved;
}

bool conversations_adopt(const struct grants *grants, const struct grant *volume,
                         struct error *error)
{
    const struct grant *state = volumes_state_for(grants, volume->line->value);
    AUTO_CLOSE const int root = open(state->volume_folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    AUTO_CLOSE const int shared = volumes_open_folder(root, basename(volume->path.text));
    if (shared < 0)
        return true;
    AUTO_CLOSE const int own = open(volume->volume_folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (!move_entries(grants, shared, own, 0))
        return error_set(error, "cannot move conversations to %s: %m", volume->volume_folder);
    return true;
}
