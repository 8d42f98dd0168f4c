add_executable(bench_guest ../job.c main.c)
target_link_options(bench_guest PRIVATE -static)
