// All of `health` that needs no device.

#include "harness/hardware/health/judge.h"

#include <gmock/gmock.h>

#include <filesystem>

#include "harness/hardware/health/memory_kernels.h"
#include "kernwright/error.h"
#include "runtime/device/pcie_route.h"
#include "support/files.h"
#include "tests/harness/verify/temporary_folder.h"

namespace kw::health {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

Gpu h100() { return {"cuda:0", 0, "NVIDIA H100 80GB HBM3", "h100", "sm_90", 132, 3352}; }
Gpu h200() { return {"cuda:1", 1, "NVIDIA H200", "h200", "sm_90", 132, 4800}; }
Gpu gfx942(int units) { return {"hip:0", 0, "AMD Instinct", "gfx942", "gfx942", units, 5300}; }

Node node_of(std::vector<Gpu> gpus, bool is_virtual = false) {
  return {std::move(gpus), is_virtual, built_in_limits()};
}

Measurement on_pcie5(double gb_per_s) {
  const PcieLink link{32, 16};
  return {.gb_per_s = gb_per_s, .link = to_string(link), .link_peak = link.peak_gb_per_s()};
}

double limit(const Node& node, Check check, const Measurement& measurement = on_pcie5(1)) {
  return judge(node, check, measurement).detail<double>("limit_gb_per_s");
}

std::string file_with(const std::string& keys) {
  return R"({"format": "kernwright-limits", "version": 1, "models": [)"
         R"({"target": "sm_90", "sm_count": 132, )" +
         keys + "}]}";
}

TEST(Judge, PassesAt97PercentOfTheModelsFigure) {
  const Node node = node_of({h100()});
  EXPECT_TRUE(judge(node, Check::read, {.gb_per_s = 3100.2}).passed());
  const StageResult slow = judge(node, Check::read, {.gb_per_s = 3100});
  EXPECT_EQ(slow.status, Status::fail);
  EXPECT_THAT(to_string(slow), HasSubstr("97% of 3196 in the built-in h100.json"));
  EXPECT_THAT(to_string(slow), HasSubstr("slow: it reaches 99.9%"));
}

TEST(Judge, HoldsAnUnknownModelToAShareOfItsOwnPeak) {
  // The H200 has the H100's architecture and SMs.
  const StageResult result =
      judge(node_of({h100(), h200()}), Check::copy, {.gpu = 1, .gb_per_s = 3200});
  EXPECT_EQ(result.status, Status::fail);
  EXPECT_THAT(result.detail<std::string>("limit_source"), HasSubstr("70% of 4800"));
}

TEST(Judge, CountsThePublishedFiguresAsTraffic) {
  EXPECT_DOUBLE_EQ(limit(node_of({gfx942(304)}), Check::copy), 0.97 * 2 * 2045);
  EXPECT_DOUBLE_EQ(limit(node_of({gfx942(64)}), Check::add), 0.97 * 3 * 1055);
  const Node node = node_of({gfx942(304)});
  EXPECT_EQ(find_limits(node, node.gpus[0], Check::read)->figures.at(Check::read).setup,
            (MemorySetup{384, 7, NonTemporal::both, std::int64_t{304} << 24}));
}

TEST(Judge, DoesNotHoldAVirtualMachineToBareMetal) {
  const Node guest = node_of({gfx942(304)}, true);
  EXPECT_EQ(judge(node_of({gfx942(304)}), Check::both_ways, on_pcie5(55)).status, Status::fail);
  EXPECT_TRUE(judge(guest, Check::both_ways, on_pcie5(55)).passed());
  EXPECT_THAT(judge(guest, Check::both_ways, on_pcie5(55)).notes,
              ElementsAre(HasSubstr("virtual")));
  EXPECT_EQ(judge(guest, Check::host_to_device, on_pcie5(25)).status, Status::fail);
  EXPECT_DOUBLE_EQ(limit(guest, Check::read), 0.97 * 4980);
}

TEST(Judge, NeverPassesWithoutALimitATimeOrTheRightData) {
  const Node node = node_of({h100()});
  EXPECT_EQ(judge(node, Check::host_to_device, {.gb_per_s = 50}).status, Status::skipped);
  EXPECT_EQ(judge(node, Check::read, {}).status, Status::skipped);
  EXPECT_EQ(judge(node, Check::read, {.gb_per_s = 4000, .problem = Finding{"mismatch", ""}}).status,
            Status::fail);
}

TEST(Judge, HoldsAPairToTheLowerLimitAndMissesALinkThatAFileNames) {
  Node node = node_of({h100(), h200()});
  const Measurement cut{.peer = 1, .problem = Finding{std::string(kNoPeerAccess), ""}};
  EXPECT_EQ(judge(node, Check::all_to_all, cut).status, Status::skipped);
  EXPECT_EQ(overall_status(std::array{judge(node, Check::all_to_all, cut)}, false),
            Status::skipped);
  node.limits = parse_limits(file_with(R"("all_to_all": {"gb_per_s": 300})"), "f");
  EXPECT_EQ(judge(node, Check::all_to_all, cut).status, Status::fail);
  node.limits.insert(node.limits.begin(),
                     {"sm_90", 132, "NVIDIA H200", "", false, {{Check::all_to_all, {100}}}});
  EXPECT_DOUBLE_EQ(limit(node, Check::all_to_all, {.peer = 1, .gb_per_s = 1}), 97);
}

TEST(Baselines, KeepEachModelsSlowestAndReadBack) {
  const Node node = node_of({h100(), h200(), h100()});
  Baseline baseline;
  EXPECT_TRUE(baseline.flaw());
  baseline.add(node, Check::add, {.gpu = 0, .gb_per_s = 3100, .setup = {512, 1}});
  baseline.add(node, Check::add, {.gpu = 1, .gb_per_s = 4300, .setup = {256, 2}});
  baseline.add(node, Check::add, {.gpu = 2, .gb_per_s = 3090.04, .setup = {256, 4}});
  baseline.add(node, Check::both_ways, on_pcie5(55));
  EXPECT_FALSE(baseline.flaw());
  ASSERT_EQ(baseline.models().size(), 2);
  EXPECT_EQ(baseline.models()[0].figures.at(Check::add), (Figure{3090, {256, 4}}));
  EXPECT_EQ(parse_limits(print_limits(baseline.models()), ""), baseline.models());
  baseline.add(node, Check::read, {.problem = Finding{"mismatch", ""}});
  EXPECT_TRUE(baseline.flaw());
}

TEST(LimitFiles, ReadTheSameWithABomAndCrlf) {
  const std::string text = file_with(R"("read": {"gb_per_s": 5})");
  EXPECT_EQ(parse_limits("\xEF\xBB\xBF" + text + "\r\n", "f"), parse_limits(text, "f"));
}

TEST(LimitFiles, NameEachMistake) {
  const std::vector<std::pair<std::string, std::string>> mistakes = {
      {"", "f is not JSON"},
      {"[]", "object"},
      {R"({"schema": 1})", "no file of limits"},
      {R"({"format": "kernwright-limits", "version": 2})", "later Kernwright"},
      {file_with(R"("raed": {"gb_per_s": 5})"), "did you mean 'read'"},
      {file_with(R"("read": 5)"), "f: models[0].read: a JSON object"},
      {file_with(R"("read": {"gb_per_s": "5"})"), "above 0"},
      {file_with(R"("read": {"gb_per_s": 0})"), "above 0"},
      {file_with(R"("read": {"gb_per_s": 1e999})"), "f is not JSON"},
      {file_with(R"("read": {"gb_per_s": 5, "gb_per_s": 6})"), "twice"},
      {file_with(R"("read": {"gb_per_s": 5, "block": 256})"), "'unroll' must be"},
      {file_with(R"("read": {"gb_per_s": 5, "block": 100, "unroll": 1})"), "multiple of 64"},
      {file_with(R"("read": {"gb_per_s": 5, "non_temporal": "yes"})"), "none, loads"},
      {file_with(R"("both_ways": {"gb_per_s": 5, "block": 64})"), "unknown key 'block'"},
      {file_with(R"("source": ""}, {"target": "sm_90", "sm_count": 132)"), "earlier entry"}};
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { parse_limits(mistake.first, "f"); },
                ThrowsMessage<InputError>(HasSubstr(mistake.second)))
        << mistake.first;
  }
}

