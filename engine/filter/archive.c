#include "filter/archive.h"

#include "base/error.h"
#include "filter/gunzip.h"
#include "job/file_kind.h"

#include <archive.h>
#include <archive_entry.h>
#include <inttypes.h>
#include <locale.h>

enum {
    EMPTY_ZIP_SIZE = 22,
    MOST_ENTRIES = 65535,
    MOST_NAME_BYTES = 8 << 20,
    /* libarchive only goes forward, so to go back is to start again. */
    MOST_STEPS = 1000000,
    CHECKED_AFTER_FAULT = 256 << 20,
    LONG_READ = 64 * 1024,
    SHORT_READ = 1024,
};

#define GET_IT_AGAIN "get the whole file again"

typedef struct {
    char *path;
    size_t entry; /* its place among all, with folders and links */
} Member;

struct RtArchive {
    RtSpool *bytes;
    uint64_t limit;
    uint64_t unpacked;
    uint64_t previewed;
    GError *fault;

    /* The member in hand. */
    RtBlockTaker take;
    void *data;
    bool is_unfinished;
    GError *fault_ahead; /* in bytes that have not been asked for yet */

    RtGunzip *gunzip; /* NULL for a zip, which has the rest */
    GArray *members;
    GHashTable *by_path; /* in lower case → the member's number, plus 1 */
    struct archive *zip;
    struct archive_entry *entry;
    size_t next_entry;
    size_t steps;
    size_t name_bytes;
    uint64_t offset;
    bool has_sought;
    char block[LONG_READ];
};

static bool fail(GError **error, const char *reason)
{
    return !*error && rt_fail(error, RT_ERROR_DATA, "%s", reason);
}

bool rt_archive_fail_too_large(RtArchive *archive)
{
    return !archive->fault &&
           rt_fail(&archive->fault, RT_ERROR_DATA,
                   "the file unpacks to more than max-unpacked, %" PRIu64 " bytes; if it is meant "
                   "to, raise <input max-unpacked=\"…\">",
                   archive->limit);
}

/* Reading a zip */

static la_ssize_t read_block(G_GNUC_UNUSED struct archive *zip, void *data, const void **block)
{
    RtArchive *archive = data;
    uint64_t total = rt_spool_size(archive->bytes);
    size_t size = MIN(total - archive->offset, archive->has_sought ? SHORT_READ : LONG_READ);
    *block = archive->block;
    archive->has_sought = false;
    if (archive->fault_ahead || !rt_spool_read(archive->bytes, archive->offset, archive->block,
                                               size, &archive->fault_ahead))
        return -1;
    archive->offset += size;
    return (la_ssize_t)size;
}

static la_int64_t seek(G_GNUC_UNUSED struct archive *zip, void *data, la_int64_t offset, int whence)
{
    RtArchive *archive = data;
    uint64_t total = rt_spool_size(archive->bytes);
    uint64_t from = whence == SEEK_END ? total : whence == SEEK_CUR ? archive->offset : 0;
    if (from + (uint64_t)offset > total)
        return ARCHIVE_FATAL;
    archive->offset = from + (uint64_t)offset;
    archive->has_sought = true;
    return (la_int64_t)archive->offset;
}

static bool fail_as_damaged(RtArchive *archive, GError **error)
{
    if (archive->fault_ahead && !*error)
        *error = g_steal_pointer(&archive->fault_ahead);
    const char *text = archive_error_string(archive->zip);
    g_autofree char *line = g_strchomp(g_strdup(text ? text : "an entry cannot be read"));
    g_autofree char *detail = rt_printable(line, strlen(line));
    return !*error &&
           rt_fail(error, RT_ERROR_DATA, "the file is damaged (%s); " GET_IT_AGAIN, detail);
}

static bool start_zip(RtArchive *archive)
{
    archive_read_free(archive->zip);
    archive->zip = archive_read_new();
    archive->offset = archive->next_entry = 0;
    archive_read_support_format_zip_seekable(archive->zip);
    archive_read_set_read_callback(archive->zip, read_block);
    archive_read_set_seek_callback(archive->zip, seek);
    archive_read_set_callback_data(archive->zip, archive);
    if (archive_read_open1(archive->zip) == ARCHIVE_OK)
        return true;
    archive->fault = g_steal_pointer(&archive->fault_ahead);
    return fail(&archive->fault,
                "the file is cut short or damaged: its list of contents is missing; " GET_IT_AGAIN);
}

