/* Checks a document against the key tables. libcyaml would reject the same faults, but it points at
 * an earlier line and suggests nothing. */
#pragma once

#include "conf/document.h"

/* Every key is known, none that is required is missing, and each holds the right kind of node. */
int mr_check_structure(const mr_document *document, mr_error *err);
