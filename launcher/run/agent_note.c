#include "launcher/run/agent_note.h"

#include "common/text.h"
#include "launcher/backend/environment.h"
#include "launcher/inside/protocol.h"
#include "launcher/tools/tools.h"
#include "launcher/util/toml.h"

#include <jansson.h>

/* The note has no double quote, backslash or line break, so it is a TOML string as it stands. */
#define NOTE                                                                                     \
    "You are running in the sbx-net sandbox, which limits the hosts that you can reach and the " \
    "files that you can read and write. If a command fails with a network error, a permission "  \
    "error, a read-only file system or an unexpectedly missing file, run `sbx-net why` "         \
    "(the program is " INSIDE_PROGRAM "). "                                                      \
    "It shows what was refused, and the line that would allow it. Only the user can run that "   \
    "line, outside the sandbox. Ask them to, and do not retry or work around a refusal."

/* Agents are pointed at the whole folder, so it holds nothing else. */
#define NOTE_FOLDER TOOLS_FOLDER "/note"
#define NOTE_NAME "sandbox.md"
#define NOTE_FILE NOTE_FOLDER "/" NOTE_NAME

struct agent {
    struct run *run;
    struct tool_context tools;
};

static void report_untold(const struct agent *agent, const char *cause)
{
    const struct settings *settings = &agent->run->config.loaded.settings;
    if (!settings->quiet)
        error_report("%s is not told about the sandbox, as %s; --tell-agent off accepts that",
                     settings->profile, cause);
}

/* Behind a shell, the command's words are not the agent's. */
static bool takes_arguments(const struct agent *agent)
{
    return !agent->run->config.loaded.settings.skips_profile_args;
}

static bool is_in_container(const struct agent *agent)
{
    return settings_use_container(&agent->run->config.loaded.settings);
}

static bool has_argument_starting(const struct agent *agent, const char *start)
{
    const struct run_config *config = &agent->run->config;
    for (size_t i = config->loaded.settings.program_index + 1; i < config->command.count; i++) {
        if (text_starts_with(config->command.items[i], start))
            return true;
    }
    return false;
}

static void insert_argument(const struct agent *agent, const char *word)
{
    struct run_config *config = &agent->run->config;
    struct strings command = {0};
    for (size_t i = 0; i < config->command.count; i++) {
        memory_strings_add(&command, config->command.items[i]);
        if (i == config->loaded.settings.program_index)
            memory_strings_add(&command, word);
    }
    memory_strings_free(&config->command);
    config->command = command;
}

/* Returns the value that the command would get without the note, or NULL if that is empty. */
static char *variable_value(const struct agent *agent, const char *name)
{
    const struct run *run = agent->run;
    const struct environment_spec spec =
        run_sandbox_environment(&run->sandbox, &run->config.loaded.settings);
    AUTO_STRINGS struct strings environment = environment_build(environ, &spec);
    const char *variable = environment_find(&environment, name);
    const char *value = variable ? variable + strlen(name) + 1 : "";
    return *value ? memory_string(value) : NULL;
}

/* An `env` line with a value wins over the tools' variables, so the new value is such a line. */
static void set_variable(const struct agent *agent, const char *name, const char *value)
{
    AUTO_FREE char *variable = memory_format("%s=%s", name, value);
    memory_strings_add(&agent->run->config.loaded.settings.env, variable);
}

/* Fails if the file exists, but cannot be read. */
static bool read_system_file(const struct agent *agent, const char *path, struct buffer *out)
{
    if (access(path, F_OK) < 0)
        return errno == ENOENT;
    return tools_read(&agent->tools, path, out);
}

/* Returns the sandbox's copy of the agent's folder, or NULL. */
static const struct grant *find_state(const struct agent *agent)
{
    GRANTS_EACH(volume, &agent->run->config.grants.volumes) {
        if (volume->line->id == KEY_STATE && volume->line->layer == LAYER_PROFILE)
            return volume;
    }
    return NULL;
}

