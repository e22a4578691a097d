#include "base/scratch.h"

#include "base/error.h"
#include "base/file.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SECTOR = 4096 };

/* SQLite has one folder of temporary files for the whole process, and names them for a moment.
 * So each database has a file system of its own. */
struct RtScratch {
    sqlite3_vfs system;
    sqlite3 *database;
    char *folder;
    int failure; /* errno */
};

typedef struct {
    sqlite3_file base;
    RtScratch *scratch;
    int fd;
} File;

static int note_failure(sqlite3_file *file)
{
    ((File *)file)->scratch->failure = errno;
    return SQLITE_IOERR;
}

static int close_file(sqlite3_file *file)
{
    close(((File *)file)->fd);
    return SQLITE_OK;
}

static int read_file(sqlite3_file *file, void *bytes, int size, sqlite3_int64 offset)
{
    ssize_t got;
    do
        got = pread(((File *)file)->fd, bytes, (size_t)size, offset);
    while (got < 0 && errno == EINTR);
    if (got < 0)
        return note_failure(file);
    memset((char *)bytes + got, 0, (size_t)(size - got));
    return got == size ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

static int write_file(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset)
{
    return rt_pwrite_all(((File *)file)->fd, bytes, (size_t)size, offset) ? SQLITE_OK
                                                                          : note_failure(file);
}

static int truncate_file(sqlite3_file *file, sqlite3_int64 size)
{
    return ftruncate(((File *)file)->fd, size) == 0 ? SQLITE_OK : note_failure(file);
}

static int measure_file(sqlite3_file *file, sqlite3_int64 *size)
{
    struct stat facts;
    if (fstat(((File *)file)->fd, &facts) != 0)
        return note_failure(file);
    *size = facts.st_size;
    return SQLITE_OK;
}

/* Nobody else can open the file, and it does not outlive the run: no locks, no syncs. */
static int do_nothing(G_GNUC_UNUSED sqlite3_file *file, G_GNUC_UNUSED int how)
{
    return SQLITE_OK;
}

static int check_lock(G_GNUC_UNUSED sqlite3_file *file, int *locked)
{
    *locked = 0;
    return SQLITE_OK;
}

static int control_file(G_GNUC_UNUSED sqlite3_file *file, G_GNUC_UNUSED int request,
                        G_GNUC_UNUSED void *argument)
{
    return SQLITE_NOTFOUND;
}

static int sector_size(G_GNUC_UNUSED sqlite3_file *file)
{
    return SECTOR;
}

static int characteristics(G_GNUC_UNUSED sqlite3_file *file)
{
    return 0;
}

static int open_file(sqlite3_vfs *system, G_GNUC_UNUSED const char *name, sqlite3_file *file,
                     int flags, int *opened_flags)
{
    static const sqlite3_io_methods methods = {
        .iVersion = 1,
        .xClose = close_file,
        .xRead = read_file,
        .xWrite = write_file,
        .xTruncate = truncate_file,
        .xSync = do_nothing,
        .xFileSize = measure_file,
        .xLock = do_nothing,
        .xUnlock = do_nothing,
        .xCheckReservedLock = check_lock,
        .xFileControl = control_file,
        .xSectorSize = sector_size,
        .xDeviceCharacteristics = characteristics,
    };
    RtScratch *scratch = (RtScratch *)system;
    int fd = rt_scratch_file(scratch->folder);
    *(File *)file = (File){{fd >= 0 ? &methods : NULL}, scratch, fd};
    if (opened_flags)
        *opened_flags = flags;
    return fd >= 0 ? SQLITE_OK : note_failure(file);
}

RtScratch *rt_scratch_new(const char *folder, size_t memory, size_t page_size, GError **error)
{
    g_autoptr(RtScratch) scratch = g_new0(RtScratch, 1);
    scratch->folder = g_strdup(folder);
    scratch->system = *sqlite3_vfs_find(NULL);
    scratch->system.zName = g_strdup_printf("rowtree-%p", (void *)scratch);
    scratch->system.szOsFile = sizeof(File);
    scratch->system.xOpen = open_file;
    sqlite3_vfs_register(&scratch->system, 0);

    if (sqlite3_open_v2("", &scratch->database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                        scratch->system.zName) != SQLITE_OK) {
        rt_scratch_fail(scratch, error);
        return NULL;
    }
    g_autofree char *settings =
        g_strdup_printf("PRAGMA temp_store = FILE; PRAGMA page_size = %zu;"
                        "PRAGMA cache_size = -%zu; PRAGMA journal_mode = OFF; BEGIN",
                        page_size, memory / 1024);
    return rt_scratch_execute(scratch, settings, error) ? g_steal_pointer(&scratch) : NULL;
}

void rt_scratch_free(RtScratch *scratch)
{
    if (!scratch)
        return;
    for (sqlite3_stmt *statement;
         scratch->database && (statement = sqlite3_next_stmt(scratch->database, NULL));)
        sqlite3_finalize(statement);
    sqlite3_close(scratch->database);
    sqlite3_vfs_unregister(&scratch->system);
    g_free((char *)scratch->system.zName);
    g_free(scratch->folder);
    g_free(scratch);
}

sqlite3 *rt_scratch_database(RtScratch *scratch)
{
    return scratch->database;
}

bool rt_scratch_execute(RtScratch *scratch, const char *sql, GError **error)
{
    return sqlite3_exec(scratch->database, sql, NULL, NULL, NULL) == SQLITE_OK ||
           rt_scratch_fail(scratch, error);
}

sqlite3_stmt *rt_scratch_prepare(RtScratch *scratch, const char *sql, GError **error)
{
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(scratch->database, sql, -1, &statement, NULL) != SQLITE_OK)
        rt_scratch_fail(scratch, error);
    return statement;
}

bool rt_scratch_fail(RtScratch *scratch, GError **error)
{
    if (scratch->failure != 0) {
        errno = scratch->failure;
        return rt_fail_errno(error, "cannot use a scratch file in %s", scratch->folder);
    }
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "cannot sort or join the rows: %s",
                sqlite3_errmsg(scratch->database));
    return false;
}
