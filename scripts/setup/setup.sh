# shellcheck shell=bash
# What ./kw, ./check and scripts/lint share. Source it; it runs nothing by itself.

root=$(dirname -- "$(dirname -- "$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")")")
build_dir=$root/build
downloads=${XDG_DATA_HOME:-${HOME:-$build_dir}/.local/share}/kernwright

say() { printf 'kw: %s\n' "$*" >&2; }

# Exits with the tool's status for "could not be run".
die() {
  say "error: $*"
  exit 3
}

# with_lock FILE COMMAND...
with_lock() {
  local file=$1
  shift
  mkdir -p -- "${file%/*}" || return
  {
    flock --nonblock 9 || { say "waiting for another run to release $file" && flock 9; } || return
    # Closed for the command, so that a process that it leaves behind does not keep the lock.
    ("$@") 9>&-
  } 9>>"$file"
}

# shellcheck source=scripts/setup/install.sh
source "$root/scripts/setup/install.sh"
# shellcheck source=scripts/setup/toolchains.sh
source "$root/scripts/setup/toolchains.sh"
# shellcheck source=scripts/setup/build.sh
source "$root/scripts/setup/build.sh"

# Debian's names. cmake/Dependencies.cmake says what they stand for, and environment.yml has conda's.
tool_packages=(g++ cmake ninja-build ccache lld-19 clang-19 llvm-19-dev libzstd-dev zlib1g-dev
  libfmt-dev libgflags-dev nlohmann-json3-dev libboost-context-dev libdlpack-dev)
test_packages=(libgtest-dev libgmock-dev locales python3 python3-dev git openmpi-bin dpkg-dev file
  llvm-14-dev librapidcheck-dev chromium librocprim-dev)

# provide_python NAME REQUIREMENTS_FILE prints the folder of an environment with those packages.
provide_python() {
  local name requirements=$2
  name=$1-$(grep -v '^#' "$requirements" | sha256sum | cut -c1-8)
  download "$name" install_python && echo "$downloads/$name"
}

# uv takes a fifth of pip's time over PyTorch.
install_python() {
  install_packages python3-venv && "${PYTHON:-python3}" -m venv "$1" &&
    "$1/bin/python" -m pip install --quiet --disable-pip-version-check uv==0.14.0 &&
    "$1/bin/uv" pip install --quiet --no-cache --no-config --python "$1/bin/python" \
      --only-binary=:all: --requirement "$requirements"
}

provide_test_python() { provide_python test-python "$root/tests/requirements.txt"; }

# prepare_build tool|tests|strict [NAME=VALUE...] installs what that needs and configures the
# build folder.
prepare_build() {
  local purpose=$1 packages=("${tool_packages[@]}") options=("${@:2}")
  local cuda_root hip_root python variable
  for variable in KW_CUDA_ROOT KW_HIP_ROOT; do
    [[ -z ${!variable:-} || -d ${!variable} ]] || die "$variable is not a folder: ${!variable}"
  done
  if [[ $purpose == tool ]]; then
    # The tool needs no GoogleTest, but it leaves alone a folder that has the tests.
    [[ $(cmake_setting KW_BUILD_TESTS) == ON ]] || options+=(KW_BUILD_TESTS=OFF)
    # The downloads may have been deleted since the tests were built.
    python=$(cmake_setting KW_TEST_PYTHON)
    [[ -z $python || -x $python ]] || options+=(KW_TEST_PYTHON= KW_BUILD_PYTHON=OFF)
  else
    packages+=("${test_packages[@]}")
    options+=(KW_BUILD_TESTS=ON)
    retry_downloads
  fi
  install_packages "${packages[@]}" || die "the build needs those packages"
  require_programs cmake ninja "${CXX:-c++}"

  cuda_root=$(provide_cuda) || go_without NVRTC "$purpose"
  hip_root=$(provide_hip) || go_without hipRTC "$purpose"
  options+=("KW_CUDA_ROOT=$cuda_root" "KW_HIP_ROOT=$hip_root")
  options+=("KW_HIP_HEADERS=$(provide_hip_headers "$hip_root")")
  if [[ $purpose != tool ]]; then
    if python=$(provide_test_python)/bin/python; then
      options+=("KW_TEST_PYTHON=$python" "Python_EXECUTABLE=$python" KW_BUILD_PYTHON=ON)
    else
      go_without "Python with tests/requirements.txt" "$purpose"
      options+=(KW_TEST_PYTHON= KW_BUILD_PYTHON=OFF)
    fi
  fi
  if [[ $purpose == strict ]]; then options+=(KW_WERROR=ON); fi
  configure "${options[@]}"
}

go_without() {
  if [[ $2 == strict ]]; then die "$1 is missing"; fi
  say "warning: going on without $1; what needs it will say so"
}
