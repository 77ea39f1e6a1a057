/*
 * The TLS helper process. Loading OpenSSL would slow the start of every run, and a confined proxy
 * can load no library. So when a run that inspects nothing first meets `GET https://...`, the
 * supervisor starts this process, which is confined like the proxy once OpenSSL is loaded.
 *
 * For each session the proxy sends a channel, and on that a connected socket with the name to
 * verify. The helper replies with a Unix socket, and relays between the two until the channel is
 * closed. It decides nothing and logs nothing.
 *
 * When a live change first needs inspection, the supervisor starts a helper that has a CA. That one
 * also takes sessions with clients; see conn/tls_late.h.
 */
#pragma once

#include "proxy/inspect/inspector.h"

/* Serves until the proxy closes `channel`. With no `inspector`, each session fails with `failure`.
 */
void tls_helper_run(int channel, struct inspector *inspector, const char *failure);