/*
 * Plans a symlink in a subfolder of the agent's state. The link stays in the sandbox's copy, but
 * leads nowhere in a run without the note. Fails if the subfolder is the host's, or is no folder.
 */
static bool link_from_state(const struct agent *agent, const char *subfolder, const char *name,
                            const char *target)
{
    const struct grant *state = find_state(agent);
    if (!state)
        return false;
    AUTO_FREE char *copy = path_join(state->volume_folder, subfolder);
    struct stat status;
    if (lstat(copy, &status) == 0 && !S_ISDIR(status.st_mode))
        return false;
    AUTO_FREE char *link = memory_format("%s/%s/%s", state->path.text, subfolder, name);
    if (mount_plan_base_of(agent->tools.plan, link)->kind != MOUNT_VOLUME)
        return false;
    mount_plan_add(agent->tools.plan, MOUNT_LINK, link, target);
    return true;
}

static bool add_to_claude_memory(const struct agent *agent)
{
    static const char PATH[] = "/etc/claude-code/CLAUDE.md";
    AUTO_BUFFER struct buffer text = {0};
    if (!read_system_file(agent, PATH, &text))
        return false;
    buffer_format(&text, "\n\n%s\n", NOTE);
    return tools_put_system_file(&agent->tools, PATH, buffer_bytes(&text));
}

/*
 * --append-system-prompt would not reach a resumed conversation. A rule starts faster than a file
 * in /etc, which needs a mirror, but a shell under the profile should find the state unchanged.
 */
static void tell_claude(const struct agent *agent)
{
    if ((takes_arguments(agent) || is_in_container(agent)) &&
        link_from_state(agent, "rules", "sbx-net.md", NOTE_FILE)) {
        tools_put_file(&agent->tools, NOTE_FILE, reader_of(NOTE "\n"));
        return;
    }
    if (is_in_container(agent))
        report_untold(agent, "its rules are not a folder of the sandbox's own");
    else if (!add_to_claude_memory(agent))
        report_untold(agent, "/etc/claude-code is hidden or writable");
}

/* `-c developer_instructions` would replace the value from any of the user's files. */
static void tell_codex(const struct agent *agent)
{
    static const char PATH[] = "/etc/codex/requirements.toml";
    static const char KEY[] = "additional_developer_instructions";
    if (is_in_container(agent))
        return; /* The note would cover the image's requirements, which cannot be read from here. */
    AUTO_BUFFER struct buffer file = {0};
    if (!read_system_file(agent, PATH, &file)) {
        report_untold(agent, "its requirements.toml cannot be read");
        return;
    }
    struct reader requirements = buffer_bytes(&file);
    reader_skip(&requirements, "\xef\xbb\xbf");
    AUTO_FREE char *existing = toml_top_level_value(requirements, KEY);
    if (existing) {
        report_untold(agent, "its requirements.toml has instructions already");
        return;
    }
    AUTO_BUFFER struct buffer text = {0};
    buffer_format(&text, "%s = \"%s\"\n", KEY, NOTE);
    buffer_add(&text, requirements.data, requirements.length);
    if (!tools_put_system_file(&agent->tools, PATH, buffer_bytes(&text)))
        report_untold(agent, "/etc/codex is hidden or writable");
}

/* With --include-directories, Gemini CLI would ask at each start whether to trust the folder. */
static void tell_gemini(const struct agent *agent)
{
    tools_put_file(&agent->tools, NOTE_FILE, reader_of(NOTE "\n"));
    tools_put_file(&agent->tools, NOTE_FOLDER "/gemini-extension.json",
                   reader_of("{\"name\": \"sbx-net\", \"version\": \"1.0.0\", "
                             "\"contextFileName\": \"" NOTE_NAME "\"}\n"));
    if (!link_from_state(agent, "extensions", "sbx-net", NOTE_FOLDER))
        report_untold(agent, "its extensions are not a folder of the sandbox's own");
}

