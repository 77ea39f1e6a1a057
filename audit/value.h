/* Bytes from anywhere as a JSON string. */
#pragma once

#include <jansson.h>

/* JSON cannot hold bytes that are not UTF-8, so a text with any is escaped as \xNN throughout. */
json_t *value_of_text(const char *text);
