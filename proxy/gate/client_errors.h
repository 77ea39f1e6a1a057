/* Rewrites the page for a refused request in the form that its client will show to the user. */
#pragma once

#include "proxy/gate/content.h"
#include "proxy/gate/error_page.h"

/*
 * git gets a report that rejects each ref, and clients of JSON APIs get {"message": TEXT}.
 * `content` is NULL if the body was not read.
 */
void client_errors_adapt(struct error_page *page, const struct match_target *target,
                         const struct match_request *request, const struct content *content,
                         bool accepts_json);
