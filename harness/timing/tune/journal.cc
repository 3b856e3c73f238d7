#include "harness/timing/tune/journal.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "harness/database/json_line.h"
#include "kernwright/error.h"
#include "support/files.h"

namespace kw {
namespace {

constexpr std::int64_t kJournalVersion = 1;

[[noreturn]] void fail_to_write(const std::string& path) {
  throw InputError(fmt::format("cannot write '{}': {}", path, std::strerror(errno)));
}

}  // namespace

Journal::Journal(const std::string& path, const std::string& search) : path_(path) {
  if (!lock_.emplace(path, FileLock::IfTaken::give_up).held()) return;
  std::error_code error;
  const std::string text = std::filesystem::exists(path, error) ? read_file(path) : "";
  std::string kept = json_text({{"kernwright_journal", kJournalVersion}, {"search", search}}, -1);
  // What follows a line that was cut short or damaged is simply tried again.
  if (text.starts_with(kept)) {
    for (std::size_t end = 0; (end = text.find('\n', kept.size())) != std::string::npos;) {
      const std::string line = text.substr(kept.size(), end + 1 - kept.size());
      try {
        apply(parse_json_line(line));
      } catch (const std::exception&) {
        break;
      }
      kept += line;
    }
  }
  write_file_atomically(path, kept);
  file_.reset(std::fopen(path.c_str(), "ae"));
  if (!file_) fail_to_write(path);
}

void Journal::record(const Trial& trial) {
  append(joined_keys({{"settings", to_string(trial.settings)},
                      {"fingerprint", trial.fingerprint},
                      {"seconds", trial.seconds},
                      {"round", trial.is_finalist ? "finals" : "search"}},
                     trial.result));
}

std::optional<std::string> Journal::winner(double budget_seconds) const {
  return budget_seconds == winners_budget_ ? winner_ : std::nullopt;
}

void Journal::record_winner(const std::string& fingerprint, double budget_seconds) {
  append({{"winner", fingerprint}, {"budget", budget_seconds}});
}

void Journal::apply(const Json& line) {
  const bool is_winner = line.contains("winner");
  const std::string& fingerprint = text_field(line, is_winner ? "winner" : "fingerprint");
  const auto earlier = std::ranges::find(trials_, fingerprint, &Trial::fingerprint);
  if (is_winner) {
    if (earlier == trials_.end()) throw InputError("the winner was never tried");
    winners_budget_ = number_field(line, "budget");
    winner_ = fingerprint;
    return;
  }
  Trial trial{parse_settings(text_field(line, "settings")), fingerprint, line.get<TrialResult>(),
              number_field(line, "seconds"), text_field(line, "round") == "finals"};
  winner_.reset();
  (earlier != trials_.end() ? *earlier : trials_.emplace_back()) = std::move(trial);
}

void Journal::append(const Json& line) {
  apply(line);
  if (!file_) return;
  const std::string text = json_text(line, -1);
  if (std::fputs(text.c_str(), file_.get()) < 0 || std::fflush(file_.get()) != 0) {
    fail_to_write(path_);
  }
}

bool journal_has_trials(const std::string& path) {
  std::error_code error;
  return std::filesystem::exists(path, error) && std::ranges::count(read_file(path), '\n') > 1;
}

void discard_journal(const std::string& path) {
  const FileLock lock(path, FileLock::IfTaken::give_up);
  if (lock.held()) std::remove(path.c_str());
}

}  // namespace kw
