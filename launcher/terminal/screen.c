#include "launcher/terminal/screen.h"

#include "common/memory.h"
#include "common/text.h"

#define CSI "\033["

/* The private modes that an overlay depends on, with the values it needs: their defaults. */
static const struct {
    unsigned number;
    bool set;
} MODES[] = {
    {7, true},     /* wrapping, without which the end of a long name is lost */
    {69, false},   /* left and right margins */
    {1000, false}, /* mouse reports: presses and releases */
    {1002, false}, /* mouse reports: drags */
    {1003, false}, /* mouse reports: all movement */
    {1004, false}, /* focus reports */
    {9001, false}, /* keys as Windows input records */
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

static void follow_private_modes(struct screen *screen, struct reader parameters, bool set)
{
    if (!reader_skip(&parameters, "?"))
        return;
    while (parameters.length > 0) {
        const struct reader item = reader_item(&parameters, ';');
        uint64_t number;
        if (text_to_number(item.data, item.length, UINT16_MAX, &number))
            follow_mode(screen, number, set);
    }
}

/* `whole` is the sequence without its ESC. */
static void follow_sequence(struct screen *screen, struct reader whole, char last)
{
    if (whole.length == 1 && last == 'c') { /* a full reset */
        *screen = (struct screen){0};
        return;
    }
    struct reader rest = {whole.data, whole.length - 1};
    if (!reader_skip(&rest, "["))
        return;
    if (last == 'h' || last == 'l')
        follow_private_modes(screen, rest, last == 'h');
    else if (last == 'u' && rest.length > 0 && (rest.data[0] == '>' || rest.data[0] == '='))
        screen->kitty_keys = true;
    else if (last == 'r' && !reader_contains(rest, '?') && !reader_contains(rest, '$'))
        reader_to_string(whole, screen->margins, sizeof screen->margins);
}

/* Returns how many bytes of a UTF-8 character are missing after `byte`, if `left` were before. */
static unsigned utf8_left_after(unsigned left, uint8_t byte)
{
    if (byte < 0x80)
        return 0;
    if (byte < 0xc0)
        return left > 0 ? left - 1 : 0;
    if (byte < 0xe0)
        return 1;
    return byte < 0xf0 ? 2 : 3;
}

void screen_follow(struct screen *screen, struct reader output)
{
    struct escape *sequence = &screen->sequence;
    for (uint8_t byte; reader_u8(&output, &byte);) {
        screen->utf8_left = utf8_left_after(screen->utf8_left, byte);
        if (byte != '\033' && sequence->state == ESCAPE_GROUND)
            continue;
        if (escape_feed(sequence, (char)byte) == ESCAPE_END)
            follow_sequence(screen, (struct reader){sequence->bytes, sequence->length}, (char)byte);
    }
}

bool screen_is_at_boundary(const struct screen *screen)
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

/* Both ESC 7 and mode 1049 save the cursor, with its colours and character sets. */
void screen_write_save(const struct screen *screen, struct buffer *out)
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

bool screen_write_restore(const struct screen *screen, struct buffer *out)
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
