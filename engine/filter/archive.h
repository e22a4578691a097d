/* Unpacks a zip, by libarchive, or a gzip file, which counts as an archive of one member. A
 * member's name is only ever compared, and links are not members.
 *
 * The first fault sticks. It has no position, and is RT_ERROR_DATA unless the disk failed. */
#pragma once

#include "base/read_ahead.h"
#include "base/spool.h"

typedef struct RtArchive RtArchive;

/* `bytes` is sealed, and outlives it. All that is unpacked counts towards `limit`. */
RtArchive *rt_archive_of_zip(RtSpool *bytes, uint64_t limit);
RtArchive *rt_archive_of_gzip(RtSpool *bytes, uint64_t limit);
void rt_archive_free(RtArchive *archive);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RtArchive, rt_archive_free)

/* The number of the member with this path, letter case aside; or -1. */
int rt_archive_find(const RtArchive *archive, const char *path);
/* The one member of a zip that fits `match`; or -1, with a fault. Hidden files do not count.
 * Where `match` names nothing but packed files, any name fits. */
int rt_archive_pick(RtArchive *archive, const char *match);
/* Without its folders. */
const char *rt_archive_base_name(const RtArchive *archive, int member);

/* Whether all of the member was sound, and accepted. Its checksum is known only at its end. */
bool rt_archive_unpack(RtArchive *archive, int member, RtBlockTaker take, void *data);
/* The same for a first look at a member that is then unpacked. All such looks have a limit of their
 * own, so that no byte counts twice. */
bool rt_archive_preview(RtArchive *archive, int member, RtBlockTaker take, void *data);
/* Damage often shows first as nonsense in the bytes. This looks for it in the rest of a member
 * that was left unfinished, for a fraction of a second. */
void rt_archive_check_rest(RtArchive *archive);

/* Or NULL. */
const GError *rt_archive_fault(const RtArchive *archive);
/* For a reader that unfolds the bytes further. Returns false. */
bool rt_archive_fail_too_large(RtArchive *archive);
