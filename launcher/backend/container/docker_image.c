#include "launcher/backend/container/docker_image.h"

#include <jansson.h>
#include <sys/wait.h>

enum { MAX_DESCRIPTION_SIZE = 16 * 1024 * 1024, EMPTY_TAR_SIZE = 1024 };

/* No registry serves a name under localhost, so no pull can put files into this image. */
static const char EMPTY_IMAGE[] = "localhost/sbx-net-empty";

static bool inspect(const struct docker_daemon *daemon, const char *name, struct docker_image *out)
{
    AUTO_SUBPROCESS struct subprocess program =
        engine_command(&daemon->client, (const char *[]){"image", "inspect", name, NULL});
    program.discard_stderr = true;
    AUTO_BUFFER struct buffer output = {0};
    if (!subprocess_collect(&program, MAX_DESCRIPTION_SIZE, &output))
        return false;
    json_t *images = json_loadb(buffer_bytes(&output).data, output.length, 0, NULL);
    const json_t *image = json_array_get(images, 0);
    const char *id = json_string_value(json_object_get(image, "Id"));
    if (id) {
        out->id = memory_string(id);
        json_t *volumes = json_object_get(json_object_get(image, "Config"), "Volumes");
        for (void *item = json_object_iter(volumes); item;
             item = json_object_iter_next(volumes, item))
            memory_strings_add(&out->volumes, json_object_iter_key(item));
    }
    json_decref(images);
    return out->id != NULL;
}

/* Standard output is the command's, so the progress goes to standard error. */
static void pull(const struct docker_daemon *daemon, const char *name)
{
    AUTO_SUBPROCESS struct subprocess program =
        engine_command(&daemon->client, (const char *[]){"pull", name, NULL});
    const pid_t pid = fork();
    if (pid == 0)
        subprocess_exec_to(&program, STDERR_FILENO);
    if (pid > 0)
        waitpid(pid, NULL, 0);
}

bool docker_image_get(const struct docker_daemon *daemon, const char *name,
                      struct docker_image *out, struct error *error)
{
    if (inspect(daemon, name, out))
        return true;
    pull(daemon, name);
    if (!inspect(daemon, name, out))
        return error_set(error, "Docker does not have the image %s, and could not pull it", name);
    return true;
}

bool docker_image_get_empty(const struct docker_daemon *daemon, const char *folder,
                            struct docker_image *out, struct error *error)
{
    static const char TAR_NAME[] = "empty.tar";
    if (inspect(daemon, EMPTY_IMAGE, out))
        return true;
    const char zeros[EMPTY_TAR_SIZE] = {0};
    AUTO_FREE char *path = path_join(folder, TAR_NAME);
    if (!path_replace_file(folder, TAR_NAME, (struct reader){zeros, sizeof zeros}))
        return error_set(error, "cannot write %s: %m", path);
    out->id = engine_run(&daemon->client, (const char *[]){"import", path, EMPTY_IMAGE, NULL});
    if (!out->id)
        return error_set(error, "Docker could not make the image %s", EMPTY_IMAGE);
    return true;
}

void docker_image_free(struct docker_image *image)
{
    free(image->id);
    memory_strings_free(&image->volumes);
}
