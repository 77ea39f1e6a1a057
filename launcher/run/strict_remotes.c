#include "launcher/run/strict_remotes.h"

#include "allowlist/decision.h"
#include "common/text.h"
#include "launcher/config/strict.h"
#include "launcher/git/config.h"
#include "launcher/run/git_remotes.h"
#include "launcher/run/write_history.h"
#include "launcher/util/sha256.h"

#include <limits.h>

/* Each project has a file here with a branch on each line. The number is the format's version. */
#define DEFAULT_BRANCHES "default-branches-1"

#define MUTATIONS "createPullRequest,addComment"

enum { MAX_SETTINGS = 10000, MAX_RECORD = 4096, MAX_BRANCHES = 8 };

/* The user's and the repository's own config files, without what they include. */
struct config_files {
    struct host_git_config config;
    struct strings texts; /* own the keys, values and file names */
    const char *file;
    bool is_repository;
    struct git_remotes remotes;
};

static const char *keep(struct config_files *files, const char *text)
{
    memory_strings_add(&files->texts, text);
    return files->texts.items[files->texts.count - 1];
}

static void add_setting(const char *key, const char *value, void *context)
{
    struct config_files *files = context;
    const bool is_needed =
        text_starts_with(key, "url.") || (files->is_repository && text_starts_with(key, "remote."));
    if (!is_needed || files->config.count == MAX_SETTINGS)
        return;
    struct host_git_setting setting = {
        .key = keep(files, key), .file = files->file, .is_repository = files->is_repository};
    setting.value = keep(files, value);
    MEMORY_APPEND(files->config.items, files->config.count, setting);
}

static void add_file(struct config_files *files, const char *path, bool is_repository)
{
    files->file = keep(files, path);
    files->is_repository = is_repository;
    git_config_visit(path, add_setting, files);
}

static void read_remotes(const struct config *config, struct config_files *out)
{
    if (!config->settings.strict || !config->project.checkout.repository)
        return;
    AUTO_STRINGS struct strings global = host_git_global_files(&config->xdg);
    for (size_t i = 0; i < global.count; i++)
        add_file(out, global.items[i], false);
    AUTO_FREE char *own = path_join(config->project.checkout.repository, "config");
    add_file(out, own, true);
    write_history_mark_own(config, &out->config);
    git_remotes_list(&out->config, GIT_REMOTES_SSH_AS_HTTPS, &out->remotes, NULL);
}

static void free_files(struct config_files *files)
{
    git_remotes_free(&files->remotes);
    host_git_config_free(&files->config);
    memory_strings_free(&files->texts);
}

#define AUTO_CONFIG_FILES __attribute__((cleanup(free_files)))

static void add_branch(struct strings *branches, struct reader name)
{
    char text[NAME_MAX];
    if (!reader_to_string(name, text, sizeof text))
        return;
    /* A comma would end the pattern, and a * in its place excepts the same branch. */
    for (char *comma = strchr(text, ','); comma; comma = strchr(comma, ','))
        *comma = '*';
    AUTO_FREE char *trial = memory_format("a.test push=a:!%s", text);
    AUTO_RULE struct rule rule = {0};
    if (branches->count == MAX_BRANCHES || strchr(text, ' ') || memory_strings_have(branches, text))
        return;
    if (rule_parse(reader_of(trial), false, &rule, NULL))
        memory_strings_add(branches, text);
}

static void add_remote_head(const char *repository, const struct git_remote *remote,
                            struct strings *branches)
{
    AUTO_FREE char *name = host_git_subsection(remote->source->key);
    AUTO_FREE char *path = memory_format("%s/refs/remotes/%s/HEAD", repository, name);
    AUTO_FREE char *prefix = memory_format("ref: refs/remotes/%s/", name);
    AUTO_BUFFER struct buffer content = {0};
    if (!path_read_file(path, PATH_MAX, &content))
        return;
    struct reader text = buffer_bytes(&content);
    if (reader_skip(&text, prefix))
        add_branch(branches, reader_item(&text, '\n'));
}

/* A command can rewrite refs/remotes/NAME/HEAD, so each branch that it has named is remembered. */
static bool find_default_branches(const struct config *config, const struct git_remotes *remotes,
                                  struct strings *out, struct error *error)
{
    AUTO_FREE char *folder = path_join(config->xdg.state, DEFAULT_BRANCHES);
    AUTO_FREE char *name = sha256_file_name(config->project.root);
    AUTO_FREE char *path = path_join(folder, name);
    AUTO_BUFFER struct buffer record = {0};
    if (!path_read_file(path, MAX_RECORD, &record) && errno != ENOENT)
        return error_set(error, "cannot read %s: %m", path);
    add_branch(out, reader_of("main"));
    add_branch(out, reader_of("master"));
    for (struct reader text = buffer_bytes(&record); text.length > 0;)
        add_branch(out, reader_item(&text, '\n'));
    const size_t known = out->count;
    for (size_t i = 0; i < remotes->count; i++)
        add_remote_head(config->project.checkout.repository, &remotes->items[i], out);
    if (out->count == known || !config->starts_run)
        return true;
    for (size_t i = known; i < out->count; i++)
        buffer_format(&record, "%s\n", out->items[i]);
    if (!xdg_make_folder(folder, error))
        return false;
    if (!path_replace_file(folder, name, buffer_bytes(&record)))
        return error_set(error, "cannot write %s: %m", path);
    return true;
}

