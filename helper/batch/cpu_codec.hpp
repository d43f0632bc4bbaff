// SPDX-License-Identifier: GPL-2.0-only
// Picks the variant of a codec to run on this CPU.
#pragma once

#include "codec.h"
#include "cpu_user.h"

namespace trueno {

inline tz_simd best_simd(const tz_codec& codec) {
    tz_simd best = TZ_SIMD_SCALAR;
    for (int i = 0; i < TZ_NR_SIMD; ++i) {
        const auto simd = static_cast<tz_simd>(i);
        if (codec.variants[simd] != nullptr && tz_simd_usable(simd))
            best = simd;
    }
    return best;
}

inline const tz_variant& best_variant(const tz_codec& codec) {
    return *codec.variants[best_simd(codec)];
}

} // namespace trueno
