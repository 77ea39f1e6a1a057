#include "launcher/terminal/escape.h"

enum { BELL = 0x07, CANCEL = 0x18, SUBSTITUTE = 0x1a, ESCAPE = 0x1b };

static enum sequence_state next_state(const struct sequence *sequence, unsigned char byte)
{
    switch (sequence->state) {
    case SEQUENCE_ESCAPE:
        if (byte == '[')
            return SEQUENCE_CONTROL;
        if (byte && strchr("]PX^_", byte))
            return SEQUENCE_STRING;
        return (byte >= ' ' && byte < '0') || (byte == 'O' && sequence->is_input)
                   ? SEQUENCE_SHORT
                   : SEQUENCE_OUTSIDE;
    case SEQUENCE_SHORT:
        return byte < '0' ? SEQUENCE_SHORT : SEQUENCE_OUTSIDE;
    case SEQUENCE_CONTROL:
        return byte < '@' ? SEQUENCE_CONTROL : SEQUENCE_OUTSIDE;
    default:
        return byte == BELL ? SEQUENCE_OUTSIDE : SEQUENCE_STRING;
    }
}

/* A string ends with ESC \, which is simply the next sequence. */
enum sequence_part sequence_take(struct sequence *sequence, char byte)
{
    if (byte == ESCAPE) {
        sequence->state = SEQUENCE_ESCAPE;
        sequence->length = 0;
        return SEQUENCE_MIDDLE;
    }
    if (sequence->state == SEQUENCE_OUTSIDE || byte == CANCEL || byte == SUBSTITUTE) {
        sequence->state = SEQUENCE_OUTSIDE;
        return SEQUENCE_TEXT;
    }
    if (sequence->length < sizeof sequence->bytes)
        sequence->bytes[sequence->length++] = byte;
    sequence->state = next_state(sequence, (unsigned char)byte);
    return sequence->state == SEQUENCE_OUTSIDE ? SEQUENCE_END : SEQUENCE_MIDDLE;
}