static void tell_copilot(const struct agent *agent)
{
    static const char NAME[] = "COPILOT_CUSTOM_INSTRUCTIONS_DIRS";
    AUTO_FREE char *own = variable_value(agent, NAME);
    AUTO_FREE char *folders = memory_format("%s%s" NOTE_FOLDER, own ? own : "", own ? "," : "");
    tools_put_file(&agent->tools, NOTE_FOLDER "/sbx-net.instructions.md", reader_of(NOTE "\n"));
    set_variable(agent, NAME, folders);
}

/* opencode joins the `instructions` of all its sources of settings. */
static void tell_opencode(const struct agent *agent)
{
    static const char NAME[] = "OPENCODE_CONFIG_CONTENT";
    AUTO_FREE char *own = variable_value(agent, NAME);
    json_auto_t *config = own ? json_loads(own, 0, NULL) : json_object();
    if (!json_object_get(config, "instructions"))
        json_object_set_new(config, "instructions", json_array());
    json_t *files = json_object_get(config, "instructions");
    if (json_array_append_new(files, json_string(NOTE_FILE)) < 0) {
        report_untold(agent, "OPENCODE_CONFIG_CONTENT is not plain JSON");
        return;
    }
    AUTO_FREE char *text = memory_checked(json_dumps(config, JSON_COMPACT));
    tools_put_file(&agent->tools, NOTE_FILE, reader_of(NOTE "\n"));
    set_variable(agent, NAME, text);
}

static bool has_line_starting(const struct agent *agent, const char *folder, const char *name,
                              const char *start)
{
    AUTO_FREE char *path = path_join(folder, name);
    AUTO_BUFFER struct buffer file = {0};
    tools_read(&agent->tools, path, &file);
    struct reader text = buffer_bytes(&file);
    reader_skip(&text, "\xef\xbb\xbf");
    while (text.length > 0) {
        if (reader_starts_with(reader_trimmed(reader_item(&text, '\n')), start))
            return true;
    }
    return false;
}

static bool aider_may_have_read_list(const struct agent *agent)
{
    const struct grants *grants = &agent->run->config.grants;
    const char *const folders[] = {grants->folder, grants_workspace(grants), grants->home.text};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        if (has_line_starting(agent, folders[i], ".aider.conf.yml", "read:"))
            return true;
        if (has_line_starting(agent, folders[i], ".env", "AIDER_READ"))
            return true;
    }
    AUTO_FREE char *variable = variable_value(agent, "AIDER_READ");
    return variable || has_argument_starting(agent, "--config") ||
           has_argument_starting(agent, "-c") || has_argument_starting(agent, "--env-file");
}

/* aider adds up its --read options, but any of them replaces the list from its settings. */
static void tell_aider(const struct agent *agent)
{
    if (!takes_arguments(agent))
        return;
    tools_put_file(&agent->tools, NOTE_FILE, reader_of(NOTE "\n"));
    if (has_argument_starting(agent, "--read") || !aider_may_have_read_list(agent))
        insert_argument(agent, "--read=" NOTE_FILE);
    else
        report_untold(agent, "--read=" NOTE_FILE " could replace your own list");
}

void agent_note_add(struct run *run)
{
    static const struct {
        const char *profile;
        void (*tell)(const struct agent *agent);
    } AGENTS[] = {
        {"aider", tell_aider},     {"claude", tell_claude}, {"codex", tell_codex},
        {"copilot", tell_copilot}, {"gemini", tell_gemini}, {"opencode", tell_opencode},
    };
    const struct settings *settings = &run->config.loaded.settings;
    struct layout *layout = &run->sandbox.layout;
    if (!settings->tell_agent || !settings->profile)
        return;
    /* Without namespaces, the agent has no `sbx-net why` that answers. */
    if (!run->sandbox.available.mounts || !run->sandbox.available.network)
        return;
    const struct agent agent = {
        run,
        {.grants = &run->config.grants, .plan = &layout->plan, .variables = &layout->variables}};
    for (size_t i = 0; i < COUNT_OF(AGENTS); i++) {
        if (strcmp(settings->profile, AGENTS[i].profile) == 0)
            AGENTS[i].tell(&agent);
    }
}
