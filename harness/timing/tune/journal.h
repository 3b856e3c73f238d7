#pragma once

#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "harness/timing/tune/trial_result.h"
#include "support/file_lock.h"
#include "support/settings.h"

namespace kw {

struct Trial {
  Settings settings;
  std::string fingerprint;
  TrialResult result;
  /// Of the budget, spent when it ended.
  double seconds = 0;
  /// Whether `result` is from the finals.
  bool is_finalist = false;
};

/// One kernel's trials, the default's first. With a file, each is there before the next begins, so
/// that a search that is killed loses only the candidate in hand.
class Journal {
 public:
  Journal() = default;
  /// Takes up the file's trials if it is of the same `search`, and otherwise starts it again. If
  /// another process has it, there is no file. Throws InputError if it cannot be written.
  Journal(const std::string& path, const std::string& search);

  const std::vector<Trial>& trials() const { return trials_; }
  /// It replaces a trial of the same fingerprint.
  void record(const Trial& trial);

  /// The fingerprint of the candidate that won under this budget, if the search got that far.
  std::optional<std::string> winner(double budget_seconds) const;
  void record_winner(const std::string& fingerprint, double budget_seconds);

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  void apply(const Json& line);
  void append(const Json& line);

  std::string path_;
  std::optional<FileLock> lock_;
  std::unique_ptr<std::FILE, Close> file_;
  std::vector<Trial> trials_;
  std::optional<std::string> winner_;
  double winners_budget_ = 0;
};

/// Whether there is such a file, with anything to take up.
bool journal_has_trials(const std::string& path);
/// Removes a journal that no process has.
void discard_journal(const std::string& path);

}  // namespace kw
