// Lessons as static pages, for a course.
#pragma once

#include <span>

#include "learn/classroom.hpp"

namespace gridlock::learn {

/// A page for each lesson, with a failing schedule to step through, and index.html. Throws InputError if a lesson's
/// kernel does not fail, or its solution is not proved, and then writes nothing.
void export_course(std::span<const Lesson> lessons, const Classroom& classroom, const std::filesystem::path& folder);

}  // namespace gridlock::learn