/* A remote whose path cannot be written as a rule gets none. */
static void add_rule(struct settings *settings, const char *text)
{
    AUTO_RULE struct rule rule = {0};
    if (!rule_parse(reader_of(text), false, &rule, NULL))
        return;
    SETTINGS_EACH(line, settings, KEY_STRICT_ALLOW) {
        if (strcmp(line->value, text) == 0)
            return;
    }
    settings_add(settings, KEY_STRICT_ALLOW, text, LAYER_DEFAULT, STRICT_SOURCE, 0);
}

static bool is_usable(const struct git_remote *remote)
{
    return remote->source->is_own && !strpbrk(remote->path, " \t*:,#");
}

static char *repository_name(const struct git_remote *remote)
{
    const size_t length = strlen(remote->path);
    return memory_checked(strndup(
        remote->path, length - (text_ends_with(remote->path, ".git") ? strlen(".git") : 0)));
}

static void add_push_rule(struct settings *settings, const struct git_remote *remote,
                          const struct strings *branches)
{
    char host[DESTINATION_TEXT_SIZE];
    host_format_destination(&remote->destination, host);
    AUTO_FREE char *repository = repository_name(remote);
    AUTO_BUFFER struct buffer rule = {0};
    buffer_format(&rule, "%s push=%s:*", host, repository);
    for (size_t i = 0; i < branches->count; i++)
        buffer_format(&rule, ",!%s", branches->items[i]);
    buffer_add(&rule, "", 1);
    add_rule(settings, rule.memory);
}

/* A pull request from a fork names two repositories, so one rule has all those of a host. */
static void add_api_rule(struct settings *settings, const struct git_remotes *remotes,
                         const struct destination *forge)
{
    AUTO_STRINGS struct strings names = {0};
    AUTO_BUFFER struct buffer list = {0};
    for (size_t i = 0; i < remotes->count; i++) {
        const struct git_remote *remote = &remotes->items[i];
        AUTO_FREE char *name = repository_name(remote);
        if (!is_usable(remote) || !host_equal(&remote->destination.host, &forge->host) ||
            memory_strings_have(&names, name))
            continue;
        buffer_format(&list, "%s%s", names.count ? "," : "", name);
        memory_strings_add(&names, name);
    }
    /* GitHub Enterprise Server has its API on the same host. */
    const bool has_api_host =
        strcmp(forge->host.text, "github.com") == 0 || text_ends_with(forge->host.text, ".ghe.com");
    char host[DESTINATION_TEXT_SIZE];
    host_format_destination(forge, host);
    AUTO_FREE char *rule =
        memory_format("%s%s read-only mutations=" MUTATIONS " repos=%.*s",
                      has_api_host ? "api." : "", host, (int)list.length, list.memory);
    add_rule(settings, rule);
}

bool strict_remotes_add_rules(struct config *config, struct error *error)
{
    AUTO_CONFIG_FILES struct config_files files = {0};
    read_remotes(config, &files);
    if (files.remotes.count == 0)
        return true;
    AUTO_STRINGS struct strings branches = {0};
    if (!find_default_branches(config, &files.remotes, &branches, error))
        return false;
    for (size_t i = 0; i < files.remotes.count; i++) {
        const struct git_remote *remote = &files.remotes.items[i];
        if (!is_usable(remote))
            continue;
        add_push_rule(&config->settings, remote, &branches);
        add_api_rule(&config->settings, &files.remotes, &remote->destination);
    }
    return true;
}

static void add_rewrite(const struct tool_context *tools, const char *from, const char *to)
{
    AUTO_FREE char *for_all = memory_format("url.%s.insteadOf", to);
    AUTO_FREE char *for_pushes = memory_format("url.%s.pushInsteadOf", to);
    tools_add_git_config(tools, for_all, from);
    tools_add_git_config(tools, for_pushes, from);
}

/* git takes the longest prefix, so the remote's whole URL wins over the user's own insteadOf. */
void strict_remotes_use_https(const struct tool_context *tools, const struct policy *policy)
{
    AUTO_CONFIG_FILES struct config_files files = {0};
    read_remotes(tools->grants->config, &files);
    for (size_t i = 0; i < files.remotes.count; i++) {
        const struct git_remote *remote = &files.remotes.items[i];
        const struct destination ssh = {remote->destination.host, remote->ssh_port};
        if (remote->ssh_port == 0 ||
            decision_for_destination(policy, &ssh, NULL).reason == REASON_RULE)
            continue;
        add_rewrite(tools, remote->source->value, remote->shown);
        AUTO_FREE char *any_repository = memory_format("git@%s:", ssh.host.text);
        AUTO_FREE char *base = memory_format("https://%s/", ssh.host.text);
        add_rewrite(tools, any_repository, base);
    }
}
