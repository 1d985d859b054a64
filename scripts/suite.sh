# Shared by the scripts that test and measure the bindings. They source it, from the repository's root.

target=$(mkdir -p "${CARGO_TARGET_DIR:-target}" && cd "${CARGO_TARGET_DIR:-target}" && pwd)

# skip SUITE TOOL: ends the script, which is a failure only in CI.
skip() {
    if [ -n "${CI:-}" ]; then
        echo "error: $1 need $2, which could not be installed" >&2
        exit 1
    fi
    echo "skipped: $1, because $2 could not be installed" >&2
    exit 0
}

# apt_install PROGRAM: succeeds if it is on the path, or Debian's package of that name puts it there.
apt_install() {
    command -v "$1" >/dev/null && return
    local as_root=()
    [ "$(id -u)" = 0 ] || as_root=(sudo -n)
    ${as_root[@]+"${as_root[@]}"} sh -c \
        "apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $1"
}

# Succeeds if the .NET SDK is on the path, or micromamba can put it there.
find_dotnet() {
    export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1
    export DOTNET_GENERATE_ASPNET_CERTIFICATE=false
    command -v dotnet >/dev/null && return
    local prefix=${XDG_CACHE_HOME:-$HOME/.cache}/sightline/dotnet
    export DOTNET_ROOT=$prefix/lib/dotnet
    PATH=$DOTNET_ROOT:$PATH
    command -v dotnet >/dev/null ||
        micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge dotnet-sdk=8
}

# extract_code PAGE LANGUAGE PATH EXTENSION: writes the page's code blocks to PATH1.EXTENSION, PATH2.EXTENSION…
extract_code() {
    rm -f "$3"*."$4"
    awk -v fence="\`\`\`$2" -v path="$3" -v extension="$4" '
        /^```$/ { file = "" }
        file { print > file }
        $0 == fence { file = path (++blocks) "." extension }
        END { exit !blocks }' "$1"
}
