#include "launcher/config/keys.h"

#include "launcher/config/settings.h"
#include "launcher/config/values.h"

#define FIELD(name) offsetof(struct settings, name)
#define NETWORK "network"
#define FILES "filesystem"
#define DISABLES_SANDBOX (TRAIT_ACTS_OUTSIDE | TRAIT_DISABLES_SANDBOX)
#define PATHS (TRAIT_LIST | TRAIT_PATH)

const struct option_spec KEYS[KEY_COUNT] = {
    [KEY_CONFIG] = {"config", "FILE", values_check_text, 0,
                    "use this file in place of your config.ini", NULL, TRAIT_PATH},
    [KEY_WORKSPACE] = {"workspace", "FOLDER", options_text, FIELD(workspace),
                       "the folder to work in (default: this one)", FILES,
                       TRAIT_PATH | TRAIT_READ_EARLY},
    [KEY_WHOLE_REPO] = {"whole-repo", NULL, options_flag, FIELD(whole_repo),
                        "make the whole git checkout the workspace", FILES, TRAIT_READ_EARLY},
    [KEY_ALLOWLIST] = {"allowlist", "FILE", options_text, FIELD(allowlist),
                       "use this file in place of your own list", NETWORK,
                       TRAIT_PATH | TRAIT_READ_EARLY},

    [KEY_ALLOW] = {"allow", "RULE", values_check_allow, 0, "allow a host, a range or an @preset",
                   NETWORK, TRAIT_LIST},
    [KEY_DENY] = {"deny", "RULE", values_check_deny, 0, "refuse it, whatever else allows it",
                  NETWORK, TRAIT_LIST | TRAIT_FOR_ADMIN},
    [KEY_ONLY] = {"only", "RULE", values_check_only, 0,
                  "refuse all but these, whatever else allows it", NETWORK,
                  TRAIT_LIST | TRAIT_FOR_ADMIN},
    [KEY_PROFILE] = {"profile", "NAME", options_text, FIELD(profile),
                     "an agent's hosts, keys and state, or none (default: by the command's name)",
                     "run", 0},
    [KEY_TRUST_SHA256] = {"trust-sha256", "HASH", values_check_hash, 0,
                          "use the project's .sbx-net.ini if it has this hash", "run",
                          TRAIT_READ_EARLY},

    [KEY_APPROVAL] = {"approval", "ask|deny", values_approval, FIELD(approval),
                      "default: ask if stdin is a terminal", NETWORK, 0},
    [KEY_APPROVAL_TIMEOUT] = {"approval-timeout", "TIME", values_timeout,
                              FIELD(approval_timeout_ms),
                              "refuse after this long without an answer (default 60s)", NETWORK, 0},
    [KEY_APPROVAL_COMMAND] = {"approval-command", "CMD", options_text, FIELD(approval_command),
                              "ask `CMD HOST PORT` instead; exit 0 allows for this run", NETWORK,
                              TRAIT_WORDS | TRAIT_ACTS_OUTSIDE},
    [KEY_LEARN] = {"learn", NULL, options_flag, FIELD(learn),
                   "allow every public host, and list the rules needed", NETWORK, TRAIT_FOR_ADMIN},

    [KEY_UPSTREAM_PROXY] = {"upstream-proxy", "URL", options_text, FIELD(upstream_proxy),
                            "go through this proxy, or none (default: your proxy variables)",
                            NETWORK, 0},

    [KEY_HOST_PORT] = {"host-port", "[PORT:]HOST_PORT", values_check_port_pair, 0,
                       "make a port or range of the host's loopback appear inside", NETWORK,
                       TRAIT_LIST},
    [KEY_PUBLISH] = {"publish", "[HOST_PORT:]PORT", values_check_port_pair, 0,
                     "make a port or range inside appear on the host's loopback", NETWORK,
                     TRAIT_LIST},
    [KEY_HTTP_PORT] = {"http-port", "PORT", values_port, FIELD(ports.http),
                       "the HTTP proxy inside (default 9050)", NETWORK, 0},
    [KEY_SOCKS_PORT] = {"socks-port", "PORT", values_port, FIELD(ports.socks),
                        "the SOCKS5 proxy inside (default 9051)", NETWORK, 0},
    [KEY_DNS_ADDRESSES] = {"dns-addresses", "fake|real", values_dns_addresses,
                           FIELD(dns_gives_real_addresses),
                           "what DNS answers inside (default fake)", NETWORK, 0},
    [KEY_DNS_RANGE] = {"dns-range", "CIDR", values_dns_range, FIELD(dns_range),
                       "addresses that stand for names (default 198.18.0.0/15)", NETWORK, 0},

    [KEY_SECRET] = {"secret", "NAME@HOST[,HOST]", values_check_secret, 0,
                    "give it a placeholder, and send the real value to these hosts", NETWORK,
                    TRAIT_LIST},
    [KEY_SECRET_COMMAND] = {"secret-command", "NAME=CMD", values_check_secret_command, 0,
                            "take that value from a program, not the variable", NETWORK,
                            TRAIT_LIST | TRAIT_ACTS_OUTSIDE},
    [KEY_GIT_CREDENTIALS] = {"git-credentials", NULL, options_flag, FIELD(git_credentials),
                             "make secrets of your git logins for this project's remotes", NETWORK,
                             TRAIT_ACTS_OUTSIDE},
    [KEY_UPSTREAM_CA] = {"upstream-ca", "FILE", values_check_text, 0,
                         "also trust these authorities for inspected hosts", NETWORK, PATHS},

    [KEY_WRITE] = {"write", "PATH", values_check_text, 0, "let the command write here too", FILES,
                   PATHS | TRAIT_NATIVE},
    [KEY_READ] = {"read", "PATH", values_check_text, 0, "let it read a hidden or out-of-scope path",
                  FILES, PATHS | TRAIT_NATIVE},
    [KEY_READONLY] = {"readonly", "PATH", values_check_text, 0,
                      "protect a path or pattern inside a writable one", FILES,
                      PATHS | TRAIT_PATTERN},
    [KEY_PROTECT] = {"protect", "PATH", values_check_text, 0,
                     "let it write here, but review the change at exit", FILES,
                     PATHS | TRAIT_PATTERN},
    [KEY_HIDE] = {"hide", "PATH", values_check_text, 0,
                  "hide a path, or a pattern such as '**/.env*'", FILES,
                  PATHS | TRAIT_PATTERN | TRAIT_FOR_ADMIN},
    [KEY_READ_SCOPE] = {"read-scope", "broad|restricted", values_scope, FIELD(read_scope),
                        "restricted: only system folders and the workspace", FILES, TRAIT_NATIVE},
    [KEY_CACHE] = {"cache", "PATH", values_check_text, 0,
                   "put a lasting folder of this project's own there", FILES, PATHS | TRAIT_NATIVE},
    [KEY_STATE] = {"state", "PATH", values_check_text, 0,
                   "the same, but the profile's own, for all projects", FILES,
                   PATHS | TRAIT_NATIVE},
    [KEY_COPY] = {"copy", "FILE", values_check_text, 0,
                  "copy this into the state whenever it is newer", FILES, PATHS | TRAIT_NATIVE},
    [KEY_COPY_ONCE] = {"copy-once", "FILE", values_check_text, 0,
                       "copy this into the state if it is not there", FILES, PATHS | TRAIT_NATIVE},
    [KEY_COPY_MERGE] = {"copy-merge", "FILE", values_check_text, 0,
                        "merge this JSON file's changes into the state", FILES,
                        PATHS | TRAIT_NATIVE},
    [KEY_COPY_ALL] = {"copy-all", "FOLDER", values_check_text, 0,
                      "keep all of this folder up to date in its state", FILES,
                      PATHS | TRAIT_NATIVE},
    [KEY_COPY_EXCEPT] = {"copy-except", "NAME", values_check_entry_name, 0,
                         "but not its entries with this name or wildcard", FILES,
                         TRAIT_LIST | TRAIT_NATIVE},
    [KEY_COPY_PROJECT] = {"copy-project", "FOLDER", values_check_text, 0,
                          "of Claude Code's conversations here, only this project's", FILES,
                          PATHS | TRAIT_NATIVE},
    [KEY_SOCKET] = {"socket", "PATH", values_check_text, 0, "let it connect to this Unix socket",
                    FILES, PATHS | TRAIT_NATIVE},
    [KEY_SSH_AGENT] = {"ssh-agent", NULL, options_flag, FIELD(ssh_agent),
                       "let it use your ssh agent, ssh config and public keys", FILES,
                       TRAIT_NATIVE},
    [KEY_GPG_AGENT] = {"gpg-agent", NULL, options_flag, FIELD(gpg_agent),
                       "let it sign and decrypt through your gpg agent", FILES,
                       TRAIT_ACTS_OUTSIDE | TRAIT_NATIVE},
    [KEY_DEVICE] = {"device", "PATH", values_check_text, 0, "let it use this device under /dev",
                    FILES, PATHS | TRAIT_ACTS_OUTSIDE | TRAIT_NATIVE},
    [KEY_GPU] = {"gpu", NULL, options_flag, FIELD(gpu),
                 "let it use the NVIDIA, AMD and DRI devices", FILES,
                 TRAIT_ACTS_OUTSIDE | TRAIT_NATIVE},

    [KEY_SNAPSHOT] = {"snapshot", "on|off", options_flag, FIELD(snapshot),
                      "record the workspace for diff and undo (default: on with a profile)", FILES,
                      0},
    [KEY_SNAPSHOT_EVERY] = {"snapshot-every", "TIME", values_timeout, FIELD(snapshot_every_ms),
                            "also record it this often during the run (default 10m)", FILES, 0},
    [KEY_SNAPSHOT_EXCLUDE] = {"snapshot-exclude", "PATTERN", values_check_text, 0,
                              "leave these paths out, as a line of .gitignore would", FILES,
                              TRAIT_LIST},
    [KEY_SNAPSHOT_KEEP] = {"snapshot-keep", "AGE,SIZE", values_snapshot_keep, FIELD(snapshot_keep),
                           "how much to keep for each project (default 30d,5G)", FILES,
                           TRAIT_ACTS_OUTSIDE},

    [KEY_MEMORY] = {"memory", "SIZE", values_size, FIELD(limits.memory),
                    "cap its memory, such as 2G", "limits", 0},
    [KEY_CPU] = {"cpu", "PERCENT", values_percent, FIELD(limits.cpu_percent),
                 "cap its CPU share; 150% is a core and a half", "limits", 0},
    [KEY_PIDS] = {"pids", "N", values_count, FIELD(limits.pids), "cap its processes and threads",
                  "limits", 0},
    [KEY_CPU_SECONDS] = {"cpu-seconds", "N", values_count, FIELD(limits.cpu_seconds),
                         "kill any one process that has used this much CPU", "limits", 0},
    [KEY_TIMEOUT] = {"timeout", "TIME", values_timeout, FIELD(limits.timeout_ms),
                     "end the run after this long, and exit with 124", "limits", 0},
    [KEY_TMP_SIZE] = {"tmp-size", "SIZE", values_size, FIELD(tmp_size),
                      "cap the temporary folders (default: a quarter of RAM)", "limits", 0},

    [KEY_ENV] = {"env", "NAME[=VALUE]", values_variable, FIELD(env),
                 "pass or set a variable; 'PREFIX_*' passes many", "environment", TRAIT_LIST},
    [KEY_ARGS] = {"args", "WORDS", values_words, 0, "put these before the command's own arguments",
                  "run", TRAIT_LIST | TRAIT_WORDS},
    [KEY_FAIL_ON_DENY] = {"fail-on-deny", NULL, options_flag, FIELD(fail_on_deny),
                          "exit with 123 if anything was refused", "run", 0},

    [KEY_LOG] = {"log", "FILE", options_text, FIELD(log), "append the audit log to this file",
                 "run", TRAIT_PATH | TRAIT_ACTS_OUTSIDE},
    [KEY_SYSLOG] = {"syslog", NULL, options_flag, FIELD(syslog),
                    "also send its records to the system log", "run", TRAIT_FOR_ADMIN},
    [KEY_QUIET] = {"quiet", NULL, options_flag, FIELD(quiet), "print no summary at exit", "run", 0},

    [KEY_ENFORCEMENT] = {"enforcement", "require|warn|off", values_enforcement, FIELD(enforcement),
                         "warn: use what this machine has; off: no sandbox", "run",
                         DISABLES_SANDBOX | TRAIT_FOR_ADMIN},
    [KEY_UNSANDBOXED] = {"unsandboxed", "PROGRAM", values_check_text, 0,
                         "use no sandbox when this program is itself the command", "run",
                         DISABLES_SANDBOX | TRAIT_LIST},
    [KEY_OFFER_RETRY] = {"offer-retry", NULL, options_flag, FIELD(offer_retry),
                         "if it fails after refusals, offer to run it again", "run",
                         DISABLES_SANDBOX},
    [KEY_BACKEND] = {"backend", "native|podman", values_backend, FIELD(backend),
                     "what builds the sandbox (default native)", "run", TRAIT_ACTS_OUTSIDE},
    [KEY_IMAGE] = {"image", "IMAGE", options_text, FIELD(image), "the image for --backend podman",
                   "run", TRAIT_ACTS_OUTSIDE},
    [KEY_NESTED_USERNS] = {"nested-userns", NULL, options_flag, FIELD(nested_userns),
                           "let the command make user namespaces", "run", TRAIT_NATIVE},
    [KEY_MAX_LANDLOCK_ABI] = {"max-landlock-abi", "N", values_count, FIELD(max_landlock_abi),
                              "use Landlock as an older kernel would", "run", TRAIT_NATIVE},
};

