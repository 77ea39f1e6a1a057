#include "launcher/util/words.h"

#include "tests/unit/support.h"

#include <wordexp.h>

static void set_variables(void)
{
    setenv("HOME", "/my home", true);
    setenv("TWO", "a b", true);
    setenv("STAR", "/*", true);
    setenv("EMPTY", "", true);
    unsetenv("UNSET");
}

static char *joined(char *const *words, size_t count)
{
    AUTO_BUFFER struct buffer text = {0};
    for (size_t i = 0; i < count; i++)
        buffer_format(&text, "<%s>", words[i]);
    return memory_format("%.*s", (int)text.length, buffer_bytes(&text).data);
}

static char *split(const char *text)
{
    AUTO_STRINGS struct strings words = {0};
    return words_split(text, &words, NULL) ? joined(words.items, words.count)
                                           : memory_string("refused");
}

TEST(words, expand_only_quotes_tildes_and_variables)
{
    static const char *const CASES[][2] = {
        {"/* /et? /[e]tc", "</*></et?></[e]tc>"},
        {"$STAR ${UNSET:-/*}", "</*></*>"},
        {"$* $@ \"$*\" $1 $# $$TWO $? $", "<$*><$@><$*><$1><$#><$$TWO><$?><$>"},
        {"$[1+1]", "<$[1+1]>"},
        {"~ ~/a '~' a~ ~no-such-user/a", "</my home></my home/a><~><a~><~no-such-user/a>"},
        {"--path=~/a:~/b x=~", "<--path=/my home/a:/my home/b><x=~>"},
        {"$TWO \"$TWO\" '$TWO' \\$TWO", "<a><b><a b><$TWO><$TWO>"},
        {"$EMPTY \"$EMPTY\" ''", "<><>"},
        {"${EMPTY:-x} ${EMPTY-y} ${TWO:+z} ${UNSET+w}", "<x><z>"},
        {"\"${TWO:-$UNSET}\" ${UNSET:-${EMPTY:-~/c}}", "<a b></my home/c>"},
        {"\"a\\b\\\"\" '{\"a\":1}'", "<a\\b\"><{\"a\":1}>"},
    };
    set_variables();
    for (EACH(row, CASES)) {
        AUTO_FREE char *got = split((*row)[0]);
        expect_text(got, (*row)[1], (*row)[0]);
    }
}

TEST(words, refuse_what_only_a_shell_could_do)
{
    static const char *const CASES[] = {
        "$(id)",       "\"$(id)\"", "`id`", "$((1+1))", "a|b",          "a;b",  "{a,b}",
        "'a",          "\"a",       "a\\",  "$UNSET",   "${TWO",        "${*}", "${TWO%$A}",
        "${UNSET:?b}", "${",        "${A:", "${A:-",    "${TWO:-$(id)}"};
    set_variables();
    for (EACH(text, CASES)) {
        AUTO_FREE char *got = split(*text);
        expect_text(got, "refused", *text);
    }
}

/* Settings that were written for wordexp must keep their meaning. */
TEST(words, agree_with_wordexp_where_nothing_else_expands)
{
    static const char *const PIECES[] = {"a",
                                         "-b=",
                                         " ",
                                         "\t",
                                         "'c d'",
                                         "\\ ",
                                         "\"e f\"",
                                         "~/",
                                         "\\\\",
                                         "\"$TWO\"",
                                         "${TWO}",
                                         "\"\\$\"",
                                         "'\"'",
                                         ":",
                                         "${UNSET:-g}",
                                         "\"${HOME##*/}\"",
                                         "\"${HOME#*m}\"",
                                         "\"${HOME%m*}\"",
                                         "\"${HOME%%m*}\"",
                                         "\"${TWO:?x}\""};
    set_variables();
    for (int round = 0; round < 3000; round++) {
        AUTO_BUFFER struct buffer text = {0};
        for (unsigned count = 1 + random_below(6); count > 0; count--)
            buffer_format(&text, "%s", PICK(PIECES));
        buffer_add(&text, "", 1);
        wordexp_t reference;
        cr_assert_eq(wordexp(text.memory, &reference, WRDE_NOCMD), 0);
        AUTO_FREE char *expected = joined(reference.we_wordv, reference.we_wordc);
        wordfree(&reference);
        AUTO_FREE char *got = split(text.memory);
        expect_text(got, expected, text.memory);
    }
}
