# shellcheck shell=bash disable=SC2154
# Installs Debian packages, and downloads into the user's data folder.

# Prints those of the packages that are not installed.
missing_packages() {
  local installed package
  installed=$(dpkg-query --show --showformat='${Package}=${db:Status-Status} ' "$@" 2>/dev/null) || :
  for package in "$@"; do
    [[ " $installed" == *" $package=installed "* ]] || echo "$package"
  done
}

install_packages() {
  # On other systems the user installs them, and CMake names what is missing.
  command -v apt-get >/dev/null || return 0
  [[ -z $(missing_packages "$@") ]] || with_lock "$downloads/.apt.lock" apt_install "$@" >&2
}

apt_install() {
  local missing apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600)
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]})) || return 0
  say "installing with apt-get: ${missing[*]}"
  if ((EUID != 0)); then apt=(sudo "${apt[@]}"); fi
  if command -v "${apt[0]}" >/dev/null; then
    # One unreachable source fails the update, though the others may have all that we need.
    "${apt[@]}" update || :
    "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >/dev/null && return
  fi
  say "could not install them; as root, run: apt-get install ${missing[*]}"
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
