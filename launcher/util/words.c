#include "launcher/util/words.h"

#include "common/buffer.h"

#include <ctype.h>
#include <fnmatch.h>
#include <pwd.h>

enum { MAX_NESTING = 16 };

static const char SYNTAX_HINT[] =
    "write plain words, with quotes around any of | & ; < > ( ) { } $";
static const char VARIABLE_HINT[] = "write a variable as $NAME, ${NAME} or ${NAME:-OTHER}";

struct splitter {
    const char *next;
    struct strings words;
    struct buffer word;
    bool in_word;    /* quotes begin a word even if they are empty */
    bool is_skipped; /* inside the unused OTHER of ${NAME:-OTHER}, which is only checked */
    unsigned nesting;
    struct error *error;
};

static bool read_until(struct splitter *splitter, char end, bool quoted);

static void add_bytes(struct splitter *splitter, const char *bytes, size_t length)
{
    if (splitter->is_skipped)
        return;
    buffer_add(&splitter->word, bytes, length);
    splitter->in_word = true;
}

static void end_word(struct splitter *splitter)
{
    if (!splitter->in_word || splitter->is_skipped)
        return;
    buffer_add(&splitter->word, "", 1);
    memory_strings_add(&splitter->words, buffer_bytes(&splitter->word).data);
    buffer_free(&splitter->word);
    splitter->in_word = false;
}

static void add_value(struct splitter *splitter, struct reader value, bool quoted)
{
    for (size_t i = 0; i < value.length; i++) {
        if (!quoted && strchr(" \t\n", value.data[i]))
            end_word(splitter);
        else
            add_bytes(splitter, value.data + i, 1);
    }
}

static const char *require_variable(const struct splitter *splitter, const char *name)
{
    if (splitter->is_skipped)
        return "";
    const char *value = getenv(name);
    if (!value)
        error_format(splitter->error, "%s is not set; write ${%s:-OTHER}, or '$' in quotes", name,
                     name);
    return value;
}

static bool add_variable(struct splitter *splitter, const char *name, bool quoted)
{
    const char *value = require_variable(splitter, name);
    if (!value)
        return false;
    add_value(splitter, reader_of(value), quoted);
    return true;
}

/* Reads the #PREFIX}, ##PREFIX}, %SUFFIX} or %%SUFFIX} after a variable's name. */
static bool read_trimming(struct splitter *splitter, const char *name, bool quoted)
{
    const bool from_start = splitter->next[0] == '#';
    const bool longest = splitter->next[1] == splitter->next[0];
    const char *start = splitter->next + 1 + longest;
    const char *end = start + strcspn(start, "}$`'\"");
    if (*end != '}')
        return error_set(splitter->error, VARIABLE_HINT);
    splitter->next = end + 1;
    const char *value = require_variable(splitter, name);
    if (!value)
        return false;
    AUTO_FREE char *pattern = memory_checked(strndup(start, (size_t)(end - start)));
    const size_t length = strlen(value);
    struct reader kept = {value, length};
    for (size_t cut = 0; cut <= length; cut++) {
        AUTO_FREE char *part =
            memory_checked(strndup(from_start ? value : value + length - cut, cut));
        if (fnmatch(pattern, part, 0) != 0)
            continue;
        kept = (struct reader){from_start ? value + cut : value, length - cut};
        if (!longest)
            break;
    }
    add_value(splitter, kept, quoted);
    return true;
}

/* Reads a variable's name. Returns an empty string if no name is next. */
static char *read_name(struct splitter *splitter)
{
    const char *start = splitter->next;
    while (!isdigit((unsigned char)*start) &&
           (isalnum((unsigned char)*splitter->next) || *splitter->next == '_'))
        splitter->next++;
    return memory_checked(strndup(start, (size_t)(splitter->next - start)));
}

/* Reads the :-OTHER} or :+OTHER} after a variable's name, with or without the colon. */
static bool read_alternative(struct splitter *splitter, const char *name, bool quoted)
{
    const bool empty_is_unset = *splitter->next == ':';
    const char sign = splitter->next[empty_is_unset];
    if (!sign || !strchr("-+=?", sign))
        return error_set(splitter->error, VARIABLE_HINT);
    if (splitter->nesting == MAX_NESTING)
        return error_set(splitter->error, "variables nest at most %d deep", MAX_NESTING);
    splitter->next += empty_is_unset + 1;
    const char *value = getenv(name);
    const bool is_set = value && (*value || !empty_is_unset);
    const bool was_skipped = splitter->is_skipped;
    splitter->is_skipped |= sign == '+' ? !is_set : is_set;
    splitter->nesting++;
    if (!read_until(splitter, '}', quoted))
        return false;
    splitter->nesting--;
    splitter->is_skipped = was_skipped;
    if (!is_set && sign == '?' && !was_skipped)
        return error_set(splitter->error, "%s is not set", name);
    if (is_set && sign != '+')
        return add_variable(splitter, name, quoted);
    return true;
}

