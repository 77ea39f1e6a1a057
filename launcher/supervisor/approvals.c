#include "launcher/supervisor/approvals.h"

#include "allowlist/advice.h"
#include "allowlist/edit.h"
#include "common/clock.h"
#include "common/text.h"
#include "launcher/supervisor/socket_owner.h"
#include "launcher/terminal/terminal.h"

#include <sys/wait.h>

static struct question *find_question(const struct approvals *approvals,
                                      const struct destination *destination)
{
    for (size_t i = 0; i < approvals->count; i++) {
        if (host_compare_services(&approvals->questions[i].destination, destination) == 0)
            return &approvals->questions[i];
    }
    return NULL;
}

static struct question *oldest_question(const struct approvals *approvals, bool waiting)
{
    for (size_t i = 0; i < approvals->count; i++) {
        if (approvals->questions[i].waiting == waiting)
            return &approvals->questions[i];
    }
    return NULL;
}

static void remove_question(struct approvals *approvals, struct question *question)
{
    approvals->count--;
    const size_t later = (size_t)(approvals->questions + approvals->count - question);
    memmove(question, question + 1, later * sizeof *question);
}

_Static_assert(GATEWAY_MAX_WORKERS <= 64, "a question has one bit for each worker");

static uint64_t bit_of(const struct proxy_process *worker)
{
    return UINT64_C(1) << worker->index;
}

/* An answer for the run goes to every worker, and any other only to those in `workers`. */
static void send_answer(const struct approvals *approvals, uint64_t workers,
                        const struct destination *destination, enum reason reason,
                        enum answer_scope scope)
{
    const struct message answer = {
        MESSAGE_ANSWER,
        .as.answer = {message_destination(destination->host.text, destination->port), reason,
                      scope}};
    for (const struct proxy_process *worker = approvals->proxy; worker; worker = worker->next) {
        if (scope == ANSWER_FOR_RUN || (workers & bit_of(worker)))
            proxy_process_send(worker, &answer, -1);
    }
}

/* The proxy enforces these answers. This copy is for `sbx-net explain` inside the sandbox. */
static void remember_answer(const struct approvals *approvals,
                            const struct destination *destination, bool allows)
{
    char rule[RULE_TEXT_SIZE];
    advice_plain_rule(destination, rule);
    if (json_object_size(approvals->for_run) < APPROVALS_MAX_FOR_RUN)
        json_object_set_new(approvals->for_run, rule, json_boolean(allows));
}

/*
 * Each worker would let one connection through, so with several of them the supervisor keeps an
 * answer for the next connection, and gives it to the first worker that asks.
 */
static void keep_for_next(const struct approvals *approvals, const struct destination *destination)
{
    char rule[RULE_TEXT_SIZE];
    advice_plain_rule(destination, rule);
    if (json_object_size(approvals->for_next) < APPROVALS_MAX_FOR_RUN)
        json_object_set_new(approvals->for_next, rule, json_true());
}

/* Sends an earlier answer, if one applies. A question can cross an answer for the run on its way.
 */
static bool send_known_answer(const struct approvals *approvals, const struct proxy_process *worker,
                              const struct destination *destination)
{
    char rule[RULE_TEXT_SIZE];
    advice_plain_rule(destination, rule);
    const json_t *allows = json_object_get(approvals->for_run, rule);
    if (allows) {
        send_answer(approvals, bit_of(worker), destination,
                    json_is_true(allows) ? REASON_APPROVED : REASON_DECLINED, ANSWER_FOR_WAITING);
        return true;
    }
    if (json_object_del(approvals->for_next, rule) != 0)
        return false;
    send_answer(approvals, bit_of(worker), destination, REASON_APPROVED, ANSWER_FOR_OLDEST);
    return true;
}

static void resolve_question(const struct approvals *approvals, struct question *question,
                             enum choice choice, const char *by)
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
    audit_approval(approvals->audit, &record);
    if (spec->scope == ANSWER_FOR_RUN)
        remember_answer(approvals, &question->destination, record.allowed);
    const bool is_shared_once = spec->scope == ANSWER_FOR_NEXT && approvals->proxy->next;
    if (is_shared_once && !question->waiting)
        keep_for_next(approvals, &question->destination);
    else
        send_answer(approvals, question->workers, &question->destination, spec->reason,
                    is_shared_once ? ANSWER_FOR_WAITING : spec->scope);
    question->waiting = false;
}