TEST(MemoryKernels, FollowTheirSetup) {
  for (const Check check : {Check::read, Check::write, Check::copy, Check::add}) {
    const Program plain = generate_memory_kernel(check, {384, 7}, find_target("h100")).program;
    ASSERT_EQ(plain.launches.size(), 1);
    EXPECT_EQ(plain.launches[0].block.x, 384);
    EXPECT_THAT(plain.source, testing::ContainsRegex("[ ,]unroll=7[,\n]"));
    EXPECT_THAT(plain.source, Not(HasSubstr("_once")));
    EXPECT_THAT(plain.source, Not(HasSubstr("streaming_stores")));
  }
  const auto copy = [](NonTemporal mode, const char* target) {
    return generate_memory_kernel(Check::copy, {256, 2, mode}, find_target(target));
  };
  EXPECT_EQ(copy(NonTemporal::none, "h100").traffic, std::int64_t{2} << 30);
  EXPECT_THAT(copy(NonTemporal::loads, "h100").program.source,
              testing::AllOf(HasSubstr("ld.global.cs"), Not(HasSubstr("st.global.cs"))));
  EXPECT_THAT(copy(NonTemporal::stores, "h100").program.source,
              testing::AllOf(HasSubstr("st.global.cs"), Not(HasSubstr("ld.global.cs"))));
  EXPECT_THAT(copy(NonTemporal::both, "gfx942").program.source,
              testing::AllOf(HasSubstr("nontemporal_load"), HasSubstr("nontemporal_store")));
}

