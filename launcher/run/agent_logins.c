#include "launcher/run/agent_logins.h"

#include "launcher/fs/volumes.h"
#include "proxy/inspect/logins.h"

#include <fcntl.h>
#include <jansson.h>

/* This folder has a file for each profile. The number is the format's version. */
#define LOGINS "logins-1"

enum { MAX_DEPTH = 4 };

#define ANTHROPIC "api.anthropic.com claude.ai platform.claude.com console.anthropic.com"
#define OPENAI "api.openai.com chatgpt.com auth.openai.com"
#define GOOGLE                                                                             \
    "cloudcode-pa.googleapis.com generativelanguage.googleapis.com oauth2.googleapis.com " \
    "www.googleapis.com"

/* The members of the agents' files that hold a login. */
static const struct {
    const char *file;
    const char *member;
    const char *hosts;
} KINDS[] = {
    {".credentials.json", "claudeAiOauth", ANTHROPIC},
    {".claude.json", "primaryApiKey", ANTHROPIC},
    {"auth.json", "tokens", OPENAI},
    {"auth.json", "OPENAI_API_KEY", OPENAI},
    {"auth.json", "anthropic", ANTHROPIC},
    {"auth.json", "openai", OPENAI},
    {"auth.json", "opencode", ".opencode.ai"},
    {"oauth_creds.json", "access_token", GOOGLE},
    {"oauth_creds.json", "refresh_token", GOOGLE},
    {"config.json", "copilot_tokens", ".githubcopilot.com"},
    {"config.json", "copilotTokens", ".githubcopilot.com"},
};

static const enum key_id FILE_KEYS[] = {KEY_COPY, KEY_COPY_ONCE, KEY_COPY_MERGE};

static bool names_token(const char *member)
{
    if (strcmp(member, "access") == 0 || strcmp(member, "refresh") == 0)
        return true;
    return strcasestr(member, "token") || strcasestr(member, "key");
}

static bool add_token(struct logins *logins, const char *token)
{
    if (logins_have(logins, reader_of(token)))
        return true;
    return logins_add(logins, reader_of(token));
}

/* NOLINTNEXTLINE(misc-no-recursion): MAX_DEPTH bounds it */
static bool add_tokens(struct logins *logins, json_t *value, bool is_token, int depth)
{
    if (json_is_string(value) && is_token)
        return add_token(logins, json_string_value(value));
    if (depth == MAX_DEPTH)
        return true;
    const char *member;
    json_t *inner;
    json_object_foreach(value, member, inner) {
        /* Copilot CLI names each of its tokens by the account's URL. */
        if (!add_tokens(logins, inner, names_token(member) || strchr(member, '/'), depth + 1))
            return false;
    }
    return true;
}

static void add_hosts(struct strings *hosts, struct reader list)
{
    while (list.length > 0) {
        const struct reader item = reader_item(&list, ' ');
        AUTO_FREE char *host = memory_format("%.*s", (int)item.length, item.data);
        if (!memory_strings_have(hosts, host))
            memory_strings_add(hosts, host);
    }
}

/* Where a version of a login file is. */
enum place {
    PLACE_HOST,
    PLACE_SHARED_STATE, /* a command may have put a link there, which is not followed */
    PLACE_STRICT_STATE, /* the same, and the command was a strict one, so no token counts */
};

static json_t *read_json(const char *path, enum place place)
{
    const int no_link = place == PLACE_HOST ? 0 : O_NOFOLLOW;
    AUTO_CLOSE const int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC | no_link);
    struct stat status;
    if (fstat(fd, &status) < 0)
        return NULL;
    if (!S_ISREG(status.st_mode))
        return NULL;
    AUTO_BUFFER struct buffer text = {0};
    if (!buffer_read_file(&text, fd, COPY_LIST_MAX_FILE_SIZE))
        return NULL;
    struct reader bytes = buffer_bytes(&text);
    reader_skip(&bytes, "\xef\xbb\xbf");
    /* Copilot CLI starts its file with comments. */
    while (reader_starts_with(bytes, "//"))
        reader_item(&bytes, '\n');
    return json_loadb(bytes.data, bytes.length, JSON_DECODE_INT_AS_REAL, NULL);
}

/* A file that is missing or damaged holds no login. */
static bool add_file(struct logins *logins, const char *path, enum place place,
                     struct strings *hosts)
{
    json_auto_t *document = NULL;
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        if (strcmp(basename(path), KINDS[i].file) != 0)
            continue;
        if (!document)
            document = read_json(path, place);
        json_t *login = json_object_get(document, KINDS[i].member);
        if (!json_is_object(login) && json_string_length(login) == 0)
            continue;
        add_hosts(hosts, reader_of(KINDS[i].hosts));
        if (place == PLACE_STRICT_STATE)
            continue;
        if (!add_tokens(logins, login, true, 0))
            return false;
    }
    return true;
}

static bool add_versions(const struct grants *grants, const struct grant *state, const char *file,
                         struct logins *logins, struct strings *hosts)
{
    AUTO_FREE char *shared = volumes_shared_folder(grants, state->line, state->path.text);
    AUTO_FREE char *shared_copy = path_join(shared, basename(file));
    AUTO_FREE char *strict_copy = path_join(state->volume_folder, basename(file));
    if (!add_file(logins, file, PLACE_HOST, hosts))
        return false;
    if (!add_file(logins, shared_copy, PLACE_SHARED_STATE, hosts))
        return false;
    return add_file(logins, strict_copy, PLACE_STRICT_STATE, hosts);
}

static bool open_logins(const struct config *config, struct secrets *secrets, struct error *error)
{
    AUTO_FREE char *folder = path_join(config->xdg.state, LOGINS);
    if (!xdg_make_folder(folder, error))
        return false;
    const char *profile = config->settings.profile;
    AUTO_FREE char *path = path_join(folder, profile ? profile : "none");
    const int fd = open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0)
        return error_set(error, "cannot open %s: %m", path);
    secrets->logins = memory_zeroed(sizeof *secrets->logins);
    secrets->logins->fd = fd;
    return true;
}

static bool add_line(const struct grants *grants, const struct setting *line,
                     struct secrets *secrets, struct strings *hosts, struct error *error)
{
    const struct grant *state = volumes_state_for(grants, line->value);
    /* The files that a project names could be a stranger's. */
    if (!state || line->layer == LAYER_PROJECT)
        return true;
    if (!secrets->logins) {
        if (!open_logins(grants->config, secrets, error))
            return false;
    }
    if (!add_versions(grants, state, line->value, secrets->logins, hosts))
        return error_set(error, "cannot record the agent's login in %s/" LOGINS ": %m",
                         grants->config->xdg.state);
    return true;
}

bool agent_logins_load(const struct grants *grants, struct secrets *secrets, struct error *error)
{
    const struct settings *settings = &grants->config->settings;
    if (!settings->strict)
        return true;
    secrets->refuses_foreign_keys = true;
    AUTO_STRINGS struct strings hosts = {0};
    for (size_t i = 0; i < COUNT_OF(FILE_KEYS); i++) {
        SETTINGS_EACH(line, settings, FILE_KEYS[i]) {
            if (!add_line(grants, line, secrets, &hosts, error))
                return false;
        }
    }
    if (hosts.count == 0)
        return true;
    const struct secret login = {.name = memory_string("the agent's login"),
                                 .value = memory_string(""),
                                 .hosts = host_set_new()};
    MEMORY_APPEND(secrets->items, secrets->count, login);
    for (size_t i = 0; i < hosts.count; i++) {
        if (!host_set_add(login.hosts, reader_of(hosts.items[i]), error))
            return false;
    }
    return true;
}
