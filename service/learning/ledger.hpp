#pragma once

#include <cstdint>
#include <optional>
#include <thread>
#include <unordered_map>
#include <vector>

#include "service/learning/lesson.hpp"

namespace launchfit::detail {

/// A candidate that a thread was handed.
struct Ticket {
  std::thread::id thread{};
  Lesson* lesson = nullptr;
  std::size_t candidate = 0;
  LaunchConfiguration sizes{};
  float log_items = 0;
  int launches = 0;
};

/// What is known of a launch when it is made.
struct Note {
  std::uint32_t id = 0;
  std::uint32_t epoch = 0;
  Lesson* lesson = nullptr;  ///< Null if no ticket was for these sizes.
  std::uint32_t study = 0;   ///< The serial of the lesson's study.
  float log_items = 0;
  std::uint16_t candidate = 0;
  bool is_first = false;  ///< Repeats share their event's size, so they are not fresh evidence.
  std::uint8_t generation = 0;  ///< Set by the ledger. 0 once the note has been taken.
};

/// Ties look-ups to the launches that use their sizes, and launches to their records. Its memory is
/// bounded, and it forgets the oldest.
class Ledger {
 public:
  /// The thread's ticket for the lesson, if it has one that it has not launched.
  Ticket* unused(KernelId kernel, const Lesson& lesson, std::thread::id thread);

  /// Whether the thread has a ticket for the lesson, launched or not.
  bool knows(KernelId kernel, const Lesson& lesson, std::thread::id thread);

  /// In place of the thread's last ticket for the lesson.
  void issue(KernelId kernel, const Ticket& ticket);

  /// The ticket that a launch uses: the thread's own, or else one that another thread looked up.
  /// The launch may have folded the ticket's grid over more axes.
  Ticket* used_by(KernelId kernel, const LaunchConfiguration& sizes, std::thread::id thread);

  /// For a launch that uses no ticket: the one that it was presumably meant to use.
  Ticket* ignored_by(KernelId kernel, std::thread::id thread);

  void note(Note note);
  std::optional<Note> take_note(std::uint32_t id);

  /// Forgets the lesson's tickets.
  void forget(KernelId kernel, const Lesson& lesson);

  /// Forgets all tickets and notes. It is quick, since every check does it.
  void clear();

 private:
  template <typename Test>
  Ticket* oldest(KernelId kernel, const Test& test);

  std::unordered_map<KernelId, std::vector<Ticket>> tickets_;  ///< Oldest first.
  std::vector<Note> notes_;                                    ///< A ring, by id.
  std::uint8_t generation_ = 1;
};

}  // namespace launchfit::detail
