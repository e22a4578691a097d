/* Records that are cut as bytes. The first byte picks a job, and the rest must read the same
 * however it is cut. */
#include "fuzz.h"
#include "transcript.h"

#include <glib/gstdio.h>
#include <unistd.h>

#define NUMBERS                                                                                    \
    "01 R. 05 T PIC XX. 05 Z PIC S9V9. 05 L PIC S9 LEADING SEPARATE. 05 P PIC S99PP COMP-3.\n"     \
    "05 B PIC SVPP9 COMP. 05 J PIC XX JUST."
#define TEXT "01 R. 05 T PIC X(3). 05 N PIC 9. 05 O OCCURS 2 DEPENDING N PIC S99. 05 U PIC X(2)."
#define TABLES                                                                                     \
    "01 R. 05 M PIC 9 COMP-3. 05 N PIC S9. 05 A OCCURS 0 TO 2 DEPENDING ON M. 10 K PIC X.\n"       \
    "10 B OCCURS 1 TO 2 DEPENDING ON N. 15 V PIC S9 COMP-3. 05 Z PIC X."
#define KINDS                                                                                      \
    "01 R. 05 K PIC X. 05 H. 10 F PIC XX. 05 D REDEFINES H. 10 V PIC S999 COMP-3 OCCURS 2.\n"      \
    "01 T. 05 FILLER PIC X. 05 C PIC 9. 05 N PIC 9. 05 E PIC X OCCURS 2 DEPENDING ON N."
#define RECORDS                                                                                    \
    "<record item='H' when=\"K = 'H'\"/><record item='D' when=\"K = 'D'\" row='true'/>"            \
    "<record item='T' when=\"K = 'T'\"><column name='C' equals='{count()}'/></record>"
#define TAGS                                                                                       \
    "<record tag='H'><column name='h' size='2' pad='0' align='right'/></record>"                   \
    "<record tag='HD' row='true'><column name='p' size='2' usage='packed' implied-scale='5'/>"     \
    "<column name='b' size='8' usage='binary'/></record>"

static const struct {
    const char *copybook, *attributes, *children;
} inputs[] = {
    {NUMBERS, "encoding='IBM037' newline='none'", ""},
    {NUMBERS, "where='Z > 0'", "<column name='P' type='text'/>"},
    {TEXT, "max-row='20' block-fill='9'", ""},
    {TEXT, "encoding='IBM930' newline='text:||' each='O'", ""},
    {TABLES, "newline='rdw' encoding='Shift_JIS'", ""},
    {TABLES, "newline='rdw' each='B'", ""},
    {KINDS, "newline='rdw'", RECORDS},
    {KINDS, "newline='none' each='V'", RECORDS},
    {KINDS, "newline='rdw'", "<column name='E-2'/>"},
    {NULL, "newline='none'", TAGS},
    {NULL, "newline='rdw'", TAGS},
    {NULL, "", TAGS},
};

static RtJob *load(size_t number)
{
    const char *source = inputs[number].copybook;
    g_autofree char *path = NULL;
    close(g_file_open_tmp("rowtree-copybook-XXXXXX", &path, NULL));
    g_assert_true(g_file_set_contents(path, source ? source : "", -1, NULL));
    g_autofree char *named = g_strdup_printf("copybook='%s'", path);
    g_autofree char *attributes =
        g_strdup_printf("format='fixed' %s %s", source ? named : "", inputs[number].attributes);
    RtJob *job = load_input(attributes, inputs[number].children);
    g_unlink(path);
    return job;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static RtJob *jobs[G_N_ELEMENTS(inputs)];
    if (size == 0)
        return 0;
    size_t picked = data[0] % G_N_ELEMENTS(inputs);
    if (!jobs[picked])
        jobs[picked] = load(picked);
    assert_readings_agree(jobs[picked], (RtCell){(const char *)data + 1, size - 1}, (guint32)size);
    return 0;
}
