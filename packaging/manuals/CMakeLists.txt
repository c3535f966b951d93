find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

set(here "${CMAKE_CURRENT_BINARY_DIR}")
set(manuals bailiff.1.gz bailiff.bash bailiff.zsh bailiff.fish)
add_custom_command(OUTPUT ${manuals}
  COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/generate.py" $<TARGET_FILE:bailiff> "${here}"
  DEPENDS bailiff generate.py help_text.py man_page.py completions.py
    bailiff.1.in bailiff.bash.in bailiff.zsh.in bailiff.fish.in
  COMMENT "Writing the man page and the completions"
  VERBATIM)
add_custom_target(bailiff_manuals ALL DEPENDS ${manuals})

set(share "${CMAKE_INSTALL_DATADIR}")
install(FILES "${here}/bailiff.1.gz" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES "${here}/bailiff.bash" DESTINATION "${share}/bash-completion/completions" RENAME bailiff)
install(FILES "${here}/bailiff.fish" DESTINATION "${share}/fish/vendor_completions.d")
# Debian's zsh looks in site-functions only under /usr/local.
install(FILES "${here}/bailiff.zsh" DESTINATION "${share}/zsh/site-functions" RENAME _bailiff COMPONENT local)
install(FILES "${here}/bailiff.zsh" DESTINATION "${share}/zsh/vendor-completions" RENAME _bailiff
  COMPONENT debian EXCLUDE_FROM_ALL)
