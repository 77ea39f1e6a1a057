#include "launcher/config/wrappers.h"

#include "common/reader.h"
#include "common/text.h"

enum target { TARGET_COMMAND, TARGET_PACKAGE, TARGET_SCRIPT };

/* Each list is of words with a space between them. An option that is not listed takes no value. */
struct wrapper {
    const char *names;
    const char *subcommand;
    enum target target;
    unsigned operands; /* between the options and the target, such as a duration */
    const char *value_options;
    const char *text_options; /* with one of these, the next operand is not the target */
};

#define UV_OPTIONS                                                                               \
    "--from -w --with --with-editable --with-requirements -p --python -c --constraints --index " \
    "--default-index -i --index-url --extra-index-url -f --find-links --env-file --directory "   \
    "--project --cache-dir --config-file --exclude-newer --prerelease --resolution --group "     \
    "--extra"

static const struct wrapper WRAPPERS[] = {
    {"timeout", "", TARGET_COMMAND, 1, "-k --kill-after -s --signal", ""},
    {"env", "", TARGET_COMMAND, 0, "-u --unset -C --chdir -a --argv0", "-S --split-string"},
    {"nice", "", TARGET_COMMAND, 0, "-n --adjustment", ""},
    {"nohup setsid", "", TARGET_COMMAND, 0, "", ""},
    {"stdbuf", "", TARGET_COMMAND, 0, "-i --input -o --output -e --error", ""},
    {"ionice", "", TARGET_COMMAND, 0, "-c --class -n --classdata", "-p --pid -P --pgid -u --uid"},
    {"time", "", TARGET_COMMAND, 0, "-f --format -o --output", ""},
    {"taskset", "", TARGET_COMMAND, 1, "", "-p --pid"},
    {"npx", "", TARGET_PACKAGE, 0,
     "-p --package -w --workspace --registry --cache --prefix --userconfig --loglevel",
     "-c --call"},
    {"bunx", "", TARGET_PACKAGE, 0, "-p --package", ""},
    {"bun", "x", TARGET_PACKAGE, 0, "-p --package", ""},
    {"pnpx", "", TARGET_PACKAGE, 0, "--package --allow-build", "-c --shell-mode"},
    {"pnpm", "dlx", TARGET_PACKAGE, 0, "--package --allow-build -C --dir", "-c --shell-mode"},
    {"pnpm", "exec", TARGET_COMMAND, 0, "-F --filter -C --dir", "-c --shell-mode"},
    {"yarn", "dlx", TARGET_PACKAGE, 0, "-p --package", ""},
    {"uvx", "", TARGET_PACKAGE, 0, UV_OPTIONS, ""},
    {"uv", "tool run", TARGET_PACKAGE, 0, UV_OPTIONS, ""},
    {"uv", "run", TARGET_COMMAND, 0, UV_OPTIONS, ""},
    {"pipx", "run", TARGET_PACKAGE, 0, "--spec --python --pip-args -i --index-url", ""},
    {"node nodejs bun", "", TARGET_SCRIPT, 0,
     "-r --require --import --loader -C --conditions --env-file", "-e --eval -p --print"},
};

static const struct {
    const char *package;
    const char *program;
} PACKAGES[] = {
    {"@anthropic-ai/claude-code", "claude"},
    {"@openai/codex", "codex"},
    {"@google/gemini-cli", "gemini"},
    {"@github/copilot", "copilot"},
    {"opencode-ai", "opencode"},
    {"aider-chat", "aider"},
};

static const char SHELLS[] = "sh bash dash zsh ksh fish";
static const char SHELL_PREFIXES[] = "exec command if then else while until do ! {";

/* These start a command somewhere among their arguments. */
static const char LAUNCHERS[] =
    "xargs strace script tmux screen watch flock chrt direnv mise dotenv op";

static bool is_listed(const char *list, const char *word)
{
    for (struct reader rest = reader_of(list); rest.length > 0;) {
        if (reader_equals(reader_item(&rest, ' '), reader_of(word)))
            return true;
    }
    return false;
}

enum option_kind { OPTION_COMPLETE, OPTION_NEEDS_VALUE, OPTION_HIDES_TARGET };

static enum option_kind classify_option(const struct wrapper *wrapper, const char *word)
{
    if (word[1] == '-') {
        AUTO_FREE char *name = memory_format("%.*s", (int)strcspn(word, "="), word);
        if (is_listed(wrapper->text_options, name))
            return OPTION_HIDES_TARGET;
        return is_listed(wrapper->value_options, word) ? OPTION_NEEDS_VALUE : OPTION_COMPLETE;
    }
    for (const char *letter = word + 1; *letter; letter++) {
        const char name[] = {'-', *letter, '\0'};
        if (is_listed(wrapper->text_options, name))
            return OPTION_HIDES_TARGET;
        if (is_listed(wrapper->value_options, name))
            return letter[1] ? OPTION_COMPLETE : OPTION_NEEDS_VALUE;
    }
    return OPTION_COMPLETE;
}

