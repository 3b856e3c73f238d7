#!/usr/bin/env bash
# usage: package_test.sh CASE BUILD_FOLDER [CMAKE_ARGUMENT...]
# Uses a finished build as its users would, in a folder outside the checkout.
set -euo pipefail

checkout=$(readlink -f -- "$(dirname -- "${BASH_SOURCE[0]}")/../../..")
test_case=$1
build=$(readlink -f -- "$2")
shift 2
work=$(mktemp -d --tmpdir 'kw package XXXXXX')
trap 'rm -rf -- "$work"' EXIT
cd -- "$work"
prefix=$work/prefix

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# It is then moved, since nothing in it may depend on where it is.
install_package() {
  cmake --install "$build" --prefix "$work/first" >/dev/null
  mv first "$prefix"
}

# build_project FOLDER CMAKE_ARGUMENT...
build_project() {
  local folder=$1
  shift
  cmake -S "$folder" -B "$folder/build" -G Ninja --log-level=WARNING "$@"
  cmake --build "$folder/build" --parallel "${KW_JOBS:-2}"
}

# examples PAGE LANGUAGE PART SUFFIX saves each fenced example that holds PART as exampleN.SUFFIX.
examples() {
  awk -v fence="\`\`\`$2" -v part="$3" -v suffix="$4" '
    inside && $0 == "```" { inside = 0; if (index(text, part)) printf "%s", text >("example" ++n suffix) }
    inside { text = text $0 "\n" }
    $0 == fence { inside = 1; text = "" }' "$checkout/docs/$1"
}

test_consumer() {
  cp -R -- "$checkout/examples/consumer" consumer
  build_project consumer "$@"
  ctest --test-dir consumer/build --output-on-failure --no-tests=error
}

