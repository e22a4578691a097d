# shellcheck shell=bash
# What the scripts share. They source it from the project's top folder.

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        echo "This needs root, and there is no sudo: $*" >&2
        return 1
    fi
}

# The tests start servers of their own. Debian would start a system-wide one with each package, now
# and at every boot.
install_without_services() (
    policy=/usr/sbin/policy-rc.d
    if [[ ! -e $policy ]]; then
        trap 'as_root rm -f "$policy"' EXIT
        printf '#!/bin/sh\nexit 101\n' | as_root tee "$policy" >/dev/null
        as_root chmod 755 "$policy"
    fi
    new_units=()
    for unit in smbd.service nmbd.service samba-ad-dc.service rabbitmq-server.service epmd.{socket,service} \
        ssh.service; do
        [[ -e /lib/systemd/system/$unit ]] || new_units+=("$unit")
    done

    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -q --no-install-recommends "$@"

    for unit in "${new_units[@]}"; do
        if [[ -e /lib/systemd/system/$unit ]] && command -v systemctl >/dev/null; then
            as_root systemctl --quiet disable "$unit"
        fi
    done
)

# Takes files that list Debian packages, one on each line.
install_missing() {
    local package packages missing=()
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian; install your system's equivalents of $*" >&2
        return
    fi
    packages=$(grep -hvE '^(#|$)' "$@" | sort -u)
    for package in $packages; do
        dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -x installed >/dev/null ||
            missing+=("$package")
    done
    if ((${#missing[@]})); then
        echo "Installing: ${missing[*]}"
        as_root apt-get update -q
        install_without_services "${missing[@]}"
    fi
}

# Takes a folder and conda-forge's packages, and installs them there unless it has them already.
install_from_conda_forge() {
    local folder=$1
    shift
    [[ -e $folder/wanted && $(<"$folder/wanted") == "$*" ]] && return
    echo "Installing from conda-forge: $*"
    rm -rf "$folder"
    micromamba create -y -q -p "$folder" --override-channels -c conda-forge "$@" &&
        echo "$*" >"$folder/wanted"
}

# Takes a build folder and meson's options. A folder that exists is configured again, to find the
# libraries that were installed since.
configure() {
    if [[ -e $1/build.ninja ]]; then
        set -- --reconfigure "$@"
    fi
    local log
    log=$(meson setup "$@") || {
        echo "$log" >&2
        return 1
    }
}