/* False at the end too. */
static bool step(RtArchive *archive)
{
    if (++archive->steps > MOST_STEPS)
        return fail(&archive->fault, "the file has too many parts to search; name the sheet with "
                                     "<input sheet=\"…\">");
    int result = archive_read_next_header(archive->zip, &archive->entry);
    archive->next_entry++;
    /* A warning is about the encoding of a name, or about sizes that the checks cover later. */
    return result == ARCHIVE_OK || result == ARCHIVE_WARN ||
           (result != ARCHIVE_EOF && fail_as_damaged(archive, &archive->fault));
}

static void add_member(RtArchive *archive)
{
    const char *path = archive_entry_pathname(archive->entry);
    Member member = {g_strdelimit(g_strdup(path ? path : "?"), "\\", '/'), archive->next_entry - 1};
    g_array_append_val(archive->members, member);
    archive->name_bytes += strlen(member.path);
    char *key = g_ascii_strdown(member.path + (*member.path == '/'), -1);
    if (!g_hash_table_insert(archive->by_path, key, GUINT_TO_POINTER(archive->members->len))) {
        g_autofree char *name = rt_quoted(member.path, strlen(member.path));
        rt_fail(&archive->fault, RT_ERROR_DATA,
                "the file holds two entries named %s; make it anew, with one", name);
    }
}

static void list_members(RtArchive *archive)
{
    /* libarchive gives a name that is marked as UTF-8 only if the thread's locale is. */
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t before = uselocale(utf8);
    for (start_zip(archive); !archive->fault && step(archive);) {
        if (archive->next_entry > MOST_ENTRIES || archive->name_bytes > MOST_NAME_BYTES)
            fail(&archive->fault, "the file holds more than 65,535 entries, or 8 MiB of their "
                                  "names, which is the limit; pack only what is to be read");
        else if (archive_entry_filetype(archive->entry) == AE_IFREG)
            add_member(archive);
    }
    uselocale(before);
    if (utf8)
        freelocale(utf8);
}

static const Member *member_at(const RtArchive *archive, int member)
{
    return &g_array_index(archive->members, Member, member);
}

static bool go_to(RtArchive *archive, size_t entry)
{
    bool starts_again = archive->next_entry > entry || archive->fault_ahead;
    g_clear_error(&archive->fault_ahead);
    if (starts_again && !start_zip(archive))
        return false;
    while (archive->next_entry <= entry)
        if (!step(archive))
            return fail_as_damaged(archive, &archive->fault);
    if (archive_entry_is_encrypted(archive->entry))
        return fail(&archive->fault,
                    "the file is encrypted; unpack it with its password, or pack it with none");
    /* The others are rare, and some let the file say how much memory they take. */
    const char *method = archive_format_name(archive->zip);
    if (!strstr(method, "(deflation)") && !strstr(method, "(uncompressed)") &&
        !strstr(method, "(bzip)"))
        return rt_fail(&archive->fault, RT_ERROR_DATA,
                       "the file is packed as %s, which cannot be read; pack it with deflate",
                       method);
    return (uint64_t)archive_entry_size(archive->entry) <= archive->limit - archive->unpacked ||
           rt_archive_fail_too_large(archive);
}

static size_t unzip(RtArchive *archive, char *block, size_t room)
{
    size_t size = 0;
    for (la_ssize_t got = 1; size < room && got > 0; size += (size_t)MAX(got, 0))
        if ((got = archive_read_data(archive->zip, block + size, room - size)) < 0)
            fail_as_damaged(archive, &archive->fault_ahead);
    return size;
}

/* Unpacking */

static size_t make_block(void *source, char *block, size_t room)
{
    RtArchive *archive = source;
    size_t size = archive->gunzip ? rt_gunzip(archive->gunzip, block, room, &archive->fault_ahead)
                                  : unzip(archive, block, room);
    archive->is_unfinished = size == room;
    return archive->fault_ahead ? 0 : size;
}

static bool take_block(void *data, const char *block, size_t size)
{
    RtArchive *archive = data;
    if (size > archive->limit - archive->unpacked)
        return rt_archive_fail_too_large(archive);
    archive->unpacked += size;
    return archive->take(archive->data, block, size);
}

bool rt_archive_unpack(RtArchive *archive, int member, RtBlockTaker take, void *data)
{
    archive->is_unfinished = false;
    if (archive->fault || (!archive->gunzip && !go_to(archive, member_at(archive, member)->entry)))
        return false;
    archive->take = take;
    archive->data = data;
    if (!rt_read_ahead(make_block, archive, take_block, archive))
        return false;
    archive->fault = g_steal_pointer(&archive->fault_ahead);
    return !archive->fault;
}

