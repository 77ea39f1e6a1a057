#include "launcher/run/git_helpers.h"

#include "common/text.h"
#include "launcher/tools/subprocess.h"
#include "launcher/util/expand.h"

static bool leads_to_writable(const struct grants *grants, const char *text)
{
    AUTO_PATH struct path path = {0};
    if (!path_resolve("/", text, &path, NULL))
        return false;
    for (size_t i = 0; i < path.links.count; i++) {
        if (grants_writable_root(grants, path.links.items[i]))
            return true;
    }
    return grants_writable_root(grants, path.text) != NULL;
}

static bool is_writable_program(const struct grants *grants, const char *prefix, const char *word)
{
    AUTO_FREE char *search_path = grants_search_path(grants);
    AUTO_FREE char *name = memory_format("%s%s", prefix, word);
    AUTO_FREE char *program = subprocess_locate(search_path, name);
    return program && leads_to_writable(grants, program);
}

static bool is_writable_word(const struct grants *grants, const char *word)
{
    if (!strchr(word, '/'))
        return is_writable_program(grants, "", word) ||
               is_writable_program(grants, "git-credential-", word);
    const int name_length = (int)strcspn(word, "/");
    AUTO_FREE char *braced =
        *word == '$' && word[1] != '{'
            ? memory_format("${%.*s}%s", name_length - 1, word + 1, word + name_length)
            : memory_string(word);
    AUTO_FREE char *path = expand_start(braced, grants->config->xdg.home);
    return path && leads_to_writable(grants, path);
}

/* A helper is a line of shell, so any word of it may be a program or a script. */
static bool names_writable_file(const struct grants *grants, const char *helper)
{
    AUTO_FREE char *home = memory_replaced(helper, "$HOME/", "~/");
    AUTO_FREE char *start = path_join(grants->config->xdg.home, "");
    AUTO_FREE char *spelled = memory_replaced(home, "~/", start);
    GRANTS_EACH(grant, &grants->writable) { /* This finds a path with spaces, too. */
        AUTO_FREE char *folder = path_join(grant->path.text, "");
        if (strstr(spelled, folder))
            return true;
    }
    AUTO_FREE char *unquoted = memory_replaced(helper, "\"", "");
    for (char *rest = unquoted; rest;) {
        const char *word = strsep(&rest, " \t\n!'`;&|<>()=");
        if (*word && is_writable_word(grants, word))
            return true;
    }
    return false;
}

/* Such a helper is an installed program, git-credential-NAME, with no arguments. */
static bool is_bare_name(const char *helper)
{
    return !helper[strspn(helper, "abcdefghijklmnopqrstuvwxyz0123456789-")];
}

static bool may_run(const struct grants *grants, const struct host_git_setting *helper)
{
    const char *file = helper->file;
    const char *why = NULL;
    if (names_writable_file(grants, helper->value))
        why = "it names a file that the command can write";
    else if (is_bare_name(helper->value))
        return true;
    else if (helper->is_repository)
        why = "a repository may only name an installed helper, such as `store`";
    else if (!helper->is_own)
        why = "a run could have written that file; name the helper in ~/.gitconfig";
    if (why)
        error_report("--git-credentials: a helper in %s is not asked: %s",
                     file ? file : "the environment", why);
    return !why;
}

static void add_setting(struct strings *variables, const char *key, const char *value)
{
    const size_t index = variables->count / 2;
    AUTO_FREE char *key_variable = memory_format("GIT_CONFIG_KEY_%zu=%s", index, key);
    AUTO_FREE char *value_variable = memory_format("GIT_CONFIG_VALUE_%zu=%s", index, value);
    memory_strings_add(variables, key_variable);
    memory_strings_add(variables, value_variable);
}

struct strings git_helpers_variables(const struct grants *grants,
                                     const struct host_git_config *config)
{
    struct strings variables = {0};
    add_setting(&variables, "credential.helper", "");
    for (size_t i = 0; i < config->count; i++) {
        const struct host_git_setting *setting = &config->items[i];
        const char *key = setting->key;
        if (!text_starts_with(key, "credential."))
            continue;
        bool is_passed = true;
        if (text_ends_with(key, ".helper"))
            is_passed = may_run(grants, setting);
        else if (setting->is_repository ||
                 !setting->is_own) /* A helper's own settings may name programs. */
            is_passed = text_ends_with(key, ".username") || text_ends_with(key, ".usehttppath");
        if (is_passed)
            add_setting(&variables, key, setting->value);
    }
    AUTO_FREE char *count = memory_format("GIT_CONFIG_COUNT=%zu", variables.count / 2);
    memory_strings_add(&variables, count);
    memory_strings_add(&variables, "GIT_CONFIG_PARAMETERS=");
    memory_strings_add(&variables, "GIT_DIR=/dev/null");
    return variables;
}
