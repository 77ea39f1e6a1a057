/* Masks and unmasks the pid files of servers outside the sandbox, as the supervisor asks. */
#pragma once

#include "common/message.h"
#include "launcher/backend/native/overmounts.h"

struct pid_file_masks {
    struct {
        bool is_mounted;
        int mount;
    } slots[MESSAGE_MAX_PID_FILES];
};

/*
 * Removes the slot's mask. Then, unless `file` is -1, masks that file of the host's, if the command
 * can see it. A failure ends the process, and so the run.
 */
void pid_file_masks_set(struct pid_file_masks *masks, const struct overmounts *overmounts,
                        uint32_t slot, int file);
