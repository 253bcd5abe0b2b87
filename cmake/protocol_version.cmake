# Writes the definition of messages::protocol_version: cmake -DSOURCE=FOLDER -DOUTPUT=FILE -P protocol_version.cmake
#
# What crosses to a worker is laid out as its structs are. Any source in these folders may define one of those, as a
# plugin's note is private to the plugin. So all of them go into the digest, and nobody has to keep count.
set(protocol_folders config messages model plugins scheduling/engine)
list(TRANSFORM protocol_folders REPLACE ".+" "${SOURCE}/\\0/*.[ch]pp" OUTPUT_VARIABLE patterns)
file(GLOB_RECURSE protocol_sources ${patterns})

if(CMAKE_SCRIPT_MODE_FILE)
  set(digests "")
  foreach(source IN LISTS protocol_sources)
    file(SHA256 "${source}" digest)
    string(APPEND digests "${digest}")
  endforeach()
  string(SHA256 digest "${digests}")
  string(SUBSTRING "${digest}" 0 12 digest)
  file(WRITE "${OUTPUT}" "#include <string_view>\n\nnamespace usher::messages {\n"
             "extern const std::string_view protocol_version = \"${digest}\";\n}\n")
endif()
