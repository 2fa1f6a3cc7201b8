#include "formats/io/table_reader.h"
#include "formats/values/locale_numbers.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"
#include "util/buffer.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

static int show_row(void *out, const mr_table_row *row, mr_error *err)
{
    for (size_t i = 0; i < row->count; i++)
        mr_put_format(out, "%s%c", row->cells[i], i + 1 < row->count ? '~' : '/');
    return ((mr_buffer *)out)->failure ? mr_fail_memory(err) : 0;
}

/* The table's cells, or its error. */
static mr_buffer show(const char *text)
{
    mr_buffer out = {0};
    mr_error err;
    mr_input *input = mr_input_from_memory("t", text, strlen(text), &err);
    mr_table_reader reader = {.header = show_row, .row = show_row, .data = &out};
    if (mr_read_table(input, &reader, &err) < 0) {
        out.length = 0;
        mr_put(&out, err.text);
    }
    mr_input_close(input);
    return out;
}

static const char *const cases[][2] = {
    {"\xEF\xBB\xBFk,v\r\na, 1 \r\n\r\n,\r\nk,v\r\nb,2", "k~v/a~1/b~2/"},
    {"k;v\ra;1,5\r", "k~v/a~1,5/"},
    {"Awards\t\n\nk\tv\na\t\n", "k~v/a~/"},
    {"Awards, March\n\nk,v,w\na,1,2\n", "k~v~w/a~1~2/"},
    {"k|v\na|1|\nb|5\"|\n", "k~v/a~1/b~5\"/"},
    {"k\na\nb;c\n", "k/a/b;c/"},
    {"k,v\n\"a,\"\"\n\nb\",1\n", "k~v/a,\"\n\nb~1/"},
    {"k,v\n\"a\nb\",1\nc\n", "t:4: the row has 1 cell: expected 2, as in the header"},
    {"k,v\na,1\n\"b,2\nc,3\n", "t:3: the quote that opens cell 1 is never closed"},
    {"k,v\na,b,\nc,\n", "t:3: the row has 2 cells, but the first row has 3"},
    {"\n", "t: the file is empty: expected at least a header"},
};

START_TEST(table_is_read_or_rejected)
{
    mr_buffer got = show(cases[_i][0]);
    ck_assert_str_eq(mr_buffer_text(&got), cases[_i][1]);
    mr_buffer_clear(&got);
}
END_TEST

/* A cell, its table's separator, and what it becomes: "" if it stays. */
static const char *const numbers[][3] = {
    {"-2,5", ";", "-2.5"},
    {"\u22122,5", ";", "-2.5"},
    {"\u22127", ",", "-7"},
    {"0,125", "\t", "0.125"},
    {"1234,567", ";", "1234.567"},
    {"1.234,5", ",", "1234.5"},
    {"1,234.5", ";", "1234.5"},
    {"1,234,567", ",", "1234567"},
    {"1.234.567", ";", "1234567"},
    {"12\u00A0345,6", ";", "12345.6"},
    {"1,5G", ";", "1.5G"},
    {"1,2", ",", ""},
    {"100,200", ",", ""},
    {"1.500", "\t", ""},
    {"1.5", ";", ""},
    {"1,2,3", ";", ""},
    {"1,234,5", ";", ""},
    {"1.3.2024", ";", ""},
    {"-1.500", ";",
     "'-1.500' is not clear: its point may mark thousands or decimals; write -1500 or -1.5000"},
    {"1,500", "\t",
     "'1,500' is not clear: its comma may mark thousands or decimals; write 1500 or 1.5000"},
};

START_TEST(local_number_is_respelt_unless_ambiguous)
{
    mr_short_text plain;
    mr_error err;
    int status = mr_respell_number(numbers[_i][0], *numbers[_i][1], &plain, &err);
    ck_assert_str_eq(status < 0 ? err.text : status ? plain.text : "", numbers[_i][2]);
}
END_TEST

/* A quoted first cell sends a row through libcsv. The rows span many blocks of input. */
START_TEST(plain_rows_are_cut_as_libcsv_cuts_them)
{
    static const char *const pieces[] = {"", "", " ", "\t", "a", "é", "12", ";"};
    mr_buffer texts[2] = {{0}};
    for (size_t quoted = 0; quoted < 2; quoted++) {
        uint64_t seed = 3;
        mr_put(&texts[quoted], "a,b,c,d\n");
        for (int row = 0; row < 20000; row++) {
            mr_put(&texts[quoted], quoted ? "\"x\"" : "x");
            for (int i = 0; i < 12; i++)
                mr_put(&texts[quoted], i % 4 ? RANDOM_ITEM(&seed, pieces) : ",");
            mr_put(&texts[quoted], "\r\n");
        }
        mr_buffer cells = show(mr_buffer_text(&texts[quoted]));
        mr_buffer_clear(&texts[quoted]);
        texts[quoted] = cells;
    }
    ck_assert_uint_gt(texts[0].length, 100000);
    ck_assert(strcmp(mr_buffer_text(&texts[0]), mr_buffer_text(&texts[1])) == 0);
    mr_buffer_clear(&texts[0]);
    mr_buffer_clear(&texts[1]);
}
END_TEST

START_TEST(gzip_is_read_whole_or_rejected)
{
    enum { LINES = 100000 };
    char path[] = "/tmp/moonrank-test-XXXXXX";
    gzFile file = gzdopen(mkstemp(path), "wb");
    for (int i = 0; i < LINES; i++)
        gzputs(file, "a,b\r\n");
    gzclose(file);
    mr_error err;
    mr_input *input = mr_input_open(path, &err);
    char *line;
    while (mr_input_line(input, &line, NULL, &err) > 0 && strcmp(line, "a,b") == 0)
        continue;
    ck_assert_uint_eq(mr_input_line_number(input), LINES);
    mr_input_close(input);
    ck_assert_ptr_null(mr_read_file(path, 1000, NULL, &err));
    ck_assert_int_eq(err.code, MR_ELIMIT);
    ck_assert_int_eq(truncate(path, 300), 0);
    ck_assert_ptr_null(mr_read_file(path, SIZE_MAX, NULL, &err));
    assert_contains(err.text, "cut short");
    unlink(path);
    ck_assert_ptr_null(mr_input_open(path, &err));
    ck_assert_int_eq(err.code, MR_ENOENT);
}
END_TEST

void add_tests(TCase *tests)
{
    add_table_test(tests, table_is_read_or_rejected, cases);
    add_table_test(tests, local_number_is_respelt_unless_ambiguous, numbers);
    tcase_add_test(tests, plain_rows_are_cut_as_libcsv_cuts_them);
    tcase_add_test(tests, gzip_is_read_whole_or_rejected);
}
