#include "tests/support/values.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "ir/dtype.h"
#include "support/check.h"

namespace kw::test {
namespace {

void repeat_prefix(std::span<std::byte> bytes, std::size_t prefix) {
  for (std::size_t done = prefix; done < bytes.size(); done *= 2) {
    std::memcpy(&bytes[done], bytes.data(), std::min(done, bytes.size() - done));
  }
}

bool matches(Scalar got, Scalar wanted, double tolerance) {
  if (got == wanted) return true;
  if (!is_float(got.dtype)) return false;
  const double value = wanted.to_double();
  if (!std::isfinite(value)) return std::isnan(value) && std::isnan(got.to_double());
  return std::abs(got.to_double() - value) <= tolerance * std::abs(value);
}

}  // namespace

Values Values::generate(std::int64_t count, const std::function<double(std::int64_t)>& element) {
  std::vector<double> pattern(count);
  for (std::int64_t i = 0; i < count; ++i) pattern[i] = element(i);
  return pattern;
}

Values& Values::set(std::int64_t flat_index, double value) {
  exceptions_.emplace_back(flat_index, value);
  return *this;
}

void Values::write(HostTensor& tensor) const {
  const std::int64_t period = std::ssize(pattern_);
  const std::int64_t size = tensor.size();
  check(period == 0 ? size == 0 : size >= period && size % period == 0,
        "the pattern fills the tensor a whole number of times");
  const bool dense = tensor.offset() == 0 && tensor.strides() == contiguous_strides(tensor.shape());
  if (!dense) std::ranges::fill(tensor.bytes(), std::byte{0xff});
  for (std::int64_t i = 0; i < (dense ? period : size); ++i) {
    tensor.set(i, Scalar::from_double(tensor.dtype(), pattern_[i % period]));
  }
  if (dense) repeat_prefix(tensor.bytes(), period * size_of(tensor.dtype()));
  for (const auto& [index, value] : exceptions_) {
    check(index >= 0 && index < size, "an exception lies within the tensor");
    tensor.set(index, Scalar::from_double(tensor.dtype(), value));
  }
}

testing::AssertionResult holds(const HostTensor& tensor, const Values& wanted, double tolerance) {
  HostTensor expected(tensor.type());
  wanted.write(expected);
  if (std::ranges::equal(tensor.bytes(), expected.bytes())) return testing::AssertionSuccess();
  for (std::int64_t i = 0; i < tensor.size(); ++i) {
    if (matches(tensor.get(i), expected.get(i), tolerance)) continue;
    return testing::AssertionFailure()
           << "element " << format_list(unflatten(i, tensor.shape())) << " of "
           << to_string(tensor.type()) << " is " << to_string(tensor.get(i)) << ", not "
           << to_string(expected.get(i));
  }
  return testing::AssertionSuccess();
}

}  // namespace kw::test
