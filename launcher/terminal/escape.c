#include "launcher/terminal/escape.h"

enum { BELL = 0x07, CANCEL = 0x18, SUBSTITUTE = 0x1a, ESCAPE = 0x1b };

static enum escape_state next_state(const struct escape *sequence, unsigned char byte)
{
    switch (sequence->state) {
    case ESCAPE_AFTER_ESC:
        if (byte == '[')
            return ESCAPE_CSI;
        if (byte && strchr("]PX^_", byte))
            return ESCAPE_STRING;
        if ((byte >= ' ' && byte < '0') || (byte == 'O' && sequence->is_input))
            return ESCAPE_INTERMEDIATE;
        return ESCAPE_GROUND;
    case ESCAPE_INTERMEDIATE:
        return byte < '0' ? ESCAPE_INTERMEDIATE : ESCAPE_GROUND;
    case ESCAPE_CSI:
        return byte < '@' ? ESCAPE_CSI : ESCAPE_GROUND;
    default:
        return byte == BELL ? ESCAPE_GROUND : ESCAPE_STRING;
    }
}

/* A string ends with ESC \, which is simply the next sequence. */
enum escape_part escape_feed(struct escape *sequence, char byte)
{
    if (byte == ESCAPE) {
        sequence->state = ESCAPE_AFTER_ESC;
        sequence->length = 0;
        return ESCAPE_MIDDLE;
    }
    if (sequence->state == ESCAPE_GROUND || byte == CANCEL || byte == SUBSTITUTE) {
        sequence->state = ESCAPE_GROUND;
        return ESCAPE_TEXT;
    }
    if (sequence->length < sizeof sequence->bytes)
        sequence->bytes[sequence->length++] = byte;
    sequence->state = next_state(sequence, (unsigned char)byte);
    return sequence->state == ESCAPE_GROUND ? ESCAPE_END : ESCAPE_MIDDLE;
}