TEST(PcieRoutes, AreTheNarrowestHopOnBareMetalAndTheCardsOwnInAGuest) {
  const test::TemporaryFolder pci;
  std::filesystem::create_directories(pci / "root/port/card");
  std::filesystem::create_directory_symlink("root/port/card", pci / "0000:1b:00.0");
  const std::vector<std::pair<std::string, std::string>> files = {
      {"max_link_speed", "16.0 GT/s PCIe\n"},
      {"max_link_width", "16\n"},
      {"card/max_link_speed", "32.0 GT/s PCIe\n"},
      {"card/max_link_width", "16\n"},
      {"card/current_link_speed", "2.5 GT/s PCIe\n"},
      {"card/current_link_width", "8\n"},
      {"card/numa_node", "1\n"},
      {"card/local_cpulist", "2-4,9\n"}};
  for (const auto& [name, text] : files) write_file_atomically(pci / ("root/port/" + name), text);

  const PcieRoute metal = read_pcie_route("0000:1B:00.0", false, pci.path());
  EXPECT_NEAR(metal.pcie.value_or(PcieLink{}).peak_gb_per_s(), 31.5, 0.01);
  EXPECT_EQ(metal.numa_node, 1);
  EXPECT_THAT(metal.cpus, ElementsAre(2, 3, 4, 9));
  const PcieRoute guest = read_pcie_route("0000:1b:00.0", true, pci.path());
  EXPECT_EQ(to_string(guest.pcie.value_or(PcieLink{})), "PCIe 2.5 GT/s x8");

  write_file_atomically(pci / "root/port/card/current_link_speed", "Unknown\n");
  write_file_atomically(pci / "root/port/card/numa_node", "-1\n");
  const PcieRoute untold = read_pcie_route("0000:1b:00.0", true, pci.path());
  EXPECT_FALSE(untold.pcie || untold.numa_node);
}

TEST(CpuScopes, MoveTheThreadAndGiveItsCpusBack) {
  const auto allowed = [] {
    cpu_set_t cpus{};
    sched_getaffinity(0, sizeof cpus, &cpus);
    return CPU_COUNT(&cpus);
  };
  const int before = allowed();
  EXPECT_FALSE(CpuScope({}).has_moved());
  {
    const CpuScope scope(std::vector{sched_getcpu()});
    EXPECT_EQ(allowed(), 1);
  }
  EXPECT_EQ(allowed(), before);
}

}  // namespace
}  // namespace kw::health
