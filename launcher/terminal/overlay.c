#include "launcher/terminal/overlay.h"

#include "common/clock.h"
#include "common/memory.h"

enum {
    /* After this long, an ESC or the start of a string was a key and not part of a reply. */
    ESCAPE_MS = 100,
    STRING_MS = 2000,
    MAX_PENDING_KEYS = 64 * 1024, /* a command that does not read cannot keep us from reading */
};

void dialog_set_text(struct dialog *dialog, const char *text)
{
    free(dialog->text);
    dialog->text = text ? memory_string(text) : NULL;
    dialog->hint = NULL;
    dialog->drawn = dialog->first = false;
    dialog->shown_ms = 0;
}

void dialog_set_hint(struct dialog *dialog, const char *hint)
{
    dialog->drawn &= dialog->in_line || hint == dialog->hint;
    dialog->hint = hint;
}

void dialog_draw(struct dialog *dialog, struct buffer *output)
{
    if (!dialog->up) {
        dialog->up = true;
        dialog->first = clock_ms() - dialog->closed_ms > DIALOG_GRACE_MS;
        if (dialog->in_line)
            screen_write_reset(output);
        else
            screen_write_borrow(&dialog->screen, output);
        buffer_format(output, "\a");
    }
    if (dialog->drawn)
        return;
    dialog->drawn = true;
    if (!dialog->in_line)
        screen_write_clear(output);
    buffer_format(output, "\r\n%s", dialog->text);
    if (dialog->hint && !dialog->in_line)
        buffer_format(output, "\r\n%s ", dialog->hint);
}

bool dialog_withdraw(struct dialog *dialog, struct buffer *output)
{
    dialog->up = dialog->drawn = false;
    dialog->shown_ms = 0;
    dialog->closed_ms = clock_ms();
    return !dialog->in_line && screen_write_return(&dialog->screen, output);
}

/* Arrows, function keys, and letters in the protocols that send them as sequences. */
static bool is_key(const struct sequence *sequence, char last)
{
    return sequence->bytes[0] == 'O' || (sequence->bytes[0] == '[' && sequence->bytes[1] != '?' &&
                                         last && strchr("ABCD~u_", last));
}

/* An unfinished control sequence never expires: a reply's last byte can be `y`. */
static void expire_sequence(struct dialog *dialog, int64_t now)
{
    struct sequence *input = &dialog->input;
    const int64_t pause = now - dialog->input_ms;
    if (input->state != SEQUENCE_CONTROL &&
        pause > (input->state == SEQUENCE_STRING ? STRING_MS : ESCAPE_MS))
        input->state = SEQUENCE_OUTSIDE;
    input->is_input = true;
    dialog->input_ms = now;
}

static void pass_all(struct dialog *dialog, struct reader input, int64_t now, struct buffer *keys)
{
    bool typed = false;
    for (size_t i = 0; i < input.length; i++) {
        const enum sequence_part part = sequence_take(&dialog->input, input.data[i]);
        typed |= part == SEQUENCE_TEXT ||
                 (part == SEQUENCE_END && is_key(&dialog->input, input.data[i]));
    }
    /* Many people follow `y` with Enter, which the command might take for a yes of its own. */
    if (!reader_is(input, "\r") || now - dialog->closed_ms > DIALOG_GRACE_MS)
        buffer_add(keys, input.data, input.length);
    if (typed)
        dialog->closed_ms = 0;
    if (typed && dialog->listener.on_keystroke)
        dialog->listener.on_keystroke(dialog->listener.context);
}

void dialog_sort_input(struct dialog *dialog, struct reader input, struct buffer *keys)
{
    const int64_t now = clock_ms();
    expire_sequence(dialog, now);
    if (!dialog->up) {
        pass_all(dialog, input, now, keys);
        return;
    }
    /* The command still gets the terminal's replies, Ctrl-C, Ctrl-Z, and what was typed for it. */
    const int64_t age = dialog->shown_ms ? now - dialog->shown_ms : 0;
    const bool theirs = (dialog->first && age < DIALOG_GRACE_MS) || reader_is(input, "\003") ||
                        reader_is(input, "\032");
    const bool continues = dialog->input.state != SEQUENCE_OUTSIDE;
    for (size_t i = 0; i < input.length; i++) {
        const bool is_reply = sequence_take(&dialog->input, input.data[i]) != SEQUENCE_TEXT &&
                              !reader_is(input, "\033");
        if ((theirs || is_reply) && keys->length < MAX_PENDING_KEYS)
            buffer_add(keys, &input.data[i], 1);
    }
    dialog->listener.on_input(dialog->listener.context, continues ? reader_of("") : input, age);
}
