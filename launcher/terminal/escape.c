#include "launcher/terminal/escape.h"

enum { BELL = 0x07, CANCEL = 0x18, SUBSTITUTE = 0x1a, ESCAPE = 0x1b };

static enum escape_state next_state(const struct escape *sequence, unsigned char byte)
{
    switch (sequence->state) {
    case ESCAPE_ESCAPE:
        if (byte == '[')
            return ESCAPE_CONTROL;
        if (byte && strchr("]PX^_", byte))
            return ESCAPE_STRING;
        return (byte >= ' ' && byte < '0') || (byte == 'O' && sequence->is_input) ? ESCAPE_SHORT
                                                                                  : ESCAPE_OUTSIDE;
    case ESCAPE_SHORT:
        return byte < '0' ? ESCAPE_SHORT : ESCAPE_OUTSIDE;
    case ESCAPE_CONTROL:
        return byte < '@' ? ESCAPE_CONTROL : ESCAPE_OUTSIDE;
    default:
        return byte == BELL ? ESCAPE_OUTSIDE : ESCAPE_STRING;
    }
}

/* A string ends with ESC \, which is simply the next sequence. */
enum escape_part escape_take(struct escape *sequence, char byte)
{
    if (byte == ESCAPE) {
        sequence->state = ESCAPE_ESCAPE;
        sequence->length = 0;
        return ESCAPE_MIDDLE;
    }
    if (sequence->state == ESCAPE_OUTSIDE || byte == CANCEL || byte == SUBSTITUTE) {
        sequence->state = ESCAPE_OUTSIDE;
        return ESCAPE_TEXT;
    }
    if (sequence->length < sizeof sequence->bytes)
        sequence->bytes[sequence->length++] = byte;
    sequence->state = next_state(sequence, (unsigned char)byte);
    return sequence->state == ESCAPE_OUTSIDE ? ESCAPE_END : ESCAPE_MIDDLE;
}
