# Builds the library inside a CMake project, as the target ashlar::ashlar. See ../docs/embedding.md.
cmake_minimum_required(VERSION 3.18)
project(ashlar C)

get_filename_component(top "${CMAKE_CURRENT_SOURCE_DIR}/../.." ABSOLUTE)
set(include "${CMAKE_CURRENT_BINARY_DIR}/include")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${top}"
    "${top}/ecs/*.c" "${top}/sim/*.c" "${top}/net/*.c")
list(FILTER sources EXCLUDE REGEX "/examples/")
list(TRANSFORM sources PREPEND "${top}/")

# The public headers are laid out as `make install` does, so that both spellings of an include work.
file(GLOB headers CONFIGURE_DEPENDS RELATIVE "${top}" "${top}/ecs/ecs.h" "${top}/ecs/module.h"
    "${top}/sim/*/*.h" "${top}/net/*.h" "${top}/net/sim/*.h" "${top}/net/inspect/inspect.h")
list(FILTER headers EXCLUDE REGEX "_private\\.h$")
foreach(header IN LISTS headers)
    configure_file("${top}/${header}" "${include}/ashlar/${header}" COPYONLY)
endforeach()

# The inspector's page, as C. On Windows, Git brings the shell.
find_program(ASHLAR_SHELL sh PATHS "$ENV{ProgramFiles}/Git/bin" REQUIRED)
file(GLOB_RECURSE page CONFIGURE_DEPENDS "${top}/net/inspect/page/*")
add_custom_command(OUTPUT page.c DEPENDS ${page} VERBATIM COMMAND "${ASHLAR_SHELL}"
    "${top}/tools/build/embed.sh" ash_viewer_page "${top}/net/inspect/page" > page.c)

add_library(ashlar STATIC ${sources} page.c)
add_library(ashlar::ashlar ALIAS ashlar)
set_target_properties(ashlar PROPERTIES C_STANDARD 11 C_EXTENSIONS OFF POSITION_INDEPENDENT_CODE ON)
target_include_directories(ashlar BEFORE PRIVATE "${top}")
target_include_directories(ashlar INTERFACE "${include}" "${include}/ashlar")

if(MSVC)
    target_compile_options(ashlar PUBLIC /Zc:preprocessor PRIVATE /experimental:c11atomics)
else()
    target_compile_options(ashlar PUBLIC -ffp-contract=off)
endif()

if(WIN32)
    target_link_libraries(ashlar PUBLIC ws2_32 bcrypt)
else()
    find_package(Threads REQUIRED)
    target_link_libraries(ashlar PUBLIC m Threads::Threads)
    target_compile_options(ashlar PRIVATE $<$<NOT:$<PLATFORM_ID:Darwin>>:-fno-semantic-interposition>)
endif()
