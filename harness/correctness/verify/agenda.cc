#include "harness/correctness/verify/agenda.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "harness/oracle/inputs/recipe.h"
#include "harness/oracle/tensor_files/tensor_files.h"
#include "support/suggest.h"

namespace kw {
namespace {

std::string letters_of(std::string_view name) {
  std::string letters;
  for (const unsigned char c : name) {
    if (c != ' ' && c != '-' && c != '_') letters += static_cast<char>(std::tolower(c));
  }
  return letters;
}

InputFamily given_inputs(const Graph& graph, const std::string& path) {
  return {.name = "given",
          .fill = [&graph, path](std::span<HostTensor> inputs, int, std::uint64_t) {
            try {
              std::ranges::move(read_inputs(graph, path), inputs.begin());
            } catch (const InputError& error) {
              throw SettingsError(error.what());
            }
          }};
}

}  // namespace

std::vector<std::string_view> parse_family_names(std::string_view list) {
  const std::span<const std::string_view> known = family_names();
  std::vector<std::string_view> names;
  while (!list.empty()) {
    const std::string_view item = list.substr(0, list.find(','));
    list.remove_prefix(std::min(item.size() + 1, list.size()));
    if (letters_of(item).empty()) continue;
    const auto found = std::ranges::find(known, letters_of(item), letters_of);
    if (found == known.end()) {
      throw SettingsError(fmt::format("unknown input family '{}' (there are: {}){}", item,
                                      join_names(known), did_you_mean(item, known)));
    }
    if (found == known.begin()) throw SettingsError("the random inputs cannot be left out");
    names.push_back(*found);
  }
  return names;
}

Agenda make_agenda(const Graph& graph, const Program& program, const VerifySettings& settings) {
  const std::vector<std::string_view> unwanted = parse_family_names(settings.without);
  if (!settings.inputs.empty()) {
    return {{{given_inputs(graph, settings.inputs)}}, {"any inputs but the given ones"}};
  }
  std::vector<InputFamily> families = input_families(graph, {program.launches, settings.thorough});
  Agenda agenda;
  std::string names_left_out;
  std::string rounds_left_out;
  for (std::size_t i = 0; i < families.size(); ++i) {
    InputFamily& family = families[i];
    if (std::ranges::count(unwanted, family.name) != 0 ||
        (settings.quick && family.use != FamilyUse::always)) {
      if (family.use == FamilyUse::to_decide) continue;
      names_left_out += (names_left_out.empty() ? "" : ", ") + family.name;
      continue;
    }
    if (settings.quick) {
      family.rounds_left_out += family.rounds - 1;
      family.rounds = 1;
    }
    if (family.rounds_left_out > 0) {
      rounds_left_out += fmt::format("{}{} of {}", rounds_left_out.empty() ? "" : ", ",
                                     family.rounds_left_out, family.name);
    }
    agenda.families.push_back({std::move(family), derive_seed(settings.seed, i)});
  }
  if (!names_left_out.empty()) agenda.left_out.push_back("these inputs: " + names_left_out);
  if (!rounds_left_out.empty()) {
    agenda.left_out.push_back("further rounds, which --thorough runs: " + rounds_left_out);
  }
  return agenda;
}

}  // namespace kw
