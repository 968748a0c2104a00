// The runtime's tables of streams, events and the like. An inner run works on copies, and leaves the originals alone.
//
// Each table that a call can change must be declared here, by a constant in its own file.
#pragma once

#include <functional>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

namespace gridlock::sim::cuda {

/// One table whose original has been moved aside.
struct TableAside {
  std::function<void()> start_anew;
  std::function<void()> put_back;
};

struct RunTable {
  explicit RunTable(std::function<TableAside()> set_aside);
};

/// `table` returns a reference to it. An inner run starts with what `start` makes of the original.
template <class Access, class Start>
RunTable run_table(Access table, Start start) {
  return RunTable([=] {
    using Table = std::remove_reference_t<decltype(table())>;
    const auto first = std::make_shared<const Table>(start(std::as_const(table())));
    const auto original = std::make_shared<Table>(std::move(table()));
    return TableAside{.start_anew = [table, first] { table() = *first; },
                      .put_back = [table, original] { table() = std::move(*original); }};
  });
}

template <class Access>
RunTable inherited_table(Access table) {
  return run_table(table, [](const auto& original) { return original; });
}

/// For what means something only to one device.
template <class Access>
RunTable fresh_table(Access table) {
  return run_table(table, []<class Table>(const Table& /*original*/) { return Table{}; });
}

/// All of them, with the calling thread's own. They have then started anew.
std::vector<TableAside> set_tables_aside();

}  // namespace gridlock::sim::cuda
