/* The structure behind mr_config, and the functions that apply each of its sections. */
#pragma once

#include "conf/config.h"
#include "conf/record.h"
#include "engine/site_factors/scorer.h"

typedef struct {
    mr_factor_keys keys;
    size_t line;        /* Of its policy or formula. */
    char *derived_name; /* The policy's, if the entry gives none. */
} mr_configured_factor;

struct mr_config {
    mr_document document;
    mr_records records;
    char *directory; /* The file's own; NULL for the working directory. */
    const mr_file_reader *files;
    mr_web_config web;
    mr_slurm_config slurm;
    mr_feed_config feed;
    mr_history_config history;
    mr_forecast_config forecast;
    mr_symbols texts; /* Owns the strings that are not part of the document. */
    mr_configured_factor factors[MR_FACTORS_MAX];
    size_t factor_count;
};

/* Checks what the keys of `priority` say together. */
int mr_check_settings(const mr_config *config, mr_error *err);
/* Fills in config->factors. */
int mr_read_site_factors(mr_config *config, mr_error *err);

/* Sets `ours` to a caller's options, which may be NULL or from an older header. */
int mr_adopt_options(mr_options *ours, const mr_options *theirs, mr_error *err);

/* Logs that an entry overrides nothing although the source lists its kind: it may be a typo. */
void mr_note_addition(const mr_config *config, mr_record entry, const char *what,
                      const mr_options *options);

int mr_apply_accounts(const mr_config *config, mr_rules *rules, const mr_options *options,
                      mr_error *err);
int mr_read_web(mr_config *config, mr_error *err);
