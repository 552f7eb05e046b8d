add_executable(example_ids_c ids.c)
target_link_libraries(example_ids_c firn::firn)
