#include "launcher/git/programs.h"

#include "common/text.h"

#include <fnmatch.h>
#include <string.h>

enum { MAX_COMMAND = 16384, MAX_NESTING = 3 };

const char *const GIT_PROGRAM_VARIABLES[] = {
    "GIT_ASKPASS", "GIT_EDITOR",        "GIT_EXTERNAL_DIFF",
    "GIT_PAGER",   "GIT_PROXY_COMMAND", "GIT_SEQUENCE_EDITOR",
    "GIT_SSH",     "GIT_SSH_COMMAND",   "EDITOR",
    "PAGER",       "SSH_ASKPASS",       "VISUAL",
    NULL,
};

/* These lists hold patterns for fnmatch(). */
static const char *const COMMAND_KEYS[] = {
    "browser.*.cmd",
    "browser.*.path",
    "core.alternaterefscommand",
    "core.askpass",
    "core.editor",
    "core.fsmonitor",
    "core.gitproxy",
    "core.pager",
    "core.sshcommand",
    "credential.*helper",
    "diff.*.command",
    "diff.*.textconv",
    "diff.external",
    "difftool.*.cmd",
    "difftool.*.path",
    "filter.*.clean",
    "filter.*.process",
    "filter.*.smudge",
    "gc.recentobjectshook",
    "gpg.*program",
    "gpg.ssh.defaultkeycommand",
    "guitool.*.cmd",
    "hook.*.command",
    "imap.tunnel",
    "instaweb.httpd",
    "interactive.difffilter",
    "lfs.customtransfer.*.path",
    "lfs.extension.*.clean",
    "lfs.extension.*.smudge",
    "man.*.cmd",
    "man.*.path",
    "merge.*.driver",
    "mergetool.*.cmd",
    "mergetool.*.path",
    "pager.*",
    "remote.*.receivepack",
    "remote.*.uploadpack",
    "sendemail.*cmd",
    "sendemail.*smtpserver",
    "sequence.editor",
    "tar.*.command",
    "trailer.*.cmd",
    "trailer.*.command",
    "uploadpack.packobjectshook",
    NULL,
};
static const char *const KEYS_WITH_COMMAND_AFTER_BANG[] = {"alias.*", "submodule.*.update", NULL};
static const char *const INTERPRETERS[] = {
    ".",      "source",       "sh",   "bash", "dash", "ksh", "zsh",  "fish",
    "python", "python[0-9]*", "node", "bun",  "perl", "php", "ruby", NULL,
};
static const char *const WORDS_BEFORE_PROGRAM[] = {
    "*=*", "-*",   "!",  "{",    "command", "do",    "elif", "else",
    "env", "exec", "if", "nice", "then",    "while", NULL,
};

static bool matches_any(const char *text, const char *const *patterns)
{
    for (; *patterns; patterns++) {
        if (fnmatch(*patterns, text, 0) == 0)
            return true;
    }
    return false;
}

static bool is_separator(char c)
{
    return c != '\0' && strchr(";&|()`\n", c);
}

/* Returns the word at `*text` without its quotes, and moves past the word. */
static char *take_word(const char **text)
{
    char *word = memory_zeroed(strlen(*text) + 1);
    char *end = word;
    char quote = '\0';
    for (; **text; (*text)++) {
        const char c = **text;
        if (!quote && (c == ' ' || c == '\t' || is_separator(c)))
            break;
        if (c == '\\' && quote != '\'' && (*text)[1])
            *end++ = *++*text;
        else if (c == quote)
            quote = '\0';
        else if (!quote && (c == '"' || c == '\''))
            quote = c;
        else
            *end++ = c;
    }
    return word;
}

/* A word with a variable, a placeholder of git's or a redirection names no file that we can tell.
 */
static void add_file(const char *word, struct strings *out)
{
    if (*word && !strpbrk(word, "$%<>") && !memory_strings_have(out, word))
        memory_strings_add(out, word);
}

enum expected_word { EXPECT_PROGRAM, EXPECT_SCRIPT, EXPECT_COMMAND, EXPECT_ARGUMENT };

static enum expected_word after_program(const char *word, struct strings *out)
{
    if (matches_any(word, WORDS_BEFORE_PROGRAM))
        return EXPECT_PROGRAM;
    if (strchr(word, '/'))
        add_file(word, out);
    if (matches_any(basename(word), INTERPRETERS))
        return EXPECT_SCRIPT;
    return strcmp(basename(word), "env") == 0 ? EXPECT_PROGRAM : EXPECT_ARGUMENT;
}

static enum expected_word after_interpreter(const char *word, struct strings *out)
{
    if (*word != '-') {
        add_file(word, out);
        return EXPECT_ARGUMENT;
    }
    if (word[1] != '-' && text_ends_with(word, "c"))
        return EXPECT_COMMAND;
    return strcmp(word, "-m") == 0 ? EXPECT_ARGUMENT : EXPECT_SCRIPT;
}

static void add_commands(const char *text, unsigned nesting, struct strings *out)
{
    enum expected_word expected = EXPECT_PROGRAM;
    for (text += strspn(text, " \t"); *text; text += strspn(text, " \t")) {
        if (is_separator(*text)) {
            expected = EXPECT_PROGRAM;
            text++;
            continue;
        }
        AUTO_FREE char *word = take_word(&text);
        if (expected == EXPECT_PROGRAM) {
            expected = after_program(word, out);
        } else if (expected == EXPECT_SCRIPT) {
            expected = after_interpreter(word, out);
        } else if (expected == EXPECT_COMMAND && nesting < MAX_NESTING) {
            add_commands(word, nesting + 1, out);
            expected = EXPECT_ARGUMENT;
        }
    }
}

void git_programs_of_command(const char *command, struct strings *out)
{
    static const char *const EXPANSIONS[][2] = {
        {"$(git rev-parse --show-toplevel)", "."},
        {"`git rev-parse --show-toplevel`", "."},
        {"$PWD/", "./"},
        {"${PWD}", "."},
        {"$HOME/", "~/"},
        {"${HOME}", "~"},
    };
    AUTO_FREE char *text = memory_format("%.*s", MAX_COMMAND, command);
    for (size_t i = 0; i < COUNT_OF(EXPANSIONS); i++) {
        AUTO_FREE char *earlier = text;
        text = memory_replaced(earlier, EXPANSIONS[i][0], EXPANSIONS[i][1]);
    }
    add_commands(text, 0, out);
}

void git_programs_of_entry(const char *key, const char *value, struct strings *out)
{
    const bool has_bang = *value == '!';
    if (matches_any(key, COMMAND_KEYS) ||
        (has_bang && matches_any(key, KEYS_WITH_COMMAND_AFTER_BANG)))
        git_programs_of_command(has_bang ? value + 1 : value, out);
}
