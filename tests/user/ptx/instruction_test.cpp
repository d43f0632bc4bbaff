// SPDX-License-Identifier: GPL-2.0-only
// What each instruction computes. The values are worked out from the PTX ISA's definitions.
#include <functional>

#include <gtest/gtest.h>

#include "harness.hpp"

namespace trueno::test {
namespace {

using u64 = std::uint64_t;
using Cases = std::initializer_list<std::pair<const char*, u64>>;

void expect_lanes(const std::string& body, const std::function<u64(unsigned)>& expected) {
    const auto results = Snippet{body}.run();
    for (unsigned lane = 0; lane < results.size(); ++lane)
        ASSERT_EQ(results[lane], expected(lane)) << "lane " << lane << " of: " << body;
}

/// Each runs in a whole warp and in a partial one, which take different paths.
void expect_values(Cases cases) {
    for (const auto& [body, value] : cases)
        for (const unsigned threads : {32, 3})
            EXPECT_EQ((Snippet{body, threads}.run()), std::vector<u64>(threads, value)) << body;
}

TEST(Instructions, Arithmetic) {
    expect_values({
        {"add.s32 %r0, 0x7fffffff, 1;", 0x80000000},
        {"add.u64 %rd0, 0xffffffff, 1;", 0x100000000},
        {"add.u16 %h0, 0xffff, 2; cvt.u32.u16 %r0, %h0;", 1},
        {"sub.s64 %rd0, 0, 1;", ~u64{0}},
        {"sub.u32 %r0, 010, 0b11;", 5},
        {"mul.lo.s32 %r0, -3, 5;", 0xfffffff1},
        {"mul.hi.s32 %r0, -3, 5;", 0xffffffff},
        {"mul.hi.u32 %r0, -3, 5;", 4},
        {"mul.hi.u64 %rd0, -1, -1;", 0xfffffffffffffffe},
        {"mul.hi.s64 %rd0, 0x8000000000000000, 2;", ~u64{0}},
        {"mul.hi.u16 %h0, 0xffff, 0xffff; cvt.u32.u16 %r0, %h0;", 0xfffe},
        {"mul.wide.s32 %rd0, -2, 3;", 0xfffffffffffffffa},
        {"mul.wide.u32 %rd0, -2, 3;", 0x2fffffffa},
        {"mul.wide.s16 %r0, -2, 3;", 0xfffffffa},
        {"mul.wide.u16 %r0, -2, 3;", 0x2fffa},
        {"mad.lo.s64 %rd0, 0x100000000, 3, 7;", 0x300000007},
        {"mad.hi.u32 %r0, 0x80000000, 6, 10;", 13},
        {"mul24.lo.u32 %r0, 0xff000002, 3;", 6},
        {"mul24.lo.s32 %r0, 0xffffff, 3;", 0xfffffffd},
        {"mul24.hi.u32 %r0, 0x800000, 0x800000;", 0x40000000},
        {"mad24.lo.u32 %r0, 2, 3, 4;", 10},
        {"div.s32 %r0, -7, 2;", 0xfffffffd},
        {"div.u32 %r0, -7, 2;", 0x7ffffffc},
        {"div.s64 %rd0, 0x8000000000000000, -1;", 0x8000000000000000},
        {"rem.u64 %rd0, 0x100000001, 10;", 7},
        {"rem.s32 %r0, 0x80000000, -1;", 0},
        {"div.u32 %r1, 1, 0; rem.u32 %r1, 1, 0; mov.u32 %r0, 1;", 1},
        {"neg.s32 %r0, 1;", 0xffffffff},
        {"abs.s64 %rd0, -5;", 5},
        {"abs.s16 %h0, 0xfffb; cvt.u32.u16 %r0, %h0;", 5},
        {"min.s32 %r0, -1, 1;", 0xffffffff},
        {"min.u32 %r0, -1, 1;", 1},
        {"max.s64 %rd0, -1, 1;", 1},
        {"max.u16 %h0, 0x8000, 1; cvt.u32.u16 %r0, %h0;", 0x8000},
    });
}

TEST(Instructions, Bits) {
    expect_values({
        {"and.b32 %r0, 12, 10;", 8},
        {"or.b64 %rd0, 0x100000000, 10;", 0x10000000a},
        {"xor.b32 %r0, 12, 10;", 6},
        {"not.b64 %rd0, 1;", 0xfffffffffffffffe},
        {"lop3.b32 %r0, 0xf0, 0xcc, 0xaa, 0x1e;", 0x1e},
        {"lop3.b32 %r0, 0xff00, 0x1234, 0x5678, 0xca;", 0x1278},
        {"shl.b32 %r0, 1, 32;", 0},
        {"shl.b64 %rd0, 1, 32;", 0x100000000},
        {"shr.u32 %r0, -1, 256;", 0},
        {"shr.s32 %r0, -8, 99;", 0xffffffff},
        {"shr.s64 %rd0, -8, 1;", 0xfffffffffffffffc},
        {"shl.b16 %h0, 0x8001, 1; shr.u16 %h0, %h0, 1; cvt.u32.u16 %r0, %h0;", 1},
        {"shf.r.wrap.b32 %r0, 0x33221100, 0x77665544, 40;", 0x44332211},
        {"shf.r.clamp.b32 %r0, 0x33221100, 0x77665544, 40;", 0x77665544},
        {"shf.l.wrap.b32 %r0, 0x33221100, 0x77665544, 8;", 0x66554433},
        {"shf.l.clamp.b32 %r0, 0x33221100, 0x77665544, 40;", 0x33221100},
        {"prmt.b32 %r0, 0x33221100, 0x87665544, 0xf9704;", 0x00870044},
        {"prmt.b32 %r0, 0x33221100, 0x87665544, 0x123f;", 0x112233ff},
        {"popc.b64 %r0, 0xf0000000f;", 8},
        {"clz.b32 %r0, 0;", 32},
        {"clz.b64 %r0, 1;", 63},
        {"brev.b32 %r0, 0x12345678;", 0x1e6a2c48},
        {"brev.b64 %rd0, 6;", 0x6000000000000000},
        {"bfind.u32 %r0, 0;", 0xffffffff},
        {"bfind.u64 %r0, 0x100000000;", 32},
        {"bfind.s32 %r0, -1;", 0xffffffff},
        {"bfind.s32 %r0, -9;", 3},
        {"bfind.shiftamt.u32 %r0, 8;", 28},
        {"bfe.u32 %r0, 0x12345678, 0x108, 12;", 0x456},
        {"bfe.s32 %r0, 0x12345678, 0, 4;", 0xfffffff8},
        {"bfe.s32 %r0, 0x80000000, 28, 8;", 0xfffffff8},
        {"bfe.u32 %r0, 0x80000000, 28, 8;", 8},
        {"bfe.s32 %r0, -1, 4, 0;", 0},
        {"bfe.s64 %rd0, 0x8000000000000000, 70, 200;", ~u64{0}},
        {"bmsk.clamp.b32 %r0, 4, 40;", 0xfffffff0},
        {"bmsk.wrap.b32 %r0, 36, 40;", 0xff0},
        {"bfi.b32 %r0, 0xfab, 0x12345678, 8, 8;", 0x1234ab78},
        {"bfi.b32 %r0, 0xff, 0, 28, 8;", 0xf0000000},
        {"bfi.b64 %rd0, -1, 5, 64, 8;", 5},
    });
}

TEST(Instructions, MovesAndConversions) {
    expect_values({
        {"mov.b64 %rd0, {1, 2};", 0x200000001},
        {"mov.b64 %rd0, {1, 2, 3, 4};", 0x4000300020001},
        {"mov.b16 %h1, -1; mov.b32 %r0, {%h1, 2};", 0x2ffff},
        {"mov.b64 %rd1, 0x500000007; mov.b64 {_, %r0}, %rd1;", 5},
        {"mov.b32 %r1, 0x50007; mov.b32 {%h0, %h1}, %r1; mov.b32 %r0, {%h1, %h0};", 0x70005},
        {"{ .reg .b8 a, b; mov.b16 {a, b}, 0x102; mov.b32 %r0, {b, a, a, b}; }", 0x01020201},
        {"cvt.s64.s32 %rd0, -2;", 0xfffffffffffffffe},
        {"cvt.s64.u32 %rd0, -2;", 0xfffffffe},
        {"cvt.u32.u64 %r0, 0x500000007;", 7},
        {"mov.b32 %r1, 0x180; cvt.s32.s8 %r0, %r1;", 0xffffff80},
        {"cvt.u8.u32 %r0, 0x1234;", 0x34},
        {"cvt.s16.u32 %r0, 0x18000;", 0xffff8000},
        {"cvt.u16.s8 %r0, 0x80;", 0xff80},
        {"mov.u32 %r0, WARP_SZ;", 32},
    });
}

TEST(Instructions, Predicates) {
    const Cases cases = {
        {"setp.lt.s32 %p0, -1, 0;", 1},
        {"setp.lt.u32 %p0, -1, 0;", 0},
        {"setp.le.s64 %p0, 1, 1;", 1},
        {"setp.gt.u64 %p0, 0x100000000, 1;", 1},
        {"setp.ge.s16 %p0, 0x8000, 0;", 0},
        {"setp.hs.u16 %p0, 0x8000, 0;", 1},
        {"setp.lo.u32 %p0, 1, 1;", 0},
        {"setp.ls.u32 %p0, 1, 1;", 1},
        {"setp.hi.u32 %p0, 1, 1;", 0},
        {"setp.ne.b64 %p0, 0x100000000, 0;", 1},
        {"add.u16 %h0, 0xffff, 1; setp.eq.b16 %p0, %h0, 0;", 1},
        {"setp.eq.u32 %p1|%p0, 1, 2;", 1},
        {"mov.pred %p1, 0; setp.eq.and.u32 %p0, 1, 1, %p1;", 0},
        {"mov.pred %p1, 0; setp.eq.or.u32 %p0, 1, 2, !%p1;", 1},
        {"mov.pred %p1, -1; setp.eq.xor.u32 %p2|%p0, 1, 2, %p1;", 0},
        {"mov.pred %p1, 1; not.pred %p0, %p1;", 0},
        {"mov.pred %p1, 1; mov.pred %p2, 0; and.pred %p0, %p1, %p2;", 0},
        {"mov.pred %p1, 1; mov.pred %p2, 0; or.pred %p0, %p1, %p2;", 1},
        {"mov.pred %p1, 1; xor.pred %p0, %p1, %p1;", 0},
    };
    for (const auto& [body, value] : cases)
        expect_values({{(std::string(body) + "selp.u32 %r0, 1, 0, %p0;").c_str(), value}});
}

TEST(Instructions, LanesComputeSeparately) {
    expect_lanes("mul.wide.u32 %rd1, %lane, 0x80000000; shr.u64 %rd0, %rd1, 3;",
                 [](u64 lane) { return lane << 28; });
    expect_lanes("shl.b32 %r0, 1, %lane;", [](u64 lane) { return u64{1} << lane; });
    expect_lanes("setp.gt.u32 %p0, %lane, 9; selp.b64 %rd0, -1, 2, %p0;",
                 [](u64 lane) { return lane > 9 ? ~u64{0} : 2; });
    expect_lanes("setp.eq.u32 %p0, %lane, 9; @!%p0 mov.u32 %r0, 4; add.u32 %r0, %r0, 1;",
                 [](u64 lane) { return lane == 9 ? 1 : 5; });
    expect_lanes("mov.u32 %r0, %lanemask_lt;", [](u64 lane) { return (u64{1} << lane) - 1; });
    expect_lanes("mov.u32 %r0, %lanemask_gt;",
                 [](u64 lane) { return 0xfffffffe & ~((u64{2} << lane) - 1); });
}

TEST(Instructions, LoadsAndStores) {
    expect_values({
        {"ld.global.u8 %r0, [%buf+1];", 0x81},
        {"ld.global.nc.s8 %r0, [%buf+1];", 0xffffff81},
        {"ld.volatile.global.s16 %rd0, [%buf+2];", 0xffffffffffff8382},
        {"mov.b64 %rd0, -1; ld.global.cg.u32 %rd0, [%buf+60];", 0xbfbebdbc},
        {"add.s64 %buf, %buf, 16; ld.u64 %rd0, [%buf+-8];", 0x8f8e8d8c8b8a8988},
        {"ld.global.L1::no_allocate.L2::128B.v4.u32 {%r1, %r2, _, %r0}, [%buf];", 0x8f8e8d8c},
        {"ld.global.v2.u64 {%buf, %rd0}, [%buf+16];", 0x9f9e9d9c9b9a9998},
        {"st.global.v4.u8 [%buf], {1, 2, 3, 0x104}; membar.gl; ld.u32 %r0, [%buf];", 0x04030201},
        {"st.release.gpu.u16 [%buf], 1; fence.acq_rel.gpu; ld.u32 %r0, [%buf];", 0x83820001},
        {".shared .u32 s[2]; st.shared.u32 [s+4], 7; cvta.shared.u64 %rd1, s; ld.u32 %r0, "
         "[%rd1+4];",
         7},
        {".shared .u32 s; cvta.shared.u64 %rd1, s; st.u32 [%rd1], 7;"
         "cvta.to.shared.u64 %rd1, %rd1; ld.shared.u32 %r0, [%rd1];",
         7},
    });
    expect_lanes(".local .u32 l[2]; st.local.u32 [l+4], %lane; ld.u32 %r0, [l+4];",
                 [](u64 lane) { return lane; });
    for (const std::string space : {"const", "global"}) {
        Snippet table{"ld." + space + ".u32 %r0, [t+4];", 1};
        table.globals = "." + space + " .align 4 .u16 t[4] = {1, 2, 3};";
        EXPECT_EQ(table.run()[0], 3);
    }
}

TEST(Instructions, Atomics) {
    // The 32 lanes work on a word that starts at 10.
    const Cases cases = {
        {"red.shared.add.u32 [s], %lane;", 506},
        {"atom.shared.max.u32 %r1, [s], %lane;", 31},
        {"atom.shared.min.s32 %r1, [s], -1;", 0xffffffff},
        {"atom.shared.min.u32 %r1, [s], -1;", 10},
        {"red.shared.or.b32 [s], %lane;", 31},
        {"red.shared.and.b32 [s], 3;", 2},
        {"red.shared.xor.b32 [s], 1;", 10},
        {"atom.shared.exch.b32 %r1, [s], 4;", 4},
        {"atom.shared.cas.b32 %r1, [s], 10, 4;", 4},
        {"atom.shared.cas.b32 %r1, [s], 9, 4;", 10},
        {"red.shared.inc.u32 [s], 19;", 2},
        {"red.shared.dec.u32 [s], 19;", 18},
    };
    for (const auto& [body, value] : cases)
        expect_lanes(std::string(".shared .u32 s; st.shared.u32 [s], 10;") + body +
                         "ld.shared.u32 %r0, [s];",
                     [value = value](u64) { return value; });
    expect_lanes("st.u64 [%buf], 0xfffffff0; atom.relaxed.gpu.global.add.u64 %rd0, [%buf], 1;",
                 [](u64 lane) { return 0xfffffff0 + lane; });
}

TEST(Instructions, Shuffles) {
    expect_lanes("shfl.sync.idx.b32 %r0, %lane, 37, 31, -1;", [](u64) { return 5; });
    expect_lanes("shfl.sync.idx.b32 %r0, %lane, 2, 0x181f, -1;",
                 [](u64 lane) { return lane / 8 * 8 + 2; });
    expect_lanes("mov.u32 %r0, %lane; shfl.sync.up.b32 %r0, %r0, 3, 0, -1;",
                 [](u64 lane) { return lane < 3 ? lane : lane - 3; });
    expect_lanes("shfl.sync.down.b32 %r0, %lane, 3, 0x101f, -1;",
                 [](u64 lane) { return lane % 16 > 12 ? lane : lane + 3; });
    expect_lanes("shfl.sync.bfly.b32 %r0, %lane, 5, 31, -1;", [](u64 lane) { return lane ^ 5; });
    expect_lanes("shfl.sync.up.b32 %r1|%p0, %lane, 2, 0x1800, -1; selp.u32 %r0, 1, 0, %p0;",
                 [](u64 lane) { return lane % 8 >= 2; });
}

TEST(Instructions, FloatingPoint) {
    expect_values({
        {"add.f32 %r0, 1.5, 0f40000000;", 0x40600000},
        {"mul.f64 %rd0, -2.5e-1, 0d4010000000000000;", 0xbff0000000000000},
        {"div.rn.f32 %r0, 1.0, 3.0;", 0x3eaaaaab},
        {"div.rz.f32 %r0, 1.0, 3.0;", 0x3eaaaaaa},
        {"add.rp.f32 %r1, 1.0, 1e-30; add.f32 %r0, %r1, 1e-30;", 0x3f800001},
        {"fma.rn.f32 %r0, 0f3F800001, 0f3F800001, 0fBF800002;", 0x28800000},
        {"add.f32 %r0, 0f00000001, 0f00000001;", 2},
        {"add.ftz.f32 %r0, 0f00000001, 0f00000001;", 0},
        {"mul.sat.f32 %r0, 3.0, 2.0;", 0x3f800000},
        {"min.f32 %r0, 0f7FFFFFFF, 2.0;", 0x40000000},
        {"min.f32 %r0, 0.0, -0.0;", 0x80000000},
        {"sqrt.rn.f32 %r1, 9.0; ex2.approx.f32 %r0, %r1;", 0x41000000},
        {"cvt.rni.s32.f32 %r0, 2.5;", 2},
        {"cvt.rmi.s64.f32 %rd0, -0.5;", ~u64{0}},
        {"cvt.rzi.s32.f32 %r0, -1e20;", 0x80000000},
        {"cvt.rzi.u32.f64 %r0, 1e20;", 0xffffffff},
        {"cvt.rzi.u32.f32 %r0, -7.0;", 0},
        {"cvt.rn.f32.s16 %r0, 0xffff;", 0xbf800000},
        {"cvt.rz.f32.u32 %r0, -1;", 0x4f7fffff},
        {"cvt.rpi.f32.f32 %r1, 1.25; cvt.f64.f32 %rd0, %r1;", 0x4000000000000000},
        {"setp.ne.f32 %p0, 0f7FFFFFFF, 1.0; selp.u32 %r0, 1, 2, %p0;", 2},
        {"setp.geu.f32 %p0, 0f7FFFFFFF, 1.0; selp.f32 %r0, 1.0, 2.0, %p0;", 0x3f800000},
        {"setp.le.f64 %p0, 1.0, 1.0; selp.u32 %r0, 1, 2, %p0;", 1},
    });
}

TEST(Instructions, VotesAndMatches) {
    const Cases cases = {
        {"vote.sync.ballot.b32 %r0, !%p0, -1;", 0xfffffff0},
        {"vote.sync.any.pred %p1, %p0, -1; selp.u32 %r0, 1, 2, %p1;", 1},
        {"vote.sync.all.pred %p1, %p0, -1; selp.u32 %r0, 1, 2, %p1;", 2},
        {"vote.sync.uni.pred %p1, %p0, -1; selp.u32 %r0, 1, 2, %p1;", 2},
        {"mov.pred %p0, 0; vote.sync.uni.pred %p1, %p0, -1; selp.u32 %r0, 1, 2, %p1;", 1},
        {"match.all.sync.b32 %r0, %lane, -1;", 0},
        {"match.all.sync.b64 %r1|%p1, %buf, -1; @%p1 mov.u32 %r0, %r1;", 0xffffffff},
        {"activemask.b32 %r0;", 0xffffffff},
    };
    for (const auto& [body, value] : cases)
        expect_lanes(std::string("setp.lt.u32 %p0, %lane, 4;") + body,
                     [value = value](u64) { return value; });
    expect_lanes("and.b32 %r0, %lane, 3; match.any.sync.b32 %r0, %r0, -1;",
                 [](u64 lane) { return u64{0x11111111} << lane % 4; });
    expect_lanes("mov.b64 %rd1, {7, %lane}; match.any.sync.b64 %r0, %rd1, -1;",
                 [](u64 lane) { return u64{1} << lane; });
}

} // namespace
} // namespace trueno::test
