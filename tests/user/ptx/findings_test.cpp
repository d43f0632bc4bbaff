// SPDX-License-Identifier: GPL-2.0-only
// Every finding of trueno-ptx has a kernel that earns it, and a near twin that does not.
#include "tool.hpp"

namespace trueno::test {
namespace {

// In all of these %t2 is threadIdx.x, %t0 is blockIdx.x and %t1 is blockDim.x.
constexpr const char* tile = ".shared .align 16 .b8 tile[4096];";

void expect_checks(std::initializer_list<Twins> cases) {
    for (const Twins& twins : cases)
        twins.expect("check", split("--no-ptxas"));
}

void expect_runs(std::initializer_list<Twins> cases) {
    for (const Twins& twins : cases)
        twins.expect(
            "run",
            split("--grid 2 --block 96 --stop-after 20000 --coalesced uninit:1536 zeros:64"));
}

TEST(Check, FindsDivergentBarriers) {
    const std::string skip = "@%p0 bra after;\n bar.sync 0; //!\n after:";
    const char* const check = "divergent-barrier";
    expect_checks({
        {"a branch on the thread", check, fault, "setp.lt.u32 %p0, #, 16;" + skip, "%t2", "%t0"},
        {"on the warp", check, fault, "shr.u32 %r1, #, 5; setp.eq.u32 %p0, %r1, 0;" + skip, "%t2",
         "%t1"},
        {"inside the branch, not after it", check, fault,
         "setp.lt.u32 %p0, %t2, 16; @%p0 bra #; mov.u32 %r0, 1;\n before: bar.sync 0; //!\n after:",
         "after", "before"},
        {"a guard", check, fault, "setp.eq.u32 %p0, #, 0;\n @%p0 bar.sync 0; //!", "%lane", "%t0"},
        {"a load from each thread's own address", check, fault,
         "ld.global.u32 %r1, [#]; setp.eq.u32 %p0, %r1, 0;" + skip, "%out", "%buf"},
        {"an atomic", check, fault, "# setp.eq.u32 %p0, %r1, 0;" + skip,
         "atom.global.add.u32 %r1, [%buf], 1;", "ld.global.u32 %r1, [%buf];"},
        {"constants that a branch chose between", check, fault,
         "mov.u32 %r1, 0; setp.lt.u32 %p1, #, 7; @%p1 bra met; mov.u32 %r1, 1; met: setp.eq.u32 "
         "%p0, %r1, 0;" +
             skip,
         "%t2", "%t0"},
        {"a count of rounds that differs", check, fault,
         "mov.u32 %r1, 0; again: add.u32 %r1, %r1, 1; setp.lt.u32 %p1, %r1, #; @%p1 bra again; "
         "setp.eq.u32 %p0, %r1, 3;" +
             skip,
         "%t2", "%t1"},
        {"a register that is used again", check, fault,
         "mov.u32 %r1, %t2; # mov.u32 %r1, %t0; setp.eq.u32 %p0, %r1, 0;" + skip,
         "setp.eq.u32 %p1, %t0, 0; @%p1", ""},
        {"a uniform branch within a divergent one", check, fault,
         "setp.eq.u32 %p1, #, 0; @%p1 bra after; setp.eq.u32 %p0, %t0, 0;" + skip, "%t2", "%t1"},
        {"a vote of the warp, not of the block", check, fault, "setp.eq.u32 %p1, %t2, 0; #" + skip,
         "vote.sync.any.pred %p0, %p1, -1;", "bar.red.or.pred %p0, 1, %p1;"},
        {"a jump table", check, fault,
         "cases: .branchtargets one, two; brx.idx #, cases;\n one: bar.sync 0; //!\n two:", "%t2",
         "%t0"},
        {"a loop", check, warning,
         "mov.u32 %r1, #;\n again: bar.sync 0; //!\n add.u32 %r1, %r1, 64; setp.lt.u32 %p0, %r1, "
         "100; @%p0 bra again;",
         "%t2", "%t0"},
        {"a loop that never ends", check, fault,
         "st.global.u32 [%out], 0; setp.eq.u32 %p2, %t0, 9; @%p2 bra over; again: setp.eq.u32 %p0, "
         "#, 0;" +
             skip + "bra again; over:",
         "%t2", "%t0"},
        {"a return, not a trap", check, warning,
         "setp.gt.u32 %p0, %t2, 40; @!%p0 bra on; #;\n on: bar.sync 0; //!", "ret", "trap"},
        {"a shuffle", check, warning,
         "setp.ge.u32 %p0, %t2, #; @%p0 bra after;\n shfl.sync.down.b32 %r0, %lane, 1, 31, -1; "
         "//!\n after:",
         "16", "32"},
        {"a warp's barrier", check, warning,
         "setp.ge.u32 %p0, %lane, 16; @%p0 bra after; mov.u32 %r1, #;\n bar.warp.sync %r1; //!\n "
         "after:",
         "-1", "0xffff"},
        {"a barrier for some warps", check, warning,
         "shr.u32 %r1, %id, #; setp.eq.u32 %p0, %r1, 0; @%p0 bra after;\n bar.sync 1, 64; //!\n "
         "after:",
         "4", "5"},
        {"a call", check, fault,
         "setp.eq.u32 %p0, %t2, 0; @%p0 bra after;\n call outer; //!\n after:", "bar.sync 0;", "",
         ".func inner() { # ret; } .func outer() { call inner, (); ret; }"},
        {"an argument", check, fault, "{ .param .b32 a; st.param.b32 [a], #; call f, (a); }", "%t2",
         "%t0",
         ".func f(.param .b32 n) { .reg .b32 %r; .reg .pred %p0; ld.param.b32 %r, [n]; setp.eq.u32 "
         "%p0, %r, 0;" +
             skip + "ret; }"},
        {"one call's result, not another's", check, fault,
         "{ .param .b32 a; .param .b32 b; st.param.b32 [a], %t2; call (b), f, (a); ld.param.b32 "
         "%r1, [b]; }"
         "{ .param .b32 a; .param .b32 b; st.param.b32 [a], %t0; call (b), f, (a); ld.param.b32 "
         "%r2, [b]; }"
         "setp.eq.u32 %p0, #, 0;" +
             skip,
         "%r1", "%r2",
         ".func (.param .b32 y) f(.param .b32 x) { .reg .b32 %r; ld.param.b32 %r, [x]; "
         "st.param.b32 [y], %r; ret; }"},
    });
}

TEST(Check, KnowsThatOneWarpIsTheWholeBlock) {
    const std::string text =
        Snippet{
            "shfl.sync.idx.b32 %r1, %lane, 3, 31, -1; setp.eq.u32 %p0, %r1, 0; @%p0 bar.sync 0;"}
            .text();
    EXPECT_EQ(examine("check", text, split("--no-ptxas --block 64")).findings.size(), 1);
    EXPECT_EQ(examine("check", text, split("--no-ptxas --block 32")).findings.size(), 0);
}

TEST(Check, FindsSharedMemoryInTheWrongSpace) {
    const std::string pointer =
        "mov.u64 %rd1, tile; cvta.shared.u64 %rd2, %rd1; mad.wide.u32 %rd3, %lane, 4, %rd2;";
    expect_checks({
        {"a generic pointer", "generic-shared", warning, pointer + "\n st.u32 [#], 1; //!", "%rd3",
         "%buf", tile},
        {"by name", "generic-shared", warning, "ld#.u32 %r0, [tile+4]; //!", "", ".shared", tile},
        {"an offset without cvta", "generic-shared", fault,
         pointer + "\n atom#.add.u32 %r0, [%rd1], 1; //!", "", ".shared", tile},
        {"on one path", "generic-shared", warning,
         pointer + "mov.u64 %rd4, %buf; setp.eq.u32 %p0, %t0, 0; @%p0 bra met; mov.u64 %rd4, #;\n "
                   "met: st.u32 [%rd4], 1; //!",
         "%rd3", "%out", tile},
        {"not the distance between two", "generic-shared", warning,
         pointer + "sub.u64 %rd4, %rd3, #; add.u64 %rd4, %rd4, %buf;\n st.u32 [%rd4], 1; //!",
         "%buf", "%rd2", tile},
        {"in a function", "generic-shared", warning,
         pointer + "{ .param .b64 a; st.param.b64 [a], #; call f, (a); }", "%rd3", "%buf",
         std::string(tile) +
             ".func f(.param .b64 p) { .reg .b64 %a; ld.param.b64 %a, [p];\n st.u32 [%a], 1; "
             "//!\n ret; }"},
        {"as global", "wrong-space", fault, pointer + "\n st.#.u32 [%rd1], 1; //!", "global",
         "shared", tile},
        {"a generic pointer as an offset", "wrong-space", warning,
         pointer + "cvta.to.shared.u64 %rd4, %rd3;\n st.shared.u32 [#], 1; //!", "%rd3", "%rd4",
         tile},
    });
}

TEST(Check, FindsUseBeforeDefinition) {
    const std::string tests = "setp.eq.u32 %p0, %lane, 0; setp.eq.u32 %p1, %lane, 1;";
    const std::string use = "add.u32 %r0, %r1, 1; //!\n";
    expect_checks({
        {"never set", "undefined", fault, "mov.u32 #, 1;\n" + use, "%r2", "%r1"},
        {"through a copy", "undefined", fault, "mov.u32 %r2, %r3; mov.u32 %r1, #;\n" + use, "%r2",
         "%lane"},
        {"a guard", "undefined", fault, tests + "\n @# add.u32 %r0, %r0, 1; //!", "%p2", "%p1"},
        {"an address", "undefined", fault, "st.global.u32 [#], 0; //!", "%rd1", "%buf"},
        {"one side of a branch", "undefined", warning,
         tests + "@%p0 bra other; mov.u32 %r1, 1; bra met; other: mov.u32 #, 2;\n met:" + use,
         "%r2", "%r1"},
        {"the first round", "undefined", warning,
         "mov.u32 #, 0;\n again: add.u32 %r1, %r1, 1; //!\n setp.lt.u32 %p0, %r1, 9; @%p0 bra "
         "again;",
         "%r2", "%r1"},
        {"under another guard", "undefined", warning, tests + "@%p0 mov.u32 %r1, 1;\n @# " + use,
         "%p1", "%p0"},
        {"guards that leave a gap", "undefined", warning,
         tests + "@%p0 mov.u32 %r1, 1; @!# mov.u32 %r1, 2;\n" + use, "%p1", "%p0"},
        {"a test that has changed", "undefined", warning,
         tests + "@%p0 bra on; mov.u32 %r1, 1; on: not.pred #, %p1; @%p0 bra after;\n" + use +
             "after:",
         "%p0", "%p2"},
    });
}

TEST(Check, FindsUnreachableCodeAndLocalMemory) {
    const std::string dead = "\n add.u32 %r0, %r0, 1; //!\n after:";
    expect_checks({
        {"after a jump", "unreachable", warning, "setp.eq.u32 %p0, %lane, 0; # bra after;" + dead,
         "", "@%p0"},
        {"a loop that only leads to itself", "unreachable", warning,
         "setp.eq.u32 %p0, %lane, 0; @%p0 bra #; bra after;\n again: add.u32 %r0, %r0, 1; //!\n "
         "@%p0 bra again; after:",
         "after", "again"},
        {"behind a constant", "unreachable", warning, "mov.pred %p0, #; @%p0 bra after;" + dead,
         "1", "0"},
        {"an array", "local-memory", warning,
         ".# .align 4 .b8 array[64];\n st.#.u32 [array], 1; //!", "local", "shared"},
    });
}

TEST(Run, FindsMisalignedAndOutOfBoundsAccesses) {
    expect_runs({
        // A match finder that keeps its position in shared memory and moves it a byte at a time.
        // Its load of a word faults at position 1, whatever the compiler does.
        {"a word at each byte of the input", "misaligned", fault,
         R"(setp.ne.u32 %p0, %t2, 0; @%p0 bra done; st.shared.u32 [position], 0;
            again: ld.shared.u32 %r1, [position]; cvt.u64.u32 %rd1, %r1; add.u64 %rd1, %buf, %rd1;
            ld.global.# %r2, [%rd1]; //!
            add.u32 %r0, %r0, %r2; add.u32 %r1, %r1, 1; st.shared.u32 [position], %r1;
            setp.lt.u32 %p1, %r1, 60; @%p1 bra again; done:)",
         "u32", "u8", ".shared .u32 position;"},
        {"a vector", "misaligned", fault, "st.shared.v4.u32 [tile+#], {0, 0, 0, 0}; //!", "8", "16",
         tile},
        {"past a buffer", "out-of-bounds", fault, "ld.global.u32 %r0, [%buf+#]; //!", "64", "60"},
        {"before a buffer", "out-of-bounds", fault, "ld.global.u8 %r0, [%buf+#]; //!", "-1", "0"},
        {"in the last block only", "out-of-bounds", fault, "st.global.u64 [%out+#], 0; //!", "8",
         "0"},
        {"past shared memory", "out-of-bounds", fault, "st.shared.u8 [tile+#], 0; //!", "4096",
         "4095", tile},
    });
}

TEST(Run, FindsUninitialisedReads) {
    const char* const check = "uninitialised";
    expect_runs({
        {"one byte of a word", check, fault,
         "st.shared.u16 [tile], 0; st.shared.# [tile+2], 0; bar.sync 0;\n ld.shared.u32 %r0, "
         "[tile]; //!",
         "u8", "u16", tile},
        {"what the last block left", check, fault,
         "setp.le.u32 %p0, %t0, #; @%p0 st.shared.u32 [tile], 0; bar.sync 0;\n ld.shared.u32 %r0, "
         "[tile]; //!",
         "0", "1", tile},
        {"a counter", check, fault,
         "st.shared.u32 [tile+#], 0; bar.sync 0;\n red.shared.add.u32 [tile], 1; //!", "4", "0",
         tile},
        {"an output", check, fault, "# ld.global.u64 %rd1, [%out]; //!", "",
         "st.global.u64 [%out], 0;"},
        {"another thread's local memory", check, fault,
         ".local .u32 own; setp.lt.u32 %p0, %t2, #; @%p0 st.local.u32 [own], 1;\n ld.local.u32 "
         "%r0, [own]; //!",
         "95", "96"},
    });
}

TEST(Run, FindsRaces) {
    // Each thread has a word at %r1. %r2 is that of the next lane, and %r3 of a lane in another
    // warp.
    const std::string words =
        "mov.u32 %r4, tile; mad.lo.u32 %r1, %t2, 4, %r4; xor.b32 %r2, %t2, 1; mad.lo.u32 %r2, %r2, "
        "4, %r4;"
        "sub.u32 %r3, 95, %t2; mad.lo.u32 %r3, %r3, 4, %r4; st.shared.u32 [%r1], 0; bar.sync 0;";
    const std::string store = words + "st.shared.u32 [%r1], %t2;";
    const std::string warp = "bar.warp.sync -1;";
    expect_runs({
        {"between lanes", "race", fault, store + "#\n ld.shared.u32 %r0, [%r2]; //!", "", warp,
         tile},
        {"a shuffle orders nothing", "race", fault, store + "#\n ld.shared.u32 %r0, [%r2]; //!",
         "shfl.sync.idx.b32 %r5, %t2, 0, 31, -1;", warp, tile},
        {"nor does volatile", "race", fault, store + "#\n ld.volatile.shared.u32 %r0, [%r2]; //!",
         "membar.cta;", warp, tile},
        {"a write after a read", "race", fault,
         words + "ld.shared.u32 %r0, [%r2]; #\n st.shared.u32 [%r1], 1; //!", "", warp, tile},
        {"between warps", "race", fault, store + "#\n ld.shared.u32 %r0, [%r3]; //!", warp,
         "bar.sync 0;", tile},
        {"lanes outside the mask", "race", fault,
         store + "and.b32 %r5, %lane, #; setp.eq.u32 %p0, %r5, 0; vote.sync.ballot.b32 %r5, %p0, "
                 "-1; @!%p0 not.b32 %r5, %r5; bar.warp.sync %r5;\n ld.shared.u32 %r0, [%r2]; //!",
         "1", "2", tile},
        {"warps outside the barrier", "race", fault,
         store + "setp.lt.u32 %p0, %t2, #; @%p0 bar.sync 1, #;\n ld.shared.u32 %r0, [%r3]; //!",
         "64", "96", tile},
        {"different values", "race", fault, "st.shared.u32 [tile], #; //!", "%t2", "%t0", tile},
        {"bytes that overlap", "race", fault,
         "mov.u32 %r1, tile; shr.u32 %r2, %t2, #; add.u32 %r1, %r1, %r2;\n st.shared.u8 [%r1], "
         "%t2; //!",
         "1", "0", tile},
        {"a plain read of a counter", "race", fault,
         words + "red.shared.add.u32 [tile], 1;\n ld#.shared.u32 %r0, [tile]; //!", "",
         ".relaxed.cta", tile},
        {"a generic address", "race", fault,
         store + "cvt.u64.u32 %rd1, %r2; cvta.shared.u64 %rd1, %rd1; #\n ld.u32 %r0, [%rd1]; //!",
         "", warp, tile},
    });
}

TEST(Run, FindsWhatStopsAKernelOrWastesBandwidth) {
    expect_runs({
        {"a lane outside its mask", "bad-sync", fault, "bar.warp.sync #; //!", "0xffff", "-1"},
        {"two barriers", "deadlock", fault,
         "setp.lt.u32 %p0, %t2, 32; @%p0 bar.sync 0; @!%p0 bar.sync #; //!", "1", "0"},
        {"a loop", "runaway", fault,
         "again: add.u32 %r0, %r0, #; setp.ne.u32 %p0, %r0, 9; @%p0 bra again; //!", "2", "1"},
        {"a trap", "trap", fault, "setp.eq.u32 %p0, %id, #;\n @%p0 trap; //!", "191", "192"},
        {"a stride", "uncoalesced", fault,
         "mov.u64 %rd1, table; mad.wide.u32 %rd1, %t2, #, %rd1;\n ld.global.u32 %r0, [%rd1+4]; //!",
         "8", "4", ".global .align 32 .b8 table[1024];"},
    });
}

TEST(Run, CountsBankConflictsAndSectors) {
    struct Case {
        const char* access;
        unsigned stride, conflicts, sectors, needed;
    };
    const Case cases[] = {{"st.shared.u32 [%rd1], 0", 0, 0, 0, 0},
                          {"st.shared.u32 [%rd1], 0", 4, 0, 0, 0},
                          {"st.shared.u32 [%rd1], 0", 8, 1, 0, 0},
                          {"st.shared.u32 [%rd1], 0", 128, 31, 0, 0},
                          {"st.shared.u32 [%rd1], 0", 124, 0, 0, 0},
                          {"st.shared.u8 [%rd1], 0", 1, 0, 0, 0},
                          {"st.shared.v4.u32 [%rd1], {0, 0, 0, 0}", 16, 0, 0, 0},
                          {"st.shared.u64 [%rd1], 0", 16, 2, 0, 0},
                          {"atom.shared.exch.b32 %r1, [%rd1], 0", 0, 31, 0, 0},
                          {"st.global.u32 [%rd2], 0", 0, 0, 1, 1},
                          {"st.global.u32 [%rd2], 0", 4, 0, 4, 4},
                          {"st.global.u32 [%rd2+4], 0", 4, 0, 5, 4},
                          {"st.global.u32 [%rd2], 0", 64, 0, 32, 4}};
    for (const auto& [access, stride, conflicts, sectors, needed] : cases) {
        const std::string body =
            "mov.u64 %rd1, tile; mul.wide.u32 %rd3, %lane, " + std::to_string(stride) +
            "; add.u64 %rd1, %rd1, %rd3; add.u64 %rd2, %buf, %rd3;\n" + access + ';';
        const tool::Report report = examine("run", Snippet{.body = body, .globals = tile}.text(),
                                            split("uninit:256 zeros:4K"));
        const tool::Cost cost = report.profile.value_or(tool::Profile{}).lines.at(2).cost;
        EXPECT_EQ(
            std::tuple(cost.instructions, cost.bank_conflicts, cost.sectors, cost.needed_sectors),
            std::tuple(1, conflicts, sectors, needed))
            << body;
    }
}

} // namespace
} // namespace trueno::test
