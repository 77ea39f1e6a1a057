/* `sbx-net trust`: shows a project's .sbx-net.ini, and accepts exactly the bytes that it showed. */
#include "launcher/config/trust.h"

#include "allowlist/file.h"
#include "common/text.h"
#include "launcher/commands/commands.h"
#include "launcher/commands/shared.h"
#include "launcher/config/load.h"
#include "launcher/config/settings.h"
#include "launcher/util/line_diff.h"

static const struct usage USAGE = {
    "trust",
    "Usage: sbx-net trust [OPTIONS]\n"
    "Shows this project's .sbx-net.ini, and accepts it as it is now. Exits with 1 if you "
    "decline.\nAccepted versions are remembered, and a new one is shown as a diff.\n",
    false,
    COMMANDS_USAGE_STATUS,
};

enum { CONTEXT_LINES = 3 };

struct trust_options {
    bool yes;
    bool forgets_others;
};

static const struct option_spec OPTIONS[] = {
    {"yes", NULL, options_flag, offsetof(struct trust_options, yes), .help = "do not ask"},
    {"forget-others", NULL, options_flag, offsetof(struct trust_options, forgets_others),
     .help = "no longer accept any other version"},
    {0},
};

/* No line is truncated, since the hidden part could hold any setting. */
static void print_lines(char sign, struct reader text)
{
    while (text.length > 0) {
        const struct reader line = file_next_line(&text);
        AUTO_FREE char *plain = memory_checked(strndup(line.data, line.length));
        AUTO_FREE char *shown = memory_zeroed(TEXT_ESCAPED_SIZE(line.length + 1));
        for (char *tab = strchr(plain, '\t'); tab; tab = strchr(tab, '\t'))
            *tab = ' ';
        text_for_terminal(plain, shown, TEXT_ESCAPED_SIZE(line.length + 1));
        printf("  %c %s\n", sign, shown);
    }
}

/* Returns false if there is nothing to compare with. */
static bool print_changes(const struct trust *trust)
{
    AUTO_BUFFER struct buffer last = {0};
    AUTO_LINE_DIFF struct line_diff diff = {0};
    if (trust->state == TRUST_TRUSTED)
        return false;
    if (!trust_read_last_version(trust, &last))
        return false;
    if (!line_diff_compute(buffer_bytes(&last), buffer_bytes(&trust->text), &diff))
        return false;
    print_line("Compared with the version last used:");
    for (struct line_range hunk = {0}; line_diff_next_hunk(&diff, CONTEXT_LINES, &hunk);) {
        printf("  @ line %zu\n", hunk.new_start + 1);
        struct reader line;
        for (char sign; (sign = line_diff_take_line(&diff, &hunk, &line));)
            print_lines(sign, line);
    }
    return true;
}

static void print_project_file(const struct trust *trust)
{
    print_line(trust->state == TRUST_GONE ? "%s is gone, and its settings with it." : "%s:",
               trust->path);
    if (!print_changes(trust))
        print_lines('|', buffer_bytes(&trust->text));
    if (trust->state != TRUST_GONE)
        print_line("sha256: %s", trust->hash);
    fflush(stdout);
}

int commands_trust(char *const *arguments)
{
    AUTO_CONFIG struct config config = {0};
    struct trust_options options = {0};
    const struct option_group groups[] = {
        {"Options", OPTIONS, .target = &options}, settings_sources_group(&config.settings), {0}};
    AUTO_STRINGS struct strings operands = options_parse(&USAGE, groups, arguments);
    if (operands.count > 0)
        options_fail(&USAGE, "for another project, use --workspace FOLDER");

    struct error error;
    AUTO_TRUST struct trust trust = {0};
    if (!config_load(&config, CONFIG_PERSONAL, NULL, &error))
        return shared_fail(&error);
    if (!trust_find(&config.xdg, &config.project, TRUST_TO_LOOK, &trust, &error))
        return shared_fail(&error);
    if (trust.state == TRUST_NO_FILE)
        return shared_fail(&(struct error){"this project has no .sbx-net.ini"});
    print_project_file(&trust);
    if (!config_try_project_file(&config, buffer_bytes(&trust.text), trust.path, &error))
        return shared_fail(&error);
    if (trust.state != TRUST_TRUSTED && !options.yes) {
        if (!isatty(STDIN_FILENO))
            options_fail(&USAGE, "there is no terminal to ask on; to accept it, add --yes");
        if (!shared_confirm("Trust this?"))
            return 1;
    }
    if (!trust_accept(&trust, &error))
        return shared_fail(&error);
    if (options.forgets_others) {
        if (!trust_forget_other_versions(&trust, &error))
            return shared_fail(&error);
    }
    print_line("Trusted.");
    return 0;
}
