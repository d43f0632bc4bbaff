// SPDX-License-Identifier: GPL-2.0-only
#include <algorithm>
#include <iostream>

#include "cli/program.hpp"

int main(int argc, char** argv) {
    return trueno::cli::run({argv + std::min(argc, 1), argv + argc}, std::cout, std::cerr);
}
