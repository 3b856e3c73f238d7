# shellcheck shell=bash disable=SC2154
# Finds or installs the vendors' JIT compilers. Each provide_ function prints a root folder.

# shellcheck source=/dev/null
source "$root/cmake/vendor_roots.txt"

has_library() {
  local file
  for file in "$1"/{lib64,lib}/"$2".so*; do
    [[ ! -e $file ]] || return 0
  done
  return 1
}

is_cuda_root() {
  [[ -n $1 && -f $1/include/nvrtc.h ]] && has_library "$1" libnvrtc &&
    grep -qsE '^#define CUDA_VERSION +(1[2-9]|[2-9][0-9])[0-9]{3}' "$1/include/cuda.h"
}

is_rocm_root() { [[ -n $1 && -f $1/include/hip/hiprtc.h ]] && has_library "$1" libhiprtc; }

# first_root TEST PLACE..., where a place is a folder, or a variable that holds one.
first_root() {
  local test=$1 folder
  shift
  for folder in "$@"; do
    [[ $folder != [A-Z]* ]] || folder=${!folder:-}
    "$test" "$folder" && realpath --no-symlinks -- "$folder" && return
  done
  return 1
}

install_cuda_wheels() {
  local folder=$1 library
  install_packages python3-pip || return
  python3 -m pip install --quiet --no-deps --no-compile --no-cache-dir --only-binary=:all: \
    --root-user-action=ignore --target "$folder" nvidia-cuda-nvrtc==13.0.88 \
    nvidia-cuda-runtime==13.0.96 nvidia-cuda-crt==13.0.88 nvidia-cuda-cupti==13.0.85 \
    nvidia-cuda-cccl==13.0.85 nvidia-cuda-nvcc==13.0.88 nvidia-nvvm==13.0.88 || return
  mv -- "$folder"/nvidia/cu13/{bin,include,lib,nvvm} "$folder" || return
  # Wheels cannot hold links, so they lack the unversioned names that CMake looks for.
  for library in "$folder"/lib/*.so.13; do
    ln -sf -- "${library##*/}" "${library%.13}" || return
  done
  is_cuda_root "$folder"
}

provide_cuda() {
  local nvcc
  if [[ -n ${KW_CUDA_ROOT:-} ]]; then realpath --no-symlinks -- "$KW_CUDA_ROOT" && return; fi
  nvcc=$(readlink -f -- "$(command -v nvcc)") || :
  # shellcheck disable=SC2086
  first_root is_cuda_root $CUDA_VARIABLES "${nvcc%/bin/nvcc}" $CUDA_FOLDERS && return
  download cuda-tools-13.0 install_cuda_wheels && echo "$downloads/cuda-tools-13.0"
}

install_conda_hiprtc() { install_conda_package "$1" hip-runtime-amd=6.3.3 && has_library "$1" libhiprtc; }

provide_hip() {
  if [[ -n ${KW_HIP_ROOT:-} ]]; then realpath --no-symlinks -- "$KW_HIP_ROOT" && return; fi
  # shellcheck disable=SC2086
  first_root is_rocm_root $HIP_VARIABLES $HIP_FOLDERS && return
  # Debian's package has the headers, which conda-forge's lacks, and an older hipRTC.
  [[ -f /usr/include/hip/hiprtc.h ]] || attempt libamdhip64-dev install_packages libamdhip64-dev
  if [[ -d $downloads/hiprtc-6.3 ]] || command -v micromamba >/dev/null; then
    download hiprtc-6.3 install_conda_hiprtc && echo "$downloads/hiprtc-6.3" && return
    say "warning: Debian's hipRTC is all that is left, and it does not know gfx942 or gfx1100"
  fi
  [[ -f /usr/include/hip/hiprtc.h ]] && echo /usr
}

# Debian's headers are of HIP 5, which has no `__shfl_sync` and no hip_bf16.h, and conda-forge's
# package has none. Triton's wheel carries those of HIP 6.2, and only they are kept.
install_hip_headers() {
  local folder=$1
  install_packages python3-pip || return
  python3 -m pip install --quiet --no-deps --no-compile --no-cache-dir --only-binary=:all: \
    --root-user-action=ignore --target "$folder/wheel" triton==3.3.1 || return
  mkdir -- "$folder/include" &&
    mv -- "$folder/wheel/triton/backends/amd/include/hip" "$folder/include" &&
    rm -rf -- "$folder/wheel"
}

# provide_hip_headers HIP_ROOT prints nothing if that is a ROCm with headers of its own.
provide_hip_headers() {
  [[ $1 == /usr || ! -f $1/include/hip/hip_runtime.h ]] || return 0
  download hip-headers-6.2 install_hip_headers && echo "$downloads/hip-headers-6.2" && return
  say "warning: using Debian's headers for HIP, which lack what HIP 6 added"
}
