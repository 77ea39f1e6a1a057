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
                    "use this file instead of your config.ini", NULL, TRAIT_PATH},
    [KEY_WORKSPACE] = {"workspace", "FOLDER", options_text, FIELD(workspace),
                       "the folder that the command may write (default: the current one)", FILES,
                       TRAIT_PATH | TRAIT_READ_EARLY},
    [KEY_WHOLE_REPO] = {"whole-repo", NULL, options_flag, FIELD(whole_repo),
                        "make the whole git checkout the workspace", FILES, TRAIT_READ_EARLY},
    [KEY_ALLOWLIST] = {"allowlist", "FILE", options_text, FIELD(allowlist),
                       "use this file instead of your own allowlist", NETWORK,
                       TRAIT_PATH | TRAIT_READ_EARLY},

    [KEY_ALLOW] = {"allow", "RULE", values_check_allow, 0,
                   "allow a host, an address range or an @preset", NETWORK, TRAIT_LIST},
    [KEY_DENY] = {"deny", "RULE", values_check_deny, 0,
                  "deny a host or range, even if another rule allows it", NETWORK,
                  TRAIT_LIST | TRAIT_FOR_ADMIN},
    [KEY_ONLY] = {"only", "RULE", values_check_only, 0,
                  "deny all other hosts, even if another rule allows them", NETWORK,
                  TRAIT_LIST | TRAIT_FOR_ADMIN},
    [KEY_STRICT] = {"strict", NULL, options_flag, FIELD(strict),
                    "allow fetching and pushing branches, but no other uploads", "run",
                    TRAIT_FOR_ADMIN},
    [KEY_STRICT_ALLOW] = {"strict-allow", "RULE", values_check_only, 0,
                          "like --allow, but only under --strict", NETWORK, TRAIT_LIST},
    [KEY_PROFILE] =
        {"profile", "NAME", options_text, FIELD(profile),
         "use this agent's hosts, keys and state, or none (default: by the command's name)", "run",
         0},
    [KEY_TRUST_SHA256] = {"trust-sha256", "HASH", values_check_hash, 0,
                          "use the project's .sbx-net.ini if it has this hash", "run",
                          TRAIT_READ_EARLY},

    [KEY_APPROVAL] = {"approval", "ask|deny", values_approval, FIELD(approval),
                      "prompt for new hosts, or deny them (default: ask on a terminal)", NETWORK,
                      0},
    [KEY_APPROVAL_TIMEOUT] = {"approval-timeout", "TIME", values_timeout,
                              FIELD(approval_timeout_ms),
                              "deny the host if nobody answers in this time (default 60s)", NETWORK,
                              0},
    [KEY_APPROVAL_COMMAND] = {"approval-command", "CMD", options_text, FIELD(approval_command),
                              "run `CMD HOST PORT` instead of prompting; exit 0 allows the host",
                              NETWORK, TRAIT_WORDS | TRAIT_ACTS_OUTSIDE},
    [KEY_LEARN] = {"learn", NULL, options_flag, FIELD(learn),
                   "allow every public host, and list the rules needed", NETWORK, TRAIT_FOR_ADMIN},

    [KEY_UPSTREAM_PROXY] = {"upstream-proxy", "URL", options_text, FIELD(upstream_proxy),
                            "connect through this proxy, or none (default: $https_proxy)", NETWORK,
                            0},

    [KEY_HOST_PORT] = {"host-port", "[PORT:]HOST_PORT", values_check_port_pair, 0,
                       "let the command reach this port or range on the host's localhost", NETWORK,
                       TRAIT_LIST},
    [KEY_PUBLISH] = {"publish", "[HOST_PORT:]PORT", values_check_port_pair, 0,
                     "let the host's localhost reach this port or range in the sandbox", NETWORK,
                     TRAIT_LIST},
    [KEY_HTTP_PORT] = {"http-port", "PORT", values_port, FIELD(ports.http),
                       "the HTTP proxy's port in the sandbox (default 9050)", NETWORK, 0},
    [KEY_SOCKS_PORT] = {"socks-port", "PORT", values_port, FIELD(ports.socks),
                        "the SOCKS5 proxy's port in the sandbox (default 9051)", NETWORK, 0},
    [KEY_DNS_ADDRESSES] = {"dns-addresses", "fake|real", values_dns_addresses,
                           FIELD(dns_gives_real_addresses),
                           "answer DNS queries with fake IPs or real ones (default fake)", NETWORK,
                           0},
    [KEY_DNS_RANGE] = {"dns-range", "CIDR", values_dns_range, FIELD(dns_range),
                       "the range for fake IPs (default 198.18.0.0/15)", NETWORK, 0},

    [KEY_SECRET] = {"secret", "NAME@HOST[,HOST]", values_check_secret, 0,
                    "put a placeholder in $NAME; only these hosts get the real value", NETWORK,
                    TRAIT_LIST},
    [KEY_SECRET_COMMAND] = {"secret-command", "NAME=CMD", values_check_secret_command, 0,
                            "get a secret's value from a command, not from the environment",
                            NETWORK, TRAIT_LIST | TRAIT_ACTS_OUTSIDE},
    [KEY_SECRET_REFRESH] = {"secret-refresh", "TIME", values_timeout, FIELD(secret_refresh_ms),
                            "run each secret command again this often", NETWORK,
                            TRAIT_ACTS_OUTSIDE},
    [KEY_GIT_CREDENTIALS] = {"git-credentials", NULL, options_flag, FIELD(git_credentials),
                             "let git use your logins for this project's remotes, as secrets",
                             NETWORK, TRAIT_ACTS_OUTSIDE},
    [KEY_UPSTREAM_CA] = {"upstream-ca", "FILE", values_check_text, 0,
                         "also trust the CA certificates in this file for inspected hosts", NETWORK,
                         PATHS},

    [KEY_WRITE] = {"write", "PATH", values_check_text, 0, "let the command write to this path too",
                   FILES, PATHS},
    [KEY_READ] = {"read", "PATH", values_check_text, 0,
                  "let the command read a path that is hidden or out of scope", FILES, PATHS},
    [KEY_READONLY] = {"readonly", "PATH", values_check_text, 0,
                      "make a path or pattern read-only inside a writable folder", FILES,
                      PATHS | TRAIT_PATTERN},
    [KEY_PROTECT] = {"protect", "PATH", values_check_text, 0,
                     "allow writes to a path or pattern, but review them at exit", FILES,
                     PATHS | TRAIT_PATTERN},
    [KEY_HIDE] = {"hide", "PATH", values_check_text, 0,
                  "hide a path, or a pattern such as '**/.env*'", FILES,
                  PATHS | TRAIT_PATTERN | TRAIT_FOR_ADMIN},
    [KEY_READ_SCOPE] = {"read-scope", "broad|toolchains|restricted", values_scope,
                        FIELD(read_scope),
                        "what is readable: everything, the system and toolchains, or the system",
                        FILES, TRAIT_NATIVE},
    [KEY_CACHE] = {"cache", "PATH", values_check_text, 0,
                   "replace this folder with a persistent one for each project", FILES, PATHS},
    [KEY_STATE] = {"state", "PATH", values_check_text, 0,
                   "replace this folder with a persistent one for each profile", FILES, PATHS},
    [KEY_COPY] = {"copy", "FILE", values_check_text, 0,
                  "copy this file into the state whenever yours is newer", FILES, PATHS},
    [KEY_COPY_ONCE] = {"copy-once", "FILE", values_check_text, 0,
                       "copy this file into the state if it is not there", FILES, PATHS},
    [KEY_COPY_MERGE] = {"copy-merge", "FILE", values_check_text, 0,
                        "merge this JSON file's changes into the state", FILES, PATHS},
    [KEY_COPY_ALL] = {"copy-all", "FOLDER", values_check_text, 0,
                      "keep a copy of this whole folder up to date in the state", FILES, PATHS},
    [KEY_COPY_EXCEPT] = {"copy-except", "NAME", values_check_entry_name, 0,
                         "leave entries with this name or wildcard out of --copy-all", FILES,
                         TRAIT_LIST},
    [KEY_COPY_PROJECT] = {"copy-project", "FOLDER", values_check_text, 0,
                          "copy only this project's Claude Code conversations from this folder",
                          FILES, PATHS},
    [KEY_SOCKET] = {"socket", "PATH", values_check_text, 0,
                    "let the command connect to this Unix socket", FILES, PATHS | TRAIT_NATIVE},
    [KEY_SSH_AGENT] = {"ssh-agent", NULL, options_flag, FIELD(ssh_agent),
                       "let the command use your ssh agent, ssh config and public keys", FILES,
                       TRAIT_NATIVE},
    [KEY_GPG_AGENT] = {"gpg-agent", NULL, options_flag, FIELD(gpg_agent),
                       "let the command sign and decrypt through your gpg agent", FILES,
                       TRAIT_ACTS_OUTSIDE | TRAIT_NATIVE},
    [KEY_DEVICE] = {"device", "PATH", values_check_text, 0,
                    "let the command use this device under /dev", FILES,
                    PATHS | TRAIT_ACTS_OUTSIDE | TRAIT_NATIVE},
    [KEY_GPU] = {"gpu", NULL, options_flag, FIELD(gpu),
                 "let the command use the NVIDIA, AMD and DRI devices", FILES,
                 TRAIT_ACTS_OUTSIDE | TRAIT_NATIVE},

    [KEY_SNAPSHOT] = {"snapshot", "on|off", options_flag, FIELD(snapshot),
                      "take snapshots for diff and undo (default: on for agents)", FILES, 0},
    [KEY_SNAPSHOT_EVERY] = {"snapshot-every", "TIME", values_timeout, FIELD(snapshot_every_ms),
                            "also take a snapshot this often during the run (default 10m)", FILES,
                            0},
    [KEY_SNAPSHOT_EXCLUDE] = {"snapshot-exclude", "PATTERN", values_check_text, 0,
                              "leave out the paths that match this gitignore pattern", FILES,
                              TRAIT_LIST},
    [KEY_SNAPSHOT_KEEP] = {"snapshot-keep", "AGE,SIZE", values_snapshot_keep, FIELD(snapshot_keep),
                           "how much to keep for each project (default 30d,5G)", FILES,
                           TRAIT_ACTS_OUTSIDE},

    [KEY_MEMORY] = {"memory", "SIZE", values_size, FIELD(limits.memory), "limit memory, such as 2G",
                    "limits", 0},
    [KEY_CPU] = {"cpu", "PERCENT", values_percent, FIELD(limits.cpu_percent),
                 "limit CPU use; 150% is a core and a half", "limits", 0},
    [KEY_PIDS] = {"pids", "N", values_count, FIELD(limits.pids),
                  "limit the number of processes and threads", "limits", 0},
    [KEY_CPU_SECONDS] = {"cpu-seconds", "N", values_count, FIELD(limits.cpu_seconds),
                         "kill any process that has used this much CPU time", "limits", 0},
    [KEY_TIMEOUT] = {"timeout", "TIME", values_timeout, FIELD(limits.timeout_ms),
                     "end the run after this long, and exit with 124", "limits", 0},
    [KEY_TMP_SIZE] = {"tmp-size", "SIZE", values_size, FIELD(tmp_size),
                      "limit the temporary folders' size (default: a quarter of RAM)", "limits", 0},

    [KEY_ENV] = {"env", "NAME[=VALUE]", values_variable, FIELD(env),
                 "pass or set an environment variable; 'PREFIX_*' passes many", "environment",
                 TRAIT_LIST},
    [KEY_ARGS] = {"args", "WORDS", values_words, 0,
                  "insert these arguments before the command's own", "run",
                  TRAIT_LIST | TRAIT_WORDS},
    [KEY_TELL_AGENT] = {"tell-agent", "on|off", options_flag, FIELD(tell_agent),
                        "tell the agent that it is in a sandbox (default on)", "run", 0},
    [KEY_FAIL_ON_DENY] = {"fail-on-deny", NULL, options_flag, FIELD(fail_on_deny),
                          "exit with 123 if anything was refused", "run", 0},
    [KEY_TRACE] = {"trace", "programs|files|off", values_trace, FIELD(trace),
                   "also log the programs that start, or the files that are denied", "run",
                   TRAIT_LIST | TRAIT_NATIVE},

    [KEY_LOG] = {"log", "FILE", options_text, FIELD(log), "append the audit log to this file",
                 "run", TRAIT_PATH | TRAIT_ACTS_OUTSIDE},
    [KEY_SYSLOG] = {"syslog", NULL, options_flag, FIELD(syslog),
                    "also send the audit log to the system log", "run", TRAIT_FOR_ADMIN},
    [KEY_QUIET] = {"quiet", NULL, options_flag, FIELD(quiet), "print no summary at exit", "run", 0},

    [KEY_ENFORCEMENT] = {"enforcement", "require|warn|off", values_enforcement, FIELD(enforcement),
                         "warn: run even if a protection is missing; off: no sandbox", "run",
                         DISABLES_SANDBOX | TRAIT_FOR_ADMIN},
    [KEY_UNSANDBOXED] = {"unsandboxed", "PROGRAM", values_check_text, 0,
                         "run with no sandbox when the command is this program", "run",
                         DISABLES_SANDBOX | TRAIT_LIST},
    [KEY_OFFER_RETRY] = {"offer-retry", NULL, options_flag, FIELD(offer_retry),
                         "offer to run the command again if it fails after refusals", "run",
                         DISABLES_SANDBOX},
    [KEY_BACKEND] = {"backend", "native|podman|docker", values_backend, FIELD(backend),
                     "what builds the sandbox (default native)", "run", TRAIT_ACTS_OUTSIDE},
    [KEY_IMAGE] = {"image", "IMAGE", options_text, FIELD(image),
                   "the image for --backend podman or docker", "run", TRAIT_ACTS_OUTSIDE},
    [KEY_NESTED_USERNS] = {"nested-userns", NULL, options_flag, FIELD(nested_userns),
                           "let the command create user namespaces", "run", TRAIT_NATIVE},
    [KEY_MAX_LANDLOCK_ABI] = {"max-landlock-abi", "N", values_count, FIELD(max_landlock_abi),
                              "use Landlock as an older kernel would", "run", TRAIT_NATIVE},
};

/* --help lists these first. */
static const size_t COMMON_KEYS[] = {
    KEY_ALLOW,  KEY_STRICT,          KEY_WRITE,     KEY_READ,    KEY_HIDE,     KEY_ENV,
    KEY_SECRET, KEY_GIT_CREDENTIALS, KEY_HOST_PORT, KEY_PUBLISH, KEY_SNAPSHOT, KEY_PROFILE,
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

struct option_group keys_common_group(void)
{
    return (struct option_group){
        .specs = KEYS, .count = COUNT_OF(COMMON_KEYS), .indexes = COMMON_KEYS};
}

bool keys_find(const char *name, enum key_id *out)
{
    for (*out = 0; *out < KEY_COUNT; ++*out) {
        if (strcasecmp(KEYS[*out].name, name) == 0)
            return true;
    }
    return false;
}
