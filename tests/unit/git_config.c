#include "launcher/git/config.h"
#include "launcher/git/config_table.h"
#include "launcher/git/harmless_keys.h"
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

/* Mostly valid pieces, with the rare mistake. Versions of git differ on a tab inside a value. */
static void generate(struct buffer *out)
{
    static const char *const HEADERS[] = {"[core]",
                                          "[Core]",
                                          "[a \"B c\"]",
                                          "[a.B]",
                                          "[a \"\"]",
                                          "[a\t \"q\\\"\\\\\\x\"]",
                                          "[a-1.b \"]#;.\"]",
                                          "[ \"s\"]",
                                          "[a \"\xc3\xa9\xff\"]",
                                          "[core] # [x]"};
    static const char *const NAMES[] = {"x", "Y", "long-Name2", "path"};
    static const char *const SIGNS[] = {"=", " = ", "\t=\t", "= "};
    static const char *const PIECES[] = {
        "v",    "Two words", " ",    "  ",     "\"q\"", "\" ;#\t \"", "\"\"", "\\n", "\\t",   "\\b",
        "\\\\", "\\\"",      "\\\n", "\\\r\n", "=",     "[s]",        "\xff", "\f",  " # \"", ";c"};
    static const char *const ENDS[] = {"\n", "\n", "\r\n", "\n\n", "\n\t", "\n  ", "\n; x\n"};
    static const char *const MISTAKES[] = {"\"", "\\q", "[", "[]",       "[a b]", "[a \"b\" ]",
                                           "1x", "x y", "_", "\xef\xbb", "\\",    "x #"};
    buffer_format(out, "%s", random_below(8) ? "" : "\xef\xbb\xbf");
    for (unsigned line = 0, lines = 1 + random_below(12); line < lines; line++) {
        if (line == 0 || random_below(3) == 0)
            buffer_format(out, "%s%s", PICK(HEADERS), random_below(6) ? PICK(ENDS) : "");
        buffer_format(out, "%s", PICK(NAMES));
        const unsigned pieces = random_below(6);
        buffer_format(out, "%s", pieces ? PICK(SIGNS) : "");
        for (unsigned i = 1; i < pieces; i++)
            buffer_format(out, "%s", PICK(PIECES));
        buffer_format(out, "%s", line + 1 < lines || random_below(2) ? PICK(ENDS) : "");
        buffer_format(out, "%s", random_below(40) ? "" : PICK(MISTAKES));
    }
}

static void add_as_git_lists(const struct git_config_entry *entry, void *out)
{
    buffer_format(out, "file:config%c%s%s%s%c", 0, entry->key, entry->value ? "\n" : "",
                  entry->value ? entry->value : "", 0);
}

/* Returns whether the text is valid. */
static bool expect_read_as_by_git(struct reader text)
{
    enum { MAX_OUTPUT = 1024 * 1024 };
    AUTO_BUFFER struct buffer ours = {0};
    AUTO_BUFFER struct buffer theirs = {0};
    write_file("config", text);
    /* NOLINTNEXTLINE(cert-env33-c) */
    FILE *git = popen("git config --file config --list --show-origin --null 2>/dev/null", "re");
    cr_assert(buffer_read_file(&theirs, fileno(git), MAX_OUTPUT));
    const bool is_valid = pclose(git) == 0;
    cr_expect(git_config_parse(text, add_as_git_lists, &ours) == is_valid, "%s", shown(text));
    cr_expect(same_bytes(buffer_bytes(&ours), buffer_bytes(&theirs)), "%s", shown(text));
    return is_valid;
}

TEST(git_config, agrees_with_git_on_generated_files)
{
    enum { FILES = 600 };
    scratch_enter();
    unsigned valid = 0;
    for (unsigned i = 0; i < FILES; i++) {
        AUTO_BUFFER struct buffer text = {0};
        generate(&text);
        valid += expect_read_as_by_git(buffer_bytes(&text));
    }
    cr_expect(valid > FILES / 2 && valid < FILES, "%u are valid", valid);
}

TEST(git_config, an_edit_turns_any_file_into_any_other)
{
    enum { PAIRS = 3000, CHECKED_BY_GIT = 150 };
    scratch_enter();
    for (unsigned i = 0; i < PAIRS; i++) {
        AUTO_BUFFER struct buffer from = {0};
        AUTO_BUFFER struct buffer to = {0};
        AUTO_BUFFER struct buffer edited = {0};
        generate(&from);
        generate(&to);
        json_auto_t *before = config_table_parse(buffer_bytes(&from));
        json_auto_t *wanted = config_table_parse(buffer_bytes(&to));
        if (!before || !wanted)
            continue;
        json_auto_t *changes = config_table_changes(before, wanted);
        cr_expect(config_table_edit(buffer_bytes(&from), changes, &edited), "%s",
                  shown(buffer_bytes(&from)));
        json_auto_t *after = config_table_parse(buffer_bytes(&edited));
        cr_expect(json_equal(after, wanted));
        if (i < CHECKED_BY_GIT)
            cr_expect(expect_read_as_by_git(buffer_bytes(&edited)));
    }
}

TEST(git_config, only_harmless_changes_are_selected)
{
    static const char HOST[] =
        "[remote \"o\"]\nurl=u\n[branch \"m\"]\nremote=o\nmerge=refs/heads/m\n"
        "[filter \"lfs\"]\nclean=mine\n";
    static const struct {
        const char *added;
        size_t selected;
    } CASES[] = {
        {"[branch \"t\"]\nremote=o\nmerge=refs/heads/t", 2},
        {"[branch \"t\"]\nremote=.\nmerge=refs/heads/m\nrebase", 3},
        {"[branch \"t\"]\nremote=o", 0},
        {"[branch \"t\"]\nremote=new\nmerge=refs/heads/t\n[remote \"new\"]\nurl=v", 0},
        {"[branch \"t\"]\nremote=o\nmerge=refs/heads/t:refs/heads/m", 0},
        {"[branch \"t\"]\nremote=o\nmerge=refs/heads/t\npushRemote=o", 0},
        {"[branch \"\033\"]\nremote=o\nmerge=refs/heads/t", 0},
        {"[branch \"m\"]\nmergeOptions=-s x", 0},
        {"[core]\nsparseCheckout=true\n[submodule \"s\"]\nactive=true\nurl=u\nupdate=!x", 2},
        {"[core]\nsparseCheckout=maybe\nhooksPath=x\nbare=true", 0},
        {"[filter \"lfs\"]\nsmudge=git-lfs smudge -- %f\nprocess=git-lfs filter-process|x", 1},
        {"[filter \"lfs\"]\nprocess=git-lfs filter-process x\n[lfs]\nurl=u", 0},
        {"[remote \"o\"]\npromisor=true\npartialCloneFilter=blob:none\nuploadpack=x", 2},
        {"[remote \"new\"]\npromisor=true\n[extensions]\npartialClone=new", 0},
    };
    json_auto_t *host = config_table_parse(reader_of(HOST));
    for (EACH(row, CASES)) {
        AUTO_FREE char *text = memory_format("%s%s", HOST, row->added);
        json_auto_t *copy = config_table_parse(reader_of(text));
        cr_assert(copy, "%s", row->added);
        json_auto_t *selected =
            harmless_keys_select(&(struct config_versions){host, copy, host}, "/nonexistent");
        cr_expect(json_object_size(selected) == row->selected, "%s", row->added);
    }
}