bool rt_archive_preview(RtArchive *archive, int member, RtBlockTaker take, void *data)
{
    uint64_t unpacked = archive->unpacked;
    archive->unpacked = archive->previewed;
    bool is_accepted = rt_archive_unpack(archive, member, take, data);
    archive->previewed = archive->unpacked;
    archive->unpacked = unpacked;
    return is_accepted;
}

void rt_archive_check_rest(RtArchive *archive)
{
    if (archive->fault)
        return;
    char *block = g_malloc(LONG_READ);
    for (size_t size = 0;
         archive->is_unfinished && !archive->fault_ahead && size < CHECKED_AFTER_FAULT;)
        size += make_block(archive, block, LONG_READ);
    g_free(block);
    archive->fault = g_steal_pointer(&archive->fault_ahead);
}

const GError *rt_archive_fault(const RtArchive *archive)
{
    return archive->fault;
}

/* Members */

int rt_archive_find(const RtArchive *archive, const char *path)
{
    g_autofree char *key = g_ascii_strdown(path, -1);
    return GPOINTER_TO_INT(g_hash_table_lookup(archive->by_path, key)) - 1;
}

const char *rt_archive_base_name(const RtArchive *archive, int member)
{
    const char *path = member_at(archive, member)->path, *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool names_only_packed_files(const char *match)
{
    g_auto(GStrv) patterns = g_strsplit(match, " ", -1);
    for (char **pattern = patterns; *pattern; pattern++)
        if (**pattern && !rt_file_is_packed(rt_file_kind_by_name(*pattern)))
            return false;
    return true;
}

static char *quote_path(const RtArchive *archive, int member)
{
    return rt_quoted(member_at(archive, member)->path, strlen(member_at(archive, member)->path));
}

int rt_archive_pick(RtArchive *archive, const char *match)
{
    bool takes_any = names_only_packed_files(match);
    int found = -1, unfit = -1;
    for (int i = 0; i < (int)archive->members->len && !archive->fault; i++) {
        const char *name = rt_archive_base_name(archive, i);
        if (*name == '.' || g_str_has_prefix(name, "~$"))
            continue;
        if (!takes_any && !rt_name_fits(match, name, NULL)) {
            unfit = unfit < 0 ? i : unfit;
        } else if (found < 0) {
            found = i;
        } else {
            g_autofree char *first = quote_path(archive, found), *second = quote_path(archive, i);
            rt_fail(&archive->fault, RT_ERROR_DATA,
                    "the archive holds both %s and %s; pack one file in each, or let <input "
                    "match=\"…\"> fit just one",
                    first, second);
        }
    }
    if (found < 0 && unfit >= 0 && !archive->fault) {
        g_autofree char *name = quote_path(archive, unfit);
        g_autofree char *patterns = rt_quoted(match, strlen(match));
        rt_fail(&archive->fault, RT_ERROR_DATA,
                "no file in the archive fits match=%s; add a pattern for one, such as %s", patterns,
                name);
    }
    if (found < 0)
        fail(&archive->fault, "the archive holds no file; pack it again");
    return archive->fault ? -1 : found;
}

static void clear_member(void *member)
{
    g_free(((Member *)member)->path);
}

static RtArchive *new_archive(RtSpool *bytes, uint64_t limit)
{
    RtArchive *archive = g_new0(RtArchive, 1);
    archive->bytes = bytes;
    archive->limit = limit;
    archive->members = g_array_new(FALSE, FALSE, sizeof(Member));
    g_array_set_clear_func(archive->members, clear_member);
    archive->by_path = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return archive;
}

RtArchive *rt_archive_of_zip(RtSpool *bytes, uint64_t limit)
{
    RtArchive *archive = new_archive(bytes, limit);
    /* libarchive takes an empty archive for none. */
    if (rt_spool_size(bytes) != EMPTY_ZIP_SIZE)
        list_members(archive);
    return archive;
}

RtArchive *rt_archive_of_gzip(RtSpool *bytes, uint64_t limit)
{
    RtArchive *archive = new_archive(bytes, limit);
    archive->gunzip = rt_gunzip_new(bytes);
    return archive;
}

void rt_archive_free(RtArchive *archive)
{
    archive_read_free(archive->zip);
    g_clear_pointer(&archive->gunzip, rt_gunzip_free);
    g_array_unref(archive->members);
    g_hash_table_unref(archive->by_path);
    g_clear_error(&archive->fault);
    g_clear_error(&archive->fault_ahead);
    g_free(archive);
}
