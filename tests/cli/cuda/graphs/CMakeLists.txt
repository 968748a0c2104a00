set(graphs_flags ${main_flags})
add_checked_program(gridlock_graph_checks graphs.cu)
