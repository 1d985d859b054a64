# Shared by the scripts that test and measure. They source it, from the repository's root.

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

# apt_install PROGRAM [PACKAGE...]: succeeds if it is on the path, or Debian's packages put it there.
apt_install() {
    command -v "$1" >/dev/null && return
    local as_root=() packages=${*:2}
    [ "$(id -u)" = 0 ] || as_root=(sudo -n)
    ${as_root[@]+"${as_root[@]}"} sh -c \
        "apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends ${packages:-$1}"
}

tools=${XDG_CACHE_HOME:-$HOME/.cache}/sightline

# conda_install PROGRAM PACKAGE: the same with micromamba and conda-forge. Its directory is $tools/PROGRAM.
conda_install() {
    command -v "$1" >/dev/null && return
    PATH=$PATH:$tools/$1/lib/$1:$tools/$1/bin
    command -v "$1" >/dev/null ||
        micromamba create --yes --quiet --prefix "$tools/$1" --override-channels --channel conda-forge "$2"
}

find_protoc() {
    apt_install protoc protobuf-compiler libprotobuf-dev
}

find_dotnet() {
    export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1
    export DOTNET_GENERATE_ASPNET_CERTIFICATE=false
    command -v dotnet >/dev/null && return
    export DOTNET_ROOT=$tools/dotnet/lib/dotnet
    conda_install dotnet dotnet-sdk=8
}

# everywhere COMMAND [ARGUMENT...]: runs cargo on the workspace. Every suite asks for the same features, so that
# nothing is built twice.
everywhere() {
    local features=()
    command -v protoc >/dev/null && features=(--all-features)
    cargo "$1" --workspace --locked ${features[@]+"${features[@]}"} "${@:2}"
}

# Builds the command and the C library.
build() {
    everywhere build --lib --bins --tests
}

# commit_copy DIRECTORY: makes a repository of the files as they are now, committed or not.
commit_copy() {
    mkdir "$1"
    tar -c --exclude=.git --exclude=target --exclude=node_modules . | tar -x -C "$1"
    git -C "$1" init -q
    git -C "$1" add -A
    git -C "$1" -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit -qm test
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
