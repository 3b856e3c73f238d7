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

tool_packages=(g++ cmake ninja-build ccache lld-19 clang-19 llvm-19-dev libzstd-dev zlib1g-dev
  libfmt-dev libgflags-dev nlohmann-json3-dev libboost-context-dev libdlpack-dev)
test_packages=(libgtest-dev libgmock-dev locales python3 git openmpi-bin dpkg-dev file
  llvm-14-dev librapidcheck-dev chromium librocprim-dev)

python_packages=(numpy==2.4.6 ml_dtypes==0.7.0 safetensors==0.8.0)

install_test_python() {
  install_packages python3-venv && python3 -m venv "$1" &&
    "$1/bin/python" -m pip install --quiet --only-binary=:all: "${python_packages[@]}"
}

# Prints the path of a Python that has those packages.
provide_test_python() {
  local name
  name=$(IFS=- && echo "${python_packages[*]//==/-}")
  download "$name" install_test_python && echo "$downloads/$name/bin/python"
}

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
  else
    packages+=("${test_packages[@]}")
    options+=(KW_BUILD_TESTS=ON)
    retry_downloads
  fi
  install_packages "${packages[@]}" || die "the build needs those packages"

  cuda_root=$(provide_cuda) || go_without NVRTC "$purpose"
  hip_root=$(provide_hip) || go_without hipRTC "$purpose"
  options+=("KW_CUDA_ROOT=$cuda_root" "KW_HIP_ROOT=$hip_root")
  options+=("KW_HIP_HEADERS=$(provide_hip_headers "$hip_root")")
  if [[ $purpose != tool ]]; then
    python=$(provide_test_python) || go_without NumPy "$purpose"
    options+=("KW_TEST_PYTHON=$python")
  fi
  if [[ $purpose == strict ]]; then options+=(KW_WERROR=ON); fi
  configure "${options[@]}"
}

go_without() {
  if [[ $2 == strict ]]; then die "$1 is missing"; fi
  say "warning: going on without $1; what needs it will say so"
}
