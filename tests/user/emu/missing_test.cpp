// SPDX-License-Identifier: GPL-2.0-only
#include <gtest/gtest.h>

TEST(EmulatedDriver, NeedsTheToolkit) {
    GTEST_SKIP() << "built without the CUDA Toolkit, so there is no emulated driver";
}
