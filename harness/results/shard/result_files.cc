#include "harness/results/shard/result_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <tuple>

#include "harness/results/report.h"
#include "kernwright/error.h"
#include "support/files.h"
#include "support/json_nesting.h"

namespace kw {
namespace {

struct Row {
  Json json;
  StageResult verdict;
  /// In which round of dealing its shard got it.
  std::size_t turn = 0;
};

struct ResultFile {
  std::string path;
  Json report;
  std::optional<Shard> shard;
  std::vector<Row> rows;
  std::size_t position = 0;
};

StageResult read_verdict(const Json& row) {
  StageResult result = begin_result(row.at("kernel"), row.at("stage"), RanOn::none);
  result.status = parse_status(row.at("status").get<std::string>());
  result.details = {{"file", row.value("file", "")},
                    {"verified", row.value("verified", Json()) != false}};
  row.at("findings").get_to(result.findings);
  return result;
}

void read_report(ResultFile& file) {
  const Json& report = file.report;
  if (const int schema = report.at("schema"); schema != kReportSchema) {
    throw InputError(
        fmt::format("its schema is {}, but this Kernwright reads {}", schema, kReportSchema));
  }
  if (!report.at("device").is_object() || !report.at("results").is_array()) {
    throw InputError("it needs a device and a list of results");
  }
  if (report.contains("shard")) {
    const Json& shard = report["shard"];
    file.shard = parse_shard(shard.at("index").dump() + "/" + shard.at("count").dump());
    file.shard->job = shard.at("job");
  }
  for (const Json& row : report["results"]) {
    file.rows.push_back({row, read_verdict(row), file.shard ? file.rows.size() : 0});
  }
}

ResultFile read_result_file(const std::string& path) {
  const std::string text = read_file(path);
  const auto refusal = [&](std::string_view reason) {
    return InputError(fmt::format("cannot read '{}' as results: {}", path, reason));
  };
  try {
    check_json_nesting(text);
    ResultFile file{.path = path, .report = Json::parse(text)};
    read_report(file);
    return file;
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw refusal(message.substr(message.find("] ") + 2));
  } catch (const InputError& error) {
    throw refusal(error.what());
  }
}

void check_distinct_rows(std::span<const ResultFile> files) {
  std::map<std::string, const ResultFile*> owners;
  for (const ResultFile& file : files) {
    for (const Row& row : file.rows) {
      std::string identity;
      for (const char* key : {"file", "kernel", "stage", "state"}) {
        identity += row.json.value(key, Json()).dump() + '\n';
      }
      const ResultFile* owner = owners.emplace(identity, &file).first->second;
      if (owner == &file) continue;
      throw InputError(fmt::format("'{}' and '{}' both hold the {} result of '{}'", owner->path,
                                   file.path, row.verdict.stage, row.verdict.kernel));
    }
  }
}

}  // namespace

Json shard_json(const Shard& shard) {
  return {{"index", shard.index}, {"count", shard.count}, {"job", shard.job}};
}

std::optional<Shard> shard_of_result_file(const std::string& path) {
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) return std::nullopt;
  try {
    return read_result_file(path).shard;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

RecordedResults read_results(const std::string& path) {
  const ResultFile file = read_result_file(path);
  return {file.report["device"], file.shard, file.report["results"].get<JsonList>()};
}

MergedResults merge_result_files(std::span<const std::string> paths) {
  std::vector<ResultFile> files;
  std::vector<ShardInFile> shards;
  for (const std::string& path : paths) {
    ResultFile& file = files.emplace_back(read_result_file(path));
    file.position = files.size();
    if (file.shard) shards.push_back({*file.shard, path});
  }
  check_every_shard_once(shards);
  check_distinct_rows(files);
  // Files that are no shards keep the order in which they were named.
  std::ranges::sort(files, {},
                    [](const ResultFile& file) { return std::tie(file.shard, file.position); });

  Json merged = files.at(0).report;
  merged.erase("shard");
  std::multimap<std::size_t, Row> rows;
  for (ResultFile& file : files) {
    for (Row& row : file.rows) {
      if (file.report["device"] != merged["device"] && !row.json.contains("device")) {
        row.json["device"] = file.report["device"];
      }
      const std::size_t turn = row.turn;
      rows.emplace(turn, std::move(row));
    }
  }

  MergedResults result;
  merged["results"] = Json::array();
  for (auto& [turn, row] : rows) {
    merged["results"].push_back(std::move(row.json));
    result.verdicts.push_back(std::move(row.verdict));
  }
  result.json = json_text(merged);
  return result;
}

}  // namespace kw
