#include "tests/end_to_end/mutation/mutants.h"

#include <fmt/core.h>

#include <regex>

namespace kw::test {
namespace {

/// What mutated lines call. It takes one line, which keeps the numbers of the others.
constexpr std::string_view kHelpers =
    "template <class T> __device__ T narrowed(T x) { return (int)x; } "
    "__device__ inline double narrowed(double x) { return (float)x; } "
    "__device__ inline float narrowed(float x) "
    "{ return x - x != 0 ? x : __uint_as_float((__float_as_uint(x) + 0x1000) & ~0x1fffu); } "
    "template <class T> __device__ T unclamped(T x, T) { return x; } ";

struct Rule {
  std::string_view kind;
  const char* pattern;
  const char* replacement;
  /// Otherwise it applies in the kernels' own bodies alone.
  bool in_prelude = false;
};

constexpr Rule kRules[] = {
    {"barrier", R"(__syncthreads\(\);|__syncwarp\(\);)", ";"},
    {"barrier", R"(kw_(cluster_sync|cluster_await|await_copies|await_last_launch)\(\);)", ";"},
    {"barrier", R"(__threadfence\(\);)", ";", true},

    {"mask", R"((valid\w*\[\w+\] = ).*;)", "$1true;"},
    {"mask", R"(valid\w*\[\w+\] \?)", "true ?"},
    {"mask", R"( && valid\w*\[\w+\])", ""},
    {"mask", R"(, valid\w*([,)]))", ", kw_every()$1"},
    {"mask", R"(if \(.*\) \{)", "if (true) {"},
    {"mask", R"(kw_at_most<)", "unclamped<"},

    {"identity", R"((= kw_(max|min|argmax|argmin|exp_sum|prod)<[^{]*>\{)[^,}]+)", "$010"},
    {"identity", R"((= kw_(sum|moments)<[^{]*>\{)[^,}]+)", "$011"},
    {"identity", R"((0x[7f]f)800000u)", "$017fffffu"},

    {"index", R"((const (int|long long) \w+ = .*);)", "$1 + 1;"},
    {"index", R"((_ptr \+ ))", "$011 + "},
    {"index", R"( \* (\d+)(?![.\d]))", " * ($1 - 1)"},
    {"index", R"((kw_get\([^,]+, e)\))", "$1 / 2)"},
    {"index", R"((\w_of_warp\[|_tile\[|_ptr\[))", "$011 + "},

    {"limit", R"( < (\d+)(?![.\d]))", " < $1 - 1"},
    {"limit", R"( < (\d+)(?![.\d]))", " <= $1"},
    {"limit", R"((kw_merge_lanes<\d+, \d+)>)", "$1 / 2>"},

    {"accumulator", R"(\b(value|squares|mean|scaled) [+*]= [^;]*;)", "$& $1 = narrowed($1);", true},

    {"order", R"(other\.index < index)", "other.index > index", true},
    {"order", R"((max|min)\.NaN)", "$1", true},
    {"order", R"( \|\| \(a != a && b != b\))", "", true},
    {"order", R"(terms\[i\] == best \? i : at)", "terms[i] == best && at == 0 ? i : at", true},

    {"arithmetic", R"((const (float|double) \w+ = .*) \+ )", "$1 - "},
    {"arithmetic", R"((const (float|double) \w+ = .*) - )", "$1 + "},
    {"arithmetic", R"( / (\d+\.0f?);)", " / ($1 - 1);"},
    {"arithmetic", R"(scaled \*= kw_exp_term\(top - higher\);)", ";", true},
    {"arithmetic", R"( \+ gap \* \(share \* count\) \* gap)", "", true},

    {"statement", R"(\w+(\[\w+\])*\.(update<\d+>|merge)\(.*\);)", ";"},
    {"statement", R"(kw_(store|copy_async|copy)<.*\);|kw_send\(.*\);)", ";"},
    {"statement", R"(atomicInc\(counter, blocks - 1\))", "atomicAdd(counter, 1u)", true},
};

std::string trimmed(const std::string& line) { return line.substr(line.find_first_not_of(' ')); }

}  // namespace

std::vector<Mutant> mutants_of(const std::string& source) {
  std::vector<Mutant> mutants;
  for (const Rule& rule : kRules) {
    const std::regex pattern(rule.pattern);
    bool in_kernel = false;
    int number = 0;
    for (std::size_t start = 0, end = 0; start < source.size(); start = end + 1) {
      end = std::min(source.find('\n', start), source.size());
      const std::string line = source.substr(start, end - start);
      ++number;
      in_kernel = line.starts_with("extern \"C\"") || (in_kernel && line != "}");
      if (line.find("//") != std::string::npos || (!in_kernel && !rule.in_prelude)) continue;
      for (std::sregex_iterator match(line.begin(), line.end(), pattern), none; match != none;
           ++match) {
        const std::string changed = line.substr(0, match->position()) +
                                    match->format(rule.replacement) + match->suffix().str();
        mutants.push_back(
            {rule.kind, fmt::format("line {}: {}  =>  {}", number, trimmed(line), trimmed(changed)),
             fmt::format("{}{}{}{}", kHelpers, source.substr(0, start), changed,
                         source.substr(end))});
      }
    }
  }
  return mutants;
}

}  // namespace kw::test
