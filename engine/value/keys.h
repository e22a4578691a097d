/* A typed value as bytes, for finding equal values and for sorting. Cells are canonical. Keys of
 * several cells may follow one another. */
#pragma once

#include "value/typed.h"

/* The same for 1.5 and 1.50, and for one instant in two zones. */
void rt_append_equality_key(GString *key, RtCell cell, RtType type);

/* Compares byte by byte as the values do. Text goes by code point. No value comes first, even where
 * the order descends. */
void rt_append_order_key(GString *key, RtCell cell, RtType type, bool descends);

/* One text for all the spellings of a value: 1.5 for 1.50, an instant in UTC, text in NFC. Stores
 * keep it, so it must never change. With `is_one_of_several` it is the next cell of a CSV row. */
void rt_append_key_part(GString *key, RtCell cell, RtType type, bool is_one_of_several);
