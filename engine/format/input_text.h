/* An input's bytes as UTF-8, and the checks on that text. */
#pragma once

#include "base/charset.h"
#include "run/stage.h"

typedef struct {
    RtCell text; /* valid UTF-8, without its line end */
    uint64_t number;
    const char *previous_end; /* of the line before, as it stood; a static string */

    /* The rest is for line_rules.h. */
    bool is_blank;       /* it has no cell that is not empty */
    const RtCell *parts; /* whatever else its reader needs to have back with it, such as cells */
    size_t part_count;
} RtLine;

/* Takes the next text, cut anywhere. False stops the decoder. */
typedef bool (*RtTextTaker)(void *data, const char *text, size_t size);

/* Drops a leading U+FEFF. It does not judge: UTF-8 passes as it is, and in any other encoding each
 * byte that does not decode becomes 0xFF. So one check, rt_text_grade(), finds both kinds of fault
 * once their line is known. */
typedef struct RtDecoder RtDecoder;

RtDecoder *rt_decoder_new(const char *charset, RtTextTaker take, void *data);
bool rt_decoder_feed(RtDecoder *decoder, const char *bytes, size_t size);
/* Gives up whatever waits for more bytes. */
bool rt_decoder_flush(RtDecoder *decoder);
void rt_decoder_free(RtDecoder *decoder);

/* A byte-order mark in the decoded text: U+FEFF, or what a code page makes of UTF-8's. Where files
 * were joined or appended, it starts a later row. */
RtCell rt_decoder_mark(const RtDecoder *decoder);

#define RT_NO_ROW_ADVICE "if the line is no row, set skip-lines, skip-last or stop-at"

#define RT_DOS_END "\x1A" /* Ctrl-Z, after a file's last line */

typedef enum {
    RT_TEXT_BROKEN, /* not UTF-8 */
    RT_TEXT_VALID,
    RT_TEXT_CLEAN, /* and XML allows each character */
} RtTextGrade;

RtTextGrade rt_text_grade(RtCell text);
/* Fails the run for the broken text in `origin->raw`. */
bool rt_stop_undecodable(RtReporter *reporter, const RtInput *input, const RtOrigin *origin);

#define RT_ZIP_START "PK\3\4"
/* What to say of a file that is read as text, if it starts as a workbook or an archive; or NULL. */
const char *rt_misnamed_file_reason(RtCell start);

/* Drops the marks that start `row`. Fails the run if they say that it is in another encoding. */
bool rt_drop_marks(RtReporter *reporter, const RtDecoder *decoder, const RtOrigin *origin,
                   RtCell *row);

/* Whether what follows a file's last line end is NUL bytes that pad it. */
bool rt_is_padding(const RtInput *input, RtCell tail);
/* Warns of them, or fails an outbox's run, since a crashed writer leaves the same. */
bool rt_drop_padding(RtReporter *reporter, const char *file, uint64_t line);

/* How unlike two names are, letter case aside, for suggesting the nearest one. */
size_t rt_edit_distance(const char *a, const char *b);

/* Makes `size` bytes past the buffer's end readable. */
void rt_add_slack(GString *buffer, size_t size);

/* The first CR or LF, or `end`. */
static inline const char *rt_find_line_end(const char *at, const char *end)
{
    while (at < end && *at != '\n' && *at != '\r')
        at++;
    return at;
}

/* Takes the first line off a text that is in memory, and returns it without its line end. */
RtCell rt_take_line(RtCell *rest);

static inline RtCell rt_trim_spaces(RtCell cell)
{
    for (; cell.size > 0 && cell.text[0] == ' '; cell.size--)
        cell.text++;
    while (cell.size > 0 && cell.text[cell.size - 1] == ' ')
        cell.size--;
    return cell;
}

static inline bool rt_same_bytes(RtCell a, RtCell b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.text, b.text, a.size) == 0);
}

static inline bool rt_starts_with(RtCell text, RtCell start)
{
    return text.size >= start.size && memcmp(text.text, start.text, start.size) == 0;
}
