#include "launcher/fs/hidden_paths.h"

#include "common/text.h"
#include "launcher/util/expand.h"

#include <dirent.h>
#include <fnmatch.h>

struct group {
    const char *const *folders; /* each starts with ~ (every home folder) or with a variable */
    enum hidden_kind kind;
    /* The names to hide in each folder, or NULL for the folder itself. The last part may have a *.
     */
    const char *const *names;
};

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
#define IN_HOME LIST("~")
#define IN_CONFIG LIST("~/.config", "${XDG_CONFIG_HOME}")
#define IN_DATA LIST("~/.local/share", "${XDG_DATA_HOME}")
#define CLAUDE LIST("~/.claude", "${CLAUDE_CONFIG_DIR}", "${CLAUDE_SECURESTORAGE_CONFIG_DIR}")
#define CODEX LIST("~/.codex", "${CODEX_HOME}")
#define GEMINI LIST("~/.gemini", "${GEMINI_CLI_HOME}/.gemini")
#define COPILOT LIST("~/.copilot", "${COPILOT_HOME}")
#define OPENCODE LIST("~/.local/share/opencode", "${XDG_DATA_HOME}/opencode")
#define PNPM LIST("~/.config/pnpm", "${XDG_CONFIG_HOME}/pnpm", "${PNPM_CONFIG_HOME}")
#define HELM LIST("~/.config/helm", "${XDG_CONFIG_HOME}/helm", "${HELM_CONFIG_HOME}")

/* clang-format off */
static const struct group CREDENTIALS[] = {
    /* keys and password stores */
    {IN_HOME, HIDDEN_KEYS, LIST(".ssh", ".gnupg", ".pki", ".1password", ".vault-token", ".Xauthority")},
    {IN_HOME, HIDDEN_LARGE, LIST(".password-store")},
    {IN_CONFIG, HIDDEN_KEYS, LIST("sops", "op", "keepassxc")},
    {IN_CONFIG, HIDDEN_LARGE, LIST("1Password", "Bitwarden", "Bitwarden CLI")},
    {IN_DATA, HIDDEN_KEYS, LIST("keyrings", "kwalletd", "python_keyring", "pki")},

    /* clouds and clusters */
    {IN_HOME, HIDDEN_KEYS, LIST(".aws", ".oci", ".kube", ".docker", ".boto", ".s3cfg",
        ".pulumi/credentials.json", ".terraformrc", ".terraform.d/credentials.tfrc.json",
        ".wrangler/config", ".now/auth.json")},
    {IN_HOME, HIDDEN_LARGE, LIST(".azure", ".fly")},
    {IN_CONFIG, HIDDEN_KEYS, LIST("gcloud", "doctl", "rclone", ".wrangler/config")},
    {IN_DATA, HIDDEN_KEYS, LIST("com.vercel.cli/auth.json", "now/auth.json")},

    /* forges, registries and databases */
    {IN_HOME, HIDDEN_KEYS, LIST(".netrc", ".git-credentials", ".pypirc", ".cargo/credentials",
        ".cargo/credentials.toml", ".gem/credentials", ".m2/settings-security.xml",
        ".composer/auth.json", ".cache/huggingface/token", ".pgpass",
        ".my.cnf")},
    {IN_CONFIG, HIDDEN_KEYS, LIST("gh", "hub", "glab-cli", "git/credentials", "containers/auth.json",
        "composer/auth.json", "pypoetry/auth.toml")},
    {IN_DATA, HIDDEN_KEYS, LIST("gem/credentials", "uv/credentials")},
    {HELM, HIDDEN_KEYS, LIST("registry", "registry.json")},
    {LIST("${HELM_REGISTRY_CONFIG}"), HIDDEN_FILE, NULL},

    /* coding agents */
    {CLAUDE, HIDDEN_AGENT, NULL},
    {CODEX, HIDDEN_AGENT, NULL},
    {GEMINI, HIDDEN_AGENT, NULL},
    {COPILOT, HIDDEN_AGENT, NULL},
    {OPENCODE, HIDDEN_AGENT, NULL},
    {LIST("~/.aider", "~/.opencode", "~/.local/state/opencode", "${XDG_STATE_HOME}/opencode",
        "${OPENCODE_CONFIG_DIR}"), HIDDEN_AGENT, NULL},
    {IN_CONFIG, HIDDEN_AGENT, LIST("opencode")},
    {IN_CONFIG, HIDDEN_KEYS, LIST("anthropic")},
    {IN_CONFIG, HIDDEN_LARGE, LIST("github-copilot", "Claude")},
    {LIST("${ANTHROPIC_CONFIG_DIR}"), HIDDEN_AGENT, NULL},
    {IN_HOME, HIDDEN_KEYS, LIST(".claude.json", ".claude.json?*", ".aider.conf.yml",
        ".aider.model.settings.yml")},
    {IN_HOME, HIDDEN_FILE, LIST(".env")},

    /* Agents' logins stay hidden even if their folder is writable, or is named by --read. */
    {CLAUDE, HIDDEN_LARGE, LIST(".credentials.json", ".claude.json", ".claude.json?*", "backups")},
    {CODEX, HIDDEN_FILE, LIST("auth.json", ".credentials.json", ".env")},
    {GEMINI, HIDDEN_FILE, LIST("oauth_creds.json", "mcp-oauth-tokens.json", ".env")},
    {COPILOT, HIDDEN_FILE, LIST("config.json")},
    {OPENCODE, HIDDEN_FILE, LIST("auth.json", "mcp-auth.json")},
    {LIST("~/.aider"), HIDDEN_FILE, LIST("oauth-keys.env", "auth.json")},
    {LIST("${ANTHROPIC_CONFIG_DIR}"), HIDDEN_KEYS, LIST("credentials")},

    /* editors and chat */
    {IN_CONFIG, HIDDEN_LARGE, LIST("Code", "Code - Insiders", "Code - OSS", "VSCodium", "Slack")},
    {IN_HOME, HIDDEN_LARGE, LIST(".vscode-shared", ".vscode-server/data")},
    {LIST("~/.vscode/cli", "~/.vscode-insiders/cli", "${VSCODE_CLI_DATA_DIR}"), HIDDEN_FILE,
        LIST("token.json")},
    {IN_HOME, HIDDEN_KEYS, LIST(".slack/credentials.json")},

    /* browsers and mail, also as Snap and Flatpak keep them */
    {IN_HOME, HIDDEN_LARGE, LIST(".mozilla", ".librewolf", ".thunderbird", "snap", ".var/app")},
    {IN_CONFIG, HIDDEN_LARGE, LIST("google-chrome", "google-chrome-beta", "chromium", "BraveSoftware",
        "microsoft-edge", "vivaldi", "opera", "mozilla")},

    /* histories */
    {IN_HOME, HIDDEN_LARGE, LIST(".bash_history", ".zsh_history", ".zhistory", ".histfile",
        ".sh_history", ".history", ".python_history", ".node_repl_history", ".psql_history",
        ".mysql_history", ".sqlite_history", ".rediscli_history", ".viminfo")},
    {IN_DATA, HIDDEN_LARGE, LIST("fish/fish_history", "atuin")},
};

