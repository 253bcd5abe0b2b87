# Provides usher::usher for a program, and usher::plugins for a plugin's file.

list(PREPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")
include(UsherDependencies)
list(POP_FRONT CMAKE_MODULE_PATH)

include("${CMAKE_CURRENT_LIST_DIR}/usher-targets.cmake")
