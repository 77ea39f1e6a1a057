#include "proxy/gate/ask.h"

#include "common/memory.h"

#include <search.h>

/* A destination that is being asked about, or whose answer is still of use. */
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
    struct ask_entry *topic = memory_zeroed(sizeof *topic);
    topic->destination = *destination;
    memory_checked(tsearch(topic, &asks->by_destination, compare));
    asks->count++;
    return topic;
}

static void forget(struct ask_table *asks, struct ask_entry *topic)
{
    tdelete(topic, &asks->by_destination, compare);
    asks->count--;
    free(topic);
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
    struct ask_entry *topic = add(asks, destination);
    topic->open = true;
    asks->open_count++;
    return topic;
}

void ask_ask(struct ask_table *asks, const struct destination *destination, int client,
             struct ask_waiter *ask_waiter)
{
    if (ask_waiter->state != ASK_WAITER_IDLE)
        return;
    struct ask_entry *topic = find(asks, destination);
    if (!topic)
        topic = open_question(asks, destination, client);
    if (topic && topic->open) {
        ask_waiter->state = ASK_WAITER_WAITING;
        LIST_INSERT_HEAD(&topic->ask_waiters, ask_waiter, link);
        return;
    }
    ask_waiter->state = ASK_WAITER_ANSWERED;
    ask_waiter->answer = topic ? topic->answer : REASON_LIMIT;
    if (topic && topic->scope == ANSWER_FOR_NEXT)
        forget(asks, topic);
}

bool ask_lasts(const struct ask_table *asks, const struct destination *destination)
{
    const struct ask_entry *topic = find(asks, destination);
    return topic && topic->scope == ANSWER_FOR_RUN && topic->answer == REASON_APPROVED;
}

void ask_withdraw(struct ask_waiter *ask_waiter)
{
    if (ask_waiter->state == ASK_WAITER_WAITING)
        LIST_REMOVE(ask_waiter, link);
    ask_waiter->state = ASK_WAITER_IDLE;
}

static void settle(struct ask_entry *topic, enum reason answer)
{
    topic->open = false;
    topic->answer = answer;
    for (struct ask_waiter *ask_waiter; (ask_waiter = LIST_FIRST(&topic->ask_waiters));) {
        ask_withdraw(ask_waiter);
        ask_waiter->state = answer == REASON_RULE ? ASK_WAITER_IDLE : ASK_WAITER_ANSWERED;
        ask_waiter->answer = answer;
        wait_queue_wake(ask_waiter->waiter);
    }
}

void ask_take_answer(struct ask_table *asks, const struct message_answer *answer)
{
    struct destination destination = {.port = answer->destination.port};
    if (!host_parse(reader_of(answer->destination.host), &destination.host, NULL))
        error_fatal("the proxy got an answer that makes no sense");
    struct ask_entry *topic = find(asks, &destination);
    if (answer->scope == ANSWER_FOR_WAITING && !(topic && topic->open))
        return; /* a lasting answer got here first, and stands */
    if (!topic)
        topic = add(asks, &destination);
    const bool spent = answer->scope == ANSWER_FOR_WAITING ||
                       (answer->scope == ANSWER_FOR_NEXT && !LIST_EMPTY(&topic->ask_waiters));
    asks->open_count -= topic->open;
    topic->scope = answer->scope;
    settle(topic, answer->reason);
    if (spent || asks->count > ASK_MAX_REMEMBERED)
        forget(asks, topic);
}

static void free_topic(void *topic)
{
    settle(topic, REASON_APPROVAL_TIMEOUT);
    free(topic);
}

void ask_clear(struct ask_table *asks)
{
    tdestroy(asks->by_destination, free_topic);
    *asks = (struct ask_table){.supervisor = asks->supervisor};
}