# `./kw` builds one target. Whatever is installed must be a part of it.
case_after_kw() {
  local target file files
  install_package
  "$prefix/bin/kernwright" verify "$checkout/examples/optimizer.kw" --kernel adamw --set n=100 \
    --device emulator
  [[ -f $build/build.ninja ]] || return 0
  target=$(sed -n 's/^ *build //p' "$checkout/kw")
  ninja -C "$build" -t graph "$target" >built
  mapfile -t files < <(find "$prefix"/bin "$prefix"/lib* -type f -not -name '*.cmake' -printf '%f\n')
  ((${#files[@]} >= 4)) || fail "only ${files[*]} were installed"
  for file in "${files[@]}"; do
    grep -qF "/$file\"" built || fail "./kw does not build $file"
  done
}

case_installed() {
  local program
  install_package
  test_consumer "-DCMAKE_PREFIX_PATH=$prefix"

  # The manual's project, on each whole program of the manual, with no GoogleTest.
  mkdir manual
  examples building.md cmake find_package .cmake
  mv example1.cmake manual/CMakeLists.txt
  examples cpp-api.md cpp 'int main' .cc
  for program in example*.cc; do
    cp -- "$program" manual/main.cc
    build_project manual "-DCMAKE_PREFIX_PATH=$prefix" -DCMAKE_DISABLE_FIND_PACKAGE_GTest=ON
    manual/build/app || fail "$program of cpp-api.md"
  done
}

# The tutorial's files and commands, and then the examples of gtest.md in the same project.
case_tutorial() {
  install_package
  export PATH=$prefix/bin:$PATH CMAKE_PREFIX_PATH=$prefix
  examples tutorial.md kw kernel .kw && mv example1.kw norm.kw
  examples tutorial.md cpp TEST .cc && mv example1.cc norm_test.cc
  examples tutorial.md cmake project .cmake && mv example1.cmake CMakeLists.txt
  examples tutorial.md sh ' ' .sh
  # shellcheck disable=SC2016
  echo 'kernwright() { command kernwright "$@" || [[ $?-$1 =~ ^3-(bench|tune|compile)$ ]]; }' |
    cat - example*.sh | bash -e

  sed -i s/1e-6/1e-5/ norm.kw
  if build/norm_test >changed.txt; then fail "the changed kernel matches its golden"; fi
  grep 'ARITHMETIC changed' changed.txt
  build/norm_test --kw_update_goldens
  build/norm_test

  examples gtest.md cpp TEST .cc
  cat example*.cc >norm_test.cc
  mkdir kernels
  cp norm.kw kernels
  cmake --build build
  build/norm_test
}

# The example's suite goes through CTest with no GPU, and fails there once it has a race.
case_sanitize() {
  local toolkit
  install_package
  toolkit=$(sed -n 's/^KW_CUDA_ROOT:PATH=//p' "$build/CMakeCache.txt")
  cp -R -- "$checkout/examples/sanitize" suite
  # NVIDIA's wheels have no driver to link with.
  build_project suite "-DCMAKE_PREFIX_PATH=$prefix" "-DCUDAToolkit_ROOT=$toolkit" \
    "-DCUDA_cuda_driver_LIBRARY=$(find "$prefix" -name libkernwright_gpu.so)"
  ctest --test-dir suite/build --output-on-failure --no-tests=error
  sed -i 's/__syncthreads();//' suite/compiler_test.cc
  cmake --build suite/build
  if ctest --test-dir suite/build --output-on-failure >racy.txt; then fail "the race passes"; fi
  grep 'race: ' racy.txt
}

# It builds the library again from the last commit, so CTest does not run it.
case_fetch_content() {
  test_consumer "-DKERNWRIGHT_GIT_URL=file://$checkout" "$@"
}

case_other_llvm() {
  install_package
  if nm -DC --defined-only "$prefix"/lib*/libkernwright.so | grep -v ' kw::' | grep -i llvm; then
    fail "the library exports these symbols of LLVM"
  fi
  cp -R -- "$checkout/tests/end_to_end/package/other_llvm" other_llvm
  build_project other_llvm "-DCMAKE_PREFIX_PATH=$prefix"
  other_llvm/build/with_shared_llvm
  other_llvm/build/with_static_llvm
}

# Where the system allows it, the command sees the checkout and the build as empty folders.
without_checkout() {
  if unshare --map-root-user --mount true 2>/dev/null; then
    # shellcheck disable=SC2016
    unshare --map-root-user --mount sh -ec \
      'mount -t tmpfs none "$1"; mount -t tmpfs none "$2"; shift 2; exec "$@"' sh "$build" "$checkout" "$@"
  else
    echo "note: the checkout cannot be hidden here, so only the recorded paths are checked"
    "$@"
  fi
}

# The wheel's files, put in place from this build.
case_python() {
  local component python
  python=$(sed -n 's/^KW_TEST_PYTHON:[A-Z]*=//p' "$build/CMakeCache.txt")
  mkdir site
  cp -R -- "$checkout/api/python/kernwright" site
  for component in runtime python; do
    cmake --install "$build" --component "$component" --prefix "$work/site/kernwright" >/dev/null
  done
  cp -- "$checkout/examples/reduce.kw" .
  export PYTHONPATH=$work/site
  without_checkout "$python" -m kernwright verify reduce.kw --device emulator --quick
  without_checkout "$python" -c 'import kernwright, os, sys
assert os.path.isdir(os.environ["KW_NVIDIA_WHEELS"] + "/cu13")
kernel = kernwright.parse("kernel k(x: f32[9]) {\n y = sum(x)\n return y\n}")
sys.exit(not kernwright.verify(kernel, device="emulator"))'
}

# As a user would, from that wheel or else from the last commit. It takes minutes and 5 GB, so CTest
# does not run it.
case_pip() {
  "${PYTHON:-python3}" -m venv venv
  venv/bin/pip install --quiet --no-compile --constraint "$checkout/tests/requirements.txt" \
    "${1:-git+file://$checkout}" torch pytest
  cp -R -- "$checkout/examples" .
  without_checkout venv/bin/kernwright verify examples/race/sum.kw --device emulator >race.txt || :
  grep 'race: ' race.txt
  without_checkout venv/bin/pytest examples/python
}

case_archives() {
  local root
  cpack --config "$build/CPackConfig.cmake" -B packages >/dev/null
  dpkg-deb --field packages/kernwright_*.deb Depends | grep 'clang-19.*libfmt' || fail "dependencies"
  dpkg-deb --extract packages/kernwright_*.deb deb
  mkdir tar
  tar -xf packages/kernwright-*.tar.gz -C tar --strip-components=1
  for root in deb/usr tar; do
    if { readelf -d "$root"/bin/* "$root"/lib*/*kernwright[.-]*; cat "$root"/lib*/cmake/*/*; } |
      grep -F -e "$checkout" -e "$build"; then
      fail "$root refers to the checkout"
    fi
    cp "$root/share/doc/kernwright/examples/optimizer.kw" .
    KW_CACHE_DIR=$work/$root/cache without_checkout "$root/bin/kernwright" verify optimizer.kw \
      --kernel adamw --set n=100 --device emulator
  done
}

# expect_completion WANTED WORD... completes the last word.
expect_completion() {
  local wanted=$1
  shift
  COMP_WORDS=(kernwright "$@")
  COMP_CWORD=$#
  _kernwright kernwright || :
  [[ ${COMPREPLY[*]} == "$wanted" ]] || fail "'$*' completes to '${COMPREPLY[*]}', not '$wanted'"
}

case_completion() {
  install_package
  PATH=$prefix/bin:$PATH
  # shellcheck source=tools/completion.bash
  source "$prefix/share/bash-completion/completions/kernwright"
  printf '\357\273\277kernel row_a(x: f32) {\r\n# kernel row_b\r\n kernel row_c(\r\n' >'my file.kw'
  set +e
  expect_completion verify ver
  expect_completion '--stage --standalone' emit --st
  expect_completion '' verify --standal
  expect_completion 'schedule source' emit --stage s
  expect_completion 'gfx908 gfx90a gfx942 gfx950' --seed 1 verify --target = gfx9
  expect_completion 'strict fast' verify --math =
  expect_completion 'row_a row_c' verify 'my\ file.kw' --kernel row
  expect_completion '' verify my
}

"case_$test_case" "$@"
