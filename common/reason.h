/* Why something was allowed or refused. The rules decide this, and messages carry it. */
#pragma once

enum reason {
    REASON_RULE,
    REASON_APPROVED,
    REASON_LEARN,
    REASON_NOT_LISTED,
    REASON_DENY_RULE,
    REASON_GUARDED_ADDRESS,
    REASON_SNI_MISMATCH,
    REASON_HOST_MISMATCH,
    REASON_PROTOCOL,
    REASON_DECLINED,
    REASON_APPROVAL_TIMEOUT,
    REASON_INVALID_HOST,
    REASON_LOG_FAILURE,
    REASON_LIMIT,
    REASON_RESTRICTED,
    REASON_AMBIGUOUS,
    REASON_NOT_INSPECTABLE,
    REASON_BAD_CERTIFICATE,
    REASON_UNKNOWN_CLIENT,
    REASON_COUNT
};

enum address_class {
    ADDRESS_CLASS_PUBLIC,
    ADDRESS_CLASS_PRIVATE, /* the only class that the `private` option lifts */
    ADDRESS_CLASS_OWN,
    ADDRESS_CLASS_LINK_LOCAL,
    ADDRESS_CLASS_METADATA,
    ADDRESS_CLASS_MULTICAST,
    ADDRESS_CLASS_RESERVED,
    ADDRESS_CLASS_LOOPBACK, /* includes unspecified addresses, which lead there too; never lifted */
    ADDRESS_CLASS_COUNT
};
