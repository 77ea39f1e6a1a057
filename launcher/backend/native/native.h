/* Starts init, the first process of the new namespaces, which builds the sandbox from inside. */
#pragma once

#include "launcher/backend/backend.h"

extern const struct backend_ops NATIVE_BACKEND;
