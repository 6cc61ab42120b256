# Text files as arrays in one C file, `embedded_source`: the report's page, the scripts for Tab completion, and
# the templates of `run new`.
set(embedded_source ${PROJECT_BINARY_DIR}/embedded.c)
set(embedded_code "")

function(cairn_embed name folder)
  set(bytes "")
  foreach(file ${ARGN})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/${file})
    file(READ ${PROJECT_SOURCE_DIR}/${folder}/${file} hex HEX)
    string(REGEX REPLACE "(..)" "0x\\1," hex "${hex}")
    string(APPEND bytes "${hex}\n")
  endforeach()
  set(embedded_code "${embedded_code}const unsigned char ${name}[] = {\n${bytes}0};\n" PARENT_SCOPE)
endfunction()

cairn_embed(cairn_page_html runner/report/page index.html)
cairn_embed(cairn_page_style runner/report/page style.css)
cairn_embed(cairn_page_script runner/report/page
            dom.js runs.js scales.js chart.js curves.js table.js time.js pictures.js main.js)
foreach(shell bash zsh fish)
  cairn_embed(cairn_${shell}_script runner/commands/completion cairn.${shell})
endforeach()
foreach(kind model dataset optimizer scheduler)
  cairn_embed(cairn_${kind}_template runner/templates ${kind}.c)
endforeach()
cairn_embed(cairn_project_template runner/templates project.cmake)
file(CONFIGURE OUTPUT ${embedded_source} CONTENT "${embedded_code}" @ONLY)
