/* `sbx-net clean`: shows what the state folder holds, and frees a chosen part of it. */
#include "launcher/clean/report.h"
#include "launcher/clean/sweep.h"
#include "launcher/commands/commands.h"
#include "launcher/commands/shared.h"
#include "launcher/log/origin.h"
#include "launcher/util/moment.h"

static const struct usage USAGE = {
    "clean",
    "Usage: sbx-net clean [OPTIONS]\n"
    "Shows what sbx-net keeps on disk, and asks before it frees any. With no kind named, it frees\n"
    "the caches, the snapshots past snapshot-keep, and the snapshots and git copies of projects\n"
    "that are gone. It never frees what a live run uses.\n\n"
    "  sbx-net clean --dry-run\n"
    "  sbx-net clean --project --snapshots\n"
    "  sbx-net clean --logs --older-than 90d --yes\n",
    false,
    COMMANDS_USAGE_STATUS,
};

struct request {
    struct sweep_choice choice;
    bool all;
    bool project;
    struct strings folders;
    bool yes;
    bool dry_run;
    bool json;
};

#define FIELD(name) offsetof(struct request, name)
#define KIND(kind) FIELD(choice.kinds[kind])

static const struct option_spec KINDS[] = {
    {"snapshots", NULL, options_flag, KIND(ITEM_SNAPSHOTS),
     .help = "snapshots; their runs can then no longer be undone"},
    {"caches", NULL, options_flag, KIND(ITEM_CACHES), .help = "the projects' caches"},
    {"logs", NULL, options_flag, KIND(ITEM_LOGS), .help = "audit logs"},
    {"saved", NULL, options_flag, KIND(ITEM_SAVED), .help = "files that a review replaced"},
    {"git-copies", NULL, options_flag, KIND(ITEM_GIT_COPIES),
     .help = "the sandbox's own git config and hooks"},
    {"all", NULL, options_flag, FIELD(all), .help = "all of the above"},
    {"agents", NULL, options_flag, KIND(ITEM_AGENTS),
     .help = "agents' logins, settings and history"},
    {0},
};

static const struct option_spec FILTERS[] = {
    {"project", NULL, options_flag, FIELD(project), .help = "this project"},
    {"project-at", "FOLDER", options_list, FIELD(folders),
     .help = "the project that is, or was, at this folder"},
    {"gone", NULL, options_flag, FIELD(choice.gone), .help = "projects that are gone"},
    {"missing", NULL, options_flag, FIELD(choice.missing),
     .help = "projects that are gone, moved or unreachable"},
    {"older-than", "AGE", moment_parse_age, FIELD(choice.age_ms),
     .help = "what has not been written for, say, 30d"},
    {0},
};

static const struct option_spec ACTIONS[] = {
    {"yes", NULL, options_flag, FIELD(yes), .help = "do not ask"},
    {"dry-run", NULL, options_flag, FIELD(dry_run),
     .help = "only show; --json without --yes does so too"},
    {0},
};

static void parse_request(struct request *request, char *const *arguments)
{
    const struct option_group groups[] = {{"Kinds to free", KINDS, .target = request},
                                          {"Only of", FILTERS, .target = request},
                                          {"Options", ACTIONS, .target = request},
                                          {NULL, SHARED_JSON_OPTION, .target = &request->json},
                                          {0}};
    AUTO_STRINGS struct strings operands = options_parse(&USAGE, groups, arguments);
    if (operands.count > 0)
        options_fail(&USAGE, "unexpected argument '%s'", operands.items[0]);
    struct sweep_choice *choice = &request->choice;
    if (choice->kinds[ITEM_AGENTS] &&
        (request->project || request->folders.count > 0 || choice->gone || choice->missing))
        options_fail(&USAGE, "all projects share an agent's state, so choose none with --agents");
    for (enum item_kind kind = 0; kind < ITEM_AGENTS; kind++)
        choice->kinds[kind] |= request->all;
    request->dry_run |= request->json && !request->yes;
}

static bool choose_projects(struct request *request, const struct config *config,
                            struct error *error)
{
    if (request->project)
        memory_strings_add(&request->choice.roots, config->project.root);
    for (size_t i = 0; i < request->folders.count; i++) {
        AUTO_PATH struct path folder = {0};
        if (!path_resolve_typed(config->xdg.home, request->folders.items[i], &folder, error))
            return false;
        /* A folder that is gone must not stand for a repository that lies above it. */
        AUTO_FREE char *root = folder.exists ? origin_infer_project(&config->xdg, folder.text)
                                             : memory_string(folder.text);
        memory_strings_add(&request->choice.roots, root);
    }
    return true;
}

static int status_of(const struct inventory *inventory)
{
    return report_total_of(inventory, OUTCOME_FAILED).items > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int clean_with_text(const struct request *request, const struct xdg_dirs *xdg,
                           struct inventory *inventory)
{
    report_print_plan(inventory, xdg->state);
    const size_t planned = report_total_of(inventory, OUTCOME_FREE).items;
    if (planned == 0) {
        puts("Nothing to free. To choose other kinds, see: sbx-net clean --help");
        return status_of(inventory);
    }
    if (request->dry_run) {
        puts("This is a dry run, so nothing was freed.");
        return status_of(inventory);
    }
    fflush(stdout); /* The plan comes before any message on stderr. */
    if (!request->yes) {
        if (!isatty(STDIN_FILENO))
            return shared_fail(&(struct error){"there is no terminal to ask on; add --yes"});
        if (!shared_confirm("Free these?"))
            return EXIT_FAILURE;
    }
    const size_t in_use = report_total_of(inventory, OUTCOME_IN_USE).items;
    sweep_free(xdg, &request->choice, inventory);
    if (report_total_of(inventory, OUTCOME_IN_USE).items > in_use)
        puts("Some of these came into use meanwhile, and were kept.");
    report_print_result(inventory);
    return status_of(inventory);
}

static int clean(struct request *request)
{
    struct error error;
    AUTO_CONFIG struct config config = {0};
    if (!config_load(&config, CONFIG_PERSONAL, NULL, &error))
        return shared_fail(&error);
    request->choice.keep = config.settings.snapshot_keep;
    if (!choose_projects(request, &config, &error))
        return shared_fail(&error);
    AUTO_STRINGS struct strings known_roots = {0};
    memory_strings_add(&known_roots, config.project.root);
    memory_strings_add_all(&known_roots, &request->choice.roots);
    AUTO_INVENTORY struct inventory inventory = {0};
    if (!inventory_take(&config.xdg, &known_roots, &inventory, &error))
        return shared_fail(&error);
    sweep_plan(&config.xdg, &request->choice, &inventory);
    if (!request->json)
        return clean_with_text(request, &config.xdg, &inventory);
    if (!request->dry_run)
        sweep_free(&config.xdg, &request->choice, &inventory);
    report_print_json(&inventory, request->dry_run);
    return status_of(&inventory);
}

int commands_clean(char *const *arguments)
{
    struct request request = {0};
    parse_request(&request, arguments);
    const int status = clean(&request);
    memory_strings_free(&request.folders);
    memory_strings_free(&request.choice.roots);
    return status;
}
