#include "launcher/inside/redact.h"

#include "common/memory.h"
#include "common/text.h"

#include <string.h>

void redact_json(json_t *value)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        redact_json(json_array_get(value, i));
    for (void *item = json_object_iter(value); item; item = json_object_iter_next(value, item))
        redact_json(json_object_iter_value(item));
    if (!json_is_string(value) || !strchr(json_string_value(value), '@'))
        return;
    AUTO_FREE char *text = memory_string(json_string_value(value));
    text_drop_userinfo(text);
    json_string_set(value, text);
}
