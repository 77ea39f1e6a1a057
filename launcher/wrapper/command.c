#include "launcher/wrapper/command.h"

#include "launcher/util/words.h"

#include <fcntl.h>
#include <sys/wait.h>

enum { MAX_OUTPUT = 256 * 1024 * 1024 };

bool command_is_listed(const char *word, const char *list)
{
    for (struct reader rest = reader_of(list); rest.length > 0;) {
        if (reader_equals(reader_item(&rest, ' '), reader_of(word)))
            return true;
    }
    return false;
}

static void add_arguments(struct git_command *command, char *const *arguments)
{
    static const char WITH_VALUE[] =
        "-C -c --git-dir --work-tree --namespace --super-prefix --config-env --attr-source";
    for (bool is_value = false; *arguments && (is_value || **arguments == '-'); arguments++) {
        memory_strings_add(&command->globals, *arguments);
        is_value = !is_value && command_is_listed(*arguments, WITH_VALUE);
    }
    for (; *arguments; arguments++)
        memory_strings_add(&command->words, *arguments);
    command->name = command->words.count ? command->words.items[0] : NULL;
}

struct git_command command_parse(const char *git, char *const *arguments)
{
    struct git_command command = {.git = git};
    add_arguments(&command, arguments);
    return command;
}

bool command_expand_alias(struct git_command *command)
{
    AUTO_FREE char *key = memory_format("alias.%s", command->name);
    AUTO_FREE char *alias = command_query_line(command, (const char *[]){"config", key, NULL});
    if (!alias || !*alias)
        return false;
    AUTO_STRINGS struct strings words = {0};
    if (*alias == '!')
        memory_strings_add(&words, "!");
    else if (!words_split(alias, &words, NULL))
        return false;
    if (words.count == 0)
        return false;
    for (size_t i = 1; i < command->words.count; i++)
        memory_strings_add(&words, command->words.items[i]);
    memory_strings_free(&command->words);
    add_arguments(command, words.items);
    return true;
}

bool command_has_option(const struct git_command *command, const char *list)
{
    for (char *const *word = command->words.items; *word && strcmp(*word, "--") != 0; word++) {
        if (command_is_listed(*word, list))
            return true;
    }
    return false;
}

static _Noreturn void exec_query(const struct git_command *command, const char *const *words,
                                 int output)
{
    struct strings line = {0};
    memory_strings_add(&line, "git");
    memory_strings_add_all(&line, &command->globals);
    for (; *words; words++)
        memory_strings_add(&line, *words);
    const int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(null, STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(null, STDERR_FILENO);
    execv(command->git, line.items);
    _exit(ERROR_EXIT_STATUS);
}

bool command_query(const struct git_command *command, const char *const *words, struct buffer *out)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        error_fatal("cannot make a pipe: %m");
    const pid_t child = fork();
    if (child < 0)
        error_fatal("cannot start git: %m");
    if (child == 0)
        exec_query(command, words, ends[1]);
    close(ends[1]);
    const bool is_read = buffer_read_file(out, ends[0], MAX_OUTPUT);
    close(ends[0]);
    int status = -1;
    waitpid(child, &status, 0);
    return is_read && status == 0;
}

char *command_query_line(const struct git_command *command, const char *const *words)
{
    AUTO_BUFFER struct buffer output = {0};
    if (!command_query(command, words, &output))
        return NULL;
    if (output.length == 0)
        return NULL;
    return memory_format("%.*s", (int)output.length - 1, buffer_bytes(&output).data);
}
