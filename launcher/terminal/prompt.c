#include "launcher/terminal/prompt.h"

#include "common/memory.h"
#include "launcher/terminal/overlay.h"

/*
 * A saved choice answers only the waiting connections. The saved rule decides later ones. A
 * read-only choice leaves even the waiting ones to its rule, so that none can pass without the
 * limit.
 */
const struct choice_spec CHOICES[CHOICE_COUNT] = {
    [CHOICE_ONCE] = {"once", "once", REASON_APPROVED, ANSWER_FOR_NEXT, 'o', NULL},
    [CHOICE_RUN] = {"run", "for this run", REASON_APPROVED, ANSWER_FOR_RUN, 'y', NULL},
    [CHOICE_DECLINE] = {"decline", "not in this run", REASON_DECLINED, ANSWER_FOR_RUN, 'n', NULL},
    [CHOICE_PROJECT] = {"project", "always in this project", REASON_APPROVED, ANSWER_FOR_WAITING,
                        'p', "Press Enter to always allow it in this project."},
    [CHOICE_ALWAYS] = {"always", "always", REASON_APPROVED, ANSWER_FOR_WAITING, 'a',
                       "Press Enter to always allow it, in every project."},
    [CHOICE_NEVER] = {"never", "never in this project", REASON_DECLINED, ANSWER_FOR_WAITING, 'd',
                      "Press Enter to never allow it in this project."},
    [CHOICE_STOP] = {"stop", "stop asking", REASON_DECLINED, ANSWER_FOR_WAITING, 's', NULL},
    [CHOICE_CANCEL] = {"cancel", NULL, REASON_DECLINED, ANSWER_FOR_WAITING, '\003', NULL},
    [CHOICE_TIMEOUT] = {"timeout", NULL, REASON_APPROVAL_TIMEOUT, ANSWER_FOR_WAITING, '\0', NULL},
    [CHOICE_READ_ONLY_RUN] = {"read-only-run", "read-only, for this run", REASON_RULE,
                              ANSWER_FOR_WAITING, 'r', NULL},
    [CHOICE_READ_ONLY_PROJECT] = {"read-only-project", "read-only, always in this project",
                                  REASON_RULE, ANSWER_FOR_WAITING, 'h',
                                  "Press Enter to always allow reading from it in this project."},
    [CHOICE_READ_ONLY_ALWAYS] = {"read-only-always", "read-only, always", REASON_RULE,
                                 ANSWER_FOR_WAITING, 'e',
                                 "Press Enter to always allow reading from it, in every project."},
};

static enum choice choice_for_key(const struct prompt *prompt, char key)
{
    for (enum choice choice = CHOICE_ONCE; key && choice < CHOICE_COUNT; choice++) {
        if (prompt->is_yes_or_no && (choice == CHOICE_ONCE || CHOICES[choice].confirmation))
            continue;
        if (CHOICES[choice].key == key &&
            (prompt->offers_read_only || !choice_is_read_only(choice)))
            return choice;
    }
    return CHOICE_NONE;
}

enum choice choice_named(const char *name)
{
    for (enum choice choice = CHOICE_ONCE; choice < CHOICE_COUNT; choice++) {
        if (strcmp(CHOICES[choice].name, name) == 0)
            return choice;
    }
    return CHOICE_NONE;
}

/* Warns of misleading names: github.com.login.example.org is easily read as github.com. */
void prompt_add_warnings(struct buffer *text, const struct host *host)
{
    const char *ending = host->text;
    size_t labels = 1;
    for (const char *c = strchr(host->text, '\0'); c > host->text; c--) {
        if (*c != '.')
            continue;
        labels++;
        if (labels == 3)
            ending = c;
    }
    if (labels > 3 && !host->is_address)
        buffer_format(text, "    Mind the end of the name: %s\r\n", ending);
    if (strstr(host->text, "xn--"))
        buffer_format(text, "    This is an international name, which can imitate another.\r\n");
}

static void add_read_only_choices(struct buffer *text)
{
    for (enum choice choice = CHOICE_READ_ONLY_RUN; choice < CHOICE_COUNT; choice++) {
        const struct choice_spec *spec = &CHOICES[choice];
        buffer_format(text, "  %c%s  %s\r\n", spec->key, spec->confirmation ? " Enter" : "      ",
                      spec->label);
    }
    buffer_format(text, "\r\nOr allow it in full, uploads too, or refuse it:\r\n");
}

char *prompt_text(const struct question *question)
{
    char target[DESTINATION_TEXT_SIZE];
    host_format_destination(&question->destination, target);
    AUTO_BUFFER struct buffer text = {0};
    buffer_format(&text, "sbx-net: allow a connection to\r\n\r\n    \033[1m%s\033[m\r\n", target);
    prompt_add_warnings(&text, &question->destination.host);
    if (*question->program)
        buffer_format(&text, "    (the program calls itself \"%s\")\r\n", question->program);
    buffer_format(&text, "\r\n");
    if (question->offers_read_only)
        add_read_only_choices(&text);
    for (int row = 0; row < CHOICE_PROJECT - CHOICE_ONCE; row++) {
        const struct choice_spec *left = &CHOICES[CHOICE_ONCE + row];
        const struct choice_spec *right = &CHOICES[CHOICE_PROJECT + row];
        buffer_format(&text, "  %c  %-17s %c Enter  %s\r\n", left->key, left->label, right->key,
                      right->label);
    }
    return memory_format("%.*s  %c  %s\r\n", (int)text.length, text.memory,
                         CHOICES[CHOICE_STOP].key, CHOICES[CHOICE_STOP].label);
}

enum choice prompt_handle_input(struct prompt *prompt, struct reader keys, int64_t age_ms)
{
    const enum choice selected = prompt->selected;
    prompt->selected = CHOICE_NONE;
    if (selected && reader_is(keys, "\r"))
        return selected;

    const bool entered = keys.length == 2 && keys.data[1] == '\r';
    const enum choice choice =
        keys.length == 1 || entered ? choice_for_key(prompt, keys.data[0]) : CHOICE_NONE;
    if (choice == CHOICE_CANCEL)
        return choice;
    /* A second letter right after `a` makes a word, so selecting starts a pause too. */
    const bool accepted = choice && age_ms >= OVERLAY_GRACE_MS && age_ms >= prompt->ignore_until_ms;
    prompt->ignore_until_ms = age_ms + PROMPT_PAUSE_MS;
    if (accepted && (entered || !CHOICES[choice].confirmation))
        return choice;
    prompt->selected = accepted ? choice : CHOICE_NONE;
    return CHOICE_NONE;
}

const char *prompt_hint(const struct prompt *prompt)
{
    return prompt->selected ? CHOICES[prompt->selected].confirmation
                            : "Pause a moment, then press one of these keys.";
}
