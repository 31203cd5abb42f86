#!/bin/sh
# Prints the path of a program that the tests need.
# One that the machine lacks is installed in .tools/ from conda-forge, or else from Debian.
set -eu

program=$1
case $program in
    postgres) package=postgresql ;;
    ip) package=iproute2 ;;
    npm) package=nodejs ;;
    redis-server | docker-compose | chromium | firefox-esr | geckodriver) package=$program ;;
    *) echo "$0: no such program: $program" >&2; exit 2 ;;
esac
prefix=$(cd "$(dirname "$0")/.." && pwd)/.tools/$package

print_if_found() {
    for path in "$(command -v "$program" || true)" "$prefix/bin/$program" "/usr/sbin/$program" \
        /usr/lib/postgresql/*/bin/"$program" /usr/libexec/docker/cli-plugins/"$program"; do
        if [ -x "$path" ]; then
            echo "$path"
            exit 0
        fi
    done
}

print_if_found

for conda in micromamba mamba conda; do
    if [ "$program" != chromium ] && [ "$program" != firefox-esr ] && command -v $conda > /dev/null; then
        $conda create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
            "$package" >&2 || true
        print_if_found
    fi
done

if command -v apt-get > /dev/null; then
    [ "$program" != npm ] || package=npm
    echo "Installing $package with apt-get." >&2
    sudo=$([ "$(id -u)" = 0 ] || echo "sudo --non-interactive")
    $sudo apt-get update --quiet >&2 || true
    $sudo env DEBIAN_FRONTEND=noninteractive \
        apt-get install --yes --quiet --no-install-recommends "$package" >&2 || true
    print_if_found
fi

echo "$0: cannot install $package; install it or micromamba, and try again" >&2
exit 1
