/* Finds out which ports of the host's loopback have a server, without connecting to any. */
#pragma once

#include "router/refused_ports.h"

/* Keeps only the ports on which --host-port would reach a server, in rising order. */
void host_listeners_filter(struct refused_ports *ports);
