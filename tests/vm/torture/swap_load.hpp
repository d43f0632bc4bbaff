// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "crew.hpp"
#include "target.hpp"

namespace trueno::torture {

/// A role: swaps to `target`, takes memory until the kernel reclaims, and checks every page of it.
void swap_to(Target& target, Actor& actor);

} // namespace trueno::torture
