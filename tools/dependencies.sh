# shellcheck shell=bash
# Finds what the build needs, and installs what is missing. Sourced from the project's root.

fail() {
  printf '%s\n' "$@" >&2
  exit 1
}

# need_packages PACKAGE...: Debian's names. Elsewhere it leaves CMake to say what is missing.
need_packages() {
  command -v dpkg-query > /dev/null || return 0
  local package missing=() as_root=()
  for package in "$@"; do
    is_present "$package" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  # Scripts that run side by side take turns, since apt-get fails if another one is running.
  local apt_get=(flock --close /var/lib/apt "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  { "${apt_get[@]}" update && "${apt_get[@]}" install -y --no-install-recommends "${missing[@]}"; } >&2 ||
    fail "These packages could not be installed. Ask for:" "  apt-get install ${missing[*]}"
}

# A tool from an environment module or from pip is as good as the package.
is_present() {
  local program=$1
  [[ $1 == ninja-build ]] && program=ninja
  command -v "$program" > /dev/null ||
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2> /dev/null) == installed ]]
}

need_build_packages() {
  need_packages g++ cmake ninja-build nlohmann-json3-dev libyaml-cpp-dev libspdlog-dev libcli11-dev \
    libeigen3-dev zlib1g-dev
}

# The value of GLIBC_TUNABLES for compilers and linters: clang is a sixth faster on huge pages.
huge_pages=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=67108864

python_tools=$PWD/build/python-tools

# need_python_packages REQUIREMENT...: installs them into $python_tools, a virtual environment.
need_python_packages() {
  need_packages python3-venv python3-dev
  [[ -x $python_tools/bin/pip ]] || python3 -m venv "$python_tools"
  "$python_tools/bin/pip" install --quiet --disable-pip-version-check --no-compile "$@"
}

is_recent_nvcc() {
  [[ $("$1" --version 2> /dev/null) =~ release\ ([0-9]+)\.([0-9]+) ]] &&
    ((BASH_REMATCH[1] * 100 + BASH_REMATCH[2] >= 1204))
}

# Puts nvcc 12.4 or later on PATH.
need_cuda() {
  local nvcc client
  local packages=(cuda-version=12.9 cuda-nvcc-impl cuda-cudart-dev cuda-cudart-static cuda-cupti-dev
    cuda-nvrtc-dev)
  for nvcc in "${CUDAToolkit_ROOT:-/nonexistent}/bin/nvcc" "$(command -v nvcc)" \
    /usr/local/cuda/bin/nvcc "$PWD/.cuda/bin/nvcc"; do
    if is_recent_nvcc "$nvcc"; then
      [[ $nvcc == "$(command -v nvcc)" ]] || PATH=$(dirname "$nvcc"):$PATH
      return 0
    fi
  done
  for client in micromamba mamba conda; do
    command -v "$client" > /dev/null || continue
    echo "Installing the CUDA Toolkit from conda-forge into $PWD/.cuda" >&2
    "$client" create --quiet --yes --prefix "$PWD/.cuda" --override-channels \
      --channel conda-forge "${packages[@]}" >&2 || break
    PATH=$PWD/.cuda/bin:$PATH
    return 0
  done
  fail "Launchfit needs the CUDA Toolkit, 12.4 or later. Do one of these and run this again:" \
    "  - put its nvcc on PATH (on a cluster: module load cuda), or set CUDAToolkit_ROOT;" \
    "  - install it from https://developer.nvidia.com/cuda-downloads;" \
    "  - with conda: conda create -p .cuda -c conda-forge ${packages[*]}"
}
