#include "launcher/terminal/choice.h"

/* A saved choice is spent on those who wait. From then on it is the rule that counts. */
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
};

enum choice choice_for_key(char key)
{
    for (enum choice choice = CHOICE_ONCE; key && choice < CHOICE_COUNT; choice++) {
        if (CHOICES[choice].key == key)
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
