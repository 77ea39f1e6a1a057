/* What the review of protected paths keeps in a run's journal. */
#pragma once

#include "launcher/review/protect_commits.h"

struct protect_record {
    char *workspace;
    char *search_path; /* for finding git */
    struct protect_rules rules;
    struct protect_repository *repositories;
    size_t repository_count;
    struct protect_files files; /* as they were at the start */
    bool is_strict;
};

#define AUTO_PROTECT_RECORD __attribute__((cleanup(protect_record_free)))

/* Stores the record, with `rules` in place of its own. */
bool protect_record_write(const char *journal, const struct protect_record *record,
                          const struct protect_rules *rules, struct error *error);

/* Leaves `out` empty if the journal has no record. */
bool protect_record_read(const char *journal, struct protect_record *out, struct error *error);

void protect_record_remove(const char *journal);

/* These two convert the rules alone. Snapshots store them too, so the form must not change. */
void protect_record_encode_rules(const struct protect_rules *rules, struct buffer *out);
bool protect_record_decode_rules(struct reader bytes, struct protect_rules *out);

/* Notes in `notes` that the version `rejected` of a file was replaced. Either may be NULL. */
void protect_record_note(struct buffer *notes, const struct protect_file *rejected,
                         const struct protect_file *restored);

/*
 * Gives the notes to the unfinished runs that started after this one. Such a run may have recorded
 * a rejected version as its starting state, and would otherwise put that version back.
 */
void protect_record_tell_later_runs(const char *journal, const struct buffer *notes);

void protect_record_free(struct protect_record *record);
