/* Filters NuGet's and Maven's XML token by token, and leaves out whole elements. */
#include "launcher/tools/filter.h"

#include "common/memory.h"
#include "common/text.h"
#include "launcher/tools/credential.h"

/*
 * Maven's properties have free names, and often hold passwords. Maven's local repository has to
 * stay at the default path, where the project's cache is.
 */
static const char *const LEFT_OUT[] = {"clientCertificates", "servers", "proxies", "properties",
                                       "localRepository"};

struct document {
    struct buffer *out;
    size_t depth;
    size_t skipped_depth; /* the depth of the element being left out, or 0 */
    bool in_config;       /* NuGet's <config>, where an attribute names each setting */
};

static const char *after(const char *text, const char *mark)
{
    const char *found = strstr(text, mark);
    return found ? found + strlen(mark) : NULL;
}

/* Returns the end of the text, tag or comment at `text`, or NULL. */
static const char *end_of_token(const char *text)
{
    if (*text != '<')
        return text + strcspn(text, "<");
    if (text_starts_with(text, "<!--"))
        return after(text + strlen("<!--"), "-->");
    if (text_starts_with(text, "<![CDATA["))
        return after(text, "]]>");
    if (text[1] == '!') /* A document type can define entities, which may hold anything. */
        return NULL;
    for (const char *c = text; c;) {
        c += strcspn(c, "\"'>");
        if (!*c)
            return NULL;
        if (*c == '>')
            return c + 1;
        c = after(c + 1, *c == '"' ? "\"" : "'");
    }
    return NULL;
}

static bool has_secret_key(const char *tag)
{
    for (const char *c = after(tag, "key"); c; c = after(c, "key")) {
        c += strspn(c, " \t\r\n=");
        if (*c != '"' && *c != '\'')
            continue;
        const struct reader key = {c + 1, strcspn(c + 1, "\"'")};
        if (credential_is_name(key) || memmem(key.data, key.length, "proxy", strlen("proxy")))
            return true;
    }
    return false;
}

static bool is_left_out(const struct document *document, struct reader name, const char *tag)
{
    for (size_t i = 0; i < COUNT_OF(LEFT_OUT); i++) {
        if (reader_is(name, LEFT_OUT[i]))
            return true;
    }
    /* This covers Maven's <passphrase>, and NuGet's <apikeys> and <packageSourceCredentials>. */
    return credential_is_name(name) || (document->in_config && has_secret_key(tag));
}

static void open_element(struct document *document, const char *tag)
{
    const struct reader name = {tag + 1, strcspn(tag + 1, " \t\r\n/>")};
    document->depth++;
    if (document->depth == 2)
        document->in_config = reader_is(name, "config");
    if (document->skipped_depth == 0 && is_left_out(document, name, tag))
        document->skipped_depth = document->depth;
}

static bool add_token(struct document *document, char *token)
{
    if (text_starts_with(token, "<!--"))
        return true;
    const bool is_tag = *token == '<' && !strchr("!?", token[1]);
    const bool closes = is_tag && (token[1] == '/' || text_ends_with(token, "/>"));
    if (is_tag && token[1] != '/')
        open_element(document, token);
    if (document->skipped_depth == 0) {
        credential_strip_urls(token);
        buffer_format(document->out, "%s", token);
    }
    if (!closes)
        return true;
    if (document->depth == 0)
        return false;
    if (document->skipped_depth == document->depth)
        document->skipped_depth = 0;
    document->depth--;
    return true;
}

bool filter_xml(struct reader text, const struct strings *variables, struct buffer *out)
{
    (void)variables;
    AUTO_FREE char *copy = memory_format("%.*s", (int)text.length, text.length ? text.data : "");
    struct document document = {.out = out};
    for (const char *start = copy, *end; *start; start = end) {
        end = end_of_token(start);
        if (!end)
            return false;
        AUTO_FREE char *token = memory_checked(strndup(start, (size_t)(end - start)));
        if (!add_token(&document, token))
            return false;
    }
    return document.depth == 0;
}
