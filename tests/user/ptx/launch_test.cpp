// SPDX-License-Identifier: GPL-2.0-only
// Divergence, barriers, and each of the faults that stop a kernel.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "harness.hpp"

namespace trueno::test {
namespace {

using Kind = ptx::Fault::Kind;
using testing::Each;
using testing::HasSubstr;

ptx::Fault::Site expect_fault(const Snippet& snippet, Kind kind, const std::string& text) {
    try {
        snippet.run();
    } catch (const ptx::Fault& fault) {
        EXPECT_EQ(fault.site().kind, kind) << fault.what();
        EXPECT_THAT(fault.what(), HasSubstr(text));
        return fault.site();
    }
    ADD_FAILURE() << "no fault in: " << snippet.body;
    return {};
}

TEST(Divergence, LanesLeaveALoopOneByOneAndMeetAgain) {
    ptx::Statistics statistics;
    const auto results = Snippet{R"(
        mov.u32 %r1, 0;
        again: add.u32 %r1, %r1, 1; setp.le.u32 %p0, %r1, %lane; @%p0 bra again;
        shfl.sync.bfly.b32 %r0, %r1, 31, 31, -1;)"}
                             .run(&statistics);
    for (unsigned lane = 0; lane < 32; ++lane)
        EXPECT_EQ(results[lane], 32 - lane);
    EXPECT_EQ(statistics.warp_instructions, Snippet::overhead + 2 + 32 * 3);
}

TEST(Divergence, LanesWaitForAPathThatLiesLaterInTheCode) {
    EXPECT_THAT(Snippet{R"(
        .shared .u32 s; setp.eq.u32 %p0, %lane, 7; @%p0 bra far;
        back: bar.warp.sync -1; ld.shared.u32 %r0, [s]; bra done;
        far: st.shared.u32 [s], 42; bra back;
        done:)"}
                    .run(),
                Each(42));
}

TEST(Divergence, LanesMeetAtDifferentInstructionsWithTheirOwnRegisters) {
    const auto results = Snippet{R"(
        setp.lt.u32 %p0, %lane, 16; @%p0 bra low;
        add.u32 %r1, %lane, 200; shfl.sync.idx.b32 %r2, %r1, 1, 31, -1;
        mov.u32 %r0, %r2; bra done;
        low: add.u32 %r3, %lane, 100; shfl.sync.idx.b32 %r0, %r3, 17, 31, -1;
        done:)"}
                             .run();
    for (unsigned lane = 0; lane < 32; ++lane)
        EXPECT_EQ(results[lane], lane < 16 ? 217 : 101);
}

TEST(Divergence, HalvesOfAWarpUseTheirOwnMasks) {
    const auto results = Snippet{R"(
        setp.lt.u32 %p0, %lane, 16; selp.b32 %r1, 0xffff, 0xffff0000, %p0;
        setp.ne.u32 %p1, %lane, 0; vote.sync.ballot.b32 %r0, %p1, %r1;)"}
                             .run();
    EXPECT_EQ(results[3], 0xfffe);
    EXPECT_EQ(results[30], 0xffff0000);
}

TEST(Divergence, LanesThatExitAreNotWaitedFor) {
    const auto results = Snippet{R"(
        setp.lt.u32 %p0, %lane, 4; @!%p0 bra leave;
        vote.sync.ballot.b32 %r0, %p0, -1; bar.sync 0; bra done;
        leave: exit;
        done:)"}
                             .run();
    EXPECT_EQ(results[0], 15);
}

TEST(Divergence, SpinningThreadsDoNotStarveTheOneTheyWaitFor) {
    // The last thread needs several time slices, and two other groups spin in each warp.
    const Snippet snippet{R"(
        .shared .u32 s; st.shared.u32 [s], 0; bar.sync 0;
        setp.eq.u32 %p0, %id, 63; @%p0 bra work; setp.lt.u32 %p0, %lane, 9; @%p0 bra other;
        spin: ld.volatile.shared.u32 %r0, [s]; setp.eq.u32 %p1, %r0, 0; @%p1 bra spin; bra done;
        other: ld.volatile.shared.u32 %r0, [s]; setp.eq.u32 %p1, %r0, 0; @%p1 bra other; bra done;
        work: add.u32 %r0, %r0, 1; setp.lt.u32 %p1, %r0, 20000; @%p1 bra work;
        st.volatile.shared.u32 [s], %r0;
        done:)",
                          64};
    EXPECT_THAT(snippet.run(), Each(20000));
}

TEST(Blocks, WarpsExchangeThroughABarrier) {
    Snippet snippet{R"(
        mov.u32 %r1, %tid.x; mov.u32 %r2, s; mad.lo.u32 %r3, %r1, 4, %r2; st.shared.u32 [%r3], %id;
        bar.sync 0;
        mad.lo.s32 %r3, %r1, -4, %r2; ld.shared.u32 %r0, [%r3+396];)",
                    100, 3};
    snippet.globals = ".extern .shared .align 4 .b8 s[];";
    snippet.dynamic_shared = 400;
    const auto results = snippet.run();
    for (unsigned id = 0; id < 300; ++id)
        EXPECT_EQ(results[id], id / 100 * 100 + 99 - id % 100);
}

