#include "runtime/foreign/host_code.h"

#include <gmock/gmock.h>

#include <algorithm>

namespace kw::foreign {
namespace {

std::string blanked(const std::string& text) {
  SourceFile file{"k.cu", text};
  blank_host_code({&file, 1}, "");
  return file.text;
}

bool is_blank(const std::string& text) {
  return text.find_first_not_of(" \n") == std::string::npos;
}

TEST(HostCode, IsBlanked) {
  const std::string kernel = "__global__ void k(float* x) { float sum = x[0]; }\n";
  for (const std::string host : {
           "int main() {\n  k<<<1, 2>>>(0);\n  puts(\"}\");\n}",
           "float sum(const std::vector<float>& v) { return '{'; }",
           "extern \"C\" void solve(float* x);",
           "template <class T = int, int N = (3 > 2)> auto run(T t) -> T { return t; }",
           "static std::map<int, std::string> names = {{1, \"a\"}};",
           "struct Timer { Timer() : a{1}, b(2) {} int a, b; } timer;",
           "Timer::Timer() : a{1}, b{2} { go(); }",
           "std::ostream& operator<<(std::ostream& s, const X& x) { return s; }",
           "PYBIND11_MODULE(name, m) { m.def(\"f\", &f); }",
           "using namespace std::chrono;",
           "__host__ void only_host() { puts(R\"x(\")}\n)x\"); }",
       }) {
    const std::string after = blanked((host + "\n").append(kernel));
    EXPECT_TRUE(is_blank(after.substr(0, host.size()))) << after;
    EXPECT_THAT(after, testing::EndsWith(kernel));
    EXPECT_EQ(std::ranges::count(after, '\n'), std::ranges::count(host, '\n') + 2);
  }
}

TEST(HostCode, LeavesWhatKernelsNeed) {
  for (const std::string needed : {
           ("constexpr int B = 2;\nconstexpr int twice(int x) { return B * x; }\nconst int A = "
            "twice(1), C = 2;"),
           "#define HD __host__ __device__\n#define FAST HD inline\nFAST int A() { return 1; }",
           "enum { Z, A = 3 };",
           "typedef struct __attribute__((aligned(8))) { float a, b; } A;",
           "typedef float A __attribute__((ext_vector_type(4)));",
           "typedef float (*A)(float);",
           "template <class T> struct A;\ntemplate <> struct A<float> { using type = int; };",
           "template <class T> struct alignas(16) A : Base<T> { T v[4]; };",
           ("template <class T> constexpr int A() { return 1; }\ntemplate <> constexpr int "
            "A<int>() "
            "{ return 2; }"),
           "template <class T> concept A = sizeof(T) == 4;",
           "namespace A = cooperative_groups;\nusing namespace nvcuda;",
           "namespace a::b { extern \"C\" { __constant__ float table[2] = {1, 2}; } }",
           "constexpr int B = 1;\n#define A (B + 1)",
           "#define MAKE(n) __device__ int n() { return 1; }\nMAKE(A)\nMAKE(B)",
           "constexpr int B = 1;\nstatic_assert(B == 1);",
           "#if X\nvoid unbalanced() {\n#else\nvoid unbalanced() {\n#endif\n}",
       }) {
    const std::string text = needed + "\n__global__ void k() { A; }\n";
    EXPECT_EQ(blanked(text), text);
  }
}

}  // namespace
}  // namespace kw::foreign