static void resolve_all_waiting(const struct approvals *approvals, enum choice choice,
                                const char *by)
{
    for (size_t i = 0; i < approvals->count; i++) {
        if (approvals->questions[i].waiting)
            resolve_question(approvals, &approvals->questions[i], choice, by);
    }
}

static void stop_approval_command(struct approvals *approvals)
{
    if (approvals->approval_command->pid)
        approval_command_reap(approvals->approval_command, true);
    if (!approvals->approval_command_exit)
        return;
    const int fd = event_get_fd(approvals->approval_command_exit);
    event_free(approvals->approval_command_exit);
    close(fd);
    approvals->approval_command_exit = NULL;
}

static void on_approval_command_exit(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct approvals *approvals = context;
    const int status = approval_command_reap(approvals->approval_command, false);
    const enum choice yes = approvals->offers_read_only ? CHOICE_READ_ONLY_RUN : CHOICE_RUN;
    enum choice choice = status == 0 ? yes : CHOICE_DECLINE;
    /* A crash of the approval command refuses only the waiting connections, not later ones. */
    if (!WIFEXITED(status) || WEXITSTATUS(status) >= ERROR_EXIT_STATUS) {
        choice = CHOICE_CANCEL;
        terminal_notify(approvals->terminal, "the approval command failed, so %s was refused",
                        approvals->current.host.text);
    }
    approvals_answer(approvals, &approvals->current, choice, "command", NULL);
}

static bool has_approval_command(const struct approvals *approvals)
{
    return approvals->approval_command->program.words.count > 0;
}

static bool start_approval_command(struct approvals *approvals, const struct question *question)
{
    const int pidfd =
        approval_command_start(approvals->approval_command, question, approvals->audit->run);
    if (pidfd < 0)
        return false;
    approvals->approval_command_exit = memory_checked(event_new(
        event_get_base(approvals->timer), pidfd, EV_READ, on_approval_command_exit, approvals));
    event_add(approvals->approval_command_exit, NULL);
    return true;
}

static bool show_prompt(struct terminal *terminal, const struct question *question)
{
    if (!terminal)
        return false;
    AUTO_FREE char *text = prompt_text(question);
    return terminal_show(terminal, text);
}

static void ask(struct approvals *approvals, const struct question *question)
{
    char target[DESTINATION_TEXT_SIZE];
    host_format_destination(&question->destination, target);
    if (has_approval_command(approvals)) {
        if (start_approval_command(approvals, question))
            return;
        terminal_notify(approvals->terminal, "cannot start the approval command: %m");
    }
    if (!show_prompt(approvals->terminal, question))
        terminal_notify(approvals->terminal, "%s is waiting for an answer; run: sbx-net approve",
                        target);
}

/* A question's timeout starts when the question is asked, not when it is queued. */
static void ask_next(struct approvals *approvals)
{
    /* A question that took the place of another could get the key that was meant for that one. */
    if (approvals->links->question)
        return;
    const struct question *next = oldest_question(approvals, true);
    if (next && approvals->is_asking &&
        host_compare_services(&next->destination, &approvals->current) == 0)
        return;
    stop_approval_command(approvals);
    event_del(approvals->timer);
    if (approvals->is_asking && !next && approvals->terminal)
        terminal_show(approvals->terminal, NULL);
    approvals->is_asking = next != NULL;
    if (!next) {
        links_ask_next(approvals->links);
        return;
    }
    approvals->current = next->destination;
    approvals->prompt = (struct prompt){.offers_read_only = next->offers_read_only};
    evtimer_add(approvals->timer, CLOCK_AFTER(approvals->timeout_ms));
    ask(approvals, next);
}

static void on_timeout(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct approvals *approvals = context;
    /* With an approval command, no keystroke would show that the user is back, so keep asking. */
    if (!has_approval_command(approvals))
        approvals->presence = PRESENCE_AWAY;
    resolve_all_waiting(approvals, CHOICE_TIMEOUT, NULL);
    ask_next(approvals);
}

