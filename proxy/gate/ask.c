#include "proxy/gate/ask.h"

#include "common/memory.h"

#include <search.h>

/* A destination with an open question, or with an answer that still applies. */
struct ask_entry {
    struct destination destination; /* first, so that a destination serves as the key */
    bool open;
    LIST_HEAD(, ask_waiter) ask_waiters;
    enum reason answer;
    enum answer_scope scope;
};

static int compare(const void *a, const void *b)
{
    return host_compare_services(a, b);
}

static struct ask_entry *find(const struct ask_table *asks, const struct destination *destination)
{
    struct ask_entry *const *found = tfind(destination, &asks->by_destination, compare);
    return found ? *found : NULL;
}

static struct ask_entry *add(struct ask_table *asks, const struct destination *destination)
{
    struct ask_entry *entry = memory_zeroed(sizeof *entry);
    entry->destination = *destination;
    memory_checked(tsearch(entry, &asks->by_destination, compare));
    asks->count++;
    return entry;
}

static void remove_entry(struct ask_table *asks, struct ask_entry *entry)
{
    tdelete(entry, &asks->by_destination, compare);
    asks->count--;
    free(entry);
}

static struct ask_entry *open_question(struct ask_table *asks,
                                       const struct destination *destination, int client)
{
    if (asks->open_count == MESSAGE_MAX_QUESTIONS)
        return NULL;
    union socket_address peer;
    struct address address;
    uint16_t source_port = 0;
    if (getpeername(client, &peer.any, &(socklen_t){sizeof peer}) == 0)
        address_from_socket(&peer.any, &address, &source_port);
    const struct message question = {
        MESSAGE_QUESTION,
        .as.question = {message_destination(destination->host.text, destination->port),
                        source_port}};
    if (!message_send(asks->supervisor, &question, -1))
        return NULL;
    struct ask_entry *entry = add(asks, destination);
    entry->open = true;
    asks->open_count++;
    return entry;
}

void ask_join(struct ask_table *asks, const struct destination *destination, int client,
              struct ask_waiter *ask_waiter)
{
    if (ask_waiter->state != ASK_WAITER_IDLE)
        return;
    struct ask_entry *entry = find(asks, destination);
    if (!entry)
        entry = open_question(asks, destination, client);
    if (entry && entry->open) {
        ask_waiter->state = ASK_WAITER_WAITING;
        LIST_INSERT_HEAD(&entry->ask_waiters, ask_waiter, link);
        return;
    }
    ask_waiter->state = ASK_WAITER_ANSWERED;
    ask_waiter->answer = entry ? entry->answer : REASON_LIMIT;
    if (entry && entry->scope == ANSWER_FOR_NEXT)
        remove_entry(asks, entry);
}

bool ask_is_approved_for_run(const struct ask_table *asks, const struct destination *destination)
{
    const struct ask_entry *entry = find(asks, destination);
    return entry && entry->scope == ANSWER_FOR_RUN && entry->answer == REASON_APPROVED;
}

void ask_withdraw(struct ask_waiter *ask_waiter)
{
    if (ask_waiter->state == ASK_WAITER_WAITING)
        LIST_REMOVE(ask_waiter, link);
    ask_waiter->state = ASK_WAITER_IDLE;
}

static void answer_waiter(struct ask_waiter *ask_waiter, enum reason answer)
{
    ask_withdraw(ask_waiter);
    ask_waiter->state = answer == REASON_RULE ? ASK_WAITER_IDLE : ASK_WAITER_ANSWERED;
    ask_waiter->answer = answer;
    wait_queue_wake(ask_waiter->waiter);
}

static void answer_waiters(struct ask_entry *entry, enum reason answer)
{
    entry->open = false;
    entry->answer = answer;
    while (!LIST_EMPTY(&entry->ask_waiters))
        answer_waiter(LIST_FIRST(&entry->ask_waiters), answer);
}

/* The newest waiter is first in the list. */
static void answer_oldest(struct ask_entry *entry, enum reason answer)
{
    struct ask_waiter *oldest = LIST_FIRST(&entry->ask_waiters);
    while (oldest && LIST_NEXT(oldest, link))
        oldest = LIST_NEXT(oldest, link);
    if (oldest)
        answer_waiter(oldest, answer);
    answer_waiters(entry, REASON_RULE);
}

void ask_take_answer(struct ask_table *asks, const struct message_answer *answer)
{
    struct destination destination = {.port = answer->destination.port};
    if (!host_parse(reader_of(answer->destination.host), &destination.host, NULL))
        error_fatal("the proxy got an answer that makes no sense");
    struct ask_entry *entry = find(asks, &destination);
    const bool is_for_waiting =
        answer->scope == ANSWER_FOR_WAITING || answer->scope == ANSWER_FOR_OLDEST;
    if (is_for_waiting && !(entry && entry->open))
        return; /* an answer with a wider scope came first, and wins */
    if (!entry)
        entry = add(asks, &destination);
    const bool used_up =
        is_for_waiting || (answer->scope == ANSWER_FOR_NEXT && !LIST_EMPTY(&entry->ask_waiters));
    asks->open_count -= entry->open;
    entry->scope = answer->scope;
    if (answer->scope == ANSWER_FOR_OLDEST)
        answer_oldest(entry, answer->reason);
    else
        answer_waiters(entry, answer->reason);
    if (used_up || asks->count > ASK_MAX_REMEMBERED)
        remove_entry(asks, entry);
}

static void free_entry(void *entry)
{
    answer_waiters(entry, REASON_APPROVAL_TIMEOUT);
    free(entry);
}

void ask_clear(struct ask_table *asks)
{
    tdestroy(asks->by_destination, free_entry);
    *asks = (struct ask_table){.supervisor = asks->supervisor};
}
