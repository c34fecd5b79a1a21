# shellcheck shell=bash
# Sourced from the top of the repository: installs tools, and does nothing when they are there.

mkdir -p .tools
# The physical path, because virtual environments record where they were made.
tools=$(realpath .tools)

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# install_debian_packages PACKAGE...
install_debian_packages() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This system is not Debian's kin, so install the likes of these by hand: $*" >&2
        return
    fi
    local package missing=()
    for package in "$@"; do
        dpkg-query -Wf '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed || missing+=("$package")
    done
    ((${#missing[@]} == 0)) || install_without_services "${missing[@]}"
}

# The tests start servers of their own on loopback, so none may start now or at the next boot.
install_without_services() (
    policy=/usr/sbin/policy-rc.d
    preset=/run/systemd/system-preset/00-commander-tests.preset
    temporary=("$preset")
    trap 'as_root rm -f "${temporary[@]}"' EXIT
    as_root mkdir -p "${preset%/*}"
    echo 'disable *' | as_root tee "$preset" >/dev/null
    if [[ ! -e $policy ]]; then
        temporary+=("$policy")
        printf '#!/bin/sh\nexit 101\n' | as_root tee "$policy" >/dev/null
        as_root chmod +x "$policy"
    fi
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
)

# install_python_packages NAME REQUIREMENTS: the virtual environment .tools/NAME.
install_python_packages() {
    local environment=$tools/$1 python=/usr/bin/python3
    cmp -s "$2" "$environment/installed.txt" && return
    [[ -x $python ]] || python=python3
    "$python" -m venv "$environment"
    "$environment/bin/pip" install --quiet --disable-pip-version-check --requirement "$2"
    cp "$2" "$environment/installed.txt"
}

# install_conda_packages NAME PACKAGE...: the conda-forge environment .tools/NAME.
install_conda_packages() {
    local environment=$tools/$1
    shift
    cmp -s <(echo "$*") "$environment/installed.txt" && return
    if ! command -v micromamba >/dev/null; then
        echo "$* comes from conda-forge, which needs micromamba on PATH." >&2
        echo "It is one file: see https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" >&2
        return 1
    fi
    micromamba create --quiet --yes --prefix "$environment" --channel conda-forge "$@"
    echo "$*" >"$environment/installed.txt"
}

# install_npm_packages NAME FOLDER: what the lock file in FOLDER lists, as .tools/NAME. Needs .tools/node.
install_npm_packages() {
    local environment=$tools/$1
    cmp -s "$2/package-lock.json" "$environment/installed.txt" && return
    mkdir -p "$environment"
    cp "$2/package.json" "$2/package-lock.json" "$environment"
    PATH=$tools/node/bin:$PATH npm ci --prefix "$environment" --include=dev --ignore-scripts --no-audit --no-fund
    cp "$2/package-lock.json" "$environment/installed.txt"
}
