#include "api/bench/benchmark.h"

#include <cxxabi.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "support/check.h"
#include "support/suggest.h"

namespace kw {
namespace {

struct Registry {
  std::mutex mutex;
  std::vector<std::shared_ptr<const Benchmark::Definition>> benchmarks;
};

Registry& registry() {
  static Registry instance;
  return instance;
}

template <class T, class Spell>
std::function<Axis()> later(std::string name, AxisKind kind, const std::vector<T>& values,
                            Spell spell) {
  std::vector<std::string> texts(values.size());
  std::ranges::transform(values, texts.begin(), spell);
  return [name = std::move(name), kind, texts] { return make_axis(name, kind, texts); };
}

constexpr auto kAsText = [](const auto& value) { return fmt::format("{}", value); };

std::vector<Axis> type_axes_of(const Benchmark::Definition& benchmark) {
  if (benchmark.instantiations.empty()) throw InputError("a list of types is empty");
  std::vector<Axis> axes(benchmark.instantiations[0].labels.size());
  const std::vector<std::string>& names = benchmark.type_axis_names;
  if (!names.empty() && names.size() != axes.size()) {
    throw InputError(fmt::format("{} list(s) of types have {} name(s)", axes.size(), names.size()));
  }
  std::size_t combinations = 1;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    axes[i] = {names.empty() ? fmt::format("T{}", i) : names[i], AxisKind::type};
    for (const detail::Instantiation& instance : benchmark.instantiations) {
      if (std::ranges::count(axes[i].values, instance.labels[i]) == 0) {
        axes[i].values.push_back(instance.labels[i]);
      }
    }
    combinations *= axes[i].values.size();
  }
  if (combinations != benchmark.instantiations.size()) {
    throw InputError("two members of a list of types have the same label");
  }
  return axes;
}

void check_instantiated(const Axis& given, const Axis& declared) {
  const std::vector<std::string_view> known(declared.values.begin(), declared.values.end());
  for (const std::string& value : given.values) {
    if (std::ranges::count(known, value) != 0) continue;
    throw InputError(fmt::format("the axis '{}' was compiled for {}, and not for '{}'", given.name,
                                 join_names(known), value));
  }
}

}  // namespace

std::vector<Axis> Benchmark::Definition::make_axes(std::span<const std::string> overrides) const {
  std::vector<Axis> all = type_axes_of(*this);
  for (const auto& make : axes) all.push_back(make());
  for (Axis& axis : all) {
    const Axis declared = axis;
    for (const std::string& spelling : overrides) {
      if (axis_name(spelling) != axis.name) continue;
      axis = parse_axis(spelling, declared.kind);
      if (declared.kind == AxisKind::type) check_instantiated(axis, declared);
    }
  }
  return all;
}

const std::function<void(State&)>& Benchmark::Definition::function_at(const Point& point) const {
  for (const auto& [labels, function] : instantiations) {
    if (std::ranges::equal(labels, std::span(point).first(labels.size()), {}, {},
                           &AxisValue::value)) {
      return function;
    }
  }
  internal_error("a state has no instantiation");
}

Benchmark::Benchmark(std::shared_ptr<Definition> definition) : definition_(std::move(definition)) {}

Benchmark Benchmark::axis(std::string spelling) const {
  definition_->axes.emplace_back([text = std::move(spelling)] { return parse_axis(text); });
  return *this;
}

Benchmark Benchmark::integers(std::string name, const std::vector<std::int64_t>& values) const {
  definition_->axes.push_back(later(std::move(name), AxisKind::integer, values, kAsText));
  return *this;
}

Benchmark Benchmark::powers_of_two(std::string name, const std::vector<int>& exponents) const {
  definition_->axes.push_back(later(std::move(name), AxisKind::pow2, exponents, kAsText));
  return *this;
}

Benchmark Benchmark::reals(std::string name, const std::vector<double>& values) const {
  definition_->axes.push_back(later(std::move(name), AxisKind::real, values, kAsText));
  return *this;
}

Benchmark Benchmark::strings(std::string name, const std::vector<std::string>& values) const {
  definition_->axes.push_back(later(std::move(name), AxisKind::string, values, kAsText));
  return *this;
}

Benchmark Benchmark::dtypes(std::string name, const std::vector<DType>& values) const {
  const auto spell = [](DType dtype) { return to_string(dtype); };
  definition_->axes.push_back(later(std::move(name), AxisKind::dtype, values, spell));
  return *this;
}

Benchmark Benchmark::type_axes(std::vector<std::string> names) const {
  definition_->type_axis_names = std::move(names);
  return *this;
}

Benchmark Benchmark::option(std::string flag, std::string value) const {
  definition_->options.insert_or_assign(std::move(flag), std::move(value));
  return *this;
}

Benchmark register_benchmark(std::string name, std::function<void(State&)> function) {
  return detail::register_instantiations(std::move(name), {{{}, std::move(function)}});
}

Benchmark detail::register_instantiations(std::string name,
                                          std::vector<Instantiation> instantiations) {
  const auto definition = std::make_shared<Benchmark::Definition>(
      Benchmark::Definition{std::move(name), std::move(instantiations)});
  const std::lock_guard lock(registry().mutex);
  registry().benchmarks.push_back(definition);
  return Benchmark(definition);
}

std::string detail::demangled_name(const std::type_info& type) {
  const std::unique_ptr<char, decltype(&std::free)> name(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), &std::free);
  return name ? name.get() : type.name();
}

std::vector<std::shared_ptr<const Benchmark::Definition>> registered_benchmarks() {
  const std::lock_guard lock(registry().mutex);
  return registry().benchmarks;
}

}  // namespace kw
