// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "common/signal_block.hpp"

namespace trueno::library {
using trueno::SignalBlock;
} // namespace trueno::library
