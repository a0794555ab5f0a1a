# shellcheck shell=bash disable=SC2154
# From a git URL, by hand and through FetchContent, with the checkout deleted afterwards.

# The repository holds the working tree as it is now, because that is what build/ was made from.
git init --quiet --bare --initial-branch main origin.git
snapshot=(git --git-dir "$PWD/origin.git" --work-tree "$root" -c user.name=test -c user.email=test@example.invalid)
"${snapshot[@]}" add --all
"${snapshot[@]}" commit --quiet --no-gpg-sign --no-verify --message Snapshot
url=file://$PWD/origin.git
quickly=(-G Ninja -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON -DCMAKE_CXX_COMPILER_LAUNCHER="$root/tests/install/reuse-object")

succeeds git clone "$url" checkout
succeeds cmake -S checkout -B checkout/build "${quickly[@]}" -DBUILD_TESTING=OFF
succeeds cmake --build checkout/build --parallel "$(nproc)"
succeeds cmake --install checkout/build --prefix "$PWD/first place"
rm -rf checkout
mv "first place" moved
runs_the_built_in_gate "$PWD/moved"

cat >fetch.cmake <<END
include(FetchContent)
FetchContent_Declare(ptxgate GIT_REPOSITORY $url GIT_TAG main OVERRIDE_FIND_PACKAGE)
END
succeeds cmake -S "$root/examples/cmake" -B fetching "${quickly[@]}" -DCMAKE_PROJECT_filters_INCLUDE="$PWD/fetch.cmake"
rm -rf origin.git
succeeds cmake --build fetching --parallel "$(nproc)"
succeeds ctest --test-dir fetching --output-on-failure
says '100% tests passed'
says 'out of 2'
succeeds fetching/_deps/ptxgate-build/bin/ptxgate run --list --filter axpy
runs_a_program_as_a_gpu fetching/_deps/ptxgate-build/bin/ptxgate
# The project's own build type, tests, packages and installation stay as they were.
succeeds grep -x 'CMAKE_BUILD_TYPE:STRING=' fetching/CMakeCache.txt
fails grep -E '^(BUILD_TESTING|CPACK_)' fetching/CMakeCache.txt
succeeds cmake --install fetching --prefix "$PWD/theirs"
fails test -e theirs
