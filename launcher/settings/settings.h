/* Everything that the user can set for a run. */
#pragma once

#include "allowlist/decision.h"
#include "launcher/settings/options.h"
#include "router/router.h"

enum read_scope { READ_SCOPE_BROAD, READ_SCOPE_RESTRICTED };

enum approval { APPROVAL_AUTOMATIC, APPROVAL_ASK, APPROVAL_DENY };

struct settings {
    struct strings allow;
    struct strings deny;
    const char *allowlist;

    enum approval approval;
    int64_t approval_timeout_ms;
    const char *approval_command;
    bool learn;

    struct router_ports ports;
    struct address_range dns_range;

    const char *workspace;
    struct strings write;
    struct strings read;
    struct strings readonly;
    struct strings hide;
    enum read_scope read_scope;
    uint64_t tmp_size; /* in bytes; 0: a quarter of the memory */

    struct strings env;
    const char *log;
    bool syslog;
    bool quiet;
    bool fail_on_deny;
    bool nested_userns;
    int max_landlock_abi;
};

#define AUTO_SETTINGS __attribute__((cleanup(settings_free)))

extern const struct option_spec SETTINGS_POLICY[];
extern const struct option_spec SETTINGS_LISTS[];
extern const struct option_spec SETTINGS_APPROVAL[];
extern const struct option_spec SETTINGS_NETWORK[];
extern const struct option_spec SETTINGS_FILES[];
extern const struct option_spec SETTINGS_RUN[];

struct settings settings_defaults(void);
const char *settings_scope_name(enum read_scope scope);

/* What a run with these settings and this stdin does about a host that no rule covers. */
enum unlisted settings_unlisted(const struct settings *settings);
const char *settings_unlisted_name(enum unlisted unlisted);

void settings_free(struct settings *settings);
