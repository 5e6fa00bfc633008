#include "service/learning/ledger.hpp"

#include <algorithm>
#include <utility>

namespace launchfit::detail {
namespace {

constexpr std::size_t most_tickets_of_a_kernel = 256;
constexpr std::size_t most_notes = 32'768;

/// Whether `launched` is `given` with its grid folded over more axes, give or take a row of blocks.
bool is_folded(const LaunchConfiguration& given, const LaunchConfiguration& launched) {
  const std::int64_t blocks = blocks_of(launched);
  if (!same_block(given, launched) || blocks == launched.grid_x || blocks == 0) return false;
  std::int64_t row = 0;
  for (const int extent : {launched.grid_x, launched.grid_y, launched.grid_z}) {
    if (extent > 1) row = std::max(row, blocks / extent);
  }
  // One column is a whole rounding step of its own.
  if (launched.grid_x == 1) row = blocks;
  return std::abs(blocks - blocks_of(given)) < row;
}

}  // namespace

template <typename Test>
Ticket* Ledger::oldest(KernelId kernel, const Test& test) {
  const auto tickets = tickets_.find(kernel);
  if (tickets == tickets_.end()) return nullptr;
  const auto found = std::ranges::find_if(tickets->second, test);
  return found == tickets->second.end() ? nullptr : &*found;
}

Ticket* Ledger::unused(KernelId kernel, const Lesson& lesson, std::thread::id thread) {
  return oldest(kernel, [&](const Ticket& ticket) {
    return ticket.thread == thread && ticket.lesson == &lesson && ticket.launches == 0;
  });
}

bool Ledger::knows(KernelId kernel, const Lesson& lesson, std::thread::id thread) {
  return oldest(kernel, [&](const Ticket& ticket) {
           return ticket.thread == thread && ticket.lesson == &lesson;
         }) != nullptr;
}

void Ledger::issue(KernelId kernel, const Ticket& ticket) {
  std::vector<Ticket>& tickets = tickets_[kernel];
  std::erase_if(tickets, [&](const Ticket& old) {
    return old.thread == ticket.thread && old.lesson == ticket.lesson;
  });
  if (tickets.size() == most_tickets_of_a_kernel) tickets.erase(tickets.begin());
  tickets.push_back(ticket);
}

Ticket* Ledger::used_by(KernelId kernel, const LaunchConfiguration& sizes, std::thread::id thread) {
  const auto find = [&](bool own, bool unused) {
    const auto is_eligible = [&](const Ticket& ticket) {
      return (ticket.thread == thread) == own && (ticket.launches == 0) == unused;
    };
    Ticket* const exact = oldest(
        kernel, [&](const Ticket& ticket) { return is_eligible(ticket) && ticket.sizes == sizes; });
    if (exact != nullptr) return exact;
    return oldest(kernel, [&](const Ticket& ticket) {
      return is_eligible(ticket) && is_folded(ticket.sizes, sizes);
    });
  };
  if (Ticket* const ticket = find(true, true)) return ticket;
  if (Ticket* const ticket = find(true, false)) return ticket;
  const bool has_own =
      oldest(kernel, [&](const Ticket& ticket) { return ticket.thread == thread; }) != nullptr;
  return has_own ? nullptr : find(false, true);
}

Ticket* Ledger::ignored_by(KernelId kernel, std::thread::id thread) {
  return oldest(kernel, [&](const Ticket& ticket) {
    return ticket.thread == thread && ticket.launches == 0;
  });
}

void Ledger::note(Note note) {
  note.generation = generation_;
  notes_.resize(most_notes);
  notes_[note.id % most_notes] = note;
}

std::optional<Note> Ledger::take_note(std::uint32_t id) {
  if (notes_.empty()) return std::nullopt;
  Note& note = notes_[id % most_notes];
  if (note.generation != generation_ || note.id != id) return std::nullopt;
  return std::exchange(note, {});
}

void Ledger::forget(KernelId kernel, const Lesson& lesson) {
  std::erase_if(tickets_[kernel], [&](const Ticket& ticket) { return ticket.lesson == &lesson; });
  if (tickets_[kernel].empty()) tickets_.erase(kernel);
}

void Ledger::clear() {
  tickets_.clear();
  generation_ = static_cast<std::uint8_t>(generation_ % 255 + 1);
}

}  // namespace launchfit::detail
