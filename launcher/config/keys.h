/*
 * The table of all keys, from which options, settings files, --help, the man pages and shell
 * completions are derived.
 */
#pragma once

#include "launcher/util/options.h"

/* The keys of each group must be adjacent, and --help lists them in this order. */
enum key_id {
    KEY_CONFIG,
    KEY_WORKSPACE,
    KEY_WHOLE_REPO,
    KEY_ALLOWLIST,

    KEY_ALLOW,
    KEY_DENY,
    KEY_ONLY,
    KEY_STRICT,
    KEY_STRICT_ALLOW,
    KEY_PROFILE,
    KEY_TRUST_SHA256,

    KEY_APPROVAL,
    KEY_APPROVAL_TIMEOUT,
    KEY_APPROVAL_COMMAND,
    KEY_LEARN,

    KEY_UPSTREAM_PROXY,

    KEY_HOST_PORT,
    KEY_PUBLISH,
    KEY_HTTP_PORT,
    KEY_SOCKS_PORT,
    KEY_DNS_ADDRESSES,
    KEY_DNS_RANGE,

    KEY_SECRET,
    KEY_SECRET_COMMAND,
    KEY_SECRET_REFRESH,
    KEY_GIT_CREDENTIALS,
    KEY_UPSTREAM_CA,

    KEY_WRITE,
    KEY_READ,
    KEY_READONLY,
    KEY_PROTECT,
    KEY_HIDE,
    KEY_READ_SCOPE,
    KEY_CACHE,
    KEY_STATE,
    KEY_COPY,
    KEY_COPY_ONCE,
    KEY_COPY_MERGE,
    KEY_COPY_ALL,
    KEY_COPY_EXCEPT,
    KEY_COPY_PROJECT,
    KEY_SOCKET,
    KEY_SSH_AGENT,
    KEY_GPG_AGENT,
    KEY_DEVICE,
    KEY_GPU,

    KEY_SNAPSHOT,
    KEY_SNAPSHOT_EVERY,
    KEY_SNAPSHOT_EXCLUDE,
    KEY_SNAPSHOT_KEEP,

    KEY_MEMORY,
    KEY_CPU,
    KEY_PIDS,
    KEY_CPU_SECONDS,
    KEY_TIMEOUT,
    KEY_TMP_SIZE,

    KEY_ENV,
    KEY_ARGS,
    KEY_TELL_AGENT,
    KEY_FAIL_ON_DENY,
    KEY_TRACE,

    KEY_LOG,
    KEY_SYSLOG,
    KEY_QUIET,

    KEY_ENFORCEMENT,
    KEY_UNSANDBOXED,
    KEY_OFFER_RETRY,
    KEY_BACKEND,
    KEY_IMAGE,
    KEY_NESTED_USERNS,
    KEY_MAX_LANDLOCK_ABI,

    KEY_COUNT
};

/* A command takes whole groups as its options. */
enum key_group {
    KEYS_SOURCES, /* which files are read */
    KEYS_POLICY,
    KEYS_APPROVAL,
    KEYS_UPSTREAM,
    KEYS_NETWORK,
    KEYS_SECRETS,
    KEYS_FILES,
    KEYS_SNAPSHOTS,
    KEYS_LIMITS,
    KEYS_RUN,
    KEYS_LOG,
    KEYS_ENFORCEMENT,
    KEYS_GROUP_COUNT
};

enum key_trait {
    TRAIT_LIST = 1,              /* the values of all lines apply, not just the last */
    TRAIT_PATH = 2,              /* ~ and a leading ${NAME} are expanded */
    TRAIT_WORDS = 4,             /* the value is quoted as in a shell */
    TRAIT_ACTS_OUTSIDE = 8,      /* acts outside the sandbox, so .sbx-net.ini cannot set the key */
    TRAIT_READ_EARLY = 16,       /* needed before profiles and .sbx-net.ini are read */
    TRAIT_FOR_ADMIN = 32,        /* policy.ini can add to the list, or lock the single value */
    TRAIT_DISABLES_SANDBOX = 64, /* can run the command without the sandbox */
    TRAIT_NATIVE = 128,          /* not supported by the container back end */
    TRAIT_PATTERN = 256,         /* the path can be a pattern */
};

extern const struct option_spec KEYS[KEY_COUNT];

/* Returns the keys of one group, with no title and no target. */
struct option_group keys_group(enum key_group group);

/* Returns the keys that people use most, in the same form. Each is also in one of the groups. */
struct option_group keys_common_group(void);

/* Finds a key by its name, in any letter case. */
bool keys_find(const char *name, enum key_id *out);
