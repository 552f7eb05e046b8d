pkg_check_modules(hiredis REQUIRED hiredis)

# A library, so that without.py can link it with patched copies of some of its files.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(firn_simulation STATIC ${sources})
target_link_libraries(firn_simulation PUBLIC firn_server)
add_executable(firn_sim main.c)
target_link_libraries(firn_sim firn_simulation)

add_test(NAME sim.ten_thousand_seeds_give_no_duplicate COMMAND firn_sim --seeds 10000)
add_test(NAME sim.the_model_answers_as_the_lua_does COMMAND firn_sim --seeds 25 --real-redis)

foreach(bound clock name unseen stand-in restore)
    add_test(NAME sim.beyond.${bound} COMMAND firn_sim --seeds 100000 --beyond ${bound})
    set_tests_properties(sim.beyond.${bound} PROPERTIES PASS_REGULAR_EXPRESSION ": duplicate: ")
endforeach()

# These search for a failure, so a sanitizer would only slow them.
if(NOT FIRN_SANITIZE)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS rules.py)
    file(READ rules.py text)
    string(REGEX MATCHALL "[a-z_]+\": Rule" rules "${text}")
    list(TRANSFORM rules REPLACE "\".*" "")
    foreach(rule ${rules})
        add_test(NAME sim.without.${rule}
            COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/without.py ${rule} --
                    ${CMAKE_C_COMPILER} $<TARGET_FILE:firn_simulation> $<TARGET_FILE:firn_server>
                    $<TARGET_FILE:firn_proto> ${hiredis_LINK_LIBRARIES} -lm
                    -Wl,-rpath,${hiredis_LIBDIR})
    endforeach()
endif()