TEST(Blocks, ACountedBarrierNeedsOnlyThatManyThreads) {
    const Snippet snippet{R"(
        .shared .u32 s; setp.ge.u32 %p0, %id, 64; @%p0 bra rest;
        barrier.sync 1, 64; st.shared.u32 [s], 5;
        rest: bar.sync 0; ld.shared.u32 %r0, [s];)",
                          96};
    EXPECT_THAT(snippet.run(), Each(5));
}

TEST(Blocks, EachStartsWithPoisonedMemoryAndRegisters) {
    for (const char* body : {"mov.u32 %r0, %r1; mov.u32 %r1, 0;",
                             ".shared .u32 s; ld.shared.u32 %r0, [s]; st.shared.u32 [s], 0;",
                             ".local .u32 l; ld.local.u32 %r0, [l]; st.local.u32 [l], 0;"})
        EXPECT_THAT((Snippet{body, 32, 2}.run()), Each(0xa5a5a5a5)) << body;
}

TEST(Blocks, ShapesThatNoGpuTakesAreRefused) {
    EXPECT_THROW((Snippet{"", 0}.run()), std::invalid_argument);
    EXPECT_THROW((Snippet{"", 1025}.run()), std::invalid_argument);
    EXPECT_THROW((Snippet{"", 32, 0}.run()), std::invalid_argument);
    for (const char* rest : {"(.param .u64 a) {}", "(.param .u64 a, .param .u32 b) {}",
                             "(.param .u64 a, .param .u64 b) .maxntid 16, 1, 1 {}",
                             "(.param .u64 a, .param .u64 b) .reqntid 64 {}"})
        EXPECT_THROW(Snippet{}.run_text(ptx_header + ".entry k" + rest), std::invalid_argument)
            << rest;
}

TEST(Faults, AWordLoadedFromAPositionThatAdvancesByBytesIsMisaligned) {
    const auto site =
        expect_fault({R"(.shared .u32 position; st.shared.u32 [position], 0;
        next: ld.shared.u32 %r1, [position]; cvt.u64.u32 %rd1, %r1; add.s64 %rd1, %buf, %rd1;
        ld.global.u32 %r0, [%rd1];
        add.u32 %r1, %r1, 1; st.shared.u32 [position], %r1; setp.lt.u32 %p0, %r1, 8; @%p0 bra next;
        )"},
                     Kind::misaligned, "ld.global.u32: misaligned 4-byte access at 0x20000000001");
    EXPECT_EQ(site.line, 4);
    EXPECT_EQ(site.address, Snippet::buffer_address + 1);
}

TEST(Faults, VectorsAndVariablesAreAlignedOnlyAsDeclared) {
    expect_fault({"ld.global.v4.u32 {_, _, _, %r0}, [%buf+8];"}, Kind::misaligned, "16-byte");
    expect_fault({".shared .align 2 .b8 s[8]; st.shared.u32 [s], 0;"}, Kind::misaligned, "4-byte");
    expect_fault({"red.global.add.u64 [%buf+4], 1;"}, Kind::misaligned, "8-byte");
}

