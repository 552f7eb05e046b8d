# It is loaded into Redis, which has no sanitizer.
add_library(redis_clock MODULE redis_clock.c)
target_compile_options(redis_clock PRIVATE -fno-sanitize=all)
target_link_options(redis_clock PRIVATE -fno-sanitize=all)
