// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <string>

namespace trueno::admin {

/// Above any that the kernel gives to a disk, and the same as zram-generator's.
inline constexpr int default_priority = 100;
inline constexpr int max_priority = 32767;

/// Formats /dev/`name` as swap, whatever it holds, and turns that on. With `discard`, the kernel
/// tells the device which pages are free; a zram device hears of each one anyway. Throws a Failure.
void start_swap(const std::string& name, int priority, bool discard);

} // namespace trueno::admin
