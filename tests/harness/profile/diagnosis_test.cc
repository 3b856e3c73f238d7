#include "harness/hardware/profile/diagnosis.h"

#include "harness/hardware/profile/evidence.h"
#include "harness/hardware/profile/expectations.h"
#include "kernwright/gtest.h"

namespace kw {
namespace {

using namespace gtest;
using testing::HasSubstr;

constexpr const char* kSlow = "examples/profile/slow.kw";

/// Past L2 on a GPU, and small on the emulator.
Subject slow(const std::string& kernel, const Place& place) {
  return kw_file(kSlow, kernel, {{"n", place.device == "gpu" ? "8192" : "64"}}).on(place);
}

TEST(Diagnosis, NamesEachCause) {
  for (const Place& place : every_place()) {
    if (place.target.starts_with("gfx")) continue;
    EXPECT_THAT(slow("read_twice", place), HasProfile("limit == repeated_reads"));
    EXPECT_THAT(slow("scattered", place), HasProfile("limit == uncoalesced"));
    EXPECT_THAT(slow("one_bank", place), HasProfile("limit == bank_conflicts"));
    EXPECT_THAT(slow("padded", place),
                HasProfile("limit != bank_conflicts, limit != uncoalesced, limit != "
                           "repeated_reads, sector_efficiency > 0.99"));
  }
}

TEST(Diagnosis, TheEmulatorsFiguresAreExact) {
  const Place emulator{"emulator", "sm_90"};
  EXPECT_THAT(kw_file(kSlow, "", {{"n", "64"}}).on(emulator), Verifies({.quick = true}));
  // 128 warps' reads of a column, each with 31 turns too many.
  EXPECT_THAT(slow("one_bank", emulator), HasProfile("bank_conflicts == 3968, warps == 32"));
  EXPECT_THAT(slow("padded", emulator), HasProfile("bank_conflicts == 0, reads_per_input == 1"));
  // Reads use 4 sectors, and writes 32, for 128 bytes each.
  EXPECT_THAT(slow("scattered", emulator),
              HasProfile("sector_efficiency > 0.2222, sector_efficiency < 0.2223"));
  EXPECT_THAT(slow("read_twice", emulator), HasProfile("reads_per_input == 2, f32_muls == 4096"));
}

TEST(Diagnosis, OperandsThatEveryRowReadsAreNoWaste) {
  for (const char* target : {"sm_90", "gfx942"}) {
    EXPECT_THAT(expression("x: f32[64, 512], w: f32[512], b: f32[512]", "layer_norm(x, w, b)")
                    .on({"emulator", target}),
                HasProfile("limit != repeated_reads, limit != uncoalesced, reads_per_input == 1"));
  }
}

TEST(Diagnosis, AnExpectationFailsOrIsUndecidedButNeverPassesUnseen) {
  const Subject subject = slow("one_bank", {"emulator", "sm_90"});
  const Verdict failed = HasProfile("bank_conflicts == 0").run(subject);
  EXPECT_EQ(failed.status, Status::fail);
  EXPECT_THAT(failed.message, HasSubstr("bank_conflicts is 3968; expected == 0"));
  EXPECT_THAT(failed.message, HasSubstr("kernwright profile --expect='bank_conflicts == 0'"));
  for (const char* needs_gpu :
       {"occupancy > 0.5", "limit != compute", "limit == unknown", "dram__bytes_read.sum > 0"}) {
    EXPECT_EQ(HasProfile(needs_gpu).run(subject).status, Status::skipped) << needs_gpu;
  }
  EXPECT_THROW(HasProfile("").run(subject), InputError);
}

TEST(Diagnosis, IsAFunctionToo) {
  const Kernel kernel = *slow("read_twice", {}).entries.at(0).kernel;
  const ProfileResult diagnosed = profile_kernel(kernel, {.device = "emulator"});
  EXPECT_EQ(diagnosed.limit, "repeated_reads");
  EXPECT_THAT(diagnosed.diagnosis, HasSubstr("2.0 times"));
  EXPECT_EQ(diagnosed.figures.at("reads_per_input"), 2);
  const ProfileResult counted =
      profile_kernel(kernel, {.device = "emulator", .metrics = {"f32_muls"}, .whole_call = true});
  ASSERT_EQ(counted.ranges.size(), 1);
  EXPECT_EQ(counted.ranges[0].value("f32_muls"), 8192);
  EXPECT_EQ(counted.limit, "");
}

TEST(Diagnosis, PutsCausesBeforeSymptoms) {
  const auto limit = [](Evidence evidence) {
    evidence.needed_bytes = evidence.input_bytes = 1e9;
    return diagnose(evidence).at("limit").get<std::string>();
  };
  EXPECT_EQ(limit({.efficiency = 0.9, .bank_conflicts = 1e9}), "memory_bandwidth");
  EXPECT_EQ(limit({.reads_per_input = 4, .requested_bytes = 8e9, .sector_efficiency = 0.125}),
            "uncoalesced");
  EXPECT_EQ(limit({.requested_bytes = 1.1e9, .sector_efficiency = 0.5}), "unknown");
  EXPECT_EQ(limit({.reads_per_input = 1, .l2_reads_per_input = 3}), "repeated_reads");
  EXPECT_EQ(limit({.bank_conflicts = 1e6}), "unknown");
  EXPECT_EQ(limit({.occupancy = 0.1, .spill_bytes = 64}), "spills");
  EXPECT_EQ(limit({.kernel_us = 3, .occupancy = 0.1}), "too_small");
  EXPECT_EQ(limit({.occupancy = 0.2, .issue_share = 0.8}), "compute");
  EXPECT_EQ(limit({.kernel_us = 900, .occupancy = 0.1}), "occupancy");
}

TEST(Diagnosis, ReadsEachVendorsUnits) {
  const Work work{.bytes_read = 1024, .bytes_written = 1024};
  const Evidence amd = evidence_from_metrics({"", {{"FETCH_SIZE", 2}, {"WRITE_SIZE", 1}}}, work);
  EXPECT_EQ(amd.dram_bytes, 3072);
  EXPECT_EQ(amd.reads_per_input, 2);
  EXPECT_EQ(amd.occupancy, std::nullopt);
  const Evidence nvidia =
      evidence_from_metrics({"",
                             {{"lts__t_sectors_srcunit_tex_op_read.sum", 64},
                              {"sm__warps_active.avg.pct_of_peak_sustained_active", 50}}},
                            work);
  EXPECT_EQ(nvidia.l2_reads_per_input, 2);
  EXPECT_EQ(nvidia.occupancy, 0.5);
}

TEST(Expectations, CompareAsWritten) {
  const auto failures = [](double value) {
    StageResult result;
    for (const Expectation& one : parse_expectations("a<1, a<=1,a==1 ,a!=1, a >= 1, a>1,")) {
      one.judge(value, "", result);
    }
    std::string failed;
    for (const Finding& finding : result.findings) {
      failed += finding.message.substr(finding.message.find("expected") + 8);
    }
    return failed;
  };
  EXPECT_EQ(failures(0), " == 1 >= 1 > 1");
  EXPECT_EQ(failures(1), " < 1 != 1 > 1");
  EXPECT_EQ(failures(2), " < 1 <= 1 == 1");
  EXPECT_EQ(failures(std::nan("")), " < 1 <= 1 == 1 != 1 >= 1 > 1");
  for (const char* wrong : {"a", "a=1", "<1", "a<", "a<b", "a<nan", "limit<1", "limit==slow"}) {
    EXPECT_THROW(parse_expectations(wrong), InputError) << wrong;
  }
}

}  // namespace
}  // namespace kw
