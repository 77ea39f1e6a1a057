/* Decides the answer to each DNS query from the sandbox. */
#pragma once

#include "proxy/gate/gate.h"

/* Logs the refusal of a DNS query, and returns the answer to send. */
struct dns_answer dns_answer_refuse(struct gate *gate, const struct dns_query *query,
                                    enum reason reason);

/*
 * Answers a DNS query. If the answer has to wait, returns false and wakes `waiter` to retry. The
 * answer's records are valid only until the gate is next used.
 */
bool dns_answer_query(struct gate *gate, const struct dns_query *query, struct waiter *waiter,
                      struct dns_answer *out);
