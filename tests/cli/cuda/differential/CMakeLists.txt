set(differential_flags ${main_flags} -I${PROJECT_SOURCE_DIR}/include)
add_checked_program(gridlock_differential_checks differential.cu)
