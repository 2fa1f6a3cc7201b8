/* Numbers in a table's cells, as spreadsheets write them in the world's locales. */
#pragma once

#include "formats/values/units.h"

/* Respells 2,5 or 1.234,5 or 1,234,567 or 1,5G for the parsers of units.h. Returns 1 with `plain`
 * set, or 0 if the cell should stay as it is, or -1 if its mark could be either, as in 1,500.
 * `separator` is the table's: a semicolon is a sign of decimal commas, and a comma rules them out.
 */
int mr_respell_number(const char *cell, char separator, mr_short_text *plain, mr_error *err);