static const struct group SETTINGS[] = {
    {IN_HOME, HIDDEN_NPMRC, LIST(".npmrc")},
    {LIST("${NPM_CONFIG_USERCONFIG}", "${npm_config_userconfig}"), HIDDEN_NPMRC, NULL},
    {PNPM, HIDDEN_NPMRC, LIST("rc", "auth.ini")},
    {PNPM, HIDDEN_YAML, LIST("config.yaml")},
    {IN_HOME, HIDDEN_YAML, LIST(".yarnrc.yml")},
    {LIST("~", "${XDG_CONFIG_HOME}"), HIDDEN_TOML, LIST(".bunfig.toml")},
    {LIST("${XDG_CONFIG_HOME}"), HIDDEN_NPMRC, LIST(".npmrc")}, /* Bun looks there */
    {LIST("~/.bundle", "${BUNDLE_USER_HOME}"), HIDDEN_BUNDLER, LIST("config")},
    {LIST("${BUNDLE_USER_CONFIG}", "${BUNDLE_CONFIG}"), HIDDEN_BUNDLER, NULL},
    {HELM, HIDDEN_YAML, LIST("repositories.yaml")},
    {LIST("${HELM_REPOSITORY_CONFIG}"), HIDDEN_YAML, NULL},
    {LIST("~/.nuget/NuGet", "~/.config/NuGet", "${XDG_CONFIG_HOME}/NuGet"), HIDDEN_XML,
        LIST("NuGet.Config", "*.[Cc]onfig", "config/*.[Cc]onfig")},
    {IN_HOME, HIDDEN_XML, LIST(".m2/settings.xml")},
    {LIST("~/.gradle", "${GRADLE_USER_HOME}"), HIDDEN_PROPERTIES, LIST("gradle.properties")},
};

const char *const HIDDEN_PATHS_AGENT_PROGRAMS[] = {
    "bin", "local", "packages", "pkg", "versions", "node_modules", "venv", ".venv", NULL,
};
/* clang-format on */

struct lister {
    const struct grants *grants;
    struct strings homes;
    bool skips_wildcards;
    struct hidden_paths *out;
};

static void add(struct hidden_paths *out, const struct path *folder, const char *name,
                enum hidden_kind kind)
{
    MEMORY_APPEND(out->items, out->count,
                  (struct hidden_path){memory_string(folder->text), memory_string(name), kind,
                                       folder->exists});
}

