// SPDX-License-Identifier: GPL-2.0-only
// What loads, what is refused, and that no text can crash or hang the interpreter.
#include <random>

#include <gtest/gtest.h>

#include "harness.hpp"

namespace trueno::test {
namespace {

void expect_refusal(const std::string& text, unsigned line, const std::string& cause) {
    try {
        const ptx::Program program(ptx::parse(text));
        ADD_FAILURE() << "it loaded: " << text;
    } catch (const ptx::LoadError& error) {
        EXPECT_EQ(error.line(), line) << error.what();
        EXPECT_NE(std::string(error.what()).find(cause), std::string::npos) << error.what();
    }
}

/// A little of everything.
Snippet sample() {
    Snippet snippet{R"(
        .shared .align 16 .b8 tile[256]; .local .u32 spill[2]; /* a comment */
        .loc 1 12 5, function_name $L__info_string0, inlined_at 1 30 2
        mov.u32 %r1, tile; mad.lo.s32 %r2, %lane, 8, %r1;
        ld.global.nc.v2.u32 {%r3, %r4}, [%buf+8]; st.shared.v2.u32 [%r2], {%r3, %r4};
        bar.sync 0;
        $L__BB0_1: .pragma "nounroll";
        add.s32 %r0, %r0, 1; setp.lt.and.u32 %p0|%p1, %r0, %lane, !0; @%p0 bra $L__BB0_1;
        { .reg .pred p; .reg.b32 %r0; shfl.sync.up.b32 %r0|p, %lane, 1, 0, -1; @p bra out; out: }
        { match.any.sync.b64 %r5, %buf, 0xffffffff; bra.uni out; trap; out: }
        ld.const.s8 %rd1, [table+1]; mov.b64 {%r5, _}, %rd1; st.local.u32 [spill+4], %r5;
        atom.shared.cas.b32 %r6, [tile+4], %r5, 3; cvt.u16.u32 %h0, %r6; // another
        bfe.s32 %r6, %r6, %lane, 9; div.s32 %r6, %r6, %r5; shf.r.wrap.b32 %r6, %r6, %r5, %r4;
        vote.sync.ballot.b32 %r7, %p1, -1; bar.warp.sync %r7;)",
                    32};
    snippet.globals = ".file 1 \"a.cu\"\n.const .align 1 .b8 table[4] = {1, 255};"
                      ".section .debug_str { $L__info_string0: .b8 95, 0 }";
    snippet.budget = 2000;
    return snippet;
}

TEST(Parser, KeepsLinesAndScopes) {
    const ptx::Module module = ptx::parse(sample().text());
    EXPECT_EQ(module.version, 63);
    EXPECT_EQ(module.target, 75);
    EXPECT_EQ(module.files.at(1), "a.cu");
    const ptx::Instruction& first = module.kernels.at(0).instructions.at(9);
    EXPECT_EQ(first.spelling(), "mov.u32");
    EXPECT_EQ(first.line, 6);
    EXPECT_EQ(first.source.line, 12);
    EXPECT_EQ(sample().run()[20], 20) << "the inner %r0 must not be the outer one";
}

TEST(Parser, RefusesWhatItCannotRun) {
    const std::pair<const char*, const char*> cases[] = {
        {"frobnicate.u32 %r0;", "frobnicate.u32: unknown instruction"},
        {"add.sat.s32 %r0, 1, 2;", "unknown modifier .sat"},
        {"add.f16 %h0, %h1, %h2;", "unknown form"},
        {"mov.f32 %r0, 0f3F80;", "floating-point number"},
        {".global .u64 p = generic(p); ld.global.u64 %rd1, [p];", "needs a linker"},
        {".global .b8 g[1000000]; ld.global.u8 %r0, [g];", "more than"},
        {".reg .v2 .b32 %v; mov.b64 %rd1, %v.x;", "register"},
        {"prmt.b32.f4e %r0, 1, 2, 3;", "unknown modifier .f4e"},
        {"shfl.idx.b32 %r0, %r1, 0, 31;", "sync"},
        {"add.u32 %r0, 1;", "takes 3 operands"},
        {"add.u32 %r0, %rd1, 1;", "'%rd1' is not a declared register of 32 bits"},
        {"add.u32 %r0, %r8, 1;", "unknown register %r8"},
        {"mov.u32 1, %r0;", "register"},
        {"mov.u32 %r0, 99999999999999999999;", "64 bits"},
        {"@%r0 ret;", "predicate"},
        {"ld.global.u32 %r0, [%r1];", "64 bits"},
        {"ld.global.v2.u32 %r0, [%buf];", "each element"},
        {"st.param.u32 [out], 0;", "read-only"},
        {"bar.sync 16;", "up to 15"},
        {"bra nowhere;", "nowhere is not declared"},
        {"{ inner: } bra inner;", "inner is not declared"},
        {"twice: twice: ret;", "declared twice"},
        {".shared .align 3 .b8 s[4];", "power of two"},
        {".shared .b64 s[0x20000000];", "length"},
        {"/* open", "never ends"},
        {"\x01", "stray byte 0x01"},
    };
    for (const auto& [body, cause] : cases)
        expect_refusal(Snippet{body}.text(), 2, cause);
    expect_refusal("", 1, ".version");
    expect_refusal(".version 6.3\n.target sm_75\n.address_size 32", 3, "'64'");
    expect_refusal(ptx_header + ".func f() {} .entry k() { call f; }", 1, "device functions");
    expect_refusal(ptx_header + ".entry k() { ret;", 1, "the text ends");
    expect_refusal(ptx_header + ".entry k()" + std::string(1000, '{'), 1, "nest");
    expect_refusal(std::string(ptx::max_text_size + 1, ' '), 1, "longer");
}

TEST(Parser, MutatedTextIsRefusedOrRunsToAnEnd) {
    const Snippet snippet = sample();
    // --gtest_random_seed picks other seeds.
    const unsigned first_seed = GTEST_FLAG_GET(random_seed) * 10000;
    unsigned refused = 0;
    unsigned faulted = 0;
    unsigned ran = 0;
    for (unsigned seed = first_seed; seed < first_seed + 10000; ++seed) {
        std::mt19937 random(seed);
        try {
            snippet.run_text(mutate(snippet.text(), random));
            ++ran;
        } catch (const ptx::LoadError&) {
            ++refused;
        } catch (const ptx::Fault&) {
            ++faulted;
        } catch (const std::exception& error) {
            // A kernel whose parameters have changed cannot be launched.
            ASSERT_TRUE(std::string(error.what()).find("argument") != std::string::npos)
                << "seed " << seed << ": " << error.what();
        }
    }
    EXPECT_GT(refused, 1000);
    EXPECT_GT(faulted, 10);
    EXPECT_GT(ran, 100);
}

} // namespace
} // namespace trueno::test
