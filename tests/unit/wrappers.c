#include "launcher/config/wrappers.h"

#include "launcher/util/words.h"
#include "tests/unit/support.h"

static struct wrapped innermost(const char *line, struct strings *command)
{
    cr_assert(words_split(line, command, NULL));
    struct wrapped program = wrappers_first(command);
    while (wrappers_next(command, &program))
        continue;
    return program;
}

Test(wrappers, finds_the_program_and_its_word)
{
    static const struct {
        const char *line;
        const char *name;
        size_t index;
    } CASES[] = {
        {"/bin/claude -p", "claude", 0},
        {"timeout --signal KILL -vk5 -- 1h claude", "claude", 6},
        {"timeout --kill-after=5 -vs INT 1h claude", "claude", 5},
        {"env -iu codex - A=b=c ./claude", "claude", 5},
        {"nice -5 time -f %e -o codex claude", "claude", 7},
        {"ionice -c2 -n 7 stdbuf -o L nohup setsid -w claude", "claude", 10},
        {"npx -y @openai/codex@0.1 exec", "codex", 2},
        {"npx -p @openai/codex codex", "codex", 3},
        {"npx @someone/claude", "@someone/claude", 1},
        {"bunx --bun opencode-ai@latest", "opencode", 2},
        {"bun x @github/copilot", "copilot", 2},
        {"pnpm --silent dlx @google/gemini-cli", "gemini", 3},
        {"uvx --python 3.12 --from aider-chat aider", "aider", 5},
        {"uv tool run aider-chat==0.86", "aider", 3},
        {"node -r x /lib/node_modules/@anthropic-ai/claude-code/cli.js", "claude", 3},
        {"node /usr/bin/gemini", "gemini", 1},
        {"node node_modules/@openai/codex/node_modules/x/a.js", "a.js", 1},
        {"node -e claude", "node", 0},
        {"pnpm add @openai/codex", "pnpm", 0},
        {"env -S claude", "env", 0},
        {"timeout claude", "timeout", 0},
        {"timeout -k", "timeout", 0},
        {"timeout 5 grep claude", "grep", 2},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        AUTO_STRINGS struct strings command = {0};
        const struct wrapped program = innermost(CASES[i].line, &command);
        cr_expect_str_eq(program.name, CASES[i].name, "%s", CASES[i].line);
        cr_expect_eq(program.index, CASES[i].index, "%s", CASES[i].line);
    }
}

static bool guesses_claude(const char *line)
{
    AUTO_STRINGS struct strings command = {0};
    const struct wrapped program = innermost(line, &command);
    AUTO_STRINGS struct strings names = wrappers_guess(&command, &program);
    return memory_strings_have(&names, "claude");
}

Test(wrappers, guesses_only_programs)
{
    cr_expect(guesses_claude("nice bash -lc 'cat a | A=1 npx @anthropic-ai/claude-code -p'"));
    cr_expect(guesses_claude("env -S 'claude -p'"));
    cr_expect(guesses_claude("xargs -n 1 claude"));
    cr_expect(guesses_claude("npm exec -- @anthropic-ai/claude-code"));
    cr_expect_not(guesses_claude("npm install @anthropic-ai/claude-code"));
    cr_expect_not(guesses_claude("sh -c 'grep claude file'"));
    cr_expect_not(guesses_claude("grep claude file"));
}
