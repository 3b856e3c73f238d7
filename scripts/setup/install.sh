# shellcheck shell=bash disable=SC2154
# Installs Debian packages, and downloads into the user's data folder.

conda_advice="conda env create --file $root/environment.yml && conda activate kernwright"

in_our_conda_environment() { [[ -n ${CONDA_PREFIX:-} && -x $CONDA_PREFIX/bin/clang-19 ]]; }

require_programs() {
  local program missing=()
  for program in "$@"; do
    command -v "${program%% *}" >/dev/null || missing+=("$program")
  done
  ((${#missing[@]} == 0)) ||
    die "these programs are missing: ${missing[*]}. Install them, or run: $conda_advice"
}

# Prints those of the packages that are not installed, less those that apt-get is known to lack.
missing_packages() {
  local installed package
  installed=$(dpkg-query --show --showformat='${Package}=${db:Status-Status} ' "$@" 2>/dev/null) || :
  for package in "$@"; do
    [[ " $installed" == *" $package=installed "* || -e $downloads/.apt-$package.failed ]] ||
      echo "$package"
  done
}

# It passes over what this system does not offer by that name. CMake then says what is missing.
install_packages() {
  if in_our_conda_environment || ! command -v apt-get >/dev/null; then return 0; fi
  [[ -z $(missing_packages "$@") ]] || with_lock "$downloads/.apt.lock" apt_install "$@" >&2
}

is_offered() { LC_ALL=C apt-cache policy "$1" | grep 'Candidate: [0-9]' >/dev/null; }

apt_install() {
  local package missing offered=() lists=whole
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600)
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]})) || return 0
  say "installing with apt-get: ${missing[*]}"
  if ((EUID != 0)); then apt=(sudo "${apt[@]}"); fi
  if command -v "${apt[0]}" >/dev/null; then
    # One unreachable source fails the update, though the others may have all that we need.
    "${apt[@]}" -o APT::Update::Error-Mode=any update || lists=partial
    for package in "${missing[@]}"; do
      if [[ $lists == partial ]] || is_offered "$package"; then
        offered+=("$package")
      else
        say "apt-get has no $package here"
        touch -- "$downloads/.apt-$package.failed"
      fi
    done
    "${apt[@]}" install --yes --no-install-recommends "${offered[@]}" >/dev/null && return
    missing=("${offered[@]}")
  fi
  say "could not install them; as root, run: apt-get install ${missing[*]}"
  say "or, with no root: $conda_advice"
  return 1
}

# attempt NAME COMMAND... runs the command, unless it failed within the last day: a machine that is
# offline must not wait for the network on each run.
attempt() {
  local name=$1 marker=$downloads/.$1.failed
  shift
  if [[ -n $(find "$marker" -mtime 0 2>/dev/null) ]]; then
    say "installing $name failed earlier; to try again now, remove $marker"
    return 1
  fi
  "$@" && return
  touch -- "$marker" 2>/dev/null
  return 1
}

retry_downloads() { rm -f -- "$downloads"/.*.failed; }

# download NAME INSTALLER makes $downloads/NAME by calling `INSTALLER FOLDER`, unless it is there.
download() {
  [[ -d $downloads/$1 ]] || attempt "$1" with_lock "$downloads/.$1.lock" download_now "$@" >&2
}

# Conda and Python environments cannot be moved, so it is a link that appears once all is there.
download_now() {
  local name=$1 installer=$2 folder=$downloads/.$1.files
  [[ ! -d $downloads/$name ]] || return 0
  say "installing $name in $downloads"
  rm -rf -- "$folder" "${downloads:?}/$name"
  "$installer" "$folder" && ln -s -- "${folder##*/}" "$downloads/$name" && return
  rm -rf -- "$folder"
  return 1
}

# install_conda_package FOLDER PACKAGE
install_conda_package() {
  local status=0
  micromamba create --yes --quiet --root-prefix "$1.packages" --prefix "$1" \
    --override-channels --channel conda-forge "$2" || status=1
  rm -rf -- "$1.packages"
  return "$status"
}
