add_executable(chaos_recorder recorder.c)
target_link_libraries(chaos_recorder firn::firn Threads::Threads)
