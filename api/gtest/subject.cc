#include <algorithm>
#include <filesystem>
#include <set>
#include <span>
#include <tuple>

#include "kernwright/gtest.h"
#include "stages.h"

namespace kw::gtest {
namespace {

namespace fs = std::filesystem;

/// Letters and digits, with one underscore for each run of anything else.
std::string as_test_name(const std::string& text) {
  std::string name;
  for (const char c : text) {
    const bool plain = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
    if (plain || (!name.empty() && name.back() != '_')) name += plain ? c : '_';
  }
  if (name.ends_with('_')) name.pop_back();
  return name.empty() ? "unnamed" : name;
}

std::string placed_name(const Place& place, const std::string& name) {
  return as_test_name(place.device + " " + place.target + " " + name);
}

std::string name_of(const GridPoint& point) {
  std::string name = std::string(to_string(point.dtype)) + (point.shape.empty() ? " scalar" : " ");
  for (std::size_t i = 0; i < point.shape.size(); ++i) {
    name.append(i == 0 ? "" : "x").append(std::to_string(point.shape[i]));
  }
  if (point.axes) {
    name += point.axes->empty() ? " over none" : " over";
    for (const std::int64_t axis : *point.axes) {
      name.append(axis < 0 ? " minus" : " ").append(std::to_string(axis));
    }
  }
  return as_test_name(name + " " + point.schedule);
}

auto settings_of(const Subject& subject) {
  return std::tie(subject.place.device, subject.place.target, subject.codegen.math,
                  subject.codegen.schedule, subject.codegen.database);
}

Subject unreadable(std::string name, std::string error) {
  Subject subject(std::move(name));
  subject.error = std::move(error);
  return subject;
}

/// A file that cannot be read gives one subject that fails, since a suite is not yet in a test.
void add_kernels(const std::string& path, const std::string& prefix, std::vector<Subject>& to) {
  try {
    for (FileEntry& entry : load_entries(path)) {
      Subject& subject = to.emplace_back(prefix + entry.name);
      subject.entries = {std::move(entry)};
      subject.path = path;
    }
  } catch (const InputError& error) {
    to.push_back(unreadable(prefix + "unreadable", error.what()));
  }
}

void add_folder(const std::string& folder, std::vector<Subject>& to) {
  std::set<fs::path> files;
  try {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
      const bool hidden = entry.path().filename().string().starts_with('.');
      if (entry.path().extension() == ".kw" && !hidden) files.insert(entry.path());
    }
  } catch (const fs::filesystem_error& error) {
    to.push_back(unreadable("unreadable", error.what()));
  }
  for (const fs::path& file : files) {
    add_kernels(file, file.lexically_relative(folder).replace_extension().string() + " ", to);
  }
  if (to.empty()) to.push_back(unreadable("empty", "there is no .kw file under '" + folder + "'"));
}

}  // namespace

std::vector<Place> every_place() {
  return {{"emulator", "sm_90"}, {"emulator", "gfx942"}, {"gpu"}};
}

Subject::Subject(const Kernel& kernel) : name(kernel.name()), entries{{kernel.name(), kernel}} {}

Subject Subject::on(Place where) const {
  Subject changed = *this;
  changed.place = std::move(where);
  return changed;
}

Subject Subject::scheduled(std::string schedule) const {
  Subject changed = *this;
  changed.codegen.schedule = std::move(schedule);
  return changed;
}

Subject Subject::tuned(const std::string& database, const char* caller) const {
  Subject changed = *this;
  changed.codegen.database = found_path(database, caller);
  return changed;
}

Subject Subject::with_math(MathMode math) const {
  Subject changed = *this;
  changed.codegen.math = math;
  return changed;
}

Subject Subject::implemented_by(std::string source, ForeignLaunch launch) const {
  const std::string file = entries.empty() ? name : entries[0].name;
  return implemented_by(
      {.path = file + ".cu", .contents = std::move(source), .launches = {std::move(launch)}});
}

Subject Subject::implemented_by(const ForeignCode& code) const {
  const std::vector<Kernel> kernels = kernels_of(*this);
  if (kernels.size() != 1) {
    throw InputError("code can implement one kernel, but '" + name + "' has " +
                     std::to_string(kernels.size()));
  }
  Subject changed = *this;
  changed.entries = {{kernels[0].name(), implement(kernels[0], code)}};
  changed.path.clear();
  return changed;
}

