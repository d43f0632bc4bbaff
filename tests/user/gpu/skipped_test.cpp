// SPDX-License-Identifier: GPL-2.0-only
// Stands for the GPU tests in a build that cannot have them.
#include <gtest/gtest.h>

TEST(Gpu, KernelsAndGpuCheck) {
    GTEST_SKIP() << "built without the CUDA Toolkit";
}
