/* A gateway's counters in Prometheus's text format. No label's value comes from a client. */
#pragma once

#include "audit/audit.h"
#include "common/buffer.h"
#include "proxy/gateway.h"

#define METRICS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

void metrics_write(const struct gateway_settings *gateway, const struct audit *audit,
                   struct buffer *out);
