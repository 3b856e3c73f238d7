#include "harness/kernels/kernel_request.h"

#include <vector>

#include "ir/implementation.h"
#include "ir/syntax/parser.h"
#include "ops/registry.h"

namespace kw {
namespace {

Record place_record(const SourceLocation& where) {
  return {{"line", std::int64_t{where.line}}, {"column", std::int64_t{where.column}}};
}

}  // namespace

Record implementation_origin(const Graph& graph) {
  if (!graph.implementation) return {};
  const ForeignSource& source = graph.implementation->source;
  Record origin;
  if (source.contents) origin.push_back({"contents", *source.contents});
  if (const auto& file = source.location.file) {
    std::vector<Record> places = {place_record(source.location)};
    for (const Launch& launch : graph.implementation->launches)
      places.push_back(place_record(launch.location));
    origin.insert(origin.end(),
                  {{"path", file->path}, {"text", file->text}, {"places", std::move(places)}});
  }
  return origin;
}

Graph read_kernel(const std::string& text, const Record& origin) {
  Graph graph = std::move(parse_text(text, builtin_ops()).at(0));
  if (!graph.implementation) return graph;

  std::shared_ptr<const SourceFile> file;
  if (find_field(origin, "path") != nullptr) {
    file = std::make_shared<const SourceFile>(
        SourceFile{field<std::string>(origin, "path"), field<std::string>(origin, "text")});
  }
  const auto place = [&](std::size_t index) -> SourceLocation {
    if (!file) return {};
    const Record& record = field<std::vector<Record>>(origin, "places").at(index);
    return {file, static_cast<int>(field<std::int64_t>(record, "line")),
            static_cast<int>(field<std::int64_t>(record, "column"))};
  };
  auto implementation = std::make_shared<Implementation>(*graph.implementation);
  implementation->source.location = place(0);
  for (std::size_t i = 0; i < implementation->launches.size(); ++i) {
    implementation->launches[i].location = place(i + 1);
  }
  if (find_field(origin, "contents") != nullptr) {
    implementation->source.contents = field<std::string>(origin, "contents");
  }
  graph.implementation = std::move(implementation);
  return graph;
}

}  // namespace kw
