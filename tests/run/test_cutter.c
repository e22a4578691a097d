#include "transcript.h"
#include "unit.h"

#define COLUMNS "<column name='a'/><column name='b'/>"
#define FIELDS "<column name='a' size='2'/><column name='b' size='2'/>"

/* In `text`, ^ marks each place where a row has ended. */
static const struct {
    const char *attributes;
    const char *columns;
    const char *charset;
    const char *head;
    const char *text;
} cases[] = {
    {"", COLUMNS, "UTF-8", "a,b\n", "1,\"x\ny\"\n^5\" disk,2\r^\n^ \"\"\"\n\",3\n^x;\"y,4\n^"},
    {"", COLUMNS, "UTF-8", "Title\na;b\n", "1;\"x\ny\"\n^1,\"5;2\n^"},
    {"", COLUMNS, "UTF-8", "", "a;b\n^1;\"x\ny\"\n^"},
    {"", COLUMNS, "UTF-8", "a,b\n", "1,2\n^\uFEFF\"x\ny\",2\n^\uFEFC\",2\n^"},
    {"header='false'", COLUMNS, "UTF-8", "sep=:\n", "1:\"x\ny\"\n^1,\"5:2\n^"},
    {"quote='none'", COLUMNS, "UTF-8", "a,b\n", "\"1,2\n^"},
    {"trim='false'", COLUMNS, "UTF-8", "a,b\n", " \"1,2\n^\"a\"b\",2\n^"},
    {"encoding='Shift_JIS'", COLUMNS, "Shift_JIS", "a|b\n", "ポ\"|表\n^1|\"\n\"\n^"},
    {"encoding='UTF-16'", COLUMNS, "UTF-16BE", "\uFEFFa,b\n", "\u0A0A,\"\u220A\n\"\n^"},
    {"encoding='IBM037'", COLUMNS, "IBM037", "a,b\n", "1,\"\n\"\n^"},
    {"escape='\\'", COLUMNS, "UTF-8", "a,b\n", "\\\"1,a\\\r\nb\n^\"\\\"\n\",\\\\\n^1\\,\"2\n^"},
    {"separator='||'", COLUMNS, "UTF-8", "", "1||\"x\ny\"\n^1|\"2\n^1|||\"2\n^"},
    {"skip-lines='^P'", COLUMNS, "UTF-8", "P;a;b\na,b\n", "P,\"\n^1,\"\nP\"\n^1;\"\n^"},
    {"skip-first='1'", COLUMNS, "UTF-8", "", "\"1\",2\n^1,\"\n\"\n^"},
    {"skip-first='1'", COLUMNS, "UTF-8", "\"Bank\na,b\n", "\"Bank\n^1,\"\n\"\n^"},
    {"format='fixed'", FIELDS, "UTF-8", "", "\"bcd\n^é\r^\n^"},
    {"format='fixed' newline='text:||'", FIELDS, "UTF-8", "", "a|\nd||^"},
    {"format='fixed' newline='none'", FIELDS, "UTF-8", "", "aé日d^abcd^"},
    {"format='fixed' newline='none' width='bytes' encoding='Shift_JIS'", FIELDS, "Shift_JIS", "",
     "表ab^表ポ^"},
    {"format='fixed' newline='none'",
     "<record tag='H'><column name='h' size='1'/></record><record tag='D' row='true'>" FIELDS
     "</record>",
     "UTF-8", "", "H1^Dabcd^"},
};

static void append_encoded(GString *out, const char *text, const char *charset)
{
    size_t size = 0;
    g_autofree char *encoded = g_convert(text, -1, charset, "UTF-8", NULL, &size, NULL);
    ck_assert_ptr_nonnull(encoded);
    g_string_append_len(out, encoded, (gssize)size);
}

START_TEST(the_cut_is_after_the_last_whole_row)
{
    g_autoptr(GString) head = g_string_new(NULL);
    append_encoded(head, cases[_i].head, cases[_i].charset);
    g_autoptr(GString) bytes = g_string_new(NULL);
    g_autoptr(GHashTable) ends = g_hash_table_new(NULL, NULL);
    g_auto(GStrv) rows = g_strsplit(cases[_i].text, "^", -1);
    for (int copy = 0; copy < 100; copy++) {
        for (char **row = rows; **row; row++) {
            append_encoded(bytes, *row, cases[_i].charset);
            g_hash_table_add(ends, GSIZE_TO_POINTER(bytes->len));
        }
    }

    g_autoptr(RtJob) job = load_input(cases[_i].attributes, cases[_i].columns);
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)_i);
    for (int longest = 1; longest < 2000; longest *= 3) {
        RtCutter *cutter = rt_cutter_new(job, 0, head->str, head->len);
        for (size_t at = 0, size = 0; at < bytes->len; at += size) {
            size = (size_t)g_rand_int_range(random, 1, longest + 1);
            size = MIN(size, bytes->len - at);
            size_t expected = size;
            while (expected > 0 && !g_hash_table_contains(ends, GSIZE_TO_POINTER(at + expected)))
                expected--;
            g_assert_cmpuint(rt_cutter_feed(cutter, bytes->str + at, size), ==, expected);
        }
        rt_cutter_free(cutter);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_cut_is_after_the_last_whole_row, 0, G_N_ELEMENTS(cases));
}