static void on_keystroke(void *context)
{
    struct approvals *approvals = context;
    if (approvals->presence == PRESENCE_AWAY)
        approvals->presence = PRESENCE_PRESENT;
}

static void on_input(void *context, struct reader keys, int64_t age_ms)
{
    struct approvals *approvals = context;
    if (approvals->links->question) {
        links_handle_input(approvals->links, keys, age_ms);
        return;
    }
    const enum choice choice = prompt_handle_input(&approvals->prompt, keys, age_ms);
    if (!choice) {
        terminal_hint(approvals->terminal, prompt_hint(&approvals->prompt));
        return;
    }
    struct error error;
    if (!approvals_answer(approvals, &approvals->current, choice, "terminal", &error))
        terminal_notify(approvals->terminal, "%s", error.text);
}

static void on_links_change(void *context)
{
    ask_next(context);
}

void approvals_open(struct approvals *approvals, struct event_base *base)
{
    approvals->links->on_change = on_links_change;
    approvals->links->context = approvals;
    approvals->for_run = memory_checked(json_object());
    approvals->for_next = memory_checked(json_object());
    approvals->timer = memory_checked(evtimer_new(base, on_timeout, approvals));
    if (approvals->terminal)
        terminal_listen(approvals->terminal,
                        (struct overlay_listener){approvals, on_keystroke, on_input});
}

static bool is_unlisted(const struct approvals *approvals, const struct destination *destination)
{
    return decision_for_destination(approvals->reload->rules->policy, destination, NULL).reason ==
           REASON_NOT_LISTED;
}

/* A full queue drops its oldest question that no longer waits. Returns NULL if all are waiting. */
static struct question *append_question(struct approvals *approvals,
                                        const struct destination *destination)
{
    struct question *oldest = oldest_question(approvals, false);
    struct question *stale = find_question(approvals, destination);
    if (!stale && approvals->count == APPROVALS_MAX_QUESTIONS)
        stale = oldest;
    if (stale)
        remove_question(approvals, stale);
    if (approvals->count == APPROVALS_MAX_QUESTIONS)
        return NULL;
    MEMORY_APPEND(approvals->questions, approvals->count,
                  (struct question){.destination = *destination,
                                    .offers_read_only = approvals->offers_read_only});
    return &approvals->questions[approvals->count - 1];
}

/* Returns false unless another worker is waiting for the same answer. */
static bool join_waiting_question(const struct approvals *approvals,
                                  const struct proxy_process *worker,
                                  const struct destination *destination)
{
    for (size_t i = 0; i < approvals->count; i++) {
        struct question *question = &approvals->questions[i];
        if (question->waiting && host_compare_services(&question->destination, destination) == 0) {
            question->workers |= bit_of(worker);
            return true;
        }
    }
    return false;
}

void approvals_add(struct approvals *approvals, const struct proxy_process *worker,
                   const struct message_question *message)
{
    struct destination destination = {.port = message->destination.port};
    if (destination.port == 0)
        return;
    if (!host_parse(reader_of(message->destination.host), &destination.host, NULL))
        return;
    if (!is_unlisted(approvals, &destination)) {
        /* The rules changed after the proxy sent the question. */
        send_answer(approvals, bit_of(worker), &destination, REASON_RULE, ANSWER_FOR_WAITING);
        return;
    }
    if (send_known_answer(approvals, worker, &destination))
        return;
    if (join_waiting_question(approvals, worker, &destination))
        return;
    struct question *question = append_question(approvals, &destination);
    if (question)
        question->workers = bit_of(worker);
    if (!question || approvals->presence != PRESENCE_PRESENT) {
        send_answer(approvals, bit_of(worker), &destination,
                    approvals->presence == PRESENCE_SILENCED ? REASON_DECLINED
                                                             : REASON_APPROVAL_TIMEOUT,
                    ANSWER_FOR_WAITING);
        return;
    }
    question->waiting = true;
    socket_owner_find(approvals->init, message->client_port, question->program);
    ask_next(approvals);
}

