#include "proxy/gate/ask.h"

#include "common/memory.h"
#include "common/text.h"

#include <search.h>

/* A destination that is being asked about, or whose answer is still of use. */
struct topic {
    struct destination destination; /* first, so that a destination serves as the key */
    bool open;
    LIST_HEAD(, asker) askers;
    enum reason answer;
    enum answer_scope scope;
};

static int compare(const void *a, const void *b)
{
    return host_compare_services(a, b);
}

static struct topic *find(const struct consent *consent, const struct destination *destination)
{
    struct topic *const *found = tfind(destination, &consent->by_destination, compare);
    return found ? *found : NULL;
}

static struct topic *add(struct consent *consent, const struct destination *destination)
{
    struct topic *topic = memory_zeroed(sizeof *topic);
    topic->destination = *destination;
    memory_checked(tsearch(topic, &consent->by_destination, compare));
    consent->count++;
    return topic;
}

static void forget(struct consent *consent, struct topic *topic)
{
    tdelete(topic, &consent->by_destination, compare);
    consent->count--;
    free(topic);
}

static struct topic *open_question(struct consent *consent, const struct destination *destination,
                                   int client)
{
    if (consent->open_count == MESSAGE_MAX_QUESTIONS)
        return NULL;
    union socket_address peer;
    struct address address;
    uint16_t source_port = 0;
    if (getpeername(client, &peer.any, &(socklen_t){sizeof peer}) == 0)
        address_from_socket(&peer.any, &address, &source_port);
    struct message question = {
        .type = MESSAGE_QUESTION, .port = destination->port, .detail = source_port};
    text_copy(question.text, sizeof question.text, destination->host.text);
    if (!message_send(consent->supervisor, &question, -1))
        return NULL;
    struct topic *topic = add(consent, destination);
    topic->open = true;
    consent->open_count++;
    return topic;
}

void consent_ask(struct consent *consent, const struct destination *destination, int client,
                 struct asker *asker)
{
    if (asker->state != ASKER_IDLE)
        return;
    struct topic *topic = find(consent, destination);
    if (!topic)
        topic = open_question(consent, destination, client);
    if (topic && topic->open) {
        asker->state = ASKER_WAITING;
        LIST_INSERT_HEAD(&topic->askers, asker, link);
        return;
    }
    asker->state = ASKER_ANSWERED;
    asker->answer = topic ? topic->answer : REASON_LIMIT;
    if (topic && topic->scope == ANSWER_FOR_NEXT)
        forget(consent, topic);
}

bool consent_lasts(const struct consent *consent, const struct destination *destination)
{
    const struct topic *topic = find(consent, destination);
    return topic && topic->scope == ANSWER_FOR_RUN && topic->answer == REASON_APPROVED;
}

void consent_withdraw(struct asker *asker)
{
    if (asker->state == ASKER_WAITING)
        LIST_REMOVE(asker, link);
    asker->state = ASKER_IDLE;
}

static void settle(struct topic *topic, enum reason answer)
{
    topic->open = false;
    topic->answer = answer;
    for (struct asker *asker; (asker = LIST_FIRST(&topic->askers));) {
        consent_withdraw(asker);
        asker->state = answer == REASON_RULE ? ASKER_IDLE : ASKER_ANSWERED;
        asker->answer = answer;
        waiter_wake(asker->waiter);
    }
}

void consent_take_answer(struct consent *consent, const struct message *answer)
{
    struct destination destination = {.port = answer->port};
    if (!host_parse(reader_of(answer->text), &destination.host, NULL) ||
        answer->value >= REASON_COUNT)
        error_fatal("the proxy got an answer that makes no sense");
    struct topic *topic = find(consent, &destination);
    if (answer->detail == ANSWER_FOR_WAITING && !(topic && topic->open))
        return; /* a lasting answer got here first, and stands */
    if (!topic)
        topic = add(consent, &destination);
    const bool spent = answer->detail == ANSWER_FOR_WAITING ||
                       (answer->detail == ANSWER_FOR_NEXT && !LIST_EMPTY(&topic->askers));
    consent->open_count -= topic->open;
    topic->scope = answer->detail;
    settle(topic, answer->value);
    if (spent || consent->count > CONSENT_MAX_REMEMBERED)
        forget(consent, topic);
}

static void free_topic(void *topic)
{
    settle(topic, REASON_APPROVAL_TIMEOUT);
    free(topic);
}

void consent_clear(struct consent *consent)
{
    tdestroy(consent->by_destination, free_topic);
    *consent = (struct consent){.supervisor = consent->supervisor};
}
