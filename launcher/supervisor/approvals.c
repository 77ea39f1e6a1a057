#include "launcher/supervisor/approvals.h"

#include "allowlist/advice.h"
#include "allowlist/edit.h"
#include "common/clock.h"
#include "common/text.h"
#include "launcher/supervisor/socket_owner.h"
#include "launcher/terminal/terminal.h"

#include <sys/wait.h>

static struct question *find(const struct desk *desk, const struct destination *destination)
{
    for (size_t i = 0; i < desk->count; i++) {
        if (host_compare_services(&desk->questions[i].destination, destination) == 0)
            return &desk->questions[i];
    }
    return NULL;
}

static struct question *oldest(const struct desk *desk, bool waiting)
{
    for (size_t i = 0; i < desk->count; i++) {
        if (desk->questions[i].waiting == waiting)
            return &desk->questions[i];
    }
    return NULL;
}

static void drop(struct desk *desk, struct question *question)
{
    const size_t later = (size_t)(desk->questions + --desk->count - question);
    memmove(question, question + 1, later * sizeof *question);
}

static void reply(const struct desk *desk, const struct destination *destination,
                  enum reason reason, enum answer_scope scope)
{
    struct message answer = {.type = MESSAGE_ANSWER,
                             .port = destination->port,
                             .value = reason,
                             .detail = (uint16_t)scope};
    text_copy(answer.text, sizeof answer.text, destination->host.text);
    proxy_process_tell(desk->proxy, &answer, -1);
}

static void conclude(const struct desk *desk, struct question *question, enum choice choice,
                     const char *by)
{
    const struct choice_spec *spec = &CHOICES[choice];
    const struct audit_approval record = {
        .host = question->destination.host.text,
        .port = question->destination.port,
        .program = *question->program ? question->program : NULL,
        .answer = spec->name,
        .by = by,
        .allowed = decision_allows(spec->reason),
    };
    audit_approval(desk->audit, &record);
    reply(desk, &question->destination, spec->reason, spec->scope);
    question->waiting = false;
}

static void conclude_all(const struct desk *desk, enum choice choice, const char *by)
{
    for (struct question *question; (question = oldest(desk, true));)
        conclude(desk, question, choice, by);
}

static void end_delegate(struct desk *desk)
{
    if (desk->delegate->pid)
        delegate_reap(desk->delegate, true);
    if (!desk->delegate_end)
        return;
    const int fd = event_get_fd(desk->delegate_end);
    event_free(desk->delegate_end);
    close(fd);
    desk->delegate_end = NULL;
}

static void on_delegate_end(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct desk *desk = context;
    const int status = delegate_reap(desk->delegate, false);
    /* A dialog that crashed has not said no for good. */
    const bool failed = !WIFEXITED(status) || WEXITSTATUS(status) >= ERROR_EXIT_STATUS;
    if (failed)
        notice_say(desk->terminal, "the approval command failed, so %s was refused",
                   desk->posed.host.text);
    desk_answer(desk, &desk->posed,
                failed        ? CHOICE_CANCEL
                : status == 0 ? CHOICE_RUN
                              : CHOICE_DECLINE,
                "command", NULL);
}

static void pose(struct desk *desk, const struct question *question)
{
    char target[DESTINATION_TEXT_SIZE];
    host_format_destination(&question->destination, target);
    if (desk->delegate->program.words.count > 0) {
        const int fd = delegate_start(desk->delegate, question, desk->audit->run);
        if (fd >= 0) {
            desk->delegate_end = memory_checked(
                event_new(event_get_base(desk->timer), fd, EV_READ, on_delegate_end, desk));
            event_add(desk->delegate_end, NULL);
            return;
        }
        notice_say(desk->terminal, "cannot start the approval command: %m");
    }
    AUTO_FREE char *text = prompt_text(question);
    if (!desk->terminal || !terminal_show(desk->terminal, text))
        notice_say(desk->terminal, "%s is waiting for an answer; run: sbx-net approve", target);
}

/* Each question gets the whole timeout from when its turn comes. */
static void pose_next(struct desk *desk)
{
    const struct question *next = oldest(desk, true);
    if (next && desk->posing && host_compare_services(&next->destination, &desk->posed) == 0)
        return;
    end_delegate(desk);
    event_del(desk->timer);
    if (desk->posing && !next && desk->terminal)
        terminal_show(desk->terminal, NULL);
    desk->posing = next != NULL;
    if (!next)
        return;
    desk->posed = next->destination;
    desk->prompt = (struct prompt){0};
    evtimer_add(desk->timer, CLOCK_AFTER(desk->timeout_ms));
    pose(desk, next);
}

/* No keystroke would tell that the user of a delegate is back, so that one is always asked. */
static void on_timeout(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct desk *desk = context;
    if (desk->delegate->program.words.count == 0)
        desk->presence = DESK_AWAY;
    conclude_all(desk, CHOICE_TIMEOUT, NULL);
    pose_next(desk);
}

static void on_keystroke(void *context)
{
    struct desk *desk = context;
    if (desk->presence == DESK_AWAY)
        desk->presence = DESK_PRESENT;
}

