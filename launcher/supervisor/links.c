#include "launcher/supervisor/links.h"

#include "common/clock.h"
#include "launcher/supervisor/browser.h"
#include "launcher/terminal/terminal.h"

#include <sys/syscall.h>
#include <sys/wait.h>

static const struct settings *settings_of(const struct links *links)
{
    return &links->grants->config->settings;
}

static bool log_link(const struct links *links, const struct link *link, const char *outcome)
{
    return audit_link(links->audit, link->url, link->callback_port, outcome);
}

static bool needs_publishing(const struct links *links, const struct link *link)
{
    const struct port_forwards *ports = links->ports;
    /* Without a network namespace, the command listens on the host already. */
    if (link->callback_port == 0 || ports->sockets.channel < 0)
        return false;
    for (size_t i = 0; i < ports->count; i++) {
        if (ports->forwards[i].outer == link->callback_port)
            return false;
    }
    return true;
}

static void print_url(const struct links *links, const char *url)
{
    AUTO_FREE char *line = memory_format("sbx-net: the command wants to open %s", url);
    terminal_print_line(links->terminal, line);
}

static void print_link(const struct links *links, const struct link *link)
{
    print_url(links, link->url);
    if (needs_publishing(links, link))
        terminal_notify(links->terminal,
                        "that link leads to a port inside; first run: sbx-net publish %u",
                        link->callback_port);
}

static void forget_browser(struct links *links)
{
    if (!links->browser_exit)
        return;
    const int pidfd = event_get_fd(links->browser_exit);
    event_free(links->browser_exit);
    close(pidfd);
    free(links->browser_url);
    links->browser_exit = NULL;
}

static void on_browser_exit(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct links *links = context;
    int status = 0;
    waitpid(links->browser, &status, WNOHANG);
    if (status != 0) {
        terminal_notify(links->terminal, "the browser failed; open the link yourself");
        print_url(links, links->browser_url);
    }
    forget_browser(links);
}

/* xdg-open fails where there is no desktop, as over ssh, and the user then needs the link. */
static void watch_browser(struct links *links, pid_t pid, const char *url)
{
    forget_browser(links);
    const int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
    if (pidfd < 0)
        return;
    links->browser = pid;
    links->browser_url = memory_string(url);
    links->browser_exit =
        memory_checked(event_new(links->base, pidfd, EV_READ, on_browser_exit, links));
    event_add(links->browser_exit, NULL);
}

static bool try_to_open(struct links *links, const struct link *link, struct error *error)
{
    if (!log_link(links, link, "approved"))
        return error_set(error, "cannot write the audit log: %m");
    const pid_t pid = browser_start(links->grants, link->url, error);
    if (pid < 0)
        return false;
    watch_browser(links, pid, link->url);
    return true;
}

static void open_link(struct links *links, const struct link *link)
{
    links->unopened = 0;
    struct error error;
    if (try_to_open(links, link, &error))
        return;
    terminal_notify(links->terminal, "the link was not opened: %s", error.text);
    print_link(links, link);
}

/* If the host's port is busy, opening the link would send the login's code to another program. */
static void publish_and_open(struct links *links, const struct link *link)
{
    struct port_request request = {
        .kind = PORT_PUBLISHED, .listen = link->callback_port, .target = link->callback_port};
    struct error error;
    if (port_forward_add(links->ports, &request, &error)) {
        open_link(links, link);
        return;
    }
    log_link(links, link, "printed");
    terminal_notify(links->terminal, "the link was not opened: %s", error.text);
    print_link(links, link);
}

static void remove_oldest(struct links *links)
{
    links->count--;
    memmove(links->waiting, links->waiting + 1, links->count * sizeof *links->waiting);
}

static void give_up_on_all(struct links *links, const char *outcome)
{
    for (; links->count > 0; remove_oldest(links)) {
        log_link(links, links->waiting, outcome);
        print_link(links, links->waiting);
    }
}

static void end_question(struct links *links)
{
    event_del(links->timer);
    links->question = LINKS_NO_QUESTION;
    terminal_show(links->terminal, NULL);
}

