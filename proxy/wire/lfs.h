/* The body of a request to the batch API of Git LFS. */
#pragma once

#include "common/reader.h"

/* git-lfs asks for 100 objects at a time, in about 10 KiB. */
enum { LFS_MAX_BATCH = 256 * 1024 };

/* Reads a whole body. Fails unless every server would find the same operation in it. */
bool lfs_read_batch(struct reader body, bool *uploads);
