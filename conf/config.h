/* A YAML configuration file. It is read once, and can then be applied to any number of rules. Every
 * error begins with the file and line that caused it. */
#pragma once

#include "lua/policy.h"

#include <moonrank/config.h>
#include <moonrank/web.h>

typedef struct mr_config mr_config;

/* The `web` section. */
typedef struct {
    mr_web_options options;
    bool says_anonymize; /* Whether the key is given, as true or as false. */
} mr_web_config;

/* The `feed` section. */
typedef struct {
    bool align_clocks;
    mr_time remember;
} mr_feed_config;

/* The `history` section. */
typedef struct {
    mr_time retention;
} mr_history_config;

/* The `forecast` section. */
typedef struct {
    double cpu_share; /* Of one core, in the daemon. 0 turns its forecast off. */
    mr_time history;  /* How far back ended jobs count. */
} mr_forecast_config;

/* The `slurm` section. */
typedef struct {
    mr_time timeout;       /* For Slurm's commands. */
    const char *state_dir; /* Or NULL. */
    double write_rate;
    int64_t dead_band;
    double dead_band_percent;
} mr_slurm_config;

/* Checks every key and value, but opens no policy. */
mr_config *mr_config_read(const char *path, mr_error *err);
/* The same for the file's `text`, unless that is NULL. Its policies read their files through
 * `files`, which may be NULL and must outlive them. */
mr_config *mr_config_parse(const char *path, const char *text, const mr_file_reader *files,
                           mr_error *err);
/* Lowers the limits of every site factor to `most`, which is not below the defaults. */
void mr_config_cap_limits(mr_config *config, const mr_policy_limits *most);
/* Accepts NULL. Rules and policies made from the configuration outlive it. */
void mr_config_free(mr_config *config);

const char *mr_config_path(const mr_config *config);
const mr_web_config *mr_config_web(const mr_config *config);
/* These return the defaults if `config` is NULL. */
const mr_feed_config *mr_config_feed(const mr_config *config);
const mr_history_config *mr_config_history(const mr_config *config);
const mr_forecast_config *mr_config_forecast(const mr_config *config);
const mr_slurm_config *mr_config_slurm(const mr_config *config);
/* Whether the file has nothing but blanks and comments. */
bool mr_config_is_empty(const mr_config *config);

/* What mr_rules_load does once the file is read. Each call loads the policies afresh. */
int mr_config_apply(const mr_config *config, mr_rules *rules, const mr_options *options,
                    mr_error *err);

/* ---- The same in steps, for a caller that reports on each policy --------------------------- */

/* Applies everything but the site factors, and checks the share tree. */
int mr_config_apply_builtin(const mr_config *config, mr_rules *rules, const mr_options *options,
                            mr_error *err);
/* Applies the site factors: loads each policy, runs its examples and adds it. */
int mr_apply_site_factors(const mr_config *config, mr_rules *rules, const mr_options *options,
                          mr_error *err);
/* The name, weight and bounds of site factor `index`; NULL past the last. */
const mr_site_factor *mr_config_factor(const mr_config *config, size_t index);
/* Loads that factor's policy with its parameters and limits, without running its examples.
 * The caller frees it. */
mr_policy *mr_config_open_policy(const mr_config *config, size_t index, const mr_options *options,
                                 mr_error *err);
