# All that the build, the tests and the linters need, for any Linux. With conda, mamba or micromamba:
#   conda env create --file environment.yml && conda activate kernwright
# `./kw` and `./check` then leave the system's packages alone.
name: kernwright
channels:
  - conda-forge
  - nodefaults
dependencies:
  # The tool.
  - gcc_linux-64=12.4
  - gxx_linux-64=12.4
  - gxx=12.4
  - sysroot_linux-64=2.28
  - cmake>=3.25
  - ninja
  - ccache
  - llvmdev=19.1
  - clangxx=19.1
  - zlib
  - zstd
  - fmt=9.1
  - gflags=2.2
  - nlohmann_json=3.11
  - libboost-devel=1.82
  - dlpack
  # The scripts download NVRTC with the first two, and hipRTC with the third.
  - python=3.12
  - pip
  - micromamba
  # The tests.
  - gtest
  - gmock
  - rapidcheck
  - openmpi=4
  - git
  # The linters. clang-tidy 22 cannot be beside LLVM 19, so scripts/lint downloads it.
  - clang-format-19
  - shellcheck
