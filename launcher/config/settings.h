/*
 * Everything that the user can set for a run. Each option is also a key of the same name. Every
 * assignment from any source is kept as a line, with its origin. The lines of single-valued keys
 * then fill the fields of `struct settings`.
 */
#pragma once

#include "allowlist/decision.h"
#include "launcher/config/keys.h"
#include "launcher/util/options.h"
#include "router/router.h"

/* The sources of settings, from the lowest precedence to the highest. */
enum layer { LAYER_DEFAULT, LAYER_CONFIG, LAYER_PROFILE, LAYER_PROJECT, LAYER_OPTION, LAYER_ADMIN };

struct setting {
    enum key_id id;
    const struct option_spec *key; /* &KEYS[id] */
    char *value;
    enum layer layer;
    char *source;    /* a file, or the option */
    unsigned line;   /* for an option: 1 for its first use, 2 for its second, and so on */
    bool is_skipped; /* the line does not apply to this run */

    char *written;        /* for a path: the value before expansion */
    char *pattern;        /* if the path is also a pattern: that pattern, made absolute */
    bool is_negation;     /* the pattern was written after a ! */
    struct strings words; /* for `args`: the value split into words */
};

enum read_scope { READ_SCOPE_BROAD, READ_SCOPE_TOOLCHAINS, READ_SCOPE_RESTRICTED };
enum approval { APPROVAL_AUTOMATIC, APPROVAL_ASK, APPROVAL_DENY };

enum enforcement { ENFORCEMENT_REQUIRE, ENFORCEMENT_WARN, ENFORCEMENT_OFF };

enum backend { BACKEND_NATIVE, BACKEND_PODMAN, BACKEND_DOCKER };

enum trace_kind { TRACE_PROGRAMS = 1, TRACE_FILES = 2 };

/* In each field, 0 means no limit. */
struct limits {
    uint64_t memory; /* in bytes */
    int cpu_percent; /* of one core */
    int pids;
    int cpu_seconds;
    int64_t timeout_ms;
};

struct snapshot_keep {
    int64_t age_ms;
    uint64_t size; /* in bytes */
};

/* A process has one of these, so its fields are grouped by subject and not by size. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding) */
struct settings {
    struct setting *lines; /* sorted by layer; a later line wins */
    size_t count;
    struct strings files; /* the user's own files that were read */
    size_t program_index; /* the word of the command after which `args` go */

    const char *allowlist;
    enum approval approval;
    bool learn;
    bool strict;
    int64_t approval_timeout_ms;
    const char *approval_command;
    struct router_ports ports;
    struct address_range dns_range;
    bool dns_gives_real_addresses;
    const char *upstream_proxy;
    int64_t secret_refresh_ms; /* 0: never */

    const char *workspace;
    bool whole_repo;
    bool git_credentials;
    enum read_scope read_scope;
    bool ssh_agent;
    bool gpg_agent;
    bool gpu;
    bool snapshot;
    uint64_t tmp_size; /* in bytes; 0: a quarter of the memory */

    int64_t snapshot_every_ms;
    struct snapshot_keep snapshot_keep;

    struct strings env;
    const char *profile;
    bool tell_agent;

    const char *log;
    unsigned trace; /* bits of `enum trace_kind` */
    bool syslog;
    bool quiet;
    bool fail_on_deny;
    bool nested_userns;
    int max_landlock_abi; /* 0: no cap */

    struct limits limits;
    enum enforcement enforcement;
    bool offer_retry;
    bool skips_profile_args;
    enum backend backend;
    const char *image;
};

#define AUTO_SETTINGS __attribute__((cleanup(settings_free)))

/* Iterates over the lines of one key, except the skipped lines. */
#define SETTINGS_EACH(line, settings, id) \
    for (const struct setting *(line) = NULL; ((line) = settings_next(settings, id, line));)

/* Adds a line after the others of its layer. */
void settings_add(struct settings *settings, enum key_id id, const char *value, enum layer layer,
                  const char *source, unsigned line);

/* Returns an option group for these keys. Parsing one of its options adds a line to `settings`. */
struct option_group settings_group(const char *title, enum key_group keys,
                                   struct settings *settings);

/* Likewise for the keys that people use most, and for those that choose which files are read. */
struct option_group settings_common_group(struct settings *settings);
struct option_group settings_sources_group(struct settings *settings);

/* Returns the key's next line that is not skipped, or NULL. `previous` is NULL at the start. */
const struct setting *settings_next(const struct settings *settings, enum key_id id,
                                    const struct setting *previous);
/* Returns the last line of a key, even if that line is skipped, or NULL. */
struct setting *settings_last(const struct settings *settings, enum key_id id);

/* Returns a line's origin: "--write", "FILE:LINE", "default" or "profile NAME". */
char *settings_origin(const struct setting *line);

/* Returns the origin and the key, as a prefix for messages: "--write" or "FILE:LINE: write". */
char *settings_label(const struct setting *line);

/*
 * Returns the value for display. A proxy's password is masked, and so is the VALUE in `env` and
 * secret lines that do not come from a profile.
 */
char *settings_shown_value(const struct setting *line);

/* Fills `error` with the line, its origin and the cause, and returns false. */
bool settings_refuse(const struct setting *line, const struct error *cause, struct error *error);

const char *settings_scope_name(enum read_scope scope);
const char *settings_enforcement_name(enum enforcement enforcement);

/* Returns how a run with these settings and this stdin treats a host that no rule covers. */
enum unlisted settings_unlisted(const struct settings *settings);
const char *settings_unlisted_name(enum unlisted unlisted);

/* All keys, as option groups. */
#define SETTINGS_ALL_GROUPS(settings)                                                \
    settings_common_group(settings), settings_group("Rules", KEYS_POLICY, settings), \
        settings_group("Approving new hosts", KEYS_APPROVAL, settings),              \
        settings_group("Network", KEYS_UPSTREAM, settings),                          \
        settings_group(NULL, KEYS_NETWORK, settings),                                \
        settings_group("Secrets", KEYS_SECRETS, settings),                           \
        settings_group("Files", KEYS_FILES, settings),                               \
        settings_group("Snapshots", KEYS_SNAPSHOTS, settings),                       \
        settings_group("Limits", KEYS_LIMITS, settings),                             \
        settings_group("The command and its log", KEYS_RUN, settings),               \
        settings_group(NULL, KEYS_LOG, settings),                                    \
        settings_group("Enforcement and containers", KEYS_ENFORCEMENT, settings),    \
        settings_sources_group(settings)

void settings_free(struct settings *settings);

/* Tells whether the command runs in an image, and sees of the host's files only what is granted. */
static inline bool settings_use_container(const struct settings *settings)
{
    return settings->backend != BACKEND_NATIVE;
}
