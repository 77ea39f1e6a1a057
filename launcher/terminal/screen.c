#include "launcher/terminal/screen.h"

#include "common/memory.h"
#include "common/text.h"

#define CSI "\033["

/* Private modes, and how each has to be while the screen is ours. That is also their default. */
static const struct {
    unsigned number;
    bool set;
} MODES[] = {
    {7, true},                                   /* wrap, or the end of a long name is lost */
    {69, false},                                 /* left and right margins */
    {1000, false},                               /* the mouse, in three degrees */
    {1002, false}, {1003, false}, {1004, false}, /* focus reports */
    {9001, false},                               /* keys as Windows input records */
};

static void follow_mode(struct screen *screen, uint64_t number, bool set)
{
    if (number == 47 || number == 1047 || number == 1049)
        screen->alternate = set;
    for (size_t i = 0; i < COUNT_OF(MODES); i++) {
        if (MODES[i].number == number)
            screen->flipped = (screen->flipped & ~(1U << i)) | (unsigned)(set != MODES[i].set) << i;
    }
}

static void follow_sequence(struct screen *screen, struct reader whole, char last)
{
    struct reader rest = {whole.data, whole.length - 1};
    uint64_t number;
    if (whole.length == 1 && last == 'c') { /* a full reset */
        *screen = (struct screen){0};
    } else if ((last == 'h' || last == 'l') && reader_skip(&rest, "[?")) {
        while (rest.length > 0) {
            const struct reader item = reader_item(&rest, ';');
            if (text_to_number(item.data, item.length, UINT16_MAX, &number))
                follow_mode(screen, number, last == 'h');
        }
    } else if (last == 'u' && (reader_skip(&rest, "[>") || reader_skip(&rest, "[="))) {
        screen->kitty_keys = true;
    } else if (last == 'r' && reader_skip(&rest, "[") && !reader_contains(rest, '?') &&
               !reader_contains(rest, '$')) {
        reader_to_string(whole, screen->margins, sizeof screen->margins);
    }
}

void screen_follow(struct screen *screen, struct reader output)
{
    struct escape *sequence = &screen->sequence;
    for (uint8_t byte; reader_u8(&output, &byte);) {
        if (byte >= 0xc0)
            screen->utf8_left = byte >= 0xf0 ? 3 : byte >= 0xe0 ? 2 : 1;
        else
            screen->utf8_left = byte >= 0x80 && screen->utf8_left ? screen->utf8_left - 1 : 0;
        if ((byte == '\033' || sequence->state != ESCAPE_GROUND) &&
            escape_feed(sequence, (char)byte) == ESCAPE_END)
            follow_sequence(screen, (struct reader){sequence->bytes, sequence->length}, (char)byte);
    }
}

bool screen_is_at_rest(const struct screen *screen)
{
    return screen->sequence.state == ESCAPE_GROUND && screen->utf8_left == 0;
}

static void write_cancel(struct buffer *out)
{
    /* Cancel a sequence, end a string, stop printing, leave VT52 mode, and unfreeze the display. */
    buffer_format(out, "\030\033\\" CSI "4i\033<" CSI "?2026l");
}

void screen_write_reset(struct buffer *out)
{
    write_cancel(out);
    buffer_format(out, CSI "m\033(B\017" CSI "?7h");
}

/* Either way the terminal saves the cursor, with its colours and character sets. */
void screen_write_borrow(const struct screen *screen, struct buffer *out)
{
    write_cancel(out);
    buffer_format(out, "%s%s", screen->alternate ? "\0337" : CSI "?1049h",
                  screen->kitty_keys ? CSI ">0u" : "");
    for (size_t i = 0; i < COUNT_OF(MODES); i++)
        buffer_format(out, CSI "?%u%c", MODES[i].number, MODES[i].set ? 'h' : 'l');
    buffer_format(out, CSI "r");
    screen_write_reset(out);
}

void screen_write_clear(struct buffer *out)
{
    buffer_format(out, CSI "H" CSI "2J");
}

bool screen_write_return(const struct screen *screen, struct buffer *out)
{
    screen_write_clear(out);
    for (size_t i = 0; i < COUNT_OF(MODES); i++) {
        if (screen->flipped & 1U << i)
            buffer_format(out, CSI "?%u%c", MODES[i].number, MODES[i].set ? 'l' : 'h');
    }
    if (*screen->margins)
        buffer_format(out, "\033%s", screen->margins);
    buffer_format(out, "%s%s", screen->kitty_keys ? CSI "<u" : "",
                  screen->alternate ? "\0338" : CSI "?1049l");
    return screen->alternate;
}
