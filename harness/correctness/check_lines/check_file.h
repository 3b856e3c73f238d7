#pragma once

#include <memory>
#include <string>
#include <vector>

#include "harness/correctness/check_lines/comments.h"
#include "harness/results/stage_result.h"
#include "kernwright/stages.h"

namespace kw {

/// A `.kw` file whose comments may hold CHECK lines and expected errors.
class CheckFile {
 public:
  /// Throws InputError for a mistake that no comment expects.
  CheckFile(const std::string& path, Params params);

  const std::vector<FileEntry>& entries() const { return entries_; }

  /// `options` hold for what an EMIT line leaves open. Throws InputError if there is no such entry,
  /// or its comments are malformed.
  StageResult check(const std::string& name, const TargetOptions& options) const;

 private:
  /// Parses the file without the units that expect an error, but for `kept`.
  std::vector<Kernel> parse_with(const Unit* kept, const Params& params) const;
  void check_block(const Unit& unit, const CheckBlock& block, const TargetOptions& options,
                   StageResult& result) const;

  std::shared_ptr<const SourceFile> file_;
  Params params_;
  std::vector<Unit> units_;
  /// One for each unit.
  std::vector<FileEntry> entries_;
};

}  // namespace kw
