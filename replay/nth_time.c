#include "replay/nth_time.h"

#include "util/error.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

static size_t digit_of(mr_time time, mr_time least, int shift)
{
    return ((uint64_t)time - (uint64_t)least) >> shift;
}

/* Each round cuts the range of the times into equal parts, and keeps the part that has the answer.
 */
mr_time mr_nth_time(mr_time *times, size_t count, size_t n)
{
    for (;;) {
        mr_time least = times[0], most = times[0];
        for (size_t i = 1; i < count; i++) {
            least = MR_MIN(least, times[i]);
            most = MR_MAX(most, times[i]);
        }
        if (least == most || n + 1 == count)
            return most;
        int shift = MR_MAX(64 - __builtin_clzll(digit_of(most, least, 0)) - DIGIT_BITS, 0);
        size_t counts[DIGITS] = {0}, digit = 0, kept = 0;
        for (size_t i = 0; i < count; i++)
            counts[digit_of(times[i], least, shift)]++;
        while (n >= counts[digit])
            n -= counts[digit++];
        for (size_t i = 0; i < count; i++) {
            mr_time time = times[i];
            times[i] = times[kept];
            times[kept] = time;
            kept += digit_of(time, least, shift) == digit;
        }
        count = kept;
    }
}
