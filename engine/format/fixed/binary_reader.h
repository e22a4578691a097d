/* Reads records that are cut into fields as bytes: those of a copybook, or with packed or binary
 * numbers. Only their text is decoded. */
#pragma once

#include "format/rows.h"

RtReader *rt_binary_reader_new(const RtRows *rows);
RtRowFinder *rt_binary_finder_new(const RtInput *input);
