// The linker takes this file from the library only if the program has no main function yet.

#include <gflags/gflags.h>
#include <gmock/gmock.h>

#include <iostream>

#include "flags.h"
#include "kernwright/error.h"

int main(int argc, char** argv) {
  try {
    kw::gtest::current_flags();
  } catch (const kw::InputError& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 2;
  }
  testing::InitGoogleMock(&argc, argv);
  for (int i = 1; i < argc; ++i) {
    if (argv[i] != std::string_view("--help") && argv[i] != std::string_view("-h")) continue;
    std::cout << '\n' << kw::gtest::flags_help();
    return 0;
  }
  // For the program's own flags.
  gflags::ParseCommandLineNonHelpFlags(&argc, &argv, /*remove_flags=*/true);
  return RUN_ALL_TESTS();
}
