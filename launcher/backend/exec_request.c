#include "launcher/backend/exec_request.h"

#include "common/buffer.h"
#include "common/message.h"
#include "launcher/util/fd.h"

#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

/* Linux passes at most 6 MiB of arguments to a program. */
enum { MAX_TEXTS_SIZE = 8 * 1024 * 1024 };

static void add_text(struct buffer *texts, const char *text)
{
    buffer_add(texts, text, strlen(text) + 1);
}

int exec_request_write(const struct exec_request *request)
{
    AUTO_BUFFER struct buffer texts = {0};
    add_text(&texts, request->folder);
    add_text(&texts, request->terminal_type);
    for (size_t i = 0; i < request->command.count; i++)
        add_text(&texts, request->command.items[i]);
    const int file = memfd_create("exec", MFD_CLOEXEC);
    if (file < 0)
        return -1;
    if (fd_write_all(file, buffer_bytes(&texts)))
        return file;
    memory_auto_close(&file);
    return -1;
}

static char *take_text(struct reader *texts)
{
    const struct reader text = reader_item(texts, '\0');
    return memory_format("%.*s", (int)text.length, text.data);
}

bool exec_request_read(int file, struct exec_request *out)
{
    /* The texts may hold a secret that the supervisor has yet to replace. */
    AUTO_ERASED_BUFFER struct buffer content = {0};
    if (lseek(file, 0, SEEK_SET) < 0)
        return false;
    if (!buffer_read_file(&content, file, MAX_TEXTS_SIZE))
        return false;
    struct reader texts = buffer_bytes(&content);
    out->folder = take_text(&texts);
    out->terminal_type = take_text(&texts);
    while (texts.length > 0) {
        char *word = take_text(&texts);
        memory_strings_add(&out->command, word);
        explicit_bzero(word, strlen(word));
        free(word);
    }
    return out->command.count > 0;
}

void exec_request_free(struct exec_request *request)
{
    free(request->folder);
    free(request->terminal_type);
    memory_strings_free(&request->command);
}

bool exec_request_send(int channel, const struct packet_fds *fds)
{
    char content = 0;
    return packet_send(channel, &content, sizeof content, fds);
}

bool exec_request_receive(int channel, struct packet_fds *out)
{
    char content;
    if (packet_receive(channel, &content, sizeof content, out) < 0)
        return false;
    errno = EMFILE; /* The kernel drops the descriptors for which there is no room. */
    return out->count == EXEC_REQUEST_FD_COUNT;
}

/* A run that was started in the background ignores Ctrl-C, which this command must not inherit. */
static void reset_signal_actions(void)
{
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
}

int exec_request_adopt(const struct packet_fds *fds, struct exec_request *out)
{
    int terminal = -1;
    for (int fd = STDERR_FILENO; fd >= STDIN_FILENO; fd--) {
        if (dup2(fds->items[fd], fd) < 0)
            error_fatal("cannot replace %s: %m", FD_STREAM_NAMES[fd]);
        if (isatty(fd))
            terminal = fd;
    }
    if (setsid() < 0)
        error_fatal("cannot start a session: %m");
    if (terminal >= 0) {
        if (ioctl(terminal, TIOCSCTTY, 0) < 0)
            error_fatal("cannot give the command its terminal: %m");
    }
    reset_signal_actions();
    if (!exec_request_read(fds->items[EXEC_REQUEST_TEXTS], out))
        error_fatal("cannot read the command: %m");
    return terminal;
}

void exec_request_fail(int channel)
{
    message_send(channel, &(struct message){MESSAGE_EXEC_FAILED, .as.exec_failed = {errno}}, -1);
}
