#include "harness/oracle/tensor_files/safetensors.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "support/check.h"
#include "support/files.h"
#include "support/json_nesting.h"
#include "support/suggest.h"

namespace kw {
namespace {

using Json = nlohmann::json;

constexpr std::size_t kLengthBytes = 8;
/// The format's own limit.
constexpr std::uint64_t kMaxHeaderBytes = 100'000'000;

struct TypeName {
  std::string_view name;
  DType dtype;
};
constexpr TypeName kTypeNames[] = {
    {"BOOL", DType::boolean},
    {"I8", DType::i8},
    {"I16", DType::i16},
    {"I32", DType::i32},
    {"I64", DType::i64},
    {"U8", DType::u8},
    {"U16", DType::u16},
    {"U32", DType::u32},
    {"U64", DType::u64},
    {"F16", DType::f16},
    {"BF16", DType::bf16},
    {"F32", DType::f32},
    {"F64", DType::f64},
    {"F8_E4M3", DType::f8e4m3},
    {"F8_E5M2", DType::f8e5m2},
    {"F8_E4M3FNUZ", DType::f8e4m3fnuz},
    {"F8_E5M2FNUZ", DType::f8e5m2fnuz},
    {"F8_E8M0", DType::f8e8m0},
};

IntList counts(const Json& entry, const char* key) {
  const auto is_count = [](const Json& value) {
    return value.is_number_unsigned() && value.get<std::int64_t>() >= 0;
  };
  const auto list = entry.find(key);
  if (list == entry.end() || !list->is_array() ||
      !std::all_of(list->begin(), list->end(), is_count)) {
    throw InputError(fmt::format("its '{}' is not a list of counts", key));
  }
  return list->get<IntList>();
}

StoredTensor parse_entry(const Json& entry, std::string_view data) {
  const auto dtype = entry.find("dtype");
  if (dtype == entry.end() || !dtype->is_string()) throw InputError("it has no dtype");
  const std::string_view spelling = dtype->get_ref<const std::string&>();
  const auto* type = std::ranges::find(kTypeNames, spelling, &TypeName::name);
  if (type == std::end(kTypeNames)) {
    throw InputError(fmt::format("the dtype {} is not supported", spelling));
  }
  const IntList range = counts(entry, "data_offsets");
  if (range.size() != 2 || range[0] > range[1] || range[1] > std::ssize(data)) {
    throw InputError(fmt::format("its offsets {} are not within the {} bytes of data",
                                 format_list(range), data.size()));
  }
  StoredTensor stored{{type->dtype, counts(entry, "shape")},
                      data.substr(range[0], range[1] - range[0])};
  check_size(stored);
  return stored;
}

[[noreturn]] void fail_missing(const Json& header, const std::string& name) {
  std::vector<std::string_view> present;
  for (const auto& entry : header.get_ref<const Json::object_t&>()) present.push_back(entry.first);
  throw InputError(fmt::format("it has no tensor '{}'{}", name, did_you_mean(name, present)));
}

/// The header, and the data after it.
std::pair<Json, std::string_view> split_file(std::string_view contents) {
  if (contents.starts_with("version https://git-lfs")) {
    throw InputError("it is not a safetensors file but a pointer to one; run 'git lfs pull'");
  }
  const std::uint64_t length = little_endian(contents.substr(0, kLengthBytes));
  if (contents.size() < kLengthBytes || length > contents.size() - kLengthBytes) {
    throw InputError("it is not a safetensors file, or it ends within its header");
  }
  if (length > kMaxHeaderBytes) throw InputError("its header is larger than the limit of 100 MB");
  check_json_nesting(contents.substr(kLengthBytes, length));
  Json header = Json::parse(contents.substr(kLengthBytes, length), nullptr, false);
  if (!header.is_object()) throw InputError("its header is not a JSON object");
  return {std::move(header), contents.substr(kLengthBytes + length)};
}

}  // namespace

std::vector<StoredTensor> parse_safetensors(std::string_view contents,
                                            std::span<const std::string> names) {
  const auto [header, data] = split_file(contents);
  std::vector<StoredTensor> tensors;
  for (const std::string& name : names) {
    if (!header.contains(name)) fail_missing(header, name);
    try {
      tensors.push_back(parse_entry(header[name], data));
    } catch (const InputError& error) {
      throw InputError(fmt::format("tensor '{}': {}", name, error.what()));
    }
  }
  return tensors;
}

std::vector<std::string> safetensors_names(std::string_view contents) {
  const Json header = split_file(contents).first;
  std::vector<std::string> names;
  for (const auto& entry : header.items()) names.push_back(entry.key());
  return names;
}

void write_safetensors(const std::string& path, std::span<const std::string> names,
                       std::span<const HostTensor> tensors) {
  // The format allows no padding, so only this order keeps every tensor aligned.
  std::vector<std::size_t> widest_first(tensors.size());
  std::iota(widest_first.begin(), widest_first.end(), 0);
  std::ranges::sort(widest_first, {},
                    [&](std::size_t i) { return std::pair(-size_of(tensors[i].dtype()), i); });

  Json header = Json::object();
  std::vector<std::string_view> pieces;
  std::int64_t offset = 0;
  for (const std::size_t i : widest_first) {
    const auto* type = std::ranges::find(kTypeNames, tensors[i].dtype(), &TypeName::dtype);
    check(type != std::end(kTypeNames), "every dtype has a safetensors name");
    const std::int64_t end = offset + std::ssize(pieces.emplace_back(stored_bytes(tensors[i])));
    header[names[i]] = {{"dtype", type->name},
                        {"shape", tensors[i].shape()},
                        {"data_offsets", IntList{offset, end}}};
    offset = end;
  }
  std::string text = header.dump();
  text.append(-text.size() % kLengthBytes, ' ');
  const std::uint64_t length = text.size();
  pieces.insert(pieces.begin(), {{reinterpret_cast<const char*>(&length), kLengthBytes}, text});
  write_file_atomically(path, pieces);
}

}  // namespace kw