/* Returns the next operand's index. That is command->count or more if the target is not there. */
static size_t skip_options(const struct wrapper *wrapper, const struct strings *command, size_t at)
{
    for (; at < command->count && *command->items[at] == '-'; at++) {
        if (strcmp(command->items[at], "--") == 0)
            return at + 1;
        const enum option_kind kind = classify_option(wrapper, command->items[at]);
        if (kind == OPTION_HIDES_TARGET)
            return command->count;
        at += kind == OPTION_NEEDS_VALUE;
    }
    return at;
}

/* Returns the index of the wrapper's target, or else command->count or more. */
static size_t find_target(const struct wrapper *wrapper, const struct strings *command, size_t at)
{
    at = skip_options(wrapper, command, at);
    for (struct reader rest = reader_of(wrapper->subcommand); rest.length > 0;) {
        const struct reader word = reader_item(&rest, ' ');
        if (at >= command->count || !reader_equals(word, reader_of(command->items[at])))
            return command->count;
        at = skip_options(wrapper, command, at + 1);
    }
    at += wrapper->operands;
    const bool takes_assignments = strcmp(wrapper->names, "env") == 0;
    while (takes_assignments && at < command->count && strchr(command->items[at], '='))
        at++;
    return at;
}

/* A package keeps its scope, so that @someone/claude is not taken for the agent. */
static void name_package(const char *word, struct wrapped *program)
{
    const size_t scope = *word == '@';
    const size_t length = scope + strcspn(word + scope, "@=<>~[");
    snprintf(program->name, sizeof program->name, "%.*s", (int)length, word);
    for (size_t i = 0; i < COUNT_OF(PACKAGES); i++) {
        if (strcmp(program->name, PACKAGES[i].package) == 0)
            text_copy(program->name, sizeof program->name, PACKAGES[i].program);
    }
}

static void name_script(const char *word, struct wrapped *program)
{
    text_copy(program->name, sizeof program->name, basename(word));
    for (size_t i = 0; i < COUNT_OF(PACKAGES); i++) {
        AUTO_FREE char *folder = memory_format("node_modules/%s/", PACKAGES[i].package);
        const char *found = strstr(word, folder);
        if (found && !strstr(found + strlen(folder), "node_modules/"))
            text_copy(program->name, sizeof program->name, PACKAGES[i].program);
    }
}

static struct wrapped program_at(const struct strings *command, size_t index, enum target target)
{
    struct wrapped program = {.index = index};
    const char *word = command->items[index];
    if (target == TARGET_PACKAGE)
        name_package(word, &program);
    else if (target == TARGET_SCRIPT)
        name_script(word, &program);
    else
        text_copy(program.name, sizeof program.name, basename(word));
    return program;
}

struct wrapped wrappers_first(const struct strings *command)
{
    return program_at(command, 0, TARGET_COMMAND);
}

bool wrappers_next(const struct strings *command, struct wrapped *program)
{
    for (const struct wrapper *wrapper = WRAPPERS; wrapper < WRAPPERS + COUNT_OF(WRAPPERS);
         wrapper++) {
        if (!is_listed(wrapper->names, program->name))
            continue;
        const size_t index = find_target(wrapper, command, program->index + 1);
        if (index < command->count) {
            *program = program_at(command, index, wrapper->target);
            return true;
        }
    }
    return false;
}

static struct strings split_at(const char *text, const char *separators)
{
    struct strings parts = {0};
    AUTO_FREE char *copy = memory_string(text);
    char *rest = NULL;
    for (char *part = strtok_r(copy, separators, &rest); part;
         part = strtok_r(NULL, separators, &rest))
        memory_strings_add(&parts, part);
    return parts;
}

/* Adds the program of each simple command in a shell's text. Quoting is ignored. */
static void guess_from_text(const char *text, struct strings *names)
{
    AUTO_STRINGS struct strings commands = split_at(text, ";&|()`\n");
    for (size_t i = 0; i < commands.count; i++) {
        AUTO_STRINGS struct strings words = split_at(commands.items[i], " \t\"'");
        size_t at = 0;
        while (at < words.count &&
               (is_listed(SHELL_PREFIXES, words.items[at]) || strchr(words.items[at], '=')))
            at++;
        if (at == words.count)
            continue;
        struct wrapped program = program_at(&words, at, TARGET_COMMAND);
        while (wrappers_next(&words, &program))
            continue;
        memory_strings_add(names, program.name);
    }
}

struct strings wrappers_guess(const struct strings *command, const struct wrapped *program)
{
    struct strings names = {0};
    size_t at = program->index + 1;
    const bool is_npm_exec = strcmp(program->name, "npm") == 0 && at < command->count &&
                             is_listed("exec x", command->items[at]);
    const bool is_launcher = is_npm_exec || is_listed(LAUNCHERS, program->name);
    if (!is_launcher && !is_listed(SHELLS, program->name) && !is_listed("env npx", program->name))
        return names;
    for (; at < command->count; at++) {
        guess_from_text(command->items[at], &names);
        if (is_npm_exec)
            memory_strings_add(&names, program_at(command, at, TARGET_PACKAGE).name);
    }
    return names;
}
