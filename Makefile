# Short names for common jobs. The build itself is CMakeLists.txt.
.PHONY: all test deb format reference clean

all:
	@scripts/build.sh run

# The tests run side by side, and OpenMP threads that spin while they wait would slow each other down.
test:
	@scripts/build.sh tests
	OMP_WAIT_POLICY=passive ctest --test-dir build/release --output-on-failure --no-tests=error --parallel "$$(nproc)"

deb: all
	@scripts/packages.sh deb
	cpack --config build/release/CPackConfig.cmake

format:
	git ls-files -z --cached --others --exclude-standard -- '*.[ch]' '*.cu' '*.cpp' | xargs -0 clang-format -i

# After adding a command, a flag or an option.
reference: all
	build/release/run list --markdown >docs/options.md
	tests/released/test_names.sh build/release/run add

clean:
	rm -rf build
