#include "allowlist/advice.h"

#include "allowlist/preset.h"
#include "common/text.h"

#include <stdio.h>

/* A plain rule for a shared storage host allows uploads to anyone, so the narrower way is named. */
static void add_preset_hint(const struct refusal *refusal, char out[ADVICE_TEXT_SIZE])
{
    if (refusal->reason != REASON_NOT_LISTED && refusal->reason != REASON_APPROVAL_TIMEOUT)
        return;
    const struct preset *preset = preset_find_partial(refusal->destination.host.text);
    const size_t length = strlen(out);
    if (preset)
        snprintf(out + length, ADVICE_TEXT_SIZE - length, "; @%s allows only a part of it",
                 preset->name);
}

void advice_cause(const struct refusal *refusal, char out[ADVICE_TEXT_SIZE])
{
    static const char *const CAUSES[REASON_COUNT] = {
        [REASON_NOT_LISTED] = "it is not on the allowlist",
        [REASON_DENY_RULE] = "a deny rule covers it",
        [REASON_OUTSIDE_ONLY] = "an `only` line in the settings leaves it out; see: sbx-net list",
        [REASON_SNI_MISMATCH] = "the TLS handshake named another host, or none",
        [REASON_HOST_MISMATCH] = "the HTTP request named another host",
        [REASON_PROTOCOL] = "the traffic was malformed, or not what that port may carry",
        [REASON_DECLINED] = "the user declined it",
        [REASON_APPROVAL_TIMEOUT] = "it is not on the allowlist, and nobody approved it",
        [REASON_INVALID_HOST] = "that is not a valid destination",
        [REASON_LOG_FAILURE] = "the audit log cannot be written",
        [REASON_LIMIT] = "a limit of the proxy was reached",
        [REASON_UNKNOWN_CLIENT] = "no --client range holds the address that it came from",
        [REASON_RESTRICTED] = "no rule allows that request",
        [REASON_FOREIGN_KEY] =
            "under strict, it takes no credential but your secret, or a login made without strict",
        [REASON_AMBIGUOUS] =
            "servers differ on what that request means, so it cannot be checked against the rules",
        [REASON_NOT_INSPECTABLE] =
            "it needs inspection, but is not HTTP, or no CA was set up for it at the start",
        [REASON_BAD_CERTIFICATE] =
            "its certificate is not valid; --upstream-ca adds a private certificate authority (CA)",
    };
    if (refusal->reason == REASON_GUARDED_ADDRESS)
        snprintf(out, ADVICE_TEXT_SIZE, "it %s %s",
                 refusal->destination.host.is_address ? "is" : "resolves to",
                 address_class_describe(refusal->address_class));
    else if (refusal->reason == REASON_DENY_RULE && refusal->of_request)
        text_copy(out, ADVICE_TEXT_SIZE, "a deny rule covers that method and path");
    else
        text_copy(out, ADVICE_TEXT_SIZE, CAUSES[refusal->reason] ? CAUSES[refusal->reason] : "");
    add_preset_hint(refusal, out);
}

void advice_plain_rule(const struct destination *destination, char out[RULE_TEXT_SIZE])
{
    if (host_is_web_port(destination->port))
        text_copy(out, RULE_TEXT_SIZE, destination->host.text);
    else
        host_format_destination(destination, out);
}

void advice_read_only_rule(const struct destination *destination, char out[RULE_TEXT_SIZE])
{
    advice_plain_rule(destination, out);
    stpcpy(strchr(out, '\0'), " read-only");
}

bool advice_is_unlisted(enum reason reason)
{
    return reason == REASON_NOT_LISTED || reason == REASON_DECLINED ||
           reason == REASON_APPROVAL_TIMEOUT;
}

static void write_private_rule(struct destination destination, char out[RULE_TEXT_SIZE])
{
    if (destination.host.is_address) {
        /* Only an IPv4 rule allows a private IPv4 address inside an IPv6 address. */
        const struct address address = address_unwrapped(&destination.host.address);
        destination.host = host_from_address(&address);
    }
    advice_plain_rule(&destination, out);
    if (!destination.host.is_address)
        stpcpy(strchr(out, '\0'), " private");
}

bool advice_rule(const struct refusal *refusal, char out[RULE_TEXT_SIZE])
{
    const struct destination *destination = &refusal->destination;
    char target[DESTINATION_TEXT_SIZE];
    if (advice_is_unlisted(refusal->reason)) {
        advice_plain_rule(destination, out);
        return true;
    }
    switch (refusal->reason) {
    case REASON_GUARDED_ADDRESS:
        if (refusal->address_class != ADDRESS_CLASS_PRIVATE)
            return false;
        write_private_rule(*destination, out);
        return true;
    case REASON_PROTOCOL:
        host_format_destination(destination, target);
        snprintf(out, RULE_TEXT_SIZE, "%s raw", target);
        return host_is_web_port(destination->port);
    default:
        return false;
    }
}

void advice_command(const char *rule, char out[ADVICE_TEXT_SIZE])
{
    const char *quote = strpbrk(rule, " [") ? "'" : "";
    snprintf(out, ADVICE_TEXT_SIZE, "sbx-net allow %s%s%s", quote, rule, quote);
}
