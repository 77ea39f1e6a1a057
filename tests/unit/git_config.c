#include "launcher/git/config.h"
#include "tests/unit/support.h"

static void add_pair(const char *key, const char *value, void *out)
{
    buffer_format(out, "%s=%s|", key, value);
}

TestSuite(git_config, .fini = scratch_remove);

TEST(git_config, reads_values_as_git_does)
{
    static const char *const CASES[][2] = {
        {"[Core]\n\tHooksPath = a b  # why\n", "core.hookspath=a b|"},
        {"\xef\xbb\xbf[core]\r\nhooksPath=a\r\n", "core.hookspath=a|"},
        {"[core] hooksPath = \" a;b \"\n", "core.hookspath= a;b |"},
        {"[core]\nbare\nx = a\\\n  b\\\\c\\\"\n", "core.bare=true|core.x=a  b\\c\"|"},
        {"[includeIf \"gitdir:a]\\\"#\"]\npath = p", "includeif.gitdir:a]\"#.path=p|"},
        {"# [core]\n; x = 1\n[a]\nw = 1\nx = \"unclosed\ny = 2\n", "a.w=1|"},
    };
    scratch_enter();
    for (EACH(row, CASES)) {
        write_file("config", reader_of((*row)[0]));
        AUTO_BUFFER struct buffer pairs = {0};
        git_config_visit("config", add_pair, &pairs);
        cr_expect(same_text(buffer_bytes(&pairs), (*row)[1]), "%s: %s", (*row)[1],
                  shown(buffer_bytes(&pairs)));
    }
}
