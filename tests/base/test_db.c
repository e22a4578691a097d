#include "base/db.h"
#include "unit.h"

#include <string.h>

static RtDb *open_with_table(void)
{
    RtDb *db = rt_db_open(":memory:");
    rt_db_script(db, "CREATE TABLE pair(key TEXT PRIMARY KEY, number, note) WITHOUT ROWID; BEGIN");
    return db;
}

/* Row `twin` has the first row's key. */
static void add_rows(RtDb *db, int64_t count, int64_t twin)
{
    RtDbBatch batch = rt_db_batch_begin(db, "pair", "tit");
    for (int64_t i = 0; i < count; i++) {
        char key[16];
        g_snprintf(key, sizeof key, "k%d", i == twin ? 0 : (int)i);
        rt_db_batch_add(&batch, key, i, i % 3 ? NULL : key);
    }
    rt_db_batch_end(&batch);
}

START_TEST(a_batch_of_any_size_inserts_each_row_once)
{
    RtDb *db = open_with_table();
    add_rows(db, _i, -1);
    ck_assert_int_eq(rt_db_number(db, "SELECT count(*) FROM pair", ""), _i);
    ck_assert_int_eq(rt_db_number(db,
                                  "SELECT count(*) FROM pair WHERE key = 'k' || number AND "
                                  "note IS iif(number % 3, NULL, key)",
                                  ""),
                     _i);
    ck_assert(rt_db_check(db, NULL));
    rt_db_close(db);
}
END_TEST

START_TEST(a_key_that_comes_twice_undoes_the_whole_transaction)
{
    RtDb *db = open_with_table();
    g_autoptr(GError) error = NULL;
    add_rows(db, 70, _i);
    ck_assert(!rt_db_check(db, &error));
    ck_assert_ptr_nonnull(strstr(error->message, "UNIQUE"));
    ck_assert_int_eq(rt_db_number(db, "SELECT count(*) FROM pair", ""), 0);
    rt_db_close(db);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_batch_of_any_size_inserts_each_row_once, 0, 70);
    tcase_add_loop_test(tests, a_key_that_comes_twice_undoes_the_whole_transaction, 1, 70);
}
