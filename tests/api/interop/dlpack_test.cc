#include <dlpack/dlpack.h>
#include <gmock/gmock.h>

#include <array>

#include "kernwright/kernwright.h"

namespace {

using testing::ElementsAre;

class DLPack : public testing::Test {
 protected:
  DLTensor describe(const kw::DeviceBuffer& buffer, std::int64_t* strides, std::uint64_t offset) {
    return {buffer.data(), {kDLCPU, 0}, 3, {kDLFloat, 32, 1}, shape_.data(), strides, offset};
  }

  std::array<float, 6> updated() const {
    std::array<float, 6> values{};
    p_memory_.download(values.data(), sizeof values);
    return values;
  }

  void expect_refusal(std::initializer_list<kw::LaunchArgument> arguments,
                      const std::string& message) {
    EXPECT_THAT([&] { step_.launch(arguments); },
                testing::ThrowsMessage<kw::InputError>(testing::HasSubstr(message)));
    EXPECT_THAT(updated(), testing::Each(0));
  }

  static constexpr float kZeros[6] = {};
  static constexpr float kGradient[] = {-1, 1, 2, 3, -1, 4, 5, 6, -1, -1, -1, -1};

  kw::Device device_ = kw::Device::open("emulator");
  kw::Executable step_ = kw::Executable::compile(
      kw::parse_kernels(
          "kernel step(p: f32[2, 1, 3], g: f32[2, 1, 3] strides=[4, 4, 1] offset=1, "
          "lr: f32, n: u8) {\n p = p + lr * g + cast(n, f32)\n return p into p\n}")[0],
      device_);
  kw::DeviceBuffer p_memory_ = device_.upload(kZeros, sizeof kZeros);
  kw::DeviceBuffer g_memory_ = device_.upload(kGradient, sizeof kGradient);
  std::array<std::int64_t, 3> shape_ = {2, 1, 3};
  std::array<std::int64_t, 3> strides_ = {4, 99, 1};
  DLTensor p_ = describe(p_memory_, nullptr, 0);
  DLTensor g_ = describe(g_memory_, strides_.data(), sizeof(float));
};

TEST_F(DLPack, TensorsMixWithPointersAndNumbers) {
  DLManagedTensor managed{g_, nullptr, nullptr};
  step_.launch({p_, g_, 0.5, 0});
  step_.launch({&p_, &managed, 1, 10U});
  step_.launch({p_memory_.data(), g_memory_.data(), 0.5F, 1});
  EXPECT_THAT(updated(), ElementsAre(13, 15, 17, 19, 21, 23));
}

TEST_F(DLPack, BarePointersGiveNumbersByAddress) {
  float rate = 2;
  std::uint8_t count = 1;
  step_.launch(std::vector<void*>{p_memory_.data(), g_memory_.data(), &rate, &count});
  EXPECT_THAT(updated(), ElementsAre(3, 5, 7, 9, 11, 13));
}

TEST_F(DLPack, AWrongTensorIsNamedWithBothSides) {
  const auto expect_bad_gradient = [&](void (*spoil)(DLTensor&), const std::string& message) {
    DLTensor g = g_;
    spoil(g);
    expect_refusal({p_, g, 1, 1}, message);
  };
  expect_bad_gradient([](DLTensor& g) { g.dtype = {kDLBfloat, 16, 1}; },
                      "'g' of 'step': it must be f32[2, 1, 3], but is bf16[2, 1, 3]");
  expect_bad_gradient([](DLTensor& g) { g.dtype = {10, 8, 1}; }, "but is f8e4m3[");
  expect_bad_gradient([](DLTensor& g) { g.dtype.lanes = 4; }, "32 bits and 4 lane(s)");
  expect_bad_gradient([](DLTensor& g) { g.ndim = 2; }, "but is f32[2, 1]");
  expect_bad_gradient([](DLTensor& g) { g.ndim = -1; }, "has rank -1");
  expect_bad_gradient([](DLTensor& g) { g.shape = nullptr; }, "no shape");
  expect_bad_gradient([](DLTensor& g) { g.strides = nullptr; },
                      "must be [4, 4, 1], but are [3, 3, 1]");
  expect_bad_gradient([](DLTensor& g) { g.byte_offset = 8; }, "'g' aligned to 16 bytes");
  expect_bad_gradient([](DLTensor& g) { g.data = nullptr; }, "null pointer for 'g'");
  expect_bad_gradient([](DLTensor& g) { g.device = {kDLCUDA, 1}; }, "it is on cuda:1");
}

TEST_F(DLPack, AVersionedTensorKeepsItsVersionAndFlags) {
  // Debian's header is too old to have DLManagedTensorVersioned.
  struct Versioned {
    struct {
      std::uint32_t major;
    } version;
    std::uint64_t flags;
    DLTensor dl_tensor;
  };
  Versioned read_only_p{{1}, 1, p_};
  Versioned read_only_g{{1}, 1, g_};
  Versioned future_g{{2}, 0, g_};
  expect_refusal({&read_only_p, g_, 1, 1}, "'p' of 'step': it is written, but is marked read-only");
  expect_refusal({p_, &future_g, 1, 1}, "version 2");
  step_.launch({p_, &read_only_g, 1, 0});
  EXPECT_THAT(updated(), ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST_F(DLPack, WhatIsWrittenOverlapsNothing) {
  DLTensor inside = describe(g_memory_, nullptr, 16);
  expect_refusal({inside, g_, 1, 1}, "writes 'p', which overlaps 'g'");
}

TEST_F(DLPack, NumbersFollowTheRulesOfLiterals) {
  expect_refusal({p_, g_, 1, 256}, "'n' of 'step'");
  expect_refusal({p_, g_, 1, 0.5}, "'n' of 'step'");
  expect_refusal({p_, g_, p_, 1}, "passed by value, so give a number");
  expect_refusal({p_, 1, 1, 1}, "was given a number");
  expect_refusal({p_, g_, 1, 1, p_}, "step(p, g, lr, n) takes 4 argument(s), but was given 5");
}

}  // namespace
