# shellcheck shell=bash disable=SC2154
# Configures and builds in $build_dir.

cmake_setting() { sed -n "s/^$1:[A-Z]*=//p" "$build_dir/CMakeCache.txt" 2>/dev/null || :; }

is_configured_here() {
  [[ -f $build_dir/build.ninja && $(cmake_setting CMAKE_GENERATOR) == Ninja &&
    $(cmake_setting CMAKE_HOME_DIRECTORY) -ef $root ]]
}

# configure NAME=VALUE... runs CMake unless the folder has these settings. It keeps any others.
configure() {
  with_lock "$build_dir/.build.lock" configure_now "$@" || die "CMake could not configure the build"
}

configure_now() {
  local option changes=() fresh=()
  if is_configured_here; then
    for option in "$@"; do
      [[ $(cmake_setting "${option%%=*}") == "${option#*=}" ]] || changes+=("$option")
    done
    ((${#changes[@]})) || return 0
  else
    fresh=(--fresh -G Ninja)
    changes=("$@")
    if command -v ccache >/dev/null; then changes+=(CMAKE_CXX_COMPILER_LAUNCHER=ccache); fi
    if [[ -x /usr/lib/llvm-19/bin/ld.lld ]] && ! in_our_conda_environment; then
      changes+=(CMAKE_{EXE,SHARED}_LINKER_FLAGS="-fuse-ld=lld -B/usr/lib/llvm-19/bin")
    fi
  fi
  say "configuring in $build_dir"
  cmake -S "$root" -B "$build_dir" --log-level=WARNING "${fresh[@]}" "${changes[@]/#/-D}" >/dev/null &&
    return
  # CMake has stored the settings all the same, so the next run would take the folder for ready.
  rm -f -- "$build_dir/build.ninja"
  return 1
}

# build TARGET... is silent when there is nothing to do.
build() { with_lock "$build_dir/.build.lock" build_now "$@" || die "the build failed"; }

build_now() {
  cd -- "$build_dir" || return
  # With paths made relative, a second checkout finds the first one's objects in ccache.
  CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1 ninja -j "${KW_JOBS:-$(nproc)}" "$@" |
    sed --unbuffered '/Re-checking globbed directories/d; /^ninja: no work to do/d'
}
