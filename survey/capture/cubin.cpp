#include "survey/capture/cubin.hpp"

#include <elf.h>

#include <cstring>
#include <stdexcept>

namespace launchfit::detail::inline survey {
namespace {

template <typename Record>
Record record_at(std::string_view bytes, std::size_t position) {
  const std::string_view part = bytes.substr(position * sizeof(Record), sizeof(Record));
  if (part.size() < sizeof(Record)) throw std::out_of_range("the cubin is cut short");
  Record record{};
  std::memcpy(&record, part.data(), part.size());
  return record;
}

std::string_view name_at(std::string_view names, std::size_t offset) {
  const std::string_view rest = names.substr(offset);
  return rest.substr(0, rest.find('\0'));
}

/// Bank 0 of constant memory holds kernels' parameters.
bool holds_variables(std::string_view section) {
  return section.starts_with(".nv.global") ||
         (section.starts_with(".nv.constant") && !section.starts_with(".nv.constant0"));
}

}  // namespace

CubinSymbols read_cubin_symbols(std::string_view cubin) {
  if (!cubin.starts_with(ELFMAG)) throw std::out_of_range("the cubin is no ELF file");
  const auto header = record_at<Elf64_Ehdr>(cubin, 0);
  const auto section = [&](std::size_t i) {
    return record_at<Elf64_Shdr>(cubin.substr(header.e_shoff), i);
  };
  const auto content = [&](std::size_t i) {
    return cubin.substr(section(i).sh_offset, section(i).sh_size);
  };
  const std::size_t sections = header.e_shnum == 0 ? section(0).sh_size : header.e_shnum;
  const std::string_view section_names = content(header.e_shstrndx);

  CubinSymbols symbols;
  for (std::size_t table = 0; table < sections; ++table) {
    if (section(table).sh_type != SHT_SYMTAB) continue;
    const std::string_view entries = content(table);
    const std::string_view names = content(section(table).sh_link);
    for (std::size_t i = 0; i < entries.size() / sizeof(Elf64_Sym); ++i) {
      const auto symbol = record_at<Elf64_Sym>(entries, i);
      const std::string_view name = name_at(names, symbol.st_name);
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC) {
        symbols.functions.emplace(name);
      } else if (symbol.st_size > 0 && symbol.st_shndx < sections && !name.starts_with('$') &&
                 !name.starts_with("_ZTV") &&
                 holds_variables(name_at(section_names, section(symbol.st_shndx).sh_name))) {
        symbols.variables.emplace_back(name);
      }
    }
  }
  return symbols;
}

}  // namespace launchfit::detail::inline survey
