// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "batch/cuda_lane.hpp"

namespace trueno::cuda {

/// Runs both kernels on a few pages, and checks the blocks with the CPU's decoder. That also makes
/// the driver load and allocate what it puts off until a first launch. Throws as Lane::compress().
void self_test(Lane& lane);

} // namespace trueno::cuda
