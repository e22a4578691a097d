/* Cuts bytes into records: by their length, by their length words, or at line ends. */
#pragma once

#include "format/fixed/binary_layout.h"

typedef enum {
    RT_RECORD_WHOLE,
    RT_RECORD_CUT_SHORT,
    RT_RECORD_BAD_LENGTH_WORD, /* the bytes are that word */
    RT_RECORD_NO_LINE_END,     /* where its length says that one must be */
} RtRecordState;

/* Gets a record without its length word or line end. False stops the cutting. */
typedef bool (*RtRecordTaker)(void *data, RtCell record, RtRecordState state);

typedef struct RtBinaryRecords RtBinaryRecords;

RtBinaryRecords *rt_binary_records_new(const RtBinaryLayout *layout, RtRecordTaker take,
                                       void *data);
void rt_binary_records_free(RtBinaryRecords *records);

bool rt_binary_records_feed(RtBinaryRecords *records, const char *bytes, size_t size);
/* Passes on the record that has not ended, if there is one. */
bool rt_binary_records_flush(RtBinaryRecords *records);
/* That record's size so far. */
size_t rt_binary_records_waiting(const RtBinaryRecords *records);
