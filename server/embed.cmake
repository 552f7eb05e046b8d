# Turns the file INPUT into the header OUTPUT, which defines NAME as a string literal of its bytes.
file(READ ${INPUT} bytes HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
file(WRITE ${OUTPUT} "#pragma once\n#define ${NAME} \"${bytes}\"\n")
