#include "audit/value.h"

#include "common/memory.h"
#include "common/text.h"

#include <string.h>

json_t *value_of_text(const char *text)
{
    json_t *value = json_string(text);
    if (value)
        return value;
    const size_t size = TEXT_ESCAPED_SIZE(strlen(text));
    AUTO_FREE char *escaped = memory_zeroed(size);
    text_escape(text, strlen(text), escaped, size);
    return json_string(escaped);
}
