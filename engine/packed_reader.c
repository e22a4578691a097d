#include "packed_reader.h"

#include "filter/archive.h"
#include "format/rows.h"
#include "format/sheet/sheet_reader.h"
#include "job/file_kind.h"

typedef struct {
    RtReporter *reporter;
    const RtInput *input;
    const char *name; /* for messages: that of the outermost file */
    const char *path;
    RtStage *next;
} File;

typedef struct {
    RtReader reader;
    File file;
    char *own_name;
    bool is_member; /* of a packed file */
    char head[RT_FILE_HEAD_SIZE];
    size_t head_size;

    /* The head decides which of these there is. */
    RtReader *text;
    RtSpool *spool;
    RtFileKind kind;
    bool has_ended;
} PackedReader;

static RtReader *new_reader(const File *file, const char *own_name, bool is_member);

static RtReader *new_text_reader(const File *file)
{
    return rt_reader_new(file->reporter, file->input, file->name, file->path, file->next);
}

static bool stop(const PackedReader *self, const char *reason)
{
    return rt_stop_at(self->file.reporter, &(RtOrigin){.file = self->file.name}, NULL, "%s",
                      reason);
}

static bool pass_on(PackedReader *self, const char *bytes, size_t size)
{
    if (self->text)
        return size == 0 || self->text->feed(self->text, bytes, size);
    GError *error = NULL;
    return rt_spool_write(self->spool, bytes, size, &error) || rt_stop(self->file.reporter, error);
}

static bool is_decided(const PackedReader *self)
{
    return self->text || self->spool;
}

static bool decide(PackedReader *self)
{
    self->kind = rt_file_kind(self->own_name, (RtCell){self->head, self->head_size});
    if (self->kind == RT_FILE_TEXT)
        self->text = new_text_reader(&self->file);
    else
        self->spool = rt_spool_new(self->file.reporter->scratch_folder);
    return pass_on(self, self->head, self->head_size);
}

static bool feed(RtReader *reader, const char *bytes, size_t size)
{
    PackedReader *self = (PackedReader *)reader;
    if (self->has_ended)
        return stop(self, "bytes were added to a file that cannot grow; send it anew");
    size_t used = 0;
    if (!is_decided(self)) {
        used = MIN(size, sizeof self->head - self->head_size);
        memcpy(self->head + self->head_size, bytes, used);
        self->head_size += used;
        if (self->head_size < sizeof self->head)
            return true;
        if (!decide(self))
            return false;
    }
    return pass_on(self, bytes + used, size - used);
}

static bool end_row(RtReader *reader)
{
    PackedReader *self = (PackedReader *)reader;
    return (is_decided(self) || self->head_size == 0 || decide(self)) &&
           (!self->text || self->text->end_row(self->text));
}

static void relocate(RtReader *reader, const char *file, uint64_t line)
{
    PackedReader *self = (PackedReader *)reader;
    if ((is_decided(self) || decide(self)) && self->text)
        self->text->relocate(self->text, file, line);
}

static bool feed_member(void *reader, const char *bytes, size_t size)
{
    return ((RtReader *)reader)->feed(reader, bytes, size);
}

static void read_member(const PackedReader *self, RtArchive *archive)
{
    bool is_zip = self->kind == RT_FILE_ZIP;
    int member = is_zip ? rt_archive_pick(archive, self->file.input->info.match) : 0;
    if (member < 0)
        return;
    g_autofree char *name = is_zip
                                ? g_strdup(rt_archive_base_name(archive, member))
                                : g_strndup(self->own_name, rt_unpacked_name_size(self->own_name));
    RtReader *reader = new_reader(&self->file, name, true);
    if (rt_archive_unpack(archive, member, feed_member, reader))
        reader->finish(reader);
    reader->free(reader);
}

/* Whatever was found wrong with the rows of a damaged file, the damage is the cause. */
static void report_damage(const PackedReader *self, RtArchive *archive)
{
    RtReporter *reporter = self->file.reporter;
    if (reporter->report.error && reporter->report.error->domain != RT_ERROR)
        return;
    if (reporter->stopped)
        rt_archive_check_rest(archive);
    const GError *fault = rt_archive_fault(archive);
    if (!fault)
        return;
    g_clear_error((GError **)&reporter->report.error);
    if (fault->domain == RT_ERROR)
        stop(self, fault->message);
    else
        rt_stop(reporter, g_error_copy(fault));
}

static bool read_spool(PackedReader *self)
{
    const File *file = &self->file;
    if (self->kind == RT_FILE_COMPOUND)
        return stop(self, rt_compound_file_reason(self->own_name));
    if (self->kind == RT_FILE_WORKBOOK && !file->input->format->has_names)
        return stop(self, "this is a workbook, which only a job with format=\"csv\" reads; change "
                          "the job, or send the file that it expects");
    if (self->is_member && rt_file_is_packed(self->kind))
        return stop(self, "the file is packed twice; unpack it once");
    GError *error = NULL;
    if (!rt_spool_seal(self->spool, &error))
        return rt_stop(file->reporter, error);

    uint64_t limit = file->input->max_unpacked;
    g_autoptr(RtArchive) archive = self->kind == RT_FILE_GZIP
                                       ? rt_archive_of_gzip(self->spool, limit)
                                       : rt_archive_of_zip(self->spool, limit);
    if (self->kind == RT_FILE_WORKBOOK)
        rt_read_workbook(file->reporter, file->input, file->name, archive, file->next);
    else
        read_member(self, archive);
    report_damage(self, archive);
    return !file->reporter->stopped;
}

static bool finish(RtReader *reader)
{
    PackedReader *self = (PackedReader *)reader;
    if (!is_decided(self) && !decide(self))
        return false;
    if (self->text)
        return self->text->finish(self->text);
    bool had_ended = self->has_ended;
    self->has_ended = true;
    return had_ended || read_spool(self);
}

static void free_reader(RtReader *reader)
{
    PackedReader *self = (PackedReader *)reader;
    if (self->text)
        self->text->free(self->text);
    rt_spool_free(self->spool);
    g_free(self->own_name);
    g_free(self);
}

static RtReader *new_reader(const File *file, const char *own_name, bool is_member)
{
    if (!rt_file_needs_head(own_name) || file->input->max_unpacked == 0)
        return new_text_reader(file);
    PackedReader *self = g_new(PackedReader, 1);
    *self = (PackedReader){
        .reader = {feed, end_row, finish, free_reader, relocate},
        .file = *file,
        .own_name = g_strdup(own_name),
        .is_member = is_member,
    };
    return &self->reader;
}

RtReader *rt_file_reader_new(RtReporter *reporter, const RtInput *input, const char *name,
                             const char *path, RtStage *next)
{
    return new_reader(&(File){reporter, input, name, path, next}, name, false);
}
