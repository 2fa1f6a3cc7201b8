/* Checks a document against the key tables. libcyaml would reject the same faults, but it points at
 * an earlier line and suggests nothing. */
#ifndef MR_CONF_STRUCTURE_CHECK_H
#define MR_CONF_STRUCTURE_CHECK_H

#include "conf/document.h"

/* Every key is known, none that is required is missing, and each holds the right kind of node. */
int mr_check_structure(const mr_document *document, mr_error *err);

#endif
