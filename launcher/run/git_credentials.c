#include "launcher/run/git_credentials.h"

#include "common/clock.h"
#include "launcher/config/secret_spec.h"
#include "launcher/git/config.h"
#include "launcher/run/git_helpers.h"
#include "launcher/run/git_remotes.h"
#include "launcher/run/write_history.h"

#define OPTION "--git-credentials: "

/* For all remotes together. It leaves time to unlock a keyring in a window. */
enum { TIMEOUT_MS = 15000 };

struct loader {
    const struct grants *grants;
    struct secrets *secrets;
    struct git_logins *logins;
    const struct host_git_config *config;
    struct strings variables; /* for git, when it asks the helpers */
    int64_t deadline;
};

struct config_file {
    const char *path;
    const struct settings *settings;
};

/* Tells whether the user wrote this remote, or has confirmed it in the global config. */
static bool is_users_remote(const struct loader *loader, const struct git_remote *remote)
{
    if (remote->source->is_own)
        return true;
    for (size_t i = 0; i < loader->config->count; i++) {
        const struct host_git_setting *setting = &loader->config->items[i];
        if (setting->is_own && !setting->is_repository &&
            strcmp(setting->key, "sbx-net.remote") == 0 &&
            strcmp(setting->value, remote->shown) == 0)
            return true;
    }
    return false;
}

static struct reader find_field(struct reader answer, const char *start)
{
    while (answer.length > 0) {
        struct reader line = reader_item(&answer, '\n');
        if (reader_skip(&line, start))
            return line;
    }
    return reader_of("");
}

/* Returns the placeholder, for the caller to free. */
static char *add_secret(struct secrets *secrets, const struct git_remote *remote, bool is_user_name,
                        struct reader value)
{
    char host[DESTINATION_TEXT_SIZE];
    host_format_destination(&remote->destination, host);
    struct secret secret = {
        .name = memory_format("git login %zu for %s", secrets->count, remote->shown),
        .value = memory_format("%.*s", (int)value.length, value.data),
        .hosts = host_set_new(),
        .is_user_name = is_user_name,
    };
    secret.placeholder = secret_spec_placeholder(secret.name);
    host_set_add(secret.hosts, reader_of(host), NULL);
    MEMORY_APPEND(secrets->items, secrets->count, secret);
    return memory_string(secret.placeholder);
}

static bool add_login(struct loader *loader, const struct git_remote *remote, struct reader answer,
                      struct error *error)
{
    const struct reader user = find_field(answer, "username=");
    const struct reader password = find_field(answer, "password=");
    if (user.length + password.length == 0)
        return error_set(error, "the helper's answer is empty");
    /* A token may stand in either place, with nothing in the other. */
    if (user.length > 0 && !secret_spec_check_value(user, error))
        return false;
    if (password.length > 0 && !secret_spec_check_value(password, error))
        return false;
    struct git_login login = {
        .destination = remote->destination,
        .path = memory_string(remote->path),
        .url_user = memory_string(remote->user),
    };
    login.user = add_secret(loader->secrets, remote, true, user);
    login.password = add_secret(loader->secrets, remote, false, password);
    MEMORY_APPEND(loader->logins->items, loader->logins->count, login);
    return true;
}

static bool ask(struct loader *loader, const struct git_remote *remote, struct error *error)
{
    static const char *const ARGUMENTS[] = {"credential", "fill", NULL};
    AUTO_FREE char *request = memory_format("url=%s\n\n", remote->url);
    const struct host_git_call call = {ARGUMENTS, &loader->variables, reader_of(request),
                                       loader->deadline};
    AUTO_ERASED_BUFFER struct buffer answer = buffer_for_secret(2 * (size_t)SECRETS_MAX_VALUE);
    bool added = false;
    if (host_git_run(loader->grants, &call, &answer, NULL))
        added = add_login(loader, remote, buffer_bytes(&answer), error);
    else if (clock_ms() >= loader->deadline)
        error_format(error, "your credential helper did not answer in %d s", TIMEOUT_MS / 1000);
    else
        error_format(error, "your credential helper has none; log in once with git, outside");
    explicit_bzero(request, strlen(request));
    return added;
}

