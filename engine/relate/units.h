/* once="…": lets a unit, the rows that share a key, through only if it is new and all of it is
 * good. The stage stands after the values or the join, and no bad row passes it. */
#pragma once

#include "run/stage.h"

typedef struct RtUnits RtUnits;

RtUnits *rt_units_new(RtReporter *reporter, RtStage *next);
/* Freeing this stage frees the units. */
RtStage *rt_units_stage(RtUnits *units);

/* The last stage tells where the rows went: this row is in the open record; that record has ended.
 * The first says whether the run goes on. */
bool rt_units_place(RtUnits *units, const RtRow *row);
void rt_units_end_record(RtUnits *units, bool went_out);
