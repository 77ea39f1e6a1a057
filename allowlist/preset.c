#include "allowlist/preset.h"

#include "common/buffer.h"
#include "common/memory.h"

static const struct preset PRESETS[] = {
#include "presets.inc"
};

const struct preset *preset_find(struct reader name, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(PRESETS); i++) {
        if (reader_is(name, PRESETS[i].name))
            return &PRESETS[i];
    }
    AUTO_BUFFER struct buffer names = {0};
    for (size_t i = 0; i < COUNT_OF(PRESETS); i++)
        buffer_format(&names, " @%s", PRESETS[i].name);
    error_format(error, "no such preset; there are%.*s", (int)names.length, names.memory);
    return NULL;
}

const struct preset *preset_find_partial(const char *host)
{
    for (size_t i = 0; i < COUNT_OF(PRESETS); i++) {
        for (struct reader text = reader_of(PRESETS[i].text); text.length > 0;) {
            struct reader line = reader_item(&text, '\n');
            const struct reader name = reader_item(&line, ' ');
            if (reader_is(name, host) && reader_starts_with(line, "methods="))
                return &PRESETS[i];
        }
    }
    return NULL;
}
