// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "common/number.hpp"

namespace trueno::library {
using trueno::read_whole;
} // namespace trueno::library