static void on_input(void *context, struct reader keys, int64_t age_ms)
{
    struct desk *desk = context;
    const enum choice choice = prompt_take(&desk->prompt, keys, age_ms);
    struct error error;
    if (!choice)
        terminal_hint(desk->terminal, prompt_hint(&desk->prompt));
    else if (!desk_answer(desk, &desk->posed, choice, "terminal", &error))
        notice_say(desk->terminal, "%s", error.text);
}

void desk_open(struct desk *desk, struct event_base *base)
{
    desk->timer = memory_checked(evtimer_new(base, on_timeout, desk));
    if (desk->terminal)
        terminal_listen(desk->terminal, (struct dialog_listener){desk, on_keystroke, on_input});
}

static bool is_unlisted(const struct desk *desk, const struct destination *destination)
{
    return decision_for_destination(desk->reload->rules->policy, destination, NULL).reason ==
           REASON_NOT_LISTED;
}

static struct question *add(struct desk *desk, const struct destination *destination)
{
    struct question *stale = find(desk, destination);
    if (!stale && desk->count == DESK_MAX_QUESTIONS)
        stale = oldest(desk, false);
    if (stale)
        drop(desk, stale);
    if (desk->count == DESK_MAX_QUESTIONS)
        return NULL;
    MEMORY_APPEND(desk->questions, desk->count, (struct question){.destination = *destination});
    return &desk->questions[desk->count - 1];
}

void desk_take(struct desk *desk, const struct message *message)
{
    struct destination destination = {.port = message->port};
    if (!host_parse(reader_of(message->text), &destination.host, NULL) || message->port == 0)
        return;
    if (!is_unlisted(desk, &destination)) { /* the question crossed new rules on the way */
        reply(desk, &destination, REASON_RULE, ANSWER_FOR_WAITING);
        return;
    }
    struct question *question = add(desk, &destination);
    if (!question || desk->presence != DESK_PRESENT) {
        reply(desk, &destination,
              desk->presence == DESK_SILENCED ? REASON_DECLINED : REASON_APPROVAL_TIMEOUT,
              ANSWER_FOR_WAITING);
        return;
    }
    question->waiting = true;
    caller_find(desk->init, message->detail, question->program);
    pose_next(desk);
}

/* A deny rule names all ports, unless that would take away what another rule allows. */
static void write_rule(const struct policy *policy, const struct destination *destination,
                       bool deny, char out[RULE_TEXT_SIZE])
{
    char text[RULE_TEXT_SIZE];
    advice_plain_rule(destination, text);
    const struct host *host = &destination->host;
    if (deny && !host->is_address && !decision_allows(decision_for_name(policy, host).reason))
        text_copy(text, sizeof text, host->text);
    else if (deny)
        host_format_destination(destination, text);
    AUTO_RULE struct rule rule;
    rule_parse(reader_of(text), deny, &rule, NULL);
    rule_format(&rule, out);
}

static bool save(const struct desk *desk, const struct destination *destination, enum choice choice,
                 struct error *error)
{
    struct rules *rules = desk->reload->rules;
    struct rule_file *file = &rules->files[choice == CHOICE_ALWAYS ? RULES_USER : RULES_PROJECT];
    char rule[RULE_TEXT_SIZE];
    write_rule(rules->policy, destination, choice == CHOICE_NEVER, rule);
    AUTO_EDIT struct edit edit = {.source = file->list.path};
    memory_strings_add(&edit.rules, rule);
    if (lists_change(&file->list, LISTS_RUN_WAIT_MS, edit_apply, &edit, error))
        return true;
    error_prefix(error, "the answer holds for this run only: ");
    return false;
}

bool desk_answer(struct desk *desk, const struct destination *destination, enum choice choice,
                 const char *by, struct error *error)
{
    struct question *question = find(desk, destination);
    if (!question)
        return error_set(error, "that question is no longer open");
    on_keystroke(desk);
    const bool saved = !CHOICES[choice].confirmation || save(desk, destination, choice, error);
    if (!saved)
        choice = choice == CHOICE_NEVER ? CHOICE_DECLINE : CHOICE_RUN;
    /* The rule goes first, so that a client that connects again at once meets it. */
    if (CHOICES[choice].confirmation)
        reload_look(desk->reload, RELOAD_AT_ONCE);
    conclude(desk, question, choice, by);
    if (choice == CHOICE_STOP)
        desk->presence = DESK_SILENCED;
    if (choice == CHOICE_STOP || (choice == CHOICE_CANCEL && !desk->delegate_end))
        conclude_all(desk, choice, by);
    else
        drop(desk, question);
    desk_review(desk);
    return saved;
}

void desk_review(struct desk *desk)
{
    for (size_t i = desk->count; i-- > 0;) {
        struct question *question = &desk->questions[i];
        if (is_unlisted(desk, &question->destination))
            continue;
        if (question->waiting)
            reply(desk, &question->destination, REASON_RULE, ANSWER_FOR_WAITING);
        drop(desk, question);
    }
    pose_next(desk);
}

void desk_close(struct desk *desk)
{
    conclude_all(desk, CHOICE_TIMEOUT, NULL);
    pose_next(desk);
    event_free(desk->timer);
    free(desk->questions);
}
