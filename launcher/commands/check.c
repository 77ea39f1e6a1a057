/* `sbx-net check`: every problem in an allowlist, where a run would stop at the first. */
#include "allowlist/file.h"
#include "audit/value.h"
#include "launcher/commands/commands.h"
#include "launcher/commands/output.h"
#include "launcher/settings/places.h"

#include <sys/stat.h>

enum { MAX_ERRORS = 100 };

static const struct usage USAGE = {
    "check",
    "Usage: sbx-net check [OPTIONS] [FILE]\n"
    "Checks an allowlist, by default your own. Exits with 1 if it has an error.\n",
    false,
    COMMANDS_USAGE_STATUS,
};

static json_t *find_errors(struct policy *policy, struct reader text, const char *path)
{
    json_t *errors = json_array();
    for (unsigned line = 1; text.length > 0 && json_array_size(errors) < MAX_ERRORS; line++) {
        struct error error;
        if (!file_add_line(policy, file_next_line(&text), path, line, &error))
            json_array_append_new(
                errors, json_pack("{si so}", "line", line, "message", value_of_text(error.text)));
    }
    return errors;
}

static int check(const char *path, struct reader text, bool json)
{
    AUTO_POLICY struct policy *policy = policy_new();
    json_t *errors = find_errors(policy, text, path);
    const size_t count = json_array_size(errors);
    if (json) {
        output_json(json_pack("{so sI so}", "file", value_of_text(path), "rules",
                              (json_int_t)policy_count(policy), "errors", errors));
        return count > 0;
    }
    for (size_t i = 0; i < count; i++)
        output_line("%s", json_string_value(json_object_get(json_array_get(errors, i), "message")));
    json_decref(errors);
    if (count == 0)
        output_line("%s: %zu rules, no errors", path, policy_count(policy));
    return count > 0;
}

int commands_check(char *const *arguments)
{
    bool json = false;
    const struct option_group groups[] = {{"Output", OUTPUT_OPTIONS, &json}, {0}};
    AUTO_STRINGS struct strings operands = options_parse(&USAGE, groups, arguments);
    if (operands.count > 1)
        options_fail(&USAGE, "name one file at most");

    struct error error;
    AUTO_PLACES struct places places = {0};
    if (operands.count == 0 && !places_find(&places, &error))
        return output_failure(&error);
    const char *path = operands.count ? operands.items[0] : places.allowlist;
    struct stat status;
    if (operands.count == 0 && lstat(path, &status) < 0 && errno == ENOENT)
        return check("default", reader_of("@default"), json);
    AUTO_BUFFER struct buffer text = {0};
    return file_read(path, &text, &error) ? check(path, buffer_bytes(&text), json)
                                          : output_failure(&error);
}
