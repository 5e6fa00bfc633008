#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

// Part of the formats of journals and profiles. They tell changes apart, and are not cryptographic.

namespace launchfit::detail::inline tuning {

/// 24 hexadecimal digits.
std::string digest_of(std::string_view bytes);
std::string digest_of(std::span<const std::uint8_t> bytes);

/// For a file of any size. Empty if it cannot be read.
std::string digest_of_file(const std::filesystem::path& file);

}  // namespace launchfit::detail::inline tuning
