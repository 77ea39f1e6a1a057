#include "launcher/config/keys.h"

#include "launcher/config/values.h"

#define FIELD(name) offsetof(struct settings, name)
#define NETWORK "network"
#define FILES "filesystem"
#define LOOSENS (KEY_ACTS_OUTSIDE | KEY_LOOSENS)
#define PATHS (KEY_LIST | KEY_PATH)

const struct option_spec KEYS_SOURCES[] = {
    {"config", "FILE", values_check_text, 0, "use this file in place of your config.ini", NULL,
     KEY_PATH},
    {"workspace", "FOLDER", options_text, FIELD(workspace),
     "the folder to work in (default: this one)", FILES, KEY_PATH | KEY_FINDS_FILES},
    {"allowlist", "FILE", options_text, FIELD(allowlist), "use this file in place of your own list",
     NETWORK, KEY_PATH | KEY_FINDS_FILES},
    {0},
};

const struct option_spec KEYS_POLICY[] = {
    {"allow", "RULE", values_check_allow, 0, "allow a host, a range or an @preset", NETWORK,
     KEY_LIST},
    {"deny", "RULE", values_check_deny, 0, "refuse it, whatever else allows it", NETWORK,
     KEY_LIST | KEY_FOR_ADMIN},
    {"profile", "NAME", options_text, FIELD(profile),
     "an agent's hosts, keys and state, or none (default: by the command's name)", "run", 0},
    {"trust-sha256", "HASH", values_check_hash, 0,
     "use the project's .sbx-net.ini if it has this hash", "run", KEY_FINDS_FILES},
    {0},
};

const struct option_spec KEYS_APPROVAL[] = {
    {"approval", "ask|deny", values_approval, FIELD(approval),
     "default: ask if stdin is a terminal", NETWORK, 0},
    {"approval-timeout", "TIME", values_timeout, FIELD(approval_timeout_ms),
     "refuse after this long without an answer (default 60s)", NETWORK, 0},
    {"approval-command", "CMD", options_text, FIELD(approval_command),
     "ask `CMD HOST PORT` instead; exit 0 allows for this run", NETWORK,
     KEY_WORDS | KEY_ACTS_OUTSIDE},
    {"learn", NULL, options_flag, FIELD(learn),
     "allow every public host, and list the rules needed", NETWORK, KEY_FOR_ADMIN},
    {0},
};

const struct option_spec KEYS_UPSTREAM[] = {
    {"upstream-proxy", "URL", options_text, FIELD(upstream_proxy),
     "go through this proxy, or none (default: your proxy variables)", NETWORK, 0},
    {0},
};

const struct option_spec KEYS_NETWORK[] = {
    {"host-port", "[PORT:]HOST_PORT", values_check_port_pair, 0,
     "make a port of the host's loopback appear inside", NETWORK, KEY_LIST},
    {"publish", "[HOST_PORT:]PORT", values_check_port_pair, 0,
     "make a port inside appear on the host's loopback", NETWORK, KEY_LIST},
    {"http-port", "PORT", values_port, FIELD(ports.http), "the HTTP proxy inside (default 9050)",
     NETWORK, 0},
    {"socks-port", "PORT", values_port, FIELD(ports.socks),
     "the SOCKS5 proxy inside (default 9051)", NETWORK, 0},
    {"dns-range", "CIDR", values_dns_range, FIELD(dns_range),
     "addresses that stand for names (default 198.18.0.0/15)", NETWORK, 0},
    {0},
};

const struct option_spec KEYS_SECRETS[] = {
    {"secret", "NAME@HOST[,HOST]", values_check_secret, 0,
     "give it a placeholder, and send the real value to these hosts", NETWORK, KEY_LIST},
    {"secret-command", "NAME=CMD", values_check_secret_command, 0,
     "take that value from a program, not the variable", NETWORK, KEY_LIST | KEY_ACTS_OUTSIDE},
    {"upstream-ca", "FILE", values_check_text, 0,
     "also trust these authorities for inspected hosts", NETWORK, PATHS},
    {0},
};