/* A deny rule covers all ports of the host, unless another rule allows one of them. */
static void format_rule(const struct policy *policy, const struct destination *destination,
                        enum choice choice, char out[RULE_TEXT_SIZE])
{
    const bool deny = choice == CHOICE_NEVER;
    char text[RULE_TEXT_SIZE];
    if (choice_is_read_only(choice))
        advice_read_only_rule(destination, text);
    else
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

static bool save_rule(const struct approvals *approvals, const struct destination *destination,
                      enum choice choice, struct error *error)
{
    struct ruleset *rules = approvals->reload->rules;
    const bool is_global = choice == CHOICE_ALWAYS || choice == CHOICE_READ_ONLY_ALWAYS;
    struct ruleset_file *file = &rules->files[is_global ? RULESET_USER : RULESET_PROJECT];
    char rule[RULE_TEXT_SIZE];
    format_rule(rules->policy, destination, choice, rule);
    AUTO_EDIT struct edit edit = {.source = file->list.path};
    memory_strings_add(&edit.rules, rule);
    if (allowlist_file_change(&file->list, ALLOWLIST_FILE_RUN_WAIT_MS, edit_apply, &edit, error))
        return true;
    error_prefix(error, "the answer holds for this run only: ");
    return false;
}

static enum choice unsaved_choice(enum choice choice)
{
    if (choice_is_read_only(choice))
        return CHOICE_READ_ONLY_RUN;
    return choice == CHOICE_NEVER ? CHOICE_DECLINE : CHOICE_RUN;
}

/* A saved rule may not be in force either, for example if its file has an invalid line. */
static bool ensure_read_only_rule(const struct approvals *approvals,
                                  const struct destination *destination, struct error *error)
{
    if (!is_unlisted(approvals, destination))
        return true;
    char rule[RULE_TEXT_SIZE];
    advice_read_only_rule(destination, rule);
    return reload_add_rule(approvals->reload, rule, error);
}

bool approvals_answer(struct approvals *approvals, const struct destination *destination,
                      enum choice choice, const char *by, struct error *error)
{
    struct question *question = find_question(approvals, destination);
    if (!question)
        return error_set(error, "that prompt is no longer open");
    if (choice_is_read_only(choice) && !approvals->offers_read_only)
        return error_set(error, "only a run under --strict takes read-only as an answer");
    on_keystroke(approvals);
    bool saved = true;
    if (CHOICES[choice].confirmation)
        saved = save_rule(approvals, destination, choice, error);
    if (!saved)
        choice = unsaved_choice(choice);
    /* Send the new rule before the answer, since the client may reconnect at once. */
    if (CHOICES[choice].confirmation)
        reload_poll(approvals->reload, RELOAD_IMMEDIATELY);
    if (choice_is_read_only(choice)) {
        if (!ensure_read_only_rule(approvals, destination, error)) {
            choice = CHOICE_CANCEL;
            saved = false;
        }
    }
    resolve_question(approvals, question, choice, by);
    if (choice == CHOICE_STOP)
        approvals->presence = PRESENCE_SILENCED;
    if (choice == CHOICE_STOP || (choice == CHOICE_CANCEL && !approvals->approval_command_exit))
        resolve_all_waiting(approvals, choice, by);
    else
        remove_question(approvals, question);
    approvals_review(approvals);
    return saved;
}

void approvals_review(struct approvals *approvals)
{
    for (size_t i = approvals->count; i-- > 0;) {
        struct question *question = &approvals->questions[i];
        if (is_unlisted(approvals, &question->destination))
            continue;
        if (question->waiting)
            send_answer(approvals, question->workers, &question->destination, REASON_RULE,
                        ANSWER_FOR_WAITING);
        remove_question(approvals, question);
    }
    ask_next(approvals);
}

void approvals_close(struct approvals *approvals)
{
    resolve_all_waiting(approvals, CHOICE_TIMEOUT, NULL);
    ask_next(approvals);
    event_free(approvals->timer);
    json_decref(approvals->for_run);
    json_decref(approvals->for_next);
    free(approvals->questions);
}