static void on_timeout(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct links *links = context;
    give_up_on_all(links, "timeout");
    end_question(links);
    links->on_change(links->context);
}

static void ask(struct links *links, enum links_question question)
{
    AUTO_FREE char *text = question == LINKS_OPEN_QUESTION ? link_open_question(links->waiting)
                                                           : link_publish_question(links->waiting);
    links->question = question;
    links->prompt = (struct prompt){.is_yes_or_no = true};
    if (!links->timer)
        links->timer = memory_checked(evtimer_new(links->base, on_timeout, links));
    evtimer_add(links->timer, CLOCK_AFTER(settings_of(links)->approval_timeout_ms));
    if (!terminal_show(links->terminal, text))
        terminal_notify(links->terminal, "a link is waiting for an answer; run: fg");
}

/* Nobody can check a link of which a part has scrolled off the screen. */
static bool fits_on_screen(const struct links *links, const struct link *link)
{
    AUTO_FREE char *text = link_open_question(link);
    return terminal_fits(links->terminal, text);
}

void links_ask_next(struct links *links)
{
    for (; links->count > 0; remove_oldest(links)) {
        if (fits_on_screen(links, links->waiting)) {
            ask(links, LINKS_OPEN_QUESTION);
            return;
        }
        log_link(links, links->waiting, "printed");
        terminal_notify(links->terminal, "this link is too long for a prompt in this window");
        print_link(links, links->waiting);
    }
}

void links_handle_input(struct links *links, struct reader keys, int64_t age_ms)
{
    const enum choice choice = prompt_handle_input(&links->prompt, keys, age_ms);
    if (!choice) {
        terminal_hint(links->terminal, prompt_hint(&links->prompt));
        return;
    }
    const struct link *link = links->waiting;
    const bool is_about_port = links->question == LINKS_PUBLISH_QUESTION;
    /* The port comes before the browser, as a provider may redirect to it at once. */
    if (choice == CHOICE_RUN && !is_about_port && needs_publishing(links, link)) {
        ask(links, LINKS_PUBLISH_QUESTION);
        return;
    }
    if (choice == CHOICE_RUN && is_about_port)
        publish_and_open(links, link);
    else if (choice == CHOICE_RUN || (choice == CHOICE_DECLINE && is_about_port))
        open_link(links, link);
    else
        log_link(links, link, "declined");
    remove_oldest(links);
    links->is_silenced = choice == CHOICE_STOP;
    if (choice == CHOICE_STOP || choice == CHOICE_CANCEL)
        give_up_on_all(links, "declined");
    end_question(links);
    links->on_change(links->context);
}

static bool can_ask(const struct links *links)
{
    const enum approval approval = settings_of(links)->approval;
    if (!links->terminal || links->is_silenced || approval == APPROVAL_DENY)
        return false;
    return approval == APPROVAL_ASK || isatty(STDIN_FILENO);
}

static bool is_waiting(const struct links *links, const char *url)
{
    for (size_t i = 0; i < links->count; i++) {
        if (strcmp(links->waiting[i].url, url) == 0)
            return true;
    }
    return false;
}

bool links_add(struct links *links, const char *url, bool user_is_present, struct error *error)
{
    struct link link;
    if (!link_parse(reader_of(url), &link, error))
        return false;
    if (is_waiting(links, url))
        return true;
    if (links->count == LINKS_MAX_WAITING)
        return error_set(error, "%d links are waiting for the user already", LINKS_MAX_WAITING);
    if (links->unopened == LINKS_MAX_UNOPENED)
        return error_set(error, "%d links in a row were not opened, so this run takes no more",
                         LINKS_MAX_UNOPENED);
    links->unopened++;
    if (!user_is_present || !can_ask(links)) {
        log_link(links, &link, "printed");
        print_link(links, &link);
        return error_set(error, "there is nobody to ask, so the link was printed for the user");
    }
    MEMORY_APPEND(links->waiting, links->count, link);
    links->on_change(links->context);
    return true;
}

void links_close(struct links *links)
{
    give_up_on_all(links, "timeout");
    if (links->question)
        end_question(links);
    if (links->timer)
        event_free(links->timer);
    forget_browser(links);
    free(links->waiting);
}
