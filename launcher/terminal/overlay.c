#include "launcher/terminal/overlay.h"

#include "common/clock.h"
#include "common/memory.h"

enum {
    /* After this long, an ESC or the start of a string was a key and not part of a reply. */
    ESCAPE_MS = 100,
    STRING_MS = 2000,
    MAX_PENDING_KEYS = 64 * 1024, /* more is dropped, so the command cannot block our reading */
};

void overlay_set_text(struct overlay *overlay, const char *text)
{
    free(overlay->text);
    overlay->text = text ? memory_string(text) : NULL;
    overlay->hint = NULL;
    overlay->drawn = overlay->is_first = false;
    overlay->shown_ms = 0;
}

void overlay_set_hint(struct overlay *overlay, const char *hint)
{
    overlay->drawn &= overlay->is_inline || hint == overlay->hint;
    overlay->hint = hint;
}

void overlay_draw(struct overlay *overlay, struct buffer *output)
{
    if (!overlay->active) {
        overlay->active = true;
        overlay->is_first = clock_ms() - overlay->closed_ms > OVERLAY_GRACE_MS;
        if (overlay->is_inline)
            screen_write_reset(output);
        else
            screen_write_save(&overlay->screen, output);
        buffer_format(output, "\a");
    }
    if (overlay->drawn)
        return;
    overlay->drawn = true;
    if (!overlay->is_inline)
        screen_write_clear(output);
    buffer_format(output, "\r\n%s", overlay->text);
    if (overlay->hint && !overlay->is_inline)
        buffer_format(output, "\r\n%s ", overlay->hint);
}

bool overlay_hide(struct overlay *overlay, struct buffer *output)
{
    overlay->active = overlay->drawn = false;
    overlay->shown_ms = 0;
    overlay->closed_ms = clock_ms();
    return !overlay->is_inline && screen_write_restore(&overlay->screen, output);
}

/* Tells whether a sequence is a key: an arrow, a function key, or an encoded letter. */
static bool is_key(const struct escape *sequence, char last)
{
    return sequence->bytes[0] == 'O' || (sequence->bytes[0] == '[' && sequence->bytes[1] != '?' &&
                                         last && strchr("ABCD~u_", last));
}

/* An unfinished CSI sequence never expires: a reply can end in `y`, which would be an answer. */
static void expire_sequence(struct overlay *overlay, int64_t now)
{
    struct escape *input = &overlay->input;
    const int64_t pause = now - overlay->input_ms;
    if (input->state != ESCAPE_CSI &&
        pause > (input->state == ESCAPE_STRING ? STRING_MS : ESCAPE_MS))
        input->state = ESCAPE_GROUND;
    input->is_input = true;
    overlay->input_ms = now;
}

static void pass_all(struct overlay *overlay, struct reader input, int64_t now, struct buffer *keys)
{
    bool typed = false;
    for (size_t i = 0; i < input.length; i++) {
        const enum escape_part part = escape_feed(&overlay->input, input.data[i]);
        typed |=
            part == ESCAPE_TEXT || (part == ESCAPE_END && is_key(&overlay->input, input.data[i]));
    }
    /* Many people follow `y` with Enter, which the command might take for a yes of its own. */
    if (!reader_is(input, "\r") || now - overlay->closed_ms > OVERLAY_GRACE_MS)
        buffer_add(keys, input.data, input.length);
    if (typed)
        overlay->closed_ms = 0;
    if (typed && overlay->listener.on_keystroke)
        overlay->listener.on_keystroke(overlay->listener.context);
}

void overlay_route_input(struct overlay *overlay, struct reader input, struct buffer *keys)
{
    const int64_t now = clock_ms();
    expire_sequence(overlay, now);
    if (!overlay->active) {
        pass_all(overlay, input, now, keys);
        return;
    }
    /* The command still gets the terminal's replies, Ctrl-C, Ctrl-Z, and keys typed ahead. */
    const int64_t age = overlay->shown_ms ? now - overlay->shown_ms : 0;
    const bool is_for_command = (overlay->is_first && age < OVERLAY_GRACE_MS) ||
                                reader_is(input, "\003") || reader_is(input, "\032");
    const bool continues = overlay->input.state != ESCAPE_GROUND;
    for (size_t i = 0; i < input.length; i++) {
        const enum escape_part part = escape_feed(&overlay->input, input.data[i]);
        const bool is_reply = part != ESCAPE_TEXT && !reader_is(input, "\033");
        if ((is_for_command || is_reply) && keys->length < MAX_PENDING_KEYS)
            buffer_add(keys, &input.data[i], 1);
    }
    overlay->listener.on_input(overlay->listener.context, continues ? reader_of("") : input, age);
}
