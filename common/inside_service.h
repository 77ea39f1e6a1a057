/* What `sbx-net` inside a run can ask its supervisor for. launcher/inside/protocol.h says how. */
#pragma once

/* RFC 6761 reserves .invalid, so no real host has this name. */
#define INSIDE_HOST "sbx-net.invalid"

/* A service's number is the port in the client's CONNECT request, so a number never changes. */
enum inside_service {
    INSIDE_RULES = 1, /* takes nothing, or an address that may be this machine's */
    INSIDE_STATUS,
    INSIDE_LOG,      /* takes the number of records to skip */
    INSIDE_PATH,     /* takes an absolute path */
    INSIDE_VARIABLE, /* takes a name */
    INSIDE_LINK,     /* takes a URL to open */
    INSIDE_SERVICE_END
};