static bool read_dollar(struct splitter *splitter, bool quoted)
{
    if (*splitter->next == '(')
        return error_set(splitter->error, SYNTAX_HINT);
    const bool braced = *splitter->next == '{';
    splitter->next += braced;
    AUTO_FREE char *name = read_name(splitter);
    if (braced && !*name)
        return error_set(splitter->error, VARIABLE_HINT);
    if (braced && (*splitter->next == '#' || *splitter->next == '%'))
        return read_trimming(splitter, name, quoted);
    if (braced && *splitter->next != '}')
        return read_alternative(splitter, name, quoted);
    splitter->next += braced;
    if (*name)
        return add_variable(splitter, name, quoted);
    const size_t second_dollar = *splitter->next == '$';
    add_bytes(splitter, "$$", 1 + second_dollar);
    splitter->next += second_dollar;
    return true;
}

/* A tilde is expanded at the start of a word, and in a first word such as --path=~/a:~/b. */
static bool is_tilde_prefix(const struct splitter *splitter)
{
    const struct reader word = buffer_bytes(&splitter->word);
    if (word.length == 0)
        return !splitter->in_word;
    const char last = word.data[word.length - 1];
    return splitter->words.count == 0 && (last == '=' || last == ':') && reader_contains(word, '=');
}

static const char *home_of(const char *user)
{
    const char *home = *user ? NULL : getenv("HOME");
    if (home)
        return home;
    const struct passwd *account = *user ? getpwnam(user) : getpwuid(geteuid());
    return account ? account->pw_dir : NULL;
}

static void read_tilde(struct splitter *splitter)
{
    const size_t length = strcspn(splitter->next, splitter->nesting ? "/: \t}" : "/: \t");
    AUTO_FREE char *user = memory_checked(strndup(splitter->next, length));
    const char *home = NULL;
    if (is_tilde_prefix(splitter))
        home = home_of(user);
    if (!home) {
        add_bytes(splitter, "~", 1);
        return;
    }
    add_bytes(splitter, home, strlen(home));
    splitter->next += length;
}

static bool read_backslash(struct splitter *splitter, bool quoted)
{
    const char *escaped = splitter->next;
    if (!*escaped)
        return error_set(splitter->error, "it ends with a backslash");
    splitter->next++;
    if (quoted && !strchr("$`\"\\\n", *escaped))
        add_bytes(splitter, "\\", 1);
    if (*escaped != '\n')
        add_bytes(splitter, escaped, 1);
    return true;
}

static bool read_single_quotes(struct splitter *splitter)
{
    const char *end = strchr(splitter->next, '\'');
    if (!end)
        return error_set(splitter->error, "a closing ' is missing");
    add_bytes(splitter, splitter->next, (size_t)(end - splitter->next));
    splitter->next = end + 1;
    return true;
}

static bool read_next(struct splitter *splitter, bool quoted)
{
    const char c = *splitter->next++;
    if (c == '\\')
        return read_backslash(splitter, quoted);
    if (c == '$')
        return read_dollar(splitter, quoted);
    if (c == '"') {
        add_bytes(splitter, "", 0);
        return read_until(splitter, '"', true);
    }
    if (c == '`' || (!quoted && splitter->nesting == 0 && strchr("|&;<>(){}\n", c)))
        return error_set(splitter->error, SYNTAX_HINT);
    if (!quoted && c == '\'')
        return read_single_quotes(splitter);
    if (!quoted && c == '~')
        read_tilde(splitter);
    else if (!quoted && isblank((unsigned char)c))
        end_word(splitter);
    else
        add_bytes(splitter, &c, 1);
    return true;
}

/* Reads up to and including the character `end`. */
static bool read_until(struct splitter *splitter, char end, bool quoted)
{
    while (*splitter->next != end) {
        if (!*splitter->next)
            return error_set(splitter->error, "a closing %c is missing", end);
        if (!read_next(splitter, quoted))
            return false;
    }
    splitter->next++;
    return true;
}

bool words_split(const char *text, struct strings *out, struct error *error)
{
    struct splitter splitter = {.next = text, .error = error};
    const bool valid = read_until(&splitter, '\0', false);
    end_word(&splitter);
    if (valid)
        memory_strings_add_all(out, &splitter.words);
    memory_strings_free(&splitter.words);
    buffer_free(&splitter.word);
    return valid;
}

char *words_quote(const char *word)
{
    static const char PLAIN[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+,:@";
    if (*word && word[strspn(word, PLAIN)] == '\0')
        return memory_string(word);
    AUTO_FREE char *escaped = memory_replaced(word, "'", "'\\''");
    return memory_format("'%s'", escaped);
}
