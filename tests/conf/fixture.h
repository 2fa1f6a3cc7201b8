/* Configurations written to a scratch directory, which is the working directory until the test
 * ends.
 */
#pragma once

#include "conf/config.h"
#include "tests/support/suite.h"

#define CONFIG_PATH "site.yaml"

void add_scratch_directory(TCase *tests);

void write_bytes(const char *path, const char *bytes, size_t length);
void write_text(const char *path, const char *text);

/* Writes `yaml` to CONFIG_PATH and loads it. Notes are appended to `notes`. */
int try_load(mr_rules *rules, const char *yaml, mr_error *err);
/* The same, but it must succeed. NULL stands for new rules. */
mr_rules *load(mr_rules *rules, const char *yaml);

extern char notes[4096];
