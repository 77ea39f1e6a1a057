/* `sbx-net approve`: answers the questions of live runs from outside them. */
#include "allowlist/rule.h"
#include "audit/record.h"
#include "launcher/commands/approve_interactive.h"
#include "launcher/commands/commands.h"
#include "launcher/commands/shared.h"
#include "launcher/control/client.h"

static const struct usage USAGE = {
    "approve",
    "Usage: sbx-net approve [OPTIONS]\n"
    "Shows the approval prompts of your live runs as they come, and lets you answer them.\n"
    "--read-only, --allow and --deny answer every run that has asked, for the rest of\n"
    "that run. They exit with 1 if none has.\n",
    false,
    COMMANDS_USAGE_STATUS,
};

struct request {
    bool list;
    bool json;
    struct strings read_only;
    struct strings allow;
    struct strings deny;
};

static const struct option_spec OPTIONS[] = {
    {"list", NULL, options_flag, offsetof(struct request, list), .help = "list the open prompts"},
    {"read-only", "HOST[:PORT]", options_list, offsetof(struct request, read_only),
     .help = "answer yes to reading only; for runs under --strict"},
    {"allow", "HOST[:PORT]", options_list, offsetof(struct request, allow), .help = "answer yes"},
    {"deny", "HOST[:PORT]", options_list, offsetof(struct request, deny), .help = "answer no"},
    {0},
};

static bool has_answers(const struct request *request)
{
    return request->read_only.count + request->allow.count + request->deny.count > 0;
}

static void print_questions(const struct run_question *questions, size_t count, bool json)
{
    json_t *items = json_array();
    for (const struct run_question *item = questions; item < questions + count; item++) {
        const struct question *question = &item->question;
        char target[DESTINATION_TEXT_SIZE];
        host_format_destination(&question->destination, target);
        if (json)
            json_array_append_new(
                items,
                json_pack("{ss si ss* sb ss so so*}", "host", question->destination.host.text,
                          "port", question->destination.port, "program",
                          *question->program ? question->program : NULL, "waiting",
                          question->waiting, "run", item->run, "workspace",
                          record_string(item->workspace), "offers_read_only",
                          question->offers_read_only ? json_true() : NULL));
        else
            print_line("%-32s %-7s %-15s %s  %s", target, question->waiting ? "waiting" : "refused",
                       *question->program ? question->program : "-", item->run, item->workspace);
    }
    if (json)
        print_json(items);
    else
        json_decref(items);
}

static struct destination parse_destination(const char *text)
{
    struct destination destination;
    struct error error;
    if (!rule_parse_destination(text, &destination, &error))
        options_fail(&USAGE, "'%s': %s", text, error.text);
    return destination;
}

/* Without a port, the answer is for whichever ports of the host were asked about. */
static bool covers(const struct destination *wanted, const struct destination *asked)
{
    if (wanted->port == 0)
        return host_equal(&asked->host, &wanted->host);
    return host_compare_services(asked, wanted) == 0;
}

/* Answers each run that has asked about the destination in `text`. Fails if none was answered. */
static bool answer_destination(const struct xdg_dirs *xdg, const struct run_question *questions,
                               size_t count, const char *text, enum choice choice)
{
    const struct destination wanted = parse_destination(text);
    struct error error;
    error_format(&error, "no live run has asked about %s", text);
    size_t answered = 0;
    for (const struct run_question *item = questions; item < questions + count; item++) {
        const struct destination *asked = &item->question.destination;
        if (!covers(&wanted, asked))
            continue;
        if (!control_client_answer(xdg, item->run, asked, choice, &error))
            continue;
        char target[DESTINATION_TEXT_SIZE];
        host_format_destination(asked, target);
        print_line("%s %s%s for run %s", choice == CHOICE_DECLINE ? "Denied" : "Allowed", target,
                   choice_is_read_only(choice) ? " read-only" : "", item->run);
        answered++;
    }
    if (answered == 0)
        error_report("%s", error.text);
    return answered > 0;
}

static int handle_request(const struct request *request)
{
    struct error error;
    AUTO_XDG struct xdg_dirs xdg = {0};
    if (!xdg_find(&xdg, &error))
        return shared_fail(&error);
    if (!request->list && !request->json && !has_answers(request)) {
        if (!approve_interactive(&xdg, &error))
            return shared_fail(&error);
        return 0;
    }

    AUTO_FREE struct run_question *questions = NULL;
    size_t count;
    if (!control_client_list_questions(&xdg, &questions, &count, &error))
        return shared_fail(&error);
    if (request->list || request->json)
        print_questions(questions, count, request->json);
    bool all_answered = true;
    for (size_t i = 0; i < request->deny.count; i++)
        all_answered &=
            answer_destination(&xdg, questions, count, request->deny.items[i], CHOICE_DECLINE);
    for (size_t i = 0; i < request->read_only.count; i++)
        all_answered &= answer_destination(&xdg, questions, count, request->read_only.items[i],
                                           CHOICE_READ_ONLY_RUN);
    for (size_t i = 0; i < request->allow.count; i++)
        all_answered &=
            answer_destination(&xdg, questions, count, request->allow.items[i], CHOICE_RUN);
    return !all_answered;
}

int commands_approve(char *const *arguments)
{
    struct request request = {0};
    const struct option_group groups[] = {{"Options", OPTIONS, .target = &request},
                                          {NULL, SHARED_JSON_OPTION, .target = &request.json},
                                          {0}};
    AUTO_STRINGS struct strings operands = options_parse(&USAGE, groups, arguments);
    if (operands.count > 0)
        options_fail(&USAGE, "to answer about a host, use --allow HOST or --deny HOST");
    if ((request.list || request.json) && has_answers(&request))
        options_fail(&USAGE, "either list the prompts or answer them");
    const int status = handle_request(&request);
    memory_strings_free(&request.read_only);
    memory_strings_free(&request.allow);
    memory_strings_free(&request.deny);
    return status;
}
