# Run by gridlock_add_card_image, with NAME, STEM, FATBIN and ROOT. Writes STEM.cpp, and STEM.d with what it depends on.

function(literal_of file result)
  file(READ ${file} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  file(SIZE ${file} size)
  set(${result} "{\"${escaped}\", ${size}}" PARENT_SCOPE)
endfunction()

file(READ ${STEM}.includes rule)
string(REPLACE "\\\n" " " rule "${rule}")
separate_arguments(files UNIX_COMMAND "${rule}")
list(POP_FRONT files)
list(REMOVE_DUPLICATES files)

set(hashes "")
set(sources "")
set(dependencies "")
foreach(file IN LISTS files)
  # CUDA's own headers are not on the host compiler's path.
  if(NOT IS_ABSOLUTE ${file} OR NOT EXISTS ${file})
    continue()
  endif()
  string(REPLACE " " "\\ " escaped ${file})
  string(APPEND dependencies " ${escaped}")
  # gridlock's own words stay out of the hash, so that a recording outlives an upgrade.
  if(file MATCHES "/gridlock/(kernel\\.hpp|detail/[^/]*)$")
    continue()
  endif()
  file(READ ${file} text)
  string(REPLACE "\r\n" "\n" text "${text}")
  string(SHA256 hash "${text}")
  string(APPEND hashes ${hash})
  file(RELATIVE_PATH name ${ROOT} ${file})
  literal_of(${file} content)
  string(APPEND sources "    {R\"name(${name})name\", ${content}},\n")
endforeach()
string(SHA256 source_hash "${hashes}")

set(code "{}")
if(FATBIN)
  literal_of(${FATBIN} code)
endif()

string(REPLACE " " "\\ " output ${STEM}.cpp)
file(WRITE ${STEM}.d "${output}:${dependencies}\n")
file(WRITE ${STEM}.cpp "#include <gridlock/card_image.hpp>

#pragma GCC diagnostic ignored \"-Woverlength-strings\"

namespace {
constexpr gridlock::SourceFile kSources[] = {
${sources}};
}

extern const gridlock::CardImage ${NAME}{\"${source_hash}\", kSources, ${code}};
")
