#include "harness/oracle/tensor_files/tensor_files.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "harness/oracle/inputs/families.h"
#include "ir/dtype.h"
#include "support/files.h"
#include "tests/harness/verify/temporary_folder.h"
#include "tests/support/kernels.h"

namespace kw::test {
namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::HasSubstr;

Graph identity(const std::string& type) {
  return parse_kernel("kernel k(x: " + type + ") {\n return x\n}");
}

std::string length_bytes(std::uint64_t length, std::size_t width) {
  return {reinterpret_cast<const char*>(&length), width};
}

std::string npy(const std::string& header, const std::string& data, char version = 1) {
  return "\x93NUMPY"s + version + '\0' + length_bytes(header.size() + 1, version == 1 ? 2 : 4) +
         header + '\n' + data;
}

std::string header(const std::string& descr, const std::string& shape,
                   const std::string& fortran_order = "False") {
  return "{'descr': '" + descr + "', 'fortran_order': " + fortran_order + ", 'shape': " + shape +
         ", }";
}

std::string safetensors(const std::string& header, const std::string& data) {
  return length_bytes(header.size(), 8) + header + data;
}

class TensorFiles : public testing::Test {
 protected:
  HostTensor read(const std::string& type, const std::string& contents,
                  const std::string& name = "x.npy") const {
    write_file_atomically(folder_ / name, contents);
    const std::string path = name == "x.npy" ? folder_.path() : folder_ / name;
    return std::move(read_inputs(identity(type), path).at(0));
  }

  std::string error(const std::string& type, const std::string& contents,
                    const std::string& name = "x.npy") const {
    try {
      read(type, contents, name);
    } catch (const InputError& error) {
      return error.what();
    }
    return "no error";
  }

