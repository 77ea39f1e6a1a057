/* Without its registry settings, npm would ask the public registry about private packages. */
#include "launcher/tools/outfit.h"

#include "allowlist/file.h"
#include "common/text.h"

/* A proxy of the host's is out of reach inside, and its address may hold a password too. */
static bool is_withheld(const char *key)
{
    static const char *const WORDS[] = {"auth", "token",    "pass",  "secret",   "key",
                                        "otp",  "username", "proxy", "store-dir"};
    const char *colon = strrchr(key, ':'); /* what is before it names a scope or a registry */
    for (size_t i = 0; i < COUNT_OF(WORDS); i++) {
        if (strcasestr(colon ? colon : key, WORDS[i]))
            return !text_starts_with(key, "init-author");
    }
    return false;
}

/* Comments go too, as people park old tokens there. */
static void add_harmless_lines(const struct outfit *outfit, const char *path, struct buffer *out)
{
    AUTO_BUFFER struct buffer file = {0};
    outfit_read(outfit, path, &file);
    struct reader text = buffer_bytes(&file);
    reader_skip(&text, "\xef\xbb\xbf");
    while (text.length > 0) {
        struct reader line = file_next_line(&text);
        line = reader_item(&line, '#');
        line = reader_item(&line, ';');
        struct reader name;
        if (!reader_until(&line, '=', &name))
            continue;
        name = reader_trimmed(name);
        line = reader_trimmed(line);
        AUTO_FREE char *key = memory_format("%.*s", (int)name.length, name.data);
        AUTO_FREE char *value = memory_format("%.*s", (int)line.length, line.data);
        text_drop_userinfo(value);
        if (!is_withheld(key))
            buffer_format(out, "%s=%s\n", key, value);
    }
}

/* Where it cannot link from its store, pnpm makes another in the project, and then reinstalls. */
static void fix_pnpm_store(const struct outfit *outfit, struct buffer *settings)
{
    GRANTS_EACH(grant, &outfit->grants->stores) {
        if (text_ends_with(grant->line->value, "pnpm/store")) {
            outfit_set(outfit, "pnpm_config_store_dir", grant->line->value); /* from version 11 */
            buffer_format(settings, "store-dir=%s\n", grant->line->value);
        }
    }
}

static void offer(const struct outfit *outfit, const char *folder, const char *name,
                  struct buffer *added)
{
    AUTO_PATH struct path parent = {0};
    if (!path_resolve("/", folder, &parent, NULL))
        return;
    AUTO_FREE char *place = path_join(parent.text, name);
    if (!outfit_has_room(outfit, place))
        return;
    add_harmless_lines(outfit, place, added);
    if (added->length > 0)
        outfit_put_file(outfit, place, buffer_bytes(added));
}

void outfit_npm(const struct outfit *outfit)
{
    const struct places *places = &outfit->grants->layers->places;
    AUTO_BUFFER struct buffer npm = {0};
    offer(outfit, places->home, ".npmrc", &npm);
    AUTO_BUFFER struct buffer pnpm = {0};
    fix_pnpm_store(outfit, &pnpm);
    AUTO_FREE char *folder = path_join(places->config_home, "pnpm");
    offer(outfit, folder, "rc", &pnpm);
}
