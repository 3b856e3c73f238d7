#include "harness/worker/session.h"

#include <gmock/gmock.h>

#include "harness/correctness/verify/verify_stage.h"
#include "harness/results/json.h"
#include "kernwright/error.h"

namespace kw {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

VerifyRequest doubling(const std::string& name) {
  return {{.name = name, .text = "kernel " + name + "(x: f32[5]) {\n y = x + x\n return y\n}\n"}};
}

std::int64_t pid_of(const StageResult& result) { return result.detail<std::int64_t>("pid"); }

class SessionTest : public testing::Test {
 protected:
  void expect_failure_then_recovery(const StageResult& result, std::string_view kind,
                                    std::string_view message) {
    EXPECT_EQ(result.status, Status::fail);
    ASSERT_NE(result.finding(kind), nullptr) << to_string(result);
    EXPECT_THAT(result.finding(kind)->message, HasSubstr(message));
    const StageResult next = session_.run(doubling("fine"));
    EXPECT_TRUE(next.passed()) << to_string(next);
    EXPECT_NE(pid_of(next), session_.device().at("pid").get<std::int64_t>());
  }

  Session session_{{.device = "emulator"}, KW_UNRELIABLE_WORKER};
};

TEST_F(SessionTest, OneWorkerServesManyCases) {
  const StageResult first = session_.run(doubling("a"));
  EXPECT_TRUE(first.passed()) << to_string(first);
  EXPECT_EQ(first.ran_on, RanOn::emulator);
  EXPECT_EQ(pid_of(first), pid_of(session_.run(doubling("b"))));
}

TEST_F(SessionTest, ASignalFailsOneCase) {
  const StageResult result = session_.run(doubling("killed"));
  EXPECT_EQ(result.kernel, "killed");
  expect_failure_then_recovery(result, "crash", "signal 9");
}

TEST_F(SessionTest, AnExitFailsOneCase) {
  expect_failure_then_recovery(session_.run(doubling("exits")), "crash", "status 7");
}

TEST_F(SessionTest, AWorkerThatDiesIsPlacedByItsLastStep) {
  expect_failure_then_recovery(session_.run(doubling("exits_midway")), "crash",
                               "status 7, while running on NaNs");
}

TEST_F(SessionTest, AHangFailsOneCase) {
  expect_failure_then_recovery(session_.run(doubling("hangs"), 0.05), "timeout", "0.05 s");
}

TEST_F(SessionTest, AFaultRetiresTheWorker) {
  expect_failure_then_recovery(session_.run(doubling("faults")), "fault", "illegal address");
}

TEST_F(SessionTest, AMistakeComesBackAsAnInputError) {
  VerifyRequest job = doubling("a");
  job.kernel.schedule = "no_such_knob=1";
  const StageResult result = session_.run(job);
  EXPECT_EQ(result.status, Status::skipped);
  EXPECT_THAT([&] { rethrow_mistake(result); },
              ThrowsMessage<InputError>(HasSubstr("no_such_knob")));
}

TEST(SessionStart, ThrowsWhatOpeningTheDeviceThrows) {
  EXPECT_THROW(Session({.device = "cuda:99"}), UnavailableError);
  EXPECT_THROW(Session({.device = "emulator", .target = "sm_9"}), InputError);
}

TEST(SessionStart, NamesAMissingWorker) {
  EXPECT_THAT([] { Session({}, "no/such/worker"); },
              ThrowsMessage<UnavailableError>(HasSubstr("no/such/worker")));
}

TEST(Messages, KeepEveryByteAndBit) {
  const std::string latin1_path = "caf\xe9/\"x\"\n";
  const VerifyRequest sent{.settings = {.seed = ~std::uint64_t{0}, .inputs = latin1_path}};
  const Job job = decode(encode(Message{.job = sent})).get<Message>().job;
  EXPECT_EQ(job.stage, "verify");
  EXPECT_EQ(job.request.get<VerifyRequest>().settings.seed, ~std::uint64_t{0});
  EXPECT_EQ(job.request.get<VerifyRequest>().settings.inputs, latin1_path);

  StageResult result = begin_result("k", "bench", RanOn::gpu);
  result.details = {{"kernel_us", 2.0}, {"none", JsonList{}}};
  const auto decoded = decode(encode(result)).get<StageResult>();
  EXPECT_EQ(decoded.ran_on, RanOn::gpu);
  EXPECT_EQ(decoded.detail<double>("kernel_us"), 2.0);
  EXPECT_EQ(json_text(decoded.details), json_text(result.details));
}

TEST(Json, StaysValidWhateverTheText) {
  EXPECT_EQ(json_text({{"file", "a\"\n\xe9"}}), "{\n  \"file\": \"a\\\"\\n\xef\xbf\xbd\"\n}\n");
}

}  // namespace
}  // namespace kw
