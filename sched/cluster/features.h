/* Matches a node's features against a job's --constraint. */
#pragma once

#include <stdbool.h>

/* Whether a node with these features, which have commas between them, may serve the job. "&" and
 * "," mean and, "|" means or, and parentheses group. A count, as in "[rack1*2&rack2*4]", and the
 * uniformity that brackets ask for are not enforced: any node that is named there will do. */
bool mr_features_match(const char *features, const char *constraints);
