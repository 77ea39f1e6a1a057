#include "launcher/terminal/prompt.h"

#include "tests/unit/support.h"

TEST(prompt, only_a_lone_key_after_a_pause_is_an_answer)
{
    static const struct {
        const char *name;
        struct {
            int64_t age_ms;
            const char *keys;
        } reads[4];
        enum choice last;
    } CASES[] = {
        {"too early", {{499, "y"}}, CHOICE_NONE},
        {"in time", {{500, "y"}}, CHOICE_RUN},
        {"with Enter", {{500, "o\r"}}, CHOICE_ONCE},
        {"a capital", {{500, "Y"}}, CHOICE_NONE},
        {"a burst", {{500, "yy"}}, CHOICE_NONE},
        {"mid-sentence", {{450, "e"}, {749, "y"}}, CHOICE_NONE},
        {"after the sentence", {{450, "e"}, {750, "n"}}, CHOICE_DECLINE},
        {"unconfirmed", {{500, "a"}}, CHOICE_NONE},
        {"confirmed", {{500, "a"}, {510, "\r"}}, CHOICE_ALWAYS},
        {"selected too early", {{400, "a"}, {900, "\r"}}, CHOICE_NONE},
        {"a word", {{500, "d"}, {600, "o"}}, CHOICE_NONE},
        {"a change of mind", {{500, "a"}, {900, "p"}, {910, "\r"}}, CHOICE_PROJECT},
        {"interrupted", {{500, "a"}, {600, "x"}, {2000, "\r"}}, CHOICE_NONE},
        {"Enter alone", {{500, "\r"}}, CHOICE_NONE},
        {"Ctrl-C at any time", {{0, "\003"}}, CHOICE_CANCEL},
    };
    for (EACH(row, CASES)) {
        struct prompt prompt = {0};
        enum choice choice = CHOICE_NONE;
        for (size_t i = 0; row->reads[i].keys; i++) {
            cr_expect(choice == CHOICE_NONE, "%s", row->name);
            choice =
                prompt_handle_input(&prompt, reader_of(row->reads[i].keys), row->reads[i].age_ms);
        }
        cr_expect(choice == row->last, "%s", row->name);
    }
}

TEST(prompt, the_longest_name_is_shown_whole)
{
    AUTO_FREE char *target = memory_format("a%062d.b%062d.c%062d.%056d.test:65535", 0, 0, 0, 0);
    AUTO_FREE char *text = prompt_text(&(struct question){.destination = destination_of(target)});
    cr_expect(strstr(text, target) && strstr(text, "Mind the end"), "%s", text);
}
