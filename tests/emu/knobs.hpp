// SPDX-License-Identifier: GPL-2.0-only
// The TRUENO_EMU_* environment variables. Documentation/emulator.md says what each does.
#pragma once

#include <cstdint>
#include <string>

#include "error.hpp"

namespace trueno::emu {

struct Knobs {
    int driver_version = 12020;
    int devices = 1;
    int compute = 75;
    std::uint64_t memory = std::uint64_t{4} << 30;

    std::string fail_function; ///< empty for none
    std::uint64_t fail_call = 0;
    CUresult fail_code = CUDA_SUCCESS;

    std::string corrupt_kernel; ///< empty for none
    std::uint64_t corrupt_launch = 0;

    std::string report; ///< empty for none
};

/// Throws Error, naming the variable, if one is malformed.
Knobs read_knobs();

} // namespace trueno::emu
