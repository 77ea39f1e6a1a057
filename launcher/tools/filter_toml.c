/* Filters TOML's table headers and entries. filter_value.c handles the values. */
#include "launcher/tools/filter.h"

#include "common/memory.h"
#include "launcher/tools/credential.h"
#include "launcher/tools/filter_value.h"

static bool copy_header(struct filter_cursor *cursor, enum filter_secrecy *table_secrecy)
{
    const struct reader header =
        reader_trimmed((struct reader){cursor->at, strcspn(cursor->at, "#\n")});
    *table_secrecy = credential_is_name(header) ? FILTER_SECRET : FILTER_PUBLIC;
    buffer_add(cursor->out, header.data, header.length);
    cursor->at += header.length;
    return header.data[header.length - 1] == ']';
}

static bool copy_entry(struct filter_cursor *cursor, enum filter_secrecy secrecy)
{
    if (!filter_value_copy_key(cursor, false, &secrecy))
        return false;
    return filter_value_copy(cursor, secrecy);
}

bool filter_toml(struct reader text, const struct strings *variables, struct buffer *out)
{
    AUTO_FREE char *copy = filter_value_normalise(text);
    struct filter_cursor cursor = {FILTER_TOML, copy, out, variables};
    enum filter_secrecy table_secrecy = FILTER_PUBLIC;
    for (filter_value_skip_blanks(&cursor); *cursor.at; filter_value_skip_blanks(&cursor)) {
        bool copied;
        if (*cursor.at == '[')
            copied = copy_header(&cursor, &table_secrecy);
        else
            copied = copy_entry(&cursor, table_secrecy);
        if (!copied)
            return false;
        if (!filter_value_end_line(&cursor))
            return false;
    }
    return true;
}