static void warn_of_password(const struct git_remote *remote)
{
    error_report("WARNING: the command can read the password in the URL of %s.\nKeep it in a "
                 "credential helper, and take it out of %s.",
                 remote->shown, remote->source->file ? remote->source->file : "that URL");
}

/* git prefers a login in the URL to any helper, so the secret would be of no use. */
static void check_setting(const char *key, const char *value, void *context)
{
    const struct config_file *file = context;
    struct host_git_setting setting = {.key = key, .value = value, .file = file->path};
    const struct host_git_config config = {.items = &setting, .count = 1};
    AUTO_GIT_REMOTES struct git_remotes remotes = {0};
    git_remotes_list(&config, GIT_REMOTES_SKIP_SSH, &remotes, NULL);
    if (remotes.count == 0 || !remotes.items->has_password)
        return;
    if (git_login_has_secret(file->settings, &remotes.items->destination))
        warn_of_password(remotes.items);
}

static void check_urls_of_secrets(const struct config *config)
{
    const char *repository = config->project.checkout.repository;
    if (!repository)
        return;
    AUTO_FREE char *path = path_join(repository, "config");
    git_config_visit(path, check_setting, &(struct config_file){path, &config->settings});
}

static void load_remote(struct loader *loader, const struct git_remote *remote)
{
    const struct settings *settings = &loader->grants->config->settings;
    if (remote->has_password) {
        warn_of_password(remote);
        return;
    }
    if (git_login_has_secret(settings, &remote->destination))
        return;
    if (!is_users_remote(loader, remote)) {
        AUTO_FREE char *quoted = memory_replaced(remote->shown, "'", "'\\''");
        error_report(OPTION "no login for %s, as a run could have written %s.\nIf that remote is "
                            "yours, run: git config --global --add sbx-net.remote '%s'",
                     remote->shown, remote->source->file, quoted);
        return;
    }
    struct error error;
    if (ask(loader, remote, &error))
        return;
    if (!settings->quiet)
        error_report(OPTION "no login for %s: %s", remote->shown, error.text);
}

static void load_remotes(struct loader *loader)
{
    struct error error;
    AUTO_GIT_REMOTES struct git_remotes remotes = {0};
    const bool is_strict = loader->grants->config->settings.strict;
    if (!git_remotes_list(loader->config,
                          is_strict ? GIT_REMOTES_SSH_AS_HTTPS : GIT_REMOTES_SKIP_SSH, &remotes,
                          &error))
        error_report(OPTION "%s", error.text);
    if (remotes.count == 0) {
        if (settings_last(&loader->grants->config->settings, KEY_GIT_CREDENTIALS)->layer ==
            LAYER_OPTION)
            error_report(OPTION "this project has no HTTPS remote");
        return;
    }
    loader->variables = git_helpers_variables(loader->grants, loader->config);
    loader->deadline = clock_ms() + TIMEOUT_MS;
    for (size_t i = 0; i < remotes.count; i++)
        load_remote(loader, &remotes.items[i]);
}

void git_credentials_load(const struct grants *grants, struct secrets *secrets,
                          struct git_logins *logins)
{
    if (!grants->config->settings.git_credentials) {
        if (secrets->count > 0)
            check_urls_of_secrets(grants->config);
        return;
    }
    struct error error;
    AUTO_HOST_GIT_CONFIG struct host_git_config config = {0};
    if (!host_git_list_config(grants, &config, &error)) {
        error_report(OPTION "cannot read git's config: %s", error.text);
        return;
    }
    struct loader loader = {
        .grants = grants, .config = &config, .secrets = secrets, .logins = logins};
    write_history_mark_own(grants->config, &config);
    load_remotes(&loader);
    memory_strings_free(&loader.variables);
}
