/* For fs/cli. */
#pragma once

#include "store/process.h"
