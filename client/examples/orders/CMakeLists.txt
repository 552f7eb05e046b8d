add_executable(example_orders orders.c database.c)
target_link_libraries(example_orders firn::firn)
