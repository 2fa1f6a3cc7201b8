/* moonrank decides which waiting batch job goes next, and shows why. This is the whole library. */
#ifndef MOONRANK_MOONRANK_H
#define MOONRANK_MOONRANK_H

#include <moonrank/config.h>
#include <moonrank/engine.h>
#include <moonrank/web.h>

#endif
