#include "launcher/run/git_identity.h"

#include "common/text.h"
#include "launcher/git/config.h"
#include "launcher/run/host_git.h"

enum { MAX_FILES = 64 };

#define COPY TOOLS_FOLDER "/git-identity"
#define SYSTEM_CONFIG "/etc/gitconfig"

const char *const GIT_IDENTITY_VARIABLES[] = {"GIT_AUTHOR_NAME",
                                              "GIT_AUTHOR_EMAIL",
                                              "GIT_COMMITTER_NAME",
                                              "GIT_COMMITTER_EMAIL",
                                              "EMAIL",
                                              NULL};

static const char *const IDENTITY_KEYS[] = {"user.name",      "user.email",   "user.useconfigonly",
                                            "author.name",    "author.email", "committer.name",
                                            "committer.email"};

static bool is_container(const struct tool_context *tools)
{
    return tools->grants->config->settings.backend != BACKEND_NATIVE;
}

/* Tells whether the host has this file, and the command does not find it by this name. */
static bool is_missing_inside(const struct tool_context *tools, const char *file)
{
    AUTO_PATH struct path path = {0};
    if (!path_resolve("/", file, &path, NULL))
        return false;
    if (!path.exists || !S_ISREG(path.status.st_mode))
        return false;
    if (is_container(tools) || !mount_plan_is_visible(tools->plan, path.text))
        return true;
    for (size_t i = 0; i < path.links.count; i++) {
        const char *link = path.links.items[i];
        if (!mount_plan_is_visible(tools->plan, link) && !mount_plan_base_at(tools->plan, link))
            return true;
    }
    return false;
}

struct include_search {
    const char *home;
    const char *folder;
    struct strings *files;
};

static void add_include(const char *key, const char *value, void *context)
{
    const struct include_search *search = context;
    if (!git_config_key_is(key, "include.path") && !git_config_key_is(key, "includeif.*.path"))
        return;
    AUTO_FREE char *file = *value == '/'                   ? memory_string(value)
                           : text_starts_with(value, "~/") ? path_join(search->home, value + 2)
                                                           : path_join(search->folder, value);
    if (search->files->count < MAX_FILES)
        memory_strings_add(search->files, file);
}

/* In most runs the command can read all of the user's config, and then no git needs to be run. */
static bool needs_copy(const struct tool_context *tools)
{
    const struct xdg_dirs *xdg = &tools->grants->config->xdg;
    if (getenv("GIT_CONFIG_GLOBAL"))
        return true;
    AUTO_STRINGS struct strings files = host_git_global_files(xdg);
    for (size_t i = 0; i < files.count; i++) {
        if (is_missing_inside(tools, files.items[i]))
            return true;
        AUTO_FREE char *folder = memory_string(files.items[i]);
        path_go_up(folder);
        git_config_visit(files.items[i], add_include,
                         &(struct include_search){xdg->home, folder, &files});
    }
    return files.count >= MAX_FILES;
}

static void add_quoted(struct buffer *out, const char *text)
{
    buffer_add(out, "\"", 1);
    for (const char *c = text; *c; c++) {
        if (*c == '\n')
            buffer_format(out, "\\n");
        else
            buffer_format(out, "%s%c", strchr("\"\\", *c) ? "\\" : "", *c);
    }
    buffer_add(out, "\"", 1);
}

static void add_setting(struct buffer *out, const char *key, const char *value)
{
    AUTO_FREE char *subsection = host_git_subsection(key);
    buffer_format(out, "[%.*s%s", (int)strcspn(key, "."), key, *subsection ? " " : "");
    if (*subsection)
        add_quoted(out, subsection);
    buffer_format(out, "]\n\t%s = ", strrchr(key, '.') + 1);
    add_quoted(out, value);
    buffer_add(out, "\n", 1);
}

/* With --git-credentials, git must find the same HTTPS remotes inside as it does outside. */
static bool is_rewrite_without_login(const struct host_git_setting *setting)
{
    if (!git_config_key_is(setting->key, "url.*.insteadof") &&
        !git_config_key_is(setting->key, "url.*.pushinsteadof"))
        return false;
    return text_starts_with(setting->key, "url.https://") && !strpbrk(setting->key, "@?") &&
           !(text_starts_with(setting->value, "http") && strpbrk(setting->value, "@?"));
}

static bool is_hidden_by_user(const struct grants *grants, const char *file)
{
    AUTO_PATH struct path path = {0};
    if (!path_resolve("/", file, &path, NULL))
        return true;
    const struct grant *hide = grants_find_containing(&grants->hide, path.text);
    return hide && hide->line->layer != LAYER_DEFAULT;
}

static bool is_copied(const struct grants *grants, const struct host_git_setting *setting)
{
    bool is_wanted = grants->config->settings.git_credentials && is_rewrite_without_login(setting);
    for (size_t i = 0; i < COUNT_OF(IDENTITY_KEYS); i++)
        is_wanted |= strcmp(setting->key, IDENTITY_KEYS[i]) == 0;
    if (!is_wanted || setting->is_repository || !setting->file)
        return false;
    return !is_hidden_by_user(grants, setting->file);
}

static void add_copies(const struct grants *grants, struct buffer *out)
{
    AUTO_HOST_GIT_CONFIG struct host_git_config config = {0};
    struct error error;
    if (!host_git_list_config(grants, &config, &error))
        error_report("git may not know your name and email: %s", error.text);
    for (size_t i = 0; i < config.count; i++) {
        if (is_copied(grants, &config.items[i]))
            add_setting(out, config.items[i].key, config.items[i].value);
    }
}

static void add_visible_files(const struct tool_context *tools, struct buffer *out)
{
    AUTO_STRINGS struct strings files = host_git_global_files(&tools->grants->config->xdg);
    for (size_t i = 0; i < files.count; i++) {
        const char *file = files.items[i];
        if (*file != '/' || access(file, R_OK) < 0)
            continue;
        if (!is_missing_inside(tools, file))
            add_setting(out, "include.path", file);
    }
}

/* The copy ranks below the repository's config, as the originals do. `git -c` would not. */
static void put_copy(const struct tool_context *tools, struct reader copies)
{
    AUTO_BUFFER struct buffer text = {0};
    if (is_container(tools)) /* The image's own home folder keeps its config. */
        add_setting(&text, "include.path", SYSTEM_CONFIG);
    else
        add_visible_files(tools, &text);
    buffer_add(&text, copies.data, copies.length);
    tools_put_file(tools, COPY, buffer_bytes(&text));
    tools_set_variable(tools, is_container(tools) ? "GIT_CONFIG_SYSTEM" : "GIT_CONFIG_GLOBAL",
                       COPY);
}

void git_identity_set_up(const struct tool_context *tools)
{
    for (const char *const *name = GIT_IDENTITY_VARIABLES; *name; name++) {
        const char *value = getenv(*name);
        if (value)
            tools_set_variable(tools, *name, value);
    }
    if (!needs_copy(tools))
        return;
    AUTO_BUFFER struct buffer copies = {0};
    add_copies(tools->grants, &copies);
    if (copies.length > 0)
        put_copy(tools, buffer_bytes(&copies));
}
