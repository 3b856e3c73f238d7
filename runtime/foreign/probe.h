#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// A probe is an empty kernel added to the user's source, whose template arguments are the kernel
// that a launch names and that kernel's parameters. So any compiler looks the name up, instantiates
// it if it is a template, and leaves the answer in a symbol.
namespace kw::foreign {

/// What the probes need. It goes before the user's source and macros.
std::string_view probe_prologue();

/// For the kernel at `index` of `launched_kernels`.
std::string probe_text(std::size_t index, const std::string& kernel);

/// The probes that the first errors in a compiler's log are about.
std::set<std::size_t> rejected_probes(std::string_view log);

bool is_probe(std::string_view symbol);

struct Parameter {
  /// As a demangler spells it. Empty if unknown.
  std::string type;
  /// Zero if unknown.
  std::size_t bytes = 0;
  std::size_t alignment = 0;
  /// A structure's scalars in order, as far as a probe can tell them. Each has a type of its kind
  /// and size, and the alignment of the strictest inner structure that starts with it. One with no
  /// type is a vector whose lanes are hidden.
  std::vector<Parameter> members = {};
};

struct Candidate {
  std::string symbol;
  /// Empty if no symbol tells.
  std::optional<std::vector<Parameter>> parameters;
};

/// Those of a module's `symbols` that a launch can mean by `kernel`: one, or several overloads.
/// Throws InputError, with the names that there are, if it is none.
std::vector<Candidate> find_candidates(std::size_t index, const std::string& kernel,
                                       std::span<const std::string> symbols);

/// A kernel's name as its author would write it, such as "ns::sum<float, 4>".
std::string source_name(const std::string& symbol);

}  // namespace kw::foreign
