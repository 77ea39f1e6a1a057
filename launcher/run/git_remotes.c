#include "launcher/run/git_remotes.h"

#include "common/text.h"
#include "launcher/config/secret_spec.h"
#include "launcher/git/config.h"

#include <ctype.h>

enum { MAX_REMOTES = 256, MAX_URL = 2048, HEX = 16, PORT_SSH = 22 };

/* Returns NULL if no setting with this key applies. Of several, the longest match wins. */
static char *rewrite(const struct host_git_config *config, const char *key, const char *url)
{
    const struct host_git_setting *best = NULL;
    for (size_t i = 0; i < config->count; i++) {
        const struct host_git_setting *setting = &config->items[i];
        if (setting->is_own && git_config_key_is(setting->key, key) &&
            text_starts_with(url, setting->value) &&
            (!best || strlen(setting->value) > strlen(best->value)))
            best = setting;
    }
    if (!best)
        return NULL;
    AUTO_FREE char *start = host_git_subsection(best->key);
    return memory_format("%s%s", start, url + strlen(best->value));
}

static char *percent_decoded(struct reader text)
{
    char *decoded = memory_zeroed(text.length + 1);
    char *end = decoded;
    for (uint8_t c; reader_u8(&text, &c);) {
        if (c == '%' && text.length >= 2 && isxdigit((unsigned char)text.data[0]) &&
            isxdigit((unsigned char)text.data[1])) {
            c = (uint8_t)strtoul((char[]){text.data[0], text.data[1], '\0'}, NULL, HEX);
            reader_take(&text, 2, NULL);
        }
        *end++ = (char)c;
    }
    return decoded;
}

/* git and curl must agree with us on the host, so a URL that they might read otherwise is left. */
static bool is_plain(const char *url)
{
    for (const char *c = url; *c; c++) {
        if (iscntrl((unsigned char)*c) || strchr("?#\\", *c))
            return false;
    }
    return strlen(url) <= MAX_URL;
}

static void add_https_url(const char *url, uint16_t ssh_port, const struct host_git_setting *source,
                          struct git_remotes *out)
{
    for (size_t i = 0; i < out->count; i++) {
        if (strcmp(out->items[i].url, url) == 0 && out->items[i].ssh_port == ssh_port)
            return;
    }
    struct reader path = reader_of(url);
    if (!is_plain(url))
        return;
    if (!reader_skip(&path, "https://"))
        return;
    struct reader host = reader_item(&path, '/');
    struct reader login = {"", 0};
    reader_until(&host, '@', &login);
    struct git_remote remote = {.source = source, .ssh_port = ssh_port};
    if (!host_parse_destination(host, PORT_HTTPS, &remote.destination))
        return;
    /* A login that comes from insteadOf may be in a file that the command cannot read. */
    if (strncmp(url, source->value, (size_t)(host.data - url)) != 0)
        login.length = 0;
    while (path.length > 0 && path.data[path.length - 1] == '/')
        path.length--;
    remote.url = memory_string(url);
    remote.shown = memory_format("https://%s", host.data);
    remote.path = percent_decoded(path);
    remote.has_password =
        reader_contains(login, ':') && !strstr(url, SECRET_SPEC_PLACEHOLDER_START);
    remote.user = percent_decoded(reader_item(&login, ':'));
    MEMORY_APPEND(out->items, out->count, remote);
}

/* ssh://[USER@]HOST[:PORT]/PATH or [USER@]HOST:PATH. A name with no dot is an alias of ssh's. */
static bool split_ssh_url(const char *url, struct destination *server, struct reader *path)
{
    *path = reader_of(url);
    const bool has_scheme = reader_skip(path, "ssh://");
    struct reader authority;
    if (!reader_until(path, has_scheme ? '/' : ':', &authority))
        return false;
    if (reader_contains(authority, '/') || reader_starts_with(*path, "/"))
        return false;
    reader_until(&authority, '@', NULL);
    if (!host_parse_destination(authority, PORT_SSH, server))
        return false;
    return reader_contains(authority, '.');
}

static void add_url(const char *url, enum git_remotes_ssh ssh,
                    const struct host_git_setting *source, struct git_remotes *out)
{
    struct destination server;
    struct reader path;
    if (ssh == GIT_REMOTES_SKIP_SSH || !split_ssh_url(url, &server, &path)) {
        add_https_url(url, 0, source, out);
        return;
    }
    AUTO_FREE char *https = memory_format("https://%s/%s", server.host.text, path.data);
    add_https_url(https, server.port, source, out);
}

static bool has_push_url(const struct host_git_config *config, const char *url_key)
{
    AUTO_FREE char *name = host_git_subsection(url_key);
    AUTO_FREE char *key = memory_format("remote.%s.pushurl", name);
    for (size_t i = 0; i < config->count; i++) {
        if (strcmp(config->items[i].key, key) == 0)
            return true;
    }
    return false;
}

bool git_remotes_list(const struct host_git_config *config, enum git_remotes_ssh ssh,
                      struct git_remotes *out, struct error *error)
{
    size_t count = 0;
    for (size_t i = 0; i < config->count; i++) {
        const struct host_git_setting *setting = &config->items[i];
        const bool is_url = git_config_key_is(setting->key, "remote.*.url") ||
                            git_config_key_is(setting->key, "submodule.*.url");
        if (!is_url && !git_config_key_is(setting->key, "remote.*.pushurl"))
            continue;
        if (++count > MAX_REMOTES)
            return error_set(error, "only the first %d remotes and submodules get a login",
                             MAX_REMOTES);
        AUTO_FREE char *url = rewrite(config, "url.*.insteadof", setting->value);
        add_url(url ? url : setting->value, ssh, setting, out);
        if (!is_url || has_push_url(config, setting->key))
            continue;
        AUTO_FREE char *push_url = rewrite(config, "url.*.pushinsteadof", setting->value);
        if (push_url)
            add_url(push_url, ssh, setting, out);
    }
    return true;
}

void git_remotes_free(struct git_remotes *remotes)
{
    for (size_t i = 0; i < remotes->count; i++) {
        struct git_remote *remote = &remotes->items[i];
        explicit_bzero(remote->url, strlen(remote->url));
        free(remote->url);
        free(remote->shown);
        free(remote->path);
        free(remote->user);
    }
    free(remotes->items);
}
