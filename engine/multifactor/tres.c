#include "engine/multifactor/tres.h"

#include "util/array.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Keeps every product and sum of amounts and weights finite. */
#define LARGEST_NUMBER 1e18
#define MOST_WEIGHTS   1000

static const char *const kind_names[MR_TRES_OTHER] = {"cpu", "mem", "node", "billing", "gres/gpu"};

/* The C library's case and number functions follow the locale of the program that embeds us. */
static int lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool begins_with(const mr_tres *item, const char *prefix, size_t length)
{
    if (item->length < length)
        return false;
    for (size_t i = 0; i < length; i++) {
        if (lower(item->name[i]) != lower(prefix[i]))
            return false;
    }
    return true;
}

static bool is_named(const mr_tres *item, const char *name, size_t length)
{
    return item->length == length && begins_with(item, name, length);
}

static mr_tres_kind kind_of(const mr_tres *item)
{
    mr_tres_kind kind = MR_TRES_CPU;
    while (kind < MR_TRES_OTHER && !is_named(item, kind_names[kind], strlen(kind_names[kind])))
        kind++;
    return kind;
}

/* Appends the digits at `*text` to `*number`, and returns how many there were. */
static double read_digits(const char **text, double *number)
{
    const char *start = *text;
    for (; is_digit(**text); ++*text)
        *number = *number * 10 + (**text - '0');
    return (double)(*text - start);
}

static double read_sign(const char **text)
{
    if (**text != '-' && **text != '+')
        return 1;
    return *(*text)++ == '-' ? -1 : 1;
}

/* NaN if there is no number. Up to 15 digits, the one division rounds exactly as strtod does. */
static double read_number(const char **text)
{
    double sign = read_sign(text);
    double digits = 0;
    double whole_places = read_digits(text, &digits);
    double places = 0;
    if (**text == '.') {
        ++*text;
        places = read_digits(text, &digits);
    }
    if (whole_places + places == 0)
        return NAN;
    if (lower(**text) == 'e') {
        ++*text;
        double direction = read_sign(text);
        double exponent = 0;
        if (read_digits(text, &exponent) == 0)
            return NAN;
        places -= direction * exponent;
    }
    if (places == 0)
        return sign * digits;
    return sign * (places > 0 ? digits / pow(10, places) : digits * pow(10, -places));
}

/* How many of the resource's own units the suffix at `*text` stands for; 1 if there is none. */
static double read_unit(const char **text, const mr_tres *item)
{
    static const char units[] = "kmgtp";
    const char *unit = **text ? strchr(units, lower(**text)) : NULL;
    if (!unit)
        return 1;
    ++*text;
    bool in_mib = item->kind == MR_TRES_MEMORY || begins_with(item, "bb/", 3);
    return ldexp(1, 10 * ((int)(unit - units) + (in_mib ? -1 : 1)));
}

/* Like mr_tres_next, with the number and its unit kept apart. */
static int read_item(const char **list, mr_tres *item, double *unit, mr_error *err)
{
    const char *text = *list;
    while (*text == ',' || *text == ' ')
        text++;
    if (!*text)
        return 0;
    item->name = text;
    item->length = strcspn(text, "=, ");
    item->kind = kind_of(item);
    text += item->length;
    if (item->length && *text++ == '=') {
        item->value = read_number(&text);
        *unit = read_unit(&text, item);
        text += strspn(text, " ");
        if (fabs(item->value) <= LARGEST_NUMBER && (!*text || *text == ',')) {
            *list = text;
            return 1;
        }
    }
    return mr_fail(err, MR_EINVAL,
                   "bad resource '%.*s': expected NAME=NUMBER, as in cpu=4 or mem=16G",
                   (int)MR_MIN(strcspn(item->name, ","), 100), item->name);
}

