// SPDX-License-Identifier: GPL-2.0-only
// Linked in place of the real kernels: the compressor only reports, for every page, the offset,
// length and total in $LIE, and the decompressor only reports success.
#include <cstdlib>
#include <sstream>
#include <string>

#include "kernels/kernels.hpp"

namespace {

const char* lying_ptx() {
    const char* lie = std::getenv("LIE");
    std::string offset;
    std::string length;
    std::string used;
    std::istringstream(lie != nullptr ? lie : "0 0 0") >> offset >> length >> used;

    static const std::string text = R"(
.version 6.3
.target sm_75
.address_size 64
.visible .entry trueno_lz4_compress(.param .u64 pages, .param .u32 limit, .param .u64 data,
                                    .param .u64 blocks, .param .u64 used) {
    .reg .b32 %r<4>;
    .reg .b64 %rd<4>;
    mov.u32 %r0, %ctaid.x;
    mov.u32 %r1, )" + offset + R"(;
    mov.u32 %r2, )" + length + R"(;
    mov.u32 %r3, )" + used + R"(;
    ld.param.u64 %rd0, [blocks];
    mul.wide.u32 %rd1, %r0, 8;
    add.s64 %rd2, %rd0, %rd1;
    st.global.v2.u32 [%rd2], {%r1, %r2};
    ld.param.u64 %rd3, [used];
    st.global.u32 [%rd3], %r3;
    ret;
}
.visible .entry trueno_lz4_decompress(.param .u64 data, .param .u32 size, .param .u64 blocks,
                                      .param .u64 pages, .param .u64 decoded) {
    .reg .b32 %r<2>;
    .reg .b64 %rd<3>;
    mov.u32 %r0, %ctaid.x;
    mov.u32 %r1, 1;
    ld.param.u64 %rd0, [decoded];
    mul.wide.u32 %rd1, %r0, 4;
    add.s64 %rd2, %rd0, %rd1;
    st.global.u32 [%rd2], %r1;
    ret;
}
)";
    return text.c_str();
}

} // namespace

const char* const trueno::kernels::ptx = lying_ptx();
const char* const trueno::kernels::ptx_version = "6.3";
