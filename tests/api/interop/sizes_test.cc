#include <dlpack/dlpack.h>
#include <gmock/gmock.h>

#include <array>
#include <span>
#include <vector>

#include "kernwright/kernwright.h"

namespace {

class SizedExecutable : public testing::Test {
 protected:
  static kw::Kernel means() {
    return kw::parse_kernels(
        "size rows = 4 range=[1, 9]\nsize cols = 64 range=[40, 129]\n"
        "kernel means(x: f32[rows, cols]) {\n y = sum(x, axis=1) / cols\n return y\n}")[0];
  }

  /// Row r holds r + 1.
  kw::DeviceBuffer rows_of(std::int64_t rows, std::int64_t cols) const {
    std::vector<float> values;
    for (int row = 1; row <= rows; ++row)
      values.insert(values.end(), cols, static_cast<float>(row));
    return device_.upload(values.data(), values.size() * sizeof(float));
  }

  void expect_means(std::int64_t rows) const {
    std::array<float, 8> values{};
    y_.download(values.data(), y_.bytes());
    for (int row = 0; row < 8; ++row) EXPECT_EQ(values[row], row < rows ? row + 1 : 0);
    y_.upload(kNoMeans.data(), y_.bytes());
  }

  static DLTensor tensor(const kw::DeviceBuffer& buffer, std::span<std::int64_t> shape) {
    return {buffer.data(),
            {kDLCPU, 0},
            static_cast<int>(shape.size()),
            {kDLFloat, 32, 1},
            shape.data(),
            nullptr,
            0};
  }

  static auto refuses(const std::string& message) {
    return testing::ThrowsMessage<kw::InputError>(testing::HasSubstr(message));
  }

  static constexpr std::array<float, 8> kNoMeans{};
  kw::Device device_ = kw::Device::open("emulator");
  kw::DeviceBuffer y_ = device_.upload(kNoMeans.data(), sizeof kNoMeans);
};

TEST_F(SizedExecutable, TakesSizesFromShapesOrNumbers) {
  const kw::Executable executable = kw::Executable::compile(means(), device_);
  std::int64_t shape[] = {3, 48};
  const kw::DeviceBuffer x = rows_of(3, 48);
  executable.launch({tensor(x, shape), y_.data()});
  expect_means(3);
  executable.launch(std::vector<void*>{x.data(), y_.data(), &shape[0], &shape[1]});
  expect_means(3);
  EXPECT_EQ(executable.variant_count(), 1);
  executable.launch({rows_of(7, 101).data(), y_.data(), 7, 101});
  expect_means(7);
  EXPECT_EQ(executable.variant_count(), 2);
  EXPECT_EQ(means().at({7, 101}).outputs()[0].type.shape, kw::Shape{7});
}

TEST_F(SizedExecutable, RefusesByName) {
  const kw::Executable executable = kw::Executable::compile(means(), device_);
  const kw::DeviceBuffer x = rows_of(3, 48);
  std::int64_t shape[] = {3, 48};
  std::int64_t other[] = {2};
  EXPECT_THAT([&] { executable.launch({x.data(), y_.data(), 3, 39}); },
              refuses("the size 'cols' is 39, but its range is from 40 to 128"));
  EXPECT_THAT([&] { executable.launch({tensor(x, shape), tensor(y_, other)}); },
              refuses("'y' of 'means' with rows=3, cols=48: it must be f32[3], but is f32[2]"));
  EXPECT_THAT([&] { executable.launch({tensor(x, shape), y_.data(), 3, 64}); }, refuses("'x' of"));
  EXPECT_THAT([&] { executable.launch({x.data(), y_.data()}); }, refuses("its size 'rows'"));
  expect_means(0);
}

TEST_F(SizedExecutable, WorksInAWorkspaceOfAnyContents) {
  const kw::Executable executable =
      kw::Executable::compile(means(), device_, {.schedule = "split=2,finish=ticket"});
  const std::vector<char> rubbish(executable.workspace_bytes({4, 64}) + 1, 0x5a);
  const kw::DeviceBuffer memory = device_.upload(rubbish.data(), rubbish.size());
  const kw::Workspace workspace{static_cast<char*>(memory.data()) + 1, rubbish.size() - 1};
  const kw::DeviceBuffer x = rows_of(4, 64);
  executable.launch({x.data(), y_.data(), 4, 64}, workspace, nullptr);
  expect_means(4);
  EXPECT_THAT(
      [&] { executable.launch({x.data(), y_.data(), 4, 64}, {workspace.data, 8}, nullptr); },
      refuses("needs a workspace of"));
  for (const int rows : {2, 4, 3}) {
    executable.launch({x.data(), y_.data(), rows, 64});
    expect_means(rows);
  }
}

TEST_F(SizedExecutable, CompilesAllOnRequest) {
  const kw::Executable executable = kw::Executable::compile(
      kw::parse_kernels(
          "size n = 4 range=[1, 300000]\nkernel k(x: f32[n, 8]) {\ny = max(x, 1)\nreturn y\n}")[0],
      device_);
  executable.compile_all();
  const std::size_t count = executable.variant_count();
  for (int rows = 1; rows <= 8; ++rows) {
    executable.launch({rows_of(rows, 8).data(), y_.data(), rows});
    expect_means(rows);
  }
  EXPECT_GT(count, 1);
  EXPECT_EQ(executable.variant_count(), count);
}

}  // namespace