std::ostream& operator<<(std::ostream& stream, const Subject& subject) {
  return stream << placed_name(subject.place, subject.name);
}

Subject expression(const std::string& inputs, const std::string& value, const std::string& name) {
  return kw_text("kernel " + name + "(" + inputs + ") {\n  y = " + value + "\n  return y\n}\n");
}

Subject kw_text(const std::string& text, const Params& params) {
  const std::vector<Kernel> kernels = parse_kernels(text, params);
  Subject subject = together({kernels.begin(), kernels.end()});
  // So that asking for them to be checked is an error, and no silent pass.
  subject.entries[0].has_checks = text.find("CHECK", text.find('#')) != std::string::npos;
  return subject;
}

Subject kw_file(const std::string& path, const std::string& kernel, const Params& params,
                const char* caller) {
  const std::string found = found_path(path, caller);
  Subject subject(kernel.empty() ? fs::path(path).filename().string() : kernel);
  subject.path = found;
  subject.params = params;
  std::string names;
  for (FileEntry& entry : load_entries(found, params)) {
    names.append(names.empty() ? "" : ", ").append(entry.name);
    if (kernel.empty() || entry.name == kernel) subject.entries.push_back(std::move(entry));
  }
  if (subject.entries.empty()) {
    throw InputError("'" + path + "' has no kernel '" + kernel + "'; there are: " + names);
  }
  return subject;
}

std::vector<Subject> kernels_in(const std::string& path, const std::vector<Place>& places,
                                const char* caller) {
  const std::string found = found_path(path, caller);
  std::vector<Subject> kernels;
  if (std::error_code error; fs::is_directory(found, error)) {
    add_folder(found, kernels);
  } else {
    add_kernels(found, "", kernels);
  }
  std::set<std::string> taken;
  for (Subject& kernel : kernels) {
    const std::string name = as_test_name(kernel.name);
    kernel.name = name;
    for (int n = 2; !taken.insert(kernel.name).second; ++n) {
      kernel.name = name + "_" + std::to_string(n);
    }
  }
  std::vector<Subject> subjects;
  for (const Place& place : places) {
    for (const Subject& kernel : kernels) subjects.push_back(kernel.on(place));
  }
  return subjects;
}

Subject together(const std::vector<Subject>& subjects) {
  if (subjects.empty()) throw InputError("there is no kernel to check");
  Subject all = subjects[0];
  for (const Subject& next : std::span(subjects).subspan(1)) {
    if (settings_of(next) != settings_of(all)) {
      throw InputError("'" + next.name + "' has another place or other options than '" + all.name +
                       "'");
    }
    all.entries.insert(all.entries.end(), next.entries.begin(), next.entries.end());
    if (all.error.empty()) all.error = next.error;
    if (next.path != all.path || next.params != all.params) all.path.clear();
  }
  if (subjects.size() > 1) all.name += " and others";
  return all;
}

Subject GridPoint::subject(const std::function<Tensor(const Tensor&, const Axes&)>& compute) const {
  Builder builder(name_of(*this));
  builder.output("y", compute(builder.input("x", dtype, shape), axes ? Axes(*axes) : Axes::all()));
  return Subject(builder.build()).on(place).scheduled(schedule);
}

std::ostream& operator<<(std::ostream& stream, const GridPoint& point) {
  return stream << placed_name(point.place, name_of(point));
}

std::vector<GridPoint> points_of(const Grid& grid) {
  std::vector<decltype(GridPoint::axes)> axis_lists(grid.axes.begin(), grid.axes.end());
  if (axis_lists.empty()) axis_lists.emplace_back();
  std::vector<GridPoint> points;
  // Places are outermost, since the worker starts again for each.
  for (const Place& place : grid.places) {
    for (const Shape& shape : grid.shapes) {
      const auto is_outside = [rank = std::ssize(shape)](std::int64_t axis) {
        return axis < -rank || axis >= rank;
      };
      for (const auto& axes : axis_lists) {
        if (axes && std::ranges::any_of(*axes, is_outside)) continue;
        for (const DType dtype : grid.dtypes) {
          for (const std::string& schedule : grid.schedules) {
            points.push_back({shape, axes, dtype, schedule, place});
          }
        }
      }
    }
  }
  return points;
}

}  // namespace kw::gtest