static void add_matches(struct hidden_paths *out, const struct path *folder, const char *pattern,
                        enum hidden_kind kind)
{
    const char *last = basename(pattern);
    const int prefix = (int)(last - pattern);
    AUTO_FREE char *parent = memory_format("%s/%.*s", folder->text, prefix, pattern);
    DIR *listing = opendir(parent);
    if (!listing)
        return;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        if (fnmatch(last, entry->d_name, 0) != 0)
            continue;
        AUTO_FREE char *name = memory_format("%.*s%s", prefix, pattern, entry->d_name);
        add(out, folder, name, kind);
    }
    closedir(listing);
}

/*
 * Leaves the last component unresolved, since a symlink there is also hidden or replaced by a copy.
 */
static void add_whole_path(const struct lister *lister, const char *base, const char *text,
                           enum hidden_kind kind)
{
    const char *name = basename(text);
    AUTO_FREE char *parent = memory_format("%.*s", (int)(name - text), text);
    AUTO_PATH struct path folder = {0};
    if (!path_resolve(base, parent, &folder, NULL))
        return;
    /* A settings file inside the project is not private, even if a variable names the file. */
    if (kind >= HIDDEN_NPMRC && grants_writable_root(lister->grants, folder.text))
        return;
    add(lister->out, &folder, name, kind);
}

/*
 * Skips a folder that cannot be resolved, as in a symlink loop: no secret is reachable through it.
 */
static void add_folder(const struct lister *lister, const struct group *group, const char *base,
                       const char *text, struct strings *seen)
{
    if (!group->names) {
        add_whole_path(lister, base, text, group->kind);
        return;
    }
    AUTO_PATH struct path folder = {0};
    if (!path_resolve(base, text, &folder, NULL))
        return;
    if (memory_strings_have(seen, folder.text))
        return;
    memory_strings_add(seen, folder.text);
    for (const char *const *name = group->names; *name; name++) {
        if (!strchr(*name, '*'))
            add(lister->out, &folder, *name, group->kind);
        else if (folder.exists && !lister->skips_wildcards)
            add_matches(lister->out, &folder, *name, group->kind);
    }
}

static void add_group(const struct lister *lister, const struct group *group)
{
    AUTO_STRINGS struct strings seen = {0};
    for (const char *const *folder = group->folders; *folder; folder++) {
        if (**folder == '~') {
            const char *in_home = *folder + strspn(*folder, "~/");
            for (size_t i = 0; i < lister->homes.count; i++)
                add_folder(lister, group, lister->homes.items[i], in_home, &seen);
            continue;
        }
        AUTO_FREE char *moved = expand_start(*folder, "");
        /* The XDG specification says to ignore a relative path. */
        if (moved && (*moved == '/' || !text_starts_with(*folder, "${XDG_")))
            add_folder(lister, group, lister->grants->folder, moved, &seen);
    }
}

/* ssh and Java, among others, take the home folder from the user database and ignore HOME. */
static void add_account_home(struct strings *homes, const char *account_home)
{
    if (!account_home)
        return;
    AUTO_PATH struct path path = {0};
    if (!path_resolve("/", account_home, &path, NULL))
        return;
    if (path.exists)
        memory_strings_add(homes, path.text);
}

static void add_groups(struct lister lister, const struct group *groups, size_t count)
{
    const struct grants *grants = lister.grants;
    if (grants->home.exists)
        memory_strings_add(&lister.homes, grants->home.text);
    add_account_home(&lister.homes, grants->config->xdg.account_home);
    for (size_t i = 0; i < count; i++)
        add_group(&lister, &groups[i]);
    memory_strings_free(&lister.homes);
}

void hidden_paths_list_settings(const struct grants *grants, struct hidden_paths *out)
{
    add_groups((struct lister){.grants = grants, .out = out}, SETTINGS, COUNT_OF(SETTINGS));
}

void hidden_paths_list(const struct grants *grants, struct hidden_paths *out)
{
    add_groups((struct lister){.grants = grants, .out = out}, CREDENTIALS, COUNT_OF(CREDENTIALS));
    hidden_paths_list_settings(grants, out);
}

void hidden_paths_list_without_wildcards(const struct grants *grants, struct hidden_paths *out)
{
    const struct lister lister = {.grants = grants, .skips_wildcards = true, .out = out};
    add_groups(lister, CREDENTIALS, COUNT_OF(CREDENTIALS));
    add_groups(lister, SETTINGS, COUNT_OF(SETTINGS));
}

void hidden_paths_free(struct hidden_paths *paths)
{
    for (size_t i = 0; i < paths->count; i++) {
        free(paths->items[i].folder);
        free(paths->items[i].name);
    }
    free(paths->items);
    *paths = (struct hidden_paths){0};
}
