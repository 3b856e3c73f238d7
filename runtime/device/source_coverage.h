#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace kw {

/// What all runs so far have shown of foreign source.
struct SourceCoverage {
  /// For each file and line, whether what is asked of it has happened.
  using Lines = std::map<std::string, std::map<std::uint64_t, bool>>;

  Lines reached;
  /// Of the loops that ran: whether they took a second trip.
  Lines repeated;
  /// Those that ran, such as "tanh at k.cu:4".
  std::vector<std::string> approximate_instructions;
  /// Where an address was computed in 32 bits from an index and a stride. Empty if nowhere.
  std::string narrow_address;

  /// Such as "k.cu:7-9, 12", one for each file.
  std::vector<std::string> lines_not_reached() const;
  std::vector<std::string> loops_not_repeated() const;

  /// What other runs of the same source have shown.
  void add(const SourceCoverage& other);
};

}  // namespace kw
