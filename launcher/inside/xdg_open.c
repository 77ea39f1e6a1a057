#include "launcher/inside/xdg_open.h"

#include "common/memory.h"
#include "launcher/inside/client.h"

enum { STATUS_USAGE = 1, STATUS_FAILED = 4 };

/* Percent-encodes what a URL cannot hold, so that the user sees exactly what would be sent. */
static char *encode(const char *text)
{
    AUTO_BUFFER struct buffer url = {0};
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c <= ' ' || *c > '~' || strchr("\"<>\\^`{|}", *c))
            buffer_format(&url, "%%%02X", *c);
        else
            buffer_add(&url, c, 1);
    }
    return memory_format("%.*s", (int)url.length, url.memory);
}

int xdg_open_main(char *const *arguments)
{
    if (!arguments[0] || arguments[1] || arguments[0][0] == '-' || arguments[0][0] == '\0') {
        error_report("usage: xdg-open URL\nAsks the user to open an http or https link outside "
                     "the sandbox.");
        return STATUS_USAGE;
    }
    AUTO_FREE char *url = encode(arguments[0]);
    AUTO_BUFFER struct buffer refusal = {0};
    struct error error;
    if (!inside_ask(INSIDE_LINK, url, &refusal, &error)) {
        error_report("xdg-open: %s", error.text);
        return STATUS_FAILED;
    }
    if (refusal.length == 0)
        return 0;
    error_report("xdg-open: %.*s", (int)refusal.length, buffer_bytes(&refusal).data);
    return STATUS_FAILED;
}