TEST(Faults, AnOverrunNamesItsPlace) {
    Snippet snippet{R"(.loc 1 77 3
        setp.eq.u32 %p0, %id, 101; selp.u64 %rd1, 64, 63, %p0; add.s64 %rd1, %buf, %rd1;
        st.global.u8 [%rd1], 0;)",
                    64, 2};
    snippet.globals = ".pragma \"nounroll\"; .file 1 \"lz4.cu\"\n";
    expect_fault(snippet, Kind::out_of_bounds,
                 "k, PTX line 5 (lz4.cu:77), block (1,0,0), warp 1, lane 5: st.global.u8: "
                 "out-of-bounds 1-byte access at 0x20000000040, at offset 64 of an allocation");
}

TEST(Faults, EachVariableHasItsOwnBounds) {
    const std::string two = ".shared .u32 a[4]; .shared .u32 b[4]; st.shared.u32 [b], 0;";
    expect_fault({two + "ld.shared.u32 %r0, [a+16];"}, Kind::out_of_bounds, "offset 16 of a");
    expect_fault({two + "ld.shared.u32 %r0, [b+-4];"}, Kind::out_of_bounds, "offset -4 of b");
    expect_fault({two + "ld.local.u32 %r0, [b];"}, Kind::out_of_bounds, "no allocation");
    expect_fault({two + "mov.u64 %rd1, a; ld.u32 %r0, [%rd1];"}, Kind::out_of_bounds, "ld.u32");
    expect_fault({".shared .align 4 .b8 c[6]; ld.shared.u32 %r0, [c+4];"}, Kind::out_of_bounds,
                 "of c");
    expect_fault({".local .u32 l; st.local.u32 [l+4], 0;"}, Kind::out_of_bounds, "of l");
    expect_fault({"ld.param.u32 %r0, [out+8];"}, Kind::out_of_bounds, "of out");
    expect_fault({"st.u32 [out], 0;"}, Kind::out_of_bounds, "read-only");
}

TEST(Faults, BadSyncMasks) {
    const std::string low = "setp.lt.u32 %p0, %lane, 16;";
    EXPECT_EQ(expect_fault({"bar.warp.sync 0xffff;"}, Kind::bad_sync, "not in its own mask").lane,
              16);
    expect_fault({low + "@%p0 bar.warp.sync -1; bar.sync 0;"}, Kind::bad_sync,
                 "lanes 0xffff0000 of the mask 0xffffffff never arrive");
    expect_fault({low + "selp.b32 %r1, -1, -2, %p0; bar.warp.sync %r1;"}, Kind::bad_sync,
                 "with the mask 0xfffffffe");
    expect_fault({low + "@%p0 bar.warp.sync -1; vote.sync.any.pred %p1, %p0, -1;"}, Kind::bad_sync,
                 "vote.sync.any.pred");
    EXPECT_EQ(expect_fault({low + "@%p0 shfl.sync.down.b32 %r0, %lane, 1, 31, 0xffff;"},
                           Kind::bad_sync, "reads lane 16")
                  .lane,
              15);
    expect_fault({low + "@!%p0 exit; shfl.sync.idx.b32 %r0, %lane, 20, 31, -1;"}, Kind::bad_sync,
                 "reads lane 20");
}

TEST(Faults, BarriersThatCannotCompleteAreADeadlock) {
    const std::string split = "setp.lt.u32 %p0, %id, 32; @%p0 bar.sync 0; @!%p0 bar.sync 1;";
    expect_fault({split, 64}, Kind::deadlock, "deadlock");
    expect_fault({"bar.sync 0, 64;"}, Kind::deadlock, "deadlock");
}

TEST(Faults, EndlessLoopsAreRunaways) {
    for (const char* body : {"loop: bra loop;", "loop: bar.sync 0; bra loop;"}) {
        Snippet snippet{body, 64};
        snippet.budget = 1000;
        EXPECT_EQ(expect_fault(snippet, Kind::runaway, "1000 warp instructions").line, 2);
    }
}

TEST(Faults, Trap) {
    EXPECT_EQ(expect_fault({"setp.eq.u32 %p0, %lane, 9; @%p0 trap;"}, Kind::trap, "trapped").lane,
              9);
}

} // namespace
} // namespace trueno::test