int mr_tres_next(const char **list, mr_tres *item, mr_error *err)
{
    double unit;
    int found = read_item(list, item, &unit, err);
    if (found <= 0)
        return found;
    if (item->value < 0)
        return mr_fail(err, MR_EINVAL, "the amount of '%.*s' is %g: expected 0 or more",
                       (int)item->length, item->name, item->value);
    item->value *= unit;
    return 1;
}

int mr_tres_check(const char *list, mr_error *err)
{
    mr_tres item;
    int found = list != NULL;
    while (found > 0)
        found = mr_tres_next(&list, &item, err);
    return found;
}

double mr_tres_find(const char *list, const char *name, size_t length, double otherwise)
{
    mr_tres item;
    while (list && mr_tres_next(&list, &item, NULL) > 0) {
        if (is_named(&item, name, length))
            return item.value;
    }
    return otherwise;
}

/* A misspelt name would weigh nothing, in silence. Those that sites define have a slash. */
static bool is_resource(const mr_tres *item)
{
    static const char *const plain[] = {"energy", "vmem", "pages"};
    static const char *const families[] = {"gres/", "license/", "bb/", "fs/", "ic/"};
    bool known = item->kind != MR_TRES_OTHER;
    for (size_t i = 0; i < MR_COUNT(plain); i++)
        known |= is_named(item, plain[i], strlen(plain[i]));
    for (size_t i = 0; i < MR_COUNT(families); i++)
        known |= begins_with(item, families[i], strlen(families[i]));
    return known;
}

/* Keeps the weights in order of kind. As in Slurm, the last weight for a name stands. */
static int add_weight(mr_tres_weights *weights, const mr_tres *item, mr_error *err)
{
    if (!is_resource(item))
        return mr_fail(err, MR_EINVAL,
                       "unknown resource '%.*s': expected CPU, Mem, Node, Billing, GRES/NAME or "
                       "License/NAME",
                       (int)item->length, item->name);
    size_t place = 0;
    for (; place < weights->count && weights->items[place].kind <= item->kind; place++) {
        if (is_named(&weights->items[place], item->name, item->length)) {
            weights->items[place] = *item;
            return 0;
        }
    }
    if (weights->count == MOST_WEIGHTS)
        return mr_fail(err, MR_ELIMIT, "more than %d resources have weights", MOST_WEIGHTS);
    if (MR_RESIZE(weights->items, weights->count + 1, err) < 0)
        return -1;
    mr_tres *slot = &weights->items[place];
    memmove(slot + 1, slot, (weights->count++ - place) * sizeof *slot);
    *slot = *item;
    return 0;
}

int mr_tres_parse_weights(const char *list, mr_tres_weights *weights, mr_error *err)
{
    mr_tres_weights parsed = {0};
    mr_tres item;
    double unit;
    int found;
    while ((found = read_item(&list, &item, &unit, err)) > 0) {
        item.value /= MR_MAX(unit, 1); /* Slurm reads "Mem=2K" as 2 for each MiB. */
        if ((found = add_weight(&parsed, &item, err)) < 0)
            break;
    }
    if (found < 0) {
        free(parsed.items);
        return -1;
    }
    *weights = parsed;
    return 0;
}

double mr_tres_bill(const mr_resources *resources, const mr_tres_weights *weights, bool largest)
{
    if (!weights->count)
        return resources->cpus;
    double largest_cost = 0;
    double sum = 0;
    for (size_t i = 0; i < weights->count; i++) {
        const mr_tres *weight = &weights->items[i];
        if (weight->kind == MR_TRES_BILLING)
            continue;
        double cost = mr_tres_amount(resources, weight) * weight->value;
        if (largest && (weight->kind != MR_TRES_OTHER || begins_with(weight, "gres/", 5)))
            largest_cost = MR_MAX(largest_cost, cost);
        else
            sum += cost;
    }
    return MR_MAX(largest_cost + sum, 0);
}

int mr_tres_check_weights(const char *list, mr_error *err)
{
    mr_tres_weights weights;
    if (mr_tres_parse_weights(mr_or_empty(list), &weights, err) < 0)
        return -1;
    free(weights.items);
    return 0;
}