/* A group runs from its first key to the first key of the next. */
static const enum key_id FIRST_KEYS[KEYS_GROUP_COUNT + 1] = {
    [KEYS_SOURCES] = KEY_CONFIG,    [KEYS_POLICY] = KEY_ALLOW,
    [KEYS_APPROVAL] = KEY_APPROVAL, [KEYS_UPSTREAM] = KEY_UPSTREAM_PROXY,
    [KEYS_NETWORK] = KEY_HOST_PORT, [KEYS_SECRETS] = KEY_SECRET,
    [KEYS_FILES] = KEY_WRITE,       [KEYS_SNAPSHOTS] = KEY_SNAPSHOT,
    [KEYS_LIMITS] = KEY_MEMORY,     [KEYS_RUN] = KEY_ENV,
    [KEYS_LOG] = KEY_LOG,           [KEYS_ENFORCEMENT] = KEY_ENFORCEMENT,
    [KEYS_GROUP_COUNT] = KEY_COUNT,
};

struct option_group keys_group(enum key_group group)
{
    return (struct option_group){.specs = &KEYS[FIRST_KEYS[group]],
                                 .count = FIRST_KEYS[group + 1] - FIRST_KEYS[group]};
}

bool keys_find(const char *name, enum key_id *out)
{
    for (*out = 0; *out < KEY_COUNT; ++*out) {
        if (strcasecmp(KEYS[*out].name, name) == 0)
            return true;
    }
    return false;
}
