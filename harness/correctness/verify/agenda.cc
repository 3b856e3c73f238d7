#include "harness/correctness/verify/agenda.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <optional>
#include <utility>

#include "harness/oracle/inputs/contracts.h"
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

GivenInputs read_given(const Graph& graph, const std::string& path) {
  if (path.empty()) return {};
  std::vector<std::optional<HostTensor>> given;
  try {
    given = read_some_inputs(graph, path);
  } catch (const InputError& error) {
    throw SettingsError(error.what());
  }
  for (std::size_t i = 0; i < given.size(); ++i) {
    const auto breach = given[i] ? find_breach(*given[i], graph.inputs[i].contract) : std::nullopt;
    if (!breach) continue;
    throw SettingsError(fmt::format("cannot use '{}': in the input '{}', {}", path,
                                    graph.nodes[graph.inputs[i].node].name, *breach));
  }
  return GivenInputs(std::move(given));
}

/// The given tensors take the place of those that the family draws.
InputFamily with_given(InputFamily family, const GivenInputs& given) {
  family.fill = [draw = std::move(family.fill), given](std::span<HostTensor> inputs, int round,
                                                       std::uint64_t seed) {
    if (draw) draw(inputs, round, seed);
    given.place(inputs);
  };
  return family;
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
  const GivenInputs given = read_given(graph, settings.inputs);
  std::vector<std::string_view> given_names;
  std::vector<std::string_view> drawn_names;
  for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
    (given.has(i) ? given_names : drawn_names).push_back(graph.nodes[graph.inputs[i].node].name);
  }
  if (!settings.inputs.empty() && drawn_names.empty()) {
    return {{{with_given({.name = "given"}, given)}}, {"any inputs but the given ones"}, {}, given};
  }
  const FamilyOptions options{program.launches, settings.thorough, given};
  std::vector<InputFamily> families = input_families(graph, options);
  Agenda agenda{.given = given};
  if (!given_names.empty()) {
    agenda.left_out.push_back(
        fmt::format("any values but the given ones of {}; '{}' has no {}, so those were drawn",
                    join_names(given_names), settings.inputs, join_names(drawn_names)));
  }
  if (auto few_terms = program.numerics.foreign ? few_terms_family(graph, options) : std::nullopt) {
    agenda.few_terms = {with_given(std::move(*few_terms), given),
                        derive_seed(settings.seed, families.size())};
  }
  std::string names_left_out;
  std::string rounds_left_out;
  for (std::size_t i = 0; i < families.size(); ++i) {
    InputFamily& family = families[i];
    const bool is_quick =
        family.use == FamilyUse::always || (family.shows_narrow_sums && program.numerics.foreign);
    if (std::ranges::count(unwanted, family.name) != 0 || (settings.quick && !is_quick)) {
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
    agenda.families.push_back(
        {with_given(std::move(family), given), derive_seed(settings.seed, i)});
  }
  if (!names_left_out.empty()) agenda.left_out.push_back("these inputs: " + names_left_out);
  if (!rounds_left_out.empty()) {
    agenda.left_out.push_back("further rounds, which --thorough runs: " + rounds_left_out);
  }
  return agenda;
}

}  // namespace kw