const struct option_spec KEYS_FILES[] = {
    {"write", "PATH", values_check_text, 0, "let the command write here too", FILES,
     PATHS | KEY_NATIVE},
    {"read", "PATH", values_check_text, 0, "let it read a hidden or out-of-scope path", FILES,
     PATHS | KEY_NATIVE},
    {"readonly", "PATH", values_check_text, 0, "protect a path or pattern inside a writable one",
     FILES, PATHS | KEY_PATTERN},
    {"hide", "PATH", values_check_text, 0, "hide a path, or a pattern such as '**/.env*'", FILES,
     PATHS | KEY_PATTERN | KEY_FOR_ADMIN},
    {"read-scope", "broad|restricted", values_scope, FIELD(read_scope),
     "restricted: only system folders and the workspace", FILES, KEY_NATIVE},
    {"cache", "PATH", values_check_text, 0, "put a lasting folder of this project's own there",
     FILES, PATHS | KEY_NATIVE},
    {"state", "PATH", values_check_text, 0, "the same, but the profile's own, for all projects",
     FILES, PATHS | KEY_NATIVE},
    {"copy", "FILE", values_check_text, 0, "copy this into the state whenever it is newer", FILES,
     PATHS | KEY_NATIVE},
    {"copy-once", "FILE", values_check_text, 0, "copy this into the state if it is not there",
     FILES, PATHS | KEY_NATIVE},
    {"socket", "PATH", values_check_text, 0, "let it connect to this Unix socket", FILES,
     PATHS | KEY_NATIVE},
    {"ssh-agent", NULL, options_flag, FIELD(ssh_agent),
     "let it use your ssh agent, ssh config and public keys", FILES, KEY_NATIVE},
    {"gpg-agent", NULL, options_flag, FIELD(gpg_agent),
     "let it sign and decrypt through your gpg agent", FILES, KEY_ACTS_OUTSIDE | KEY_NATIVE},
    {0},
};

const struct option_spec KEYS_LIMITS[] = {
    {"memory", "SIZE", values_size, FIELD(limits.memory), "cap its memory, such as 2G", "limits",
     0},
    {"cpu", "PERCENT", values_percent, FIELD(limits.cpu_percent),
     "cap its CPU share; 150% is a core and a half", "limits", 0},
    {"pids", "N", values_count, FIELD(limits.pids), "cap its processes and threads", "limits", 0},
    {"cpu-seconds", "N", values_count, FIELD(limits.cpu_seconds),
     "kill any one process that has used this much CPU", "limits", 0},
    {"timeout", "TIME", values_timeout, FIELD(limits.timeout_ms),
     "end the run after this long, and exit with 124", "limits", 0},
    {"tmp-size", "SIZE", values_size, FIELD(tmp_size),
     "cap the temporary folders (default: a quarter of RAM)", "limits", 0},
    {0},
};

const struct option_spec KEYS_RUN[] = {
    {"env", "NAME[=VALUE]", values_variable, FIELD(env),
     "pass or set a variable; 'PREFIX_*' passes many", "environment", KEY_LIST},
    {"args", "WORDS", values_words, 0, "put these before the command's own arguments", "run",
     KEY_LIST | KEY_WORDS},
    {"fail-on-deny", NULL, options_flag, FIELD(fail_on_deny),
     "exit with 123 if anything was refused", "run", 0},
    {0},
};

const struct option_spec KEYS_LOG[] = {
    {"log", "FILE", options_text, FIELD(log), "append the audit log to this file", "run",
     KEY_PATH | KEY_ACTS_OUTSIDE},
    {"syslog", NULL, options_flag, FIELD(syslog), "also send its records to the system log", "run",
     KEY_FOR_ADMIN},
    {"quiet", NULL, options_flag, FIELD(quiet), "print no summary at exit", "run", 0},
    {0},
};

const struct option_spec KEYS_ENFORCEMENT[] = {
    {"enforcement", "require|warn|off", values_enforcement, FIELD(enforcement),
     "warn: use what this machine has; off: no sandbox", "run", LOOSENS | KEY_FOR_ADMIN},
    {"unsandboxed", "PROGRAM", values_check_text, 0,
     "use no sandbox when this program is itself the command", "run", LOOSENS | KEY_LIST},
    {"offer-retry", NULL, options_flag, FIELD(offer_retry),
     "if it fails after refusals, offer to run it again", "run", LOOSENS},
    {"backend", "native|podman", values_backend, FIELD(backend),
     "what builds the sandbox (default native)", "run", KEY_ACTS_OUTSIDE},
    {"image", "IMAGE", options_text, FIELD(image), "the image for --backend podman", "run",
     KEY_ACTS_OUTSIDE},
    {"nested-userns", NULL, options_flag, FIELD(nested_userns),
     "let the command make user namespaces", "run", KEY_NATIVE},
    {"max-landlock-abi", "N", values_count, FIELD(max_landlock_abi),
     "use Landlock as an older kernel would", "run", KEY_NATIVE},
    {0},
};