  TemporaryFolder folder_;
};

TEST_F(TensorFiles, EveryDtypeAndOddShapeComesBackFromBothFormats) {
  for (const DType dtype : all_dtypes()) {
    for (const char* shape : {"[]", "[5]", "[3, 0]", "[2, 1, 3]"}) {
      const Graph graph = identity(std::string(to_string(dtype)) + shape);
      std::vector<HostTensor> saved = allocate_inputs(graph);
      random_family(graph).fill(saved, 0, 0);
      for (const std::string& path : {folder_ / "new/folder", folder_ / "other/t.safetensors"}) {
        write_outputs(graph, saved, path);
        EXPECT_TRUE(std::ranges::equal(read_inputs(graph, path).at(0).bytes(), saved[0].bytes()))
            << to_string(dtype) << shape << path;
      }
    }
  }
}

TEST_F(TensorFiles, NpyIsWrittenAsItsSpecificationSays) {
  const Graph graph = identity("i16[2]");
  std::vector<HostTensor> outputs = allocate_outputs(graph);
  Values{1, -2}.write(outputs[0]);
  write_outputs(graph, outputs, folder_.path());
  std::string padded = header("<i2", "(2, )");
  padded.resize(128 - 11, ' ');
  EXPECT_EQ(read_file(folder_ / "x.npy"), npy(padded, "\1\0\xfe\xff"s));
}

TEST_F(TensorFiles, SafetensorsAreWrittenWidestFirst) {
  const Graph graph = parse_kernel("kernel k(a: u8[1], b: i16[1]) {\n return a, b\n}");
  std::vector<HostTensor> outputs = allocate_outputs(graph);
  Values{7}.write(outputs[0]);
  Values{9}.write(outputs[1]);
  write_outputs(graph, outputs, folder_ / "t.safetensors");
  EXPECT_EQ(read_file(folder_ / "t.safetensors"),
            safetensors(R"({"a":{"data_offsets":[2,3],"dtype":"U8","shape":[1]},)"
                        R"("b":{"data_offsets":[0,2],"dtype":"I16","shape":[1]}}      )",
                        "\x09\0\x07"s));
}

TEST_F(TensorFiles, NpyOfEachVersionOrderAndEndianness) {
  for (const char version : {1, 2, 3}) {
    EXPECT_TRUE(holds(read("u8[2]", npy(header("|u1", "(2,)"), "\1\2", version)), {1, 2}));
  }
  EXPECT_TRUE(holds(read("u8[2, 3]", npy(header("|u1", "(2, 3)", "True"), "\1\4\2\5\3\6")),
                    {1, 2, 3, 4, 5, 6}));
  EXPECT_TRUE(holds(read("f32[]", npy(header(">f4", "()"), "\x3f\xc0\0\0"s)), {1.5}));
  EXPECT_TRUE(holds(
      read("u8[1]", npy(R"({"shape":(1L,),"fortran_order":False,"descr":"u1"})", "\3")), {3}));
  EXPECT_EQ(read("bool[1]", npy(header("|b1", "(1,)"), "\xff")).get(0).bits, 1U);
}

TEST_F(TensorFiles, NpyAsMlDtypesSavesIt) {
  EXPECT_TRUE(holds(read("bf16[1]", npy(header("<V2", "(1,)"), "\xc0\x3f")), {1.5}));
  EXPECT_TRUE(holds(read("f8e4m3[1]", npy(header("<V1", "(1,)"), "\x3c")), {1.5}));
  EXPECT_TRUE(holds(read("f8e5m2[1]", npy(header("<f1", "(1,)"), "\x3c")), {1}));
  EXPECT_THAT(error("f16[1]", npy(header("|V2", "(1,)"), "\xc0\x3f")), HasSubstr("holds bf16[1]"));
}

TEST_F(TensorFiles, AStridedInputIsGivenByItsLogicalValues) {
  const std::string file = npy(header("|u1", "(2, 2)"), "\1\2\1\2");
  const HostTensor pitched = read("u8[2, 2] strides=[3, 1] offset=1", file);
  EXPECT_EQ(std::string(pitched.data<char>(), 6), "\0\1\2\0\1\2"s);
  EXPECT_TRUE(holds(read("u8[2, 2] strides=[0, 1]", file), {1, 2}));
  EXPECT_THAT(error("u8[2, 2] strides=[1, 0]", file),
              HasSubstr("element [0, 0] shares its memory"));
}

TEST_F(TensorFiles, AWrongTypeNamesTheTensorAndBothSides) {
  EXPECT_THAT(error("f32[3]", npy(header("|u1", "(2,)"), "\1\2")),
              AllOf(HasSubstr("x.npy"), HasSubstr("'x' must be f32[3], but the file holds u8[2]")));
}

TEST_F(TensorFiles, DamagedNpyIsRefusedWithTheCause) {
  const std::string good = npy(header("|u1", "(2,)"), "\1\2");
  for (std::size_t length = 0; length < good.size(); ++length) {
    EXPECT_THAT(error("u8[2]", good.substr(0, length)), HasSubstr("x.npy")) << length;
  }
  EXPECT_THAT(error("u8[2]", "PK\3\4"), HasSubstr(".npz"));
  EXPECT_THAT(error("u8[2]", npy(header("|u1", "(2,)"), "\1\2", 4)), HasSubstr("version 4"));
  EXPECT_THAT(error("u8[2]", npy(header("|O", "(2,)"), "")), HasSubstr("'O' is not supported"));
  EXPECT_THAT(error("u8[2]", npy("{'descr': [('a', '|u1')]}", "")), HasSubstr("structured"));
  EXPECT_THAT(error("u8[2]", npy(header("|u1", "(-2,)"), "")), HasSubstr("an extent"));
  EXPECT_THAT(error("u8[2]", npy(header("<f8", "(2305843009213693952,)"), "")),
              HasSubstr("0 bytes of data"));
}

TEST_F(TensorFiles, SafetensorsWithMetadataAndOtherTensors) {
  const std::string file = safetensors(
      R"({"__metadata__":{"format":"pt"},"c":{"dtype":"C64","shape":[0],"data_offsets":[0,0]},)"
      R"("x":{"dtype":"BF16","shape":[1],"data_offsets":[1,3]}}  )",
      "?\xc0\x3f");
  EXPECT_TRUE(holds(read("bf16[1]", file, "t.safetensors"), {1.5}));
}

TEST_F(TensorFiles, DamagedSafetensorsAreRefusedWithTheCause) {
  const auto entry_error = [&](const std::string& entry) {
    return error("u8[2]", safetensors(R"({"x":)" + entry + "}", "\1\2"), "t.safetensors");
  };
  EXPECT_THAT(entry_error(R"({"dtype":"U8","shape":[2],"data_offsets":[1,3]})"),
              HasSubstr("not within the 2 bytes"));
  EXPECT_THAT(entry_error(R"({"dtype":"U8","shape":[2],"data_offsets":[0,1]})"),
              HasSubstr("1 bytes of data"));
  EXPECT_THAT(entry_error(R"({"dtype":"U8","shape":[-2],"data_offsets":[0,2]})"),
              HasSubstr("'shape'"));
  EXPECT_THAT(entry_error("3"), HasSubstr("no dtype"));
  EXPECT_THAT(entry_error("{"), HasSubstr("not a JSON object"));
  EXPECT_THAT(error("u8[2]", safetensors("{}", ""), "t.safetensors"), HasSubstr("no tensor 'x'"));
  EXPECT_THAT(error("u8[2]", "version https", "t.safetensors"), HasSubstr("not a safetensors"));
}

}  // namespace
}  // namespace kw::test
