#include "launcher/view/secrets.h"

#include <stddef.h>

/* clang-format off */
const char *const SECRETS_IN_HOME[] = {
    /* keys and password stores */
    ".ssh", ".gnupg", ".pki", ".password-store", ".1password", ".vault-token", ".Xauthority",
    /* clouds and clusters */
    ".aws", ".azure", ".oci", ".kube", ".docker", ".boto", ".s3cfg", ".fly", ".pulumi/credentials.json",
    ".terraformrc", ".terraform.d/credentials.tfrc.json",
    /* forges, registries and databases */
    ".netrc", ".git-credentials", ".npmrc", ".yarnrc.yml", ".pypirc", ".cargo/credentials",
    ".cargo/credentials.toml", ".gem/credentials", ".m2/settings.xml", ".m2/settings-security.xml",
    ".gradle/gradle.properties", ".composer/auth.json", ".cache/huggingface/token", ".pgpass",
    ".my.cnf",
    /* logins of coding agents */
    ".claude.json", ".claude/.credentials.json", ".claude/backups", ".codex/auth.json",
    ".gemini/oauth_creds.json", ".copilot/config.json", ".aider/oauth-keys.env",
    /* browsers and mail, also as Snap and Flatpak keep them */
    ".mozilla", ".librewolf", ".thunderbird", "snap", ".var/app",
    /* histories */
    ".bash_history", ".zsh_history", ".zhistory", ".histfile", ".sh_history", ".history",
    ".python_history", ".node_repl_history", ".psql_history", ".mysql_history", ".sqlite_history",
    ".rediscli_history", ".viminfo",
    NULL,
};

const char *const SECRETS_IN_CONFIG[] = {
    "gh", "hub", "glab-cli", "git/credentials", "github-copilot", "gcloud", "doctl", "rclone",
    "containers/auth.json", "composer/auth.json", "pypoetry/auth.toml", "sops", "op", "1Password",
    "Bitwarden", "Bitwarden CLI", "keepassxc", "google-chrome", "google-chrome-beta", "chromium",
    "BraveSoftware", "microsoft-edge", "vivaldi", "opera", "mozilla", "pnpm/rc", "pnpm/auth.ini",
    NULL,
};

const char *const SECRETS_IN_DATA[] = {
    "keyrings", "kwalletd", "python_keyring", "pki", "gem/credentials", "fish/fish_history", "atuin",
    "opencode/auth.json", "uv/credentials",
    NULL,
};
/* clang-format on */
